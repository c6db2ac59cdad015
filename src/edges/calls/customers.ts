import { eraseCustomer, erasureInput } from "../../backoffice/privacy/erase.ts";
import { customersQuery, listCustomers } from "../../backoffice/search/customers.ts";
import { noteInput, noteOnCustomer } from "../../backoffice/search/notes.ts";
import { cardSetupInput, customerCan, getCustomer, startCardSetup } from "../../billing/customers/customers.ts";
import { customerInput, updateCustomer } from "../../billing/customers/details.ts";
import { createCustomerLink, linkInput } from "../../billing/customers/links.ts";
import { Customer, CustomerLink, CustomerSummary, Erasure, Permission } from "../../core/shapes/customers.ts";
import { StartedAttempt } from "../../core/shapes/orders.ts";
import { pageOf } from "../../core/shapes/parts.ts";
import { OperatorAction } from "../../core/shapes/support.ts";
import { removeCard } from "../../flows/cards/cards.ts";
import { call } from "./call.ts";

export const customers = {
  get: call(getCustomer, {
    name: "getCustomer",
    address: "GET /v1/customers/:id",
    scope: "read",
    summary: "Read a customer's details, cards, balances and entitlements",
    gives: Customer,
  }),
  /** Sets the details that later mail and invoices follow. A field that is left out stays, and null clears it. */
  update: call(updateCustomer, {
    name: "updateCustomer",
    address: "POST /v1/customers/:id",
    scope: "sell",
    summary: "Change a customer's name, email, address or tax id",
    takes: customerInput,
    gives: Customer,
  }),
  /** Gives a link to the customer's own page, where they manage their memberships and cards. Give it only to that customer. */
  link: call(createCustomerLink, {
    name: "createCustomerLink",
    address: "POST /v1/customers/:id/links",
    scope: "sell",
    summary: "Make a link to a customer's own page",
    takes: linkInput,
    gives: CustomerLink,
  }),
  /** Leaves a note for staff, which `actions.list` gives back. */
  note: call(noteOnCustomer, {
    name: "noteOnCustomer",
    address: "POST /v1/customers/:id/notes",
    scope: "manage",
    summary: "Leave a note on a customer",
    takes: noteInput,
    gives: OperatorAction,
  }),
  /** Whether the customer may use this entitlement now. */
  can: call(customerCan, {
    name: "checkEntitlement",
    address: "GET /v1/customers/:id/can/:entitlement",
    scope: "read",
    summary: "Ask whether a customer may use something now",
    gives: Permission,
    serve: async (engine, { ids: [id, entitlement] }) => ({ allowed: await customerCan(engine, id, entitlement) }),
  }),
  /** Every customer id that has an order, a membership or details, in the order of the ids. */
  list: call(listCustomers, {
    name: "listCustomers",
    address: "GET /v1/customers",
    scope: "read",
    summary: "List customers",
    takes: customersQuery,
    gives: pageOf(CustomerSummary, "CustomerPage"),
  }),
  /** Saves a card without a payment. Send the buyer to the attempt's `url`. */
  saveCard: call(startCardSetup, {
    name: "saveCard",
    address: "POST /v1/customers/:id/cards",
    scope: "sell",
    summary: "Save a card without a payment",
    takes: cardSetupInput,
    gives: StartedAttempt,
  }),
  removeCard: call(removeCard, {
    name: "removeCard",
    address: "DELETE /v1/customers/:id/cards/:cardId",
    scope: "sell",
    summary: "Remove a saved card",
    gives: Customer,
    serve: (engine, { ids: [id, cardId], by }) =>
      removeCard(engine, id, cardId, by).then(() => getCustomer(engine, id)),
  }),
  /** Erases a person's data for good, and keeps the financial records. Refused while something needs it, and harmless to repeat. */
  erase: call(eraseCustomer, {
    name: "eraseCustomer",
    address: "POST /v1/erasures",
    scope: "manage",
    summary: "Erase a customer's personal data, by id or email",
    takes: erasureInput,
    gives: Erasure,
  }),
};
