import { outOfOrder, race, replay } from "./deliveries.ts";
import { falseClaim, forgedWebhook } from "./forgeries.ts";
import { kill } from "./kill.ts";
import { longOutage, lostWebhooks } from "./silences.ts";

/** What `paidonce rehearse` plays for a store, in this order. */
export const STORE_DRILLS = [replay, race, outOfOrder, forgedWebhook, falseClaim, lostWebhooks, kill, longOutage];
