import { parse } from "shell-quote";

/** The words of each command in a shell block, up to any comment, pipe or redirection. */
export function commandsIn(code: string, variables: Record<string, string> = {}): string[][] {
  return code
    .replaceAll("\\\n", " ")
    .split(/\n|&&/)
    .map((line) => {
      const words = parse(line, variables);
      const end = words.findIndex((word) => typeof word !== "string");
      return words.slice(0, end < 0 ? undefined : end) as string[];
    });
}
