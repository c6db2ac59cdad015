import { chmod, chown, mkdir, stat } from "node:fs/promises";
import { ifMissing, setupError } from "./errors.ts";
import { type Account, type Identity, runProgram } from "./programs.ts";

/** PostgreSQL refuses to run as root, so root runs it under another system account. Any other user runs it as themselves. */
export async function serverAccount(dataDirectory: string): Promise<Account | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  const data = await stat(dataDirectory).catch(ifMissing);
  if (data && data.uid !== 0) return { uid: data.uid, gid: data.gid };
  for (const name of ["postgres", "nobody"]) {
    const [user, group] = await Promise.all([runProgram(["id", "-u", name]), runProgram(["id", "-g", name])]);
    if (user.code !== 0) continue;
    const account = { uid: Number(user.stdout), gid: Number(group.stdout) };
    // Data that root copied from a backup belongs to root.
    if (data) await runProgram(["chown", "-R", `${account.uid}:${account.gid}`, dataDirectory]);
    return account;
  }
  throw setupError('It can\'t run as root, and there is no "postgres" or "nobody" account. Run as an ordinary user.');
}

/** Lets the account walk through a folder that we made, without listing or changing it. */
export async function letThrough(folder: string, account: Account | undefined): Promise<void> {
  if (!account) return;
  await chown(folder, -1, account.gid);
  await chmod(folder, 0o710);
}

export async function makeOwnedFolder(folder: string, account: Account | undefined): Promise<void> {
  await mkdir(folder, { mode: 0o700 });
  if (account) await chown(folder, account.uid, account.gid);
}

/** The narrower capability comes first. Containers usually grant only the second. */
const CAPABILITIES = ["+dac_read_search", "+dac_override"];

/**
 * Finds how the account can reach `paths`. Below a closed folder such as /root, its programs keep one Linux
 * capability, so that the folder itself stays closed.
 */
export async function identityReaching(paths: string[], account: Account | undefined): Promise<Identity> {
  if (!account) return {};
  const identities = [{ account }, ...CAPABILITIES.map((capability) => ({ wrapper: keeping(capability, account) }))];
  const probe = ["sh", "-c", 'for path; do test -x "$path" || exit 1; done', "sh", ...paths];
  for (const identity of identities) {
    if ((await runProgram(probe, identity)).code === 0) return identity;
  }
  throw setupError(
    `It can't run as root, and user ${account.uid} can't reach ${paths.join(" and ")}. ` +
      "Run as an ordinary user, move the project out of root's private folders, or install setpriv (util-linux).",
  );
}

function keeping(capability: string, { uid, gid }: Account): string[] {
  return [
    "setpriv",
    `--reuid=${uid}`,
    `--regid=${gid}`,
    "--clear-groups",
    "--no-new-privs",
    `--inh-caps=${capability}`,
    `--ambient-caps=${capability}`,
    // Without this, access(2) ignores the capability and PostgreSQL can't find its own programs.
    "--securebits=+no_setuid_fixup",
  ];
}
