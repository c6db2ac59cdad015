import { expect, test } from "vitest";
import { openApiDifferences } from "../support/openapi.ts";
import { playStoreLife } from "./store-life.ts";

/** The folder `openapi-spec` of RevenueCat's documentation. */
const FOLDER = process.env.REVENUECAT_OPENAPI;

test.runIf(FOLDER)("our requests and the simulator's replies follow RevenueCat's OpenAPI files", async () => {
  const { exchanges } = await playStoreLife("revenuecat", [{ product: "lifetime" }]);
  const paths = exchanges.map(({ request }) => new URL(request.url).pathname).join(" ");
  for (const part of ["/v1/subscribers/", "/subscriptions/", "/transactions", "/purchases"])
    expect(paths).toContain(part);
  const differences = openApiDifferences([`${FOLDER}/api-v1.yaml`, `${FOLDER}/api-v2.yaml`], exchanges);
  // Version 1 calls these dates strings, and its own examples give null.
  const absentDate = /^GET \/v1.*(billing_issues_detected_at|grace_period_expires_date|refunded_at) must be string$/;
  expect(differences.filter((each) => !absentDate.test(each))).toEqual([]);
});
