import { spawn } from "node:child_process";
import { cp, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Command } from "commander";
import { BUGS, type Bug } from "./list.ts";
import { patchedFiles } from "./plant.ts";

const ROOT = join(import.meta.dirname, "..", "..");
const STORIES = 60;

const PROVIDERS = 8;

const command = new Command("npm run simulate:bugs --")
  .description(
    "Plants bugs in a copy of the engine, one at a time, and fails unless the simulation's judge catches each.",
  )
  .argument("[words]", "only the bugs whose names match this pattern")
  .option("--seeds <n>", "how many seeds to try for each", "24")
  .parse();
const [wanted = ""] = command.args;
const { seeds } = command.opts<{ seeds: string }>();
const bugs = BUGS.filter(({ name }) => new RegExp(wanted).test(name));
if (bugs.length === 0) throw new Error(`No bug's name matches "${wanted}". The names are in simulation/bugs/list.ts.`);

async function copy(from: string, to: string): Promise<void> {
  for (const name of ["src", "migrations", "simulation", "package.json"]) {
    await cp(join(from, name), join(to, name), { recursive: true });
  }
}

function simulateIn(cwd: string, { flows, troubles = "none" }: Bug, ...more: (string | number)[]): Promise<string> {
  const args = [
    "simulation/main.ts",
    "--jobs",
    1,
    "--flows",
    flows,
    "--troubles",
    troubles,
    "--stories",
    STORIES,
    ...more,
  ];
  return text(spawn(process.execPath, args.map(String), { cwd, stdio: ["ignore", "pipe", "inherit"] }).stdout);
}

const folder = await mkdtemp(join(tmpdir(), "paidonce-bugs-"));
const sound = join(folder, "sound");
const planted = join(folder, "planted");
const soundRuns = new Map<string, boolean>();

/** A catch counts only if the same run passes without the bug. */
async function passesWithout(bug: Bug, seed: string): Promise<boolean> {
  const run = `${bug.flows} ${bug.troubles} ${seed}`;
  const passes = soundRuns.get(run) ?? (await simulateIn(sound, bug, "--seed", seed)).includes("Every promise held.");
  soundRuns.set(run, passes);
  return passes;
}

async function hunt(bug: Bug): Promise<boolean> {
  await copy(sound, planted);
  for (const [file, content] of await patchedFiles(sound, bug)) await writeFile(join(planted, file), content);
  const search = ["--seed", bug.seed, "--step", PROVIDERS, "--runs", seeds, "--until", bug.caughtAs.join()];
  const failures = [...(await simulateIn(planted, bug, ...search)).matchAll(/^Seed (\d+) FAILED.*: (.*)$/gm)];
  const [, seed = "", rules = ""] = failures.at(-1) ?? [];
  const rule = rules.split(", ").find((broken) => bug.caughtAs.includes(broken));
  if (!rule) console.log(`MISSED  ${bug.name}: ${seeds} seeds found ${rules || "nothing"}`);
  else if (!(await passesWithout(bug, seed))) console.log(`UNCLEAR ${bug.name}: seed ${seed} fails without it too`);
  else {
    console.log(`caught  ${bug.name}: "${rule}" at seed ${seed}`);
    return true;
  }
  return false;
}

try {
  await symlink(join(ROOT, "node_modules"), join(folder, "node_modules"));
  await copy(ROOT, sound);
  for (const bug of bugs) await patchedFiles(sound, bug);
  let caught = 0;
  for (const bug of bugs) if (await hunt(bug)) caught++;
  console.log(`${caught} of ${bugs.length} planted bugs were caught.`);
  process.exitCode = caught === bugs.length ? 0 : 1;
} finally {
  await rm(folder, { recursive: true, force: true });
}
