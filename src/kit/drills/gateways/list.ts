import type { Drill } from "../drill.ts";
import { forgedReturn } from "./forged-return.ts";
import { forgedWebhook } from "./forged-webhook.ts";
import { kill } from "./kill.ts";
import { lostWebhooks } from "./lost-webhooks.ts";
import { outOfOrder } from "./out-of-order.ts";
import { longOutage, shortOutage } from "./outage.ts";
import { race } from "./race.ts";
import { redelivery } from "./redelivery.ts";
import { replay } from "./replay.ts";

/** What `paidonce rehearse` plays for a gateway, in this order. */
export const DRILLS: Drill[] = [
  replay,
  race,
  outOfOrder,
  forgedWebhook,
  forgedReturn,
  lostWebhooks,
  kill,
  shortOutage,
  longOutage,
  redelivery,
];
