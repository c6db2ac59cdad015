import { amendments } from "./amendments.ts";
import { balances } from "./balances.ts";
import { bankAndCash } from "./bank-and-cash.ts";
import { checkout } from "./checkout.ts";
import { disputes } from "./disputes.ts";
import { endings } from "./endings.ts";
import type { Flow } from "./flow.ts";
import { invoices } from "./invoices.ts";
import { memberships } from "./memberships.ts";
import { oddMoney } from "./odd-money.ts";
import { paidTwice } from "./paid-twice.ts";
import { payouts } from "./payouts.ts";
import { planChanges } from "./plan-changes.ts";
import { refunds } from "./refunds.ts";
import { reservations } from "./reservations.ts";
import { savedCards } from "./saved-cards.ts";
import { secondTry } from "./second-try.ts";
import { stores } from "./stores.ts";
import { switching } from "./switching.ts";
import { twoTabs } from "./two-tabs.ts";

export const FLOWS: Flow[] = [
  checkout,
  secondTry,
  twoTabs,
  paidTwice,
  refunds,
  disputes,
  endings,
  oddMoney,
  savedCards,
  reservations,
  bankAndCash,
  balances,
  memberships,
  stores,
  switching,
  payouts,
  amendments,
  planChanges,
  invoices,
];
