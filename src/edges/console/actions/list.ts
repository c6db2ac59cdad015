import type { Acting } from "../../../core/records/acting.ts";
import { dateFilters } from "../filters.ts";
import { counted } from "../format.ts";
import { statusWord } from "../parts.ts";
import { type Visit, withQuery } from "../visit.ts";
import { type Action, done } from "./action.ts";
import { CASE_ACTIONS } from "./cases.ts";
import { CUSTOMER_ACTIONS } from "./customers.ts";
import { MEMBERSHIP_ACTIONS } from "./memberships.ts";
import { MONEY_ACTIONS } from "./money.ts";
import type { Outcome } from "./once.ts";
import { ORDER_ACTIONS } from "./orders.ts";
import { remedy } from "./remedy.ts";
import { STATEMENT_ACTIONS } from "./statements.ts";
import { writeOff } from "./transfers.ts";

/** An action that asks nothing and moves no money. */
function simple(
  title: string,
  lead: string,
  back: (visit: Visit) => string,
  run: (visit: Visit, by: Acting) => Promise<Outcome>,
): Action {
  return async (visit) => ({
    title,
    lead,
    button: title,
    back: back(visit),
    read: () => ({ run: (by) => run(visit, by) }),
  });
}

const at =
  (section: string) =>
  ({ id }: Visit): string =>
    `/${section}/${encodeURIComponent(id)}`;

/** Every action, by its name in `/console/do/<name>?id=…`. */
export const ACTIONS: Record<string, Action> = {
  ...MONEY_ACTIONS,
  ...ORDER_ACTIONS,
  ...CUSTOMER_ACTIONS,
  ...MEMBERSHIP_ACTIONS,
  ...CASE_ACTIONS,
  ...STATEMENT_ACTIONS,
  "write-off": writeOff,
  remedy,
  refresh: simple("Ask the provider", "It looks up the order's open checkouts.", at("orders"), ({ library, id }, by) =>
    library.orders.refresh(id, by).then(({ status }) => done(`The order is ${status}.`, status !== "pending")),
  ),
  replay: simple(
    "Replay the event",
    "It is looked up and applied again.",
    at("events"),
    async ({ library, id }, by) => {
      const { status } = await library.events.replay(id, by);
      const text = `The event was replayed. Its status is now "${statusWord(status)}".`;
      return done(text, status !== "failed" && status !== "received");
    },
  ),
  "replay-failed": simple(
    "Replay every failed event",
    "Each is looked up and applied again.",
    ({ query }) => withQuery("/events", { ...query, status: "failed" }),
    async (visit, by) => {
      const { account, orderId } = visit.query;
      const { replayed, failed, waiting } = await visit.library.events.replayFailed(
        { notices: false, account, orderId, ...dateFilters(visit) },
        by,
      );
      const rest = [
        failed > 0 && `${failed} failed again`,
        waiting > 0 && `${waiting} could not be settled yet, and will be tried again`,
      ].filter(Boolean);
      return done(
        `Replayed ${counted(replayed, "event")}${rest.length > 0 ? `: ${rest.join("; ")}` : ""}.`,
        rest.length === 0,
      );
    },
  ),
  "resend-all": simple(
    "Resend all parked and failing notices",
    "Each order's go in sequence, under the same ids.",
    ({ query }) => withQuery("/notices", query),
    async (visit, by) => {
      const { destination, orderId } = visit.query;
      const { resent } = await visit.library.notices.resendAll({ destination, orderId, ...dateFilters(visit) }, by);
      return done(`Sending ${counted(resent, "notice")} again. Any that fail will be under Pending.`);
    },
  ),
  resend: simple(
    "Resend the notice",
    "It goes under the same id.",
    () => "/notices",
    async ({ library, id }, by) => {
      const { status } = await library.notices.resend(id, by);
      return done(
        status === "pending" ? "The notice is being sent again." : `The notice is ${status}, so it was left alone.`,
      );
    },
  ),
  reconcile: simple(
    "Reconcile now",
    "Our books are compared with each provider's.",
    () => "/reconciliations",
    async ({ library }, by) => {
      const runs = await library.reconcile({}, by);
      const failed = runs.filter(({ status }) => status === "failed").length;
      return done(
        `Reconciled ${counted(runs.length - failed, "account")}${failed ? `, and ${failed} failed` : ""}.`,
        failed === 0,
      );
    },
  ),
};
