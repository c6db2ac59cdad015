import { parse, printParseErrorCode, visit } from "jsonc-parser";
import { fileError, readTextFile } from "./text-file.ts";

const LENIENT = { allowTrailingComma: true };

const SYNTAX_PROBLEMS: Record<ReturnType<typeof printParseErrorCode>, string> = {
  InvalidSymbol: 'this is not JSON. Put names and text in straight double quotes (").',
  InvalidNumberFormat: "a number is malformed. If it is text, put it in double quotes.",
  UnexpectedEndOfNumber: "a number is malformed. If it is text, put it in double quotes.",
  PropertyNameExpected: "a name in double quotes is missing.",
  ValueExpected: "a value is missing.",
  ColonExpected: "a colon is missing after a name.",
  CommaExpected: "a comma is missing, here or at the end of the line before.",
  CloseBraceExpected: "a closing } is missing.",
  CloseBracketExpected: "a closing ] is missing.",
  EndOfFileExpected: "there is more after the end of the settings. Check the braces.",
  InvalidCommentToken: "a comment is not allowed here.",
  UnexpectedEndOfComment: "a comment is never closed.",
  UnexpectedEndOfString: "a closing double quote is missing.",
  InvalidUnicode: "a \\u needs four hexadecimal digits. Write a backslash as \\\\.",
  InvalidEscapeCharacter: "a backslash must be written as \\\\.",
  InvalidCharacter: "a control character such as a tab is inside quotes. Remove it.",
  "<unknown ParseErrorCode>": "this is not JSON.",
};

/** Reads JSON, with comments if any. An error gives the line and never its text, which may hold a secret. */
export async function readJsonFile(file: string): Promise<unknown> {
  const text = await readTextFile(file);
  const namesSeen: Set<string>[] = [];
  visit(
    text,
    {
      onObjectBegin: () => void namesSeen.push(new Set()),
      onObjectEnd: () => void namesSeen.pop(),
      // JSON lets the last one win, which would silently drop an account.
      onObjectProperty(name, _offset, _length, line) {
        if (namesSeen.at(-1)?.has(name)) throw fileError(file, `"${name}" is given twice. Keep one.`, line + 1);
        namesSeen.at(-1)?.add(name);
      },
      onError(code, _offset, _length, line) {
        throw fileError(file, SYNTAX_PROBLEMS[printParseErrorCode(code)], line + 1);
      },
    },
    LENIENT,
  );
  return parse(text, [], LENIENT);
}
