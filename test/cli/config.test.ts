import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { afterEach, describe, expect, test, vi } from "vitest";
import { parseFrom, parseTo } from "../../src/cli/times.ts";
import { loadConfig } from "../../src/edges/config/load.ts";
import { starterFor } from "../../src/edges/config/starter.ts";
import { createPayments } from "../../src/index.ts";
import { createSimulator } from "../../src/kit/testing/simulators.ts";
import { PROVIDER_NAMES } from "../../src/providers/list.ts";
import { runCli, temporaryFolder } from "../support/cli.ts";

const SECRET = "sk_test_keepThisOutOfErrors";
const cards = { provider: "stripe", secretKey: SECRET, webhookSecret: "whsec_abcdefgh", apiUrl: "http://127.0.0.1:1" };
const good = { publicUrl: "http://127.0.0.1:8400", accounts: { cards } };
const variable = (name: string) => `\${${name}}`;

const [home, environment] = [process.cwd(), { ...process.env }];
afterEach(() => {
  process.chdir(home);
  process.env = { ...environment };
});

function load(config: object | string | Buffer, env: string | Buffer = "") {
  process.chdir(temporaryFolder());
  vi.stubEnv("DATABASE_URL", undefined);
  writeFileSync(
    "paidonce.config.json",
    typeof config === "string" || Buffer.isBuffer(config) ? config : JSON.stringify(config),
  );
  writeFileSync(".env", env);
  return loadConfig();
}

describe("a config", () => {
  test.each([
    [{ ...good, publicURL: "x" }, 'publicURL: is not a known name (did you mean "publicUrl"?)'],
    [
      { ...good, notify: { url: "http://127.0.0.1", secert: SECRET } },
      'notify.secert: is not a known name (did you mean "secret"?)',
    ],
    [
      { ...good, console: { operators: [{ name: "", role: "Act", password: SECRET }] } },
      'name: must not be empty; console.operators.0.role: must be "read" or "act" (did you mean "act"?)',
    ],
    [{ ...good, colour: 1 }, "colour: is not a known name (the known ones are "],
    [
      { ...good, accounts: { cards: { ...cards, secret_key: SECRET } } },
      'accounts.cards.secret_key: is not a known name (did you mean "secretKey"?)',
    ],
    [
      { ...good, accounts: { cards: { ...cards, secretKey: `${SECRET} ` } } },
      "accounts.cards.secretKey: must be a secret key",
    ],
    [
      { ...good, accounts: { cards: { ...cards, provider: "strpe" } } },
      /accounts.cards.provider: must be one of .*did you mean "stripe"/,
    ],
    [{ ...good, accounts: [cards] }, "accounts: "],
    [
      { ...good, apiKeys: [variable("NO_SUCH")] },
      "apiKeys.0: NO_SUCH is not set: set it in the environment or in .env",
    ],
    [{ ...good, database: `mysql://shop:${SECRET}@127.0.0.1` }, "database: must be a PostgreSQL URL"],
    [{ publicUrl: good.publicUrl }, "accounts: is required"],
    [`{\n"a": "${SECRET}"\n"b": 1}`, "paidonce.config.json, line 3: a comma is missing"],
    [`{\r\n"a": ${SECRET}}`, "line 2: this is not JSON"],
    ['{"accounts": {"cards": {},\n"cards": {}}}', 'line 2: "cards" is given twice'],
    ["", "line 1: a value is missing"],
    ["[]", "it must hold one JSON object"],
    [Buffer.from('{\n"shop": {"name": "Café"}}', "latin1"), "line 2: this is not UTF-8 text"],
  ])("that is wrong names the place and no secret (%#)", async (config, message) => {
    const loading = load(config);
    await expect(loading).rejects.toThrow(message);
    await expect(loading).rejects.not.toThrow(SECRET);
  });

  const windows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  test.each([
    ["clean", (text: string) => text],
    ["from Notepad", windows],
    ["from PowerShell", (text: string) => Buffer.from(windows(text), "utf16le")],
  ])("and a .env read the same when %s", async (_name, save) => {
    process.env.ALREADY_SET = "wins";
    const config = {
      ...good,
      apiKeys: ["KEY", "ALREADY_SET"].map(variable),
      shop: { name: `${variable("SHOP")} $${variable("KEY")}` },
    };
    const env = 'KEY=first\nALREADY_SET=loses\nSHOP="Café #1"\nDATABASE_URL=postgres://127.0.0.1/shop\n';
    expect(await load(save(JSON.stringify(config, null, 2)), save(env))).toMatchObject({
      apiKeys: ["first", "wins"],
      shop: { name: `Café #1 ${variable("KEY")}` },
      database: "postgres://127.0.0.1/shop",
    });
  });

  test("with an empty DATABASE_URL does not fall back to the private database", async () => {
    await expect(load(good, "DATABASE_URL=")).rejects.toThrow("DATABASE_URL must be a URL");
  });

  test("given to the library has its mistyped handler named too", () => {
    const options = { ...good, accounts: {}, database: "postgres://127.0.0.1/shop", on: { "order.confirm": () => {} } };
    expect(() => createPayments(options)).toThrow('did you mean "order.confirmed"?');
  });
});

