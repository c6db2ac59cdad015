import type { AddressInfo } from "node:net";
import { type ParsedMail, simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";
import { createWorld, type WorldOptions } from "../../support/world.ts";

export const PASSWORD = "p@ss/word";

export const HOSTILE =
  '=1+1 <img src=x onerror=alert(1)> "{amount}" ``` <!channel> @everyone\r\nBcc: spy@evil.example\r\n.\r\n';

/** A real SMTP server on loopback. `refuse` sets the code that it answers at each stage. */
async function startMailServer() {
  const inbox: (ParsedMail & { recipients: string[] })[] = [];
  const refuse: { signIn?: number; recipient?: number; afterKeeping?: number; words?: string } = {};
  const answer = (responseCode?: number) =>
    responseCode ? Object.assign(new Error(refuse.words ?? "no"), { responseCode }) : null;
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disabledCommands: ["STARTTLS"],
    disableReverseLookup: true,
    onAuth: ({ password }, _session, done) =>
      done(answer(password === PASSWORD ? refuse.signIn : 535), { user: "shop" }),
    onRcptTo: (_address, _session, done) => done(answer(refuse.recipient)),
    async onData(stream, { envelope }, done) {
      inbox.push({ ...(await simpleParser(stream)), recipients: envelope.rcptTo.map(({ address }) => address) });
      done(answer(refuse.afterKeeping));
    },
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => new Promise<void>((resolve) => server.close(resolve)));
  const { port } = server.server.address() as AddressInfo;
  const email = { from: "orders@shop.example", smtp: `smtp://shop:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}` };
  return { inbox, refuse, email, take: () => inbox.splice(0).map(({ subject }) => subject?.replace("[Test] ", "")) };
}

export async function createMailWorld(options: Partial<WorldOptions> = {}) {
  const server = await startMailServer();
  const world = await createWorld({
    providers: ["stripe"],
    reconcileDaily: false,
    shop: { name: "Acme", supportEmail: "help@shop.example" },
    email: server.email,
    ...options,
  });
  return { world, ...server };
}
