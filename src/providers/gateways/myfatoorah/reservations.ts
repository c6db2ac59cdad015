import { z } from "zod";
import type { Money } from "../../../platform/money/amounts.ts";
import type { ReservationRequest } from "../../contract/adapter.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { toWire } from "./amounts.ts";
import { type Api, dataOf } from "./api.ts";
import { lookUp } from "./look-up.ts";

/** An invoice takes one capture or release and refuses any other, so each first checks whether it was already made. */
export async function capture(api: Api, request: ReservationRequest & Money): Promise<void> {
  const snapshot = await lookUpHold(api, request);
  if (snapshot?.payments.some(({ amountMinor }) => amountMinor === request.amountMinor)) return;
  await update(api, request, { OperationType: "CAPTURE", Amount: toWire(request) });
}

export async function release(api: Api, request: ReservationRequest): Promise<void> {
  // A capture has given up the rest by itself.
  if (request.capturedMinor > 0 || (await lookUpHold(api, request))?.reservation?.status === "ended") return;
  await update(api, request, { OperationType: "RELEASE" });
}

function lookUpHold(api: Api, { attempt }: ReservationRequest): Promise<Snapshot | null> {
  return lookUp(api, { attempt, thorough: false, deliveries: async () => [] });
}

async function update(api: Api, request: ReservationRequest, fields: object): Promise<void> {
  const path = `/v3/payments/${encodeURIComponent(request.reservationReference)}`;
  dataOf(await api.call("PUT", path, fields, request.operationId), z.unknown());
}