describe("init", () => {
  test.each(PROVIDER_NAMES)("asks for all that an account of %s needs", async (provider) => {
    const { config, variables } = await starterFor({ providers: [provider], publicUrl: good.publicUrl });
    const { settings } = await createSimulator(provider, { url: "http://127.0.0.1:1" });
    const filled = variables.map(({ name, value, comment }) => `${name}=${value || settings[comment.split(" ")[0]]}`);
    expect((await load(config, filled.join("\n"))).accounts[provider].provider).toBe(provider);
  });

  test("writes fresh secrets, keeps what is there, and replaces no config", async () => {
    const [first, second] = [temporaryFolder(), temporaryFolder()];
    writeFileSync(join(second, ".env"), "MINE=1\r\nPAYSTACK_SECRET_KEY=sk_test_mine");
    const args = ["init", "--provider", "stripe,paystack", "--json"];
    const [, { stdout }] = await Promise.all([runCli(args, { cwd: first }), runCli(args, { cwd: second })]);
    const [fresh, kept] = [first, second].map((cwd) => parseEnv(readFileSync(join(cwd, ".env"), "utf8")));

    expect(JSON.parse(stdout).toFillIn).toEqual(["STRIPE_SECRET_KEY", "STRIPE_WEBHOOK_SECRET"]);
    expect(kept).toMatchObject({ MINE: "1", PAYSTACK_SECRET_KEY: "sk_test_mine" });
    expect(fresh.PAIDONCE_API_KEY).toMatch(/^\w{48}$/);
    expect(fresh.PAIDONCE_METRICS_KEY).toMatch(/^\w{48}$/);
    expect(fresh.PAIDONCE_METRICS_KEY).not.toBe(fresh.PAIDONCE_API_KEY);
    expect(JSON.parse(readFileSync(join(first, "paidonce.config.json"), "utf8")).apiKeys).toContainEqual({
      name: "metrics",
      key: variable("PAIDONCE_METRICS_KEY"),
      may: ["metrics"],
    });
    expect(fresh.PAIDONCE_API_KEY).not.toBe(kept.PAIDONCE_API_KEY);
    expect(statSync(join(first, ".env")).mode & 0o777).toBe(0o600);
    expect(readFileSync(join(first, ".gitignore"), "utf8")).toContain(".env\n.paidonce/\n");
    expect(await runCli(args, { cwd: first })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("exists already"),
    });
  });
});

describe("--from and --to", () => {
  test.each([
    ["2027-01-31", "2027-01-31T00:00:00.000Z", "2027-02-01T00:00:00.000Z"],
    ["2027/1/5", "2027-01-05T00:00:00.000Z", "2027-01-06T00:00:00.000Z"],
    ["2027-01-31T16:00+02:00", "2027-01-31T14:00:00.000Z"],
    ["2027-01-31 14:00:05.5 UTC", "2027-01-31T14:00:05.500Z"],
    ["2027-01-31 09:00-0530", "2027-01-31T14:30:00.000Z"],
  ])("read %s", (text, from, to = from) => {
    expect([parseFrom(text).toISOString(), parseTo(text).toISOString()]).toEqual([from, to]);
  });

  test.each([
    ["01/02/2027", "whether day or month comes first"],
    ["2027-01-31 14:00", "no time zone"],
    ["2027-02-30", "no such day"],
    ["yesterday", "not a date"],
  ])("refuse %s", (text, why) => {
    expect(() => parseTo(text)).toThrow(why);
  });
});
