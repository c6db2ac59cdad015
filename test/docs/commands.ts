import assert from "node:assert/strict";
import { test } from "node:test";
import { Command } from "commander";
import { COMMANDS } from "../../src/cli/command-list.ts";
import { messageOf } from "../../src/platform/errors.ts";
import { blocksIn, PAGES, pageAt, placeOf } from "./manual.ts";
import { commandsIn } from "./shell.ts";

function leavesOf(command: Command): Command[] {
  return command.commands.length === 0 ? [command] : command.commands.flatMap(leavesOf);
}

/** The real command line, which parses as usual and then does nothing. */
async function idleProgram(): Promise<Command> {
  const program = new Command("paidonce").exitOverride().configureOutput({ writeErr() {} });
  for (const [name, [, load]] of Object.entries(COMMANDS)) (await load()).define(program.command(name));
  for (const command of leavesOf(program)) command.action(() => {});
  return program;
}

function flagsOf(command: Command): string[] {
  return leavesOf(command).flatMap(({ options }) =>
    options.flatMap(({ long, hidden }) => (hidden ? [] : (long ?? []))),
  );
}

test("the command line accepts every paidonce command in a shell block", async () => {
  const refused: string[] = [];
  for (const block of blocksIn("sh")) {
    for (const words of commandsIn(block.code)) {
      const [name, ...args] = words[0] === "npx" ? words.slice(1) : words;
      if (name !== "paidonce") continue;
      await (await idleProgram()).parseAsync(args, { from: "user" }).catch((error) => {
        refused.push(`${placeOf(block)}: ${words.join(" ")}: ${messageOf(error)}`);
      });
    }
  }
  assert.deepEqual(refused, []);
});

test("every command and flag that a sentence names exists", async () => {
  const { commands } = await idleProgram();
  const unknown = PAGES.flatMap(({ path, spans }) =>
    spans.flatMap((span) => {
      const name = /^(?:npx )?paidonce ([a-z][a-z-]*)/.exec(span)?.[1];
      const command = commands.find((each) => each.name() === name);
      const exists = command && (span.match(/--[a-z-]+/g) ?? []).every((flag) => flagsOf(command).includes(flag));
      return name === undefined || exists ? [] : [`${path}: ${span}`];
    }),
  );
  assert.deepEqual(unknown, []);
});

test("docs/cli.md has rows for each command, which name its flags and no others", async () => {
  const { rows } = pageAt("docs/cli.md");
  const own = (flags: string[]): string[] =>
    [...new Set(flags)].filter((flag) => !/^--(config|json)$/.test(flag)).sort();
  for (const command of (await idleProgram()).commands) {
    const about = rows.filter(({ names }) => names.some((name) => name.split(" ")[0] === command.name()));
    assert.ok(about.length > 0, `${command.name()} has no row.`);
    const named = about.flatMap(({ text }) => text.match(/--[a-z-]+/g) ?? []);
    assert.deepEqual({ [command.name()]: own(named) }, { [command.name()]: own(flagsOf(command)) });
  }
});
