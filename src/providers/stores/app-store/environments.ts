import { MINUTE } from "../../../platform/time.ts";
import { failedAs } from "../../adapter-kit/calls.ts";
import type { Mode } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import { notificationPage } from "./objects.ts";

export const HISTORY_PATH = "/inApps/v1/notifications/history";

/**
 * The account's environments that answer to its key, and an error if none does. Until an app's first release,
 * production refuses a good key just as it does a bad one, and only the sandbox tells them apart.
 */
export async function openEnvironments(api: Api): Promise<Mode[]> {
  const { account, io } = api;
  // The only read that needs no transaction id.
  const ask = (environment: Mode): Promise<unknown> => {
    const body = { startDate: io.now() - 2 * MINUTE, endDate: io.now() - MINUTE };
    return api.find({ environment, path: HISTORY_PATH, body }, notificationPage);
  };
  const isRefused = (): Promise<boolean> =>
    ask(account.mode).then(
      () => false,
      (error: unknown) => {
        if (account.mode === "live" && failedAs(error, "credentials")) return true;
        throw error;
      },
    );
  if (!(await isRefused())) return account.environments;
  await ask("test");
  // Released apps get a stray 401 now and then.
  return (await isRefused()) ? ["test"] : account.environments;
}
