import { listAccounts } from "../../backoffice/accounts/health.ts";
import { audit as auditAll } from "../../backoffice/audit/audit.ts";
import { importInput, importPayments as runImport } from "../../backoffice/imports/import.ts";
import { reconcile as reconcileAccounts, reconcileInput } from "../../backoffice/reconciliation/reconcile.ts";
import { listReconciliations, reconciliationsQuery } from "../../backoffice/reconciliation/reconciliations.ts";
import { AccountHealth, Audit, Import, Reconciliation } from "../../core/shapes/accounts.ts";
import { listOf, pageOf } from "../../core/shapes/parts.ts";
import { call } from "./call.ts";

export const accounts = {
  list: call(listAccounts, {
    name: "listAccounts",
    address: "GET /v1/accounts",
    scope: "read",
    summary: "List accounts and their health",
    gives: listOf(AccountHealth, "Accounts"),
  }),
};

export const reconciliations = {
  list: call(listReconciliations, {
    name: "listReconciliations",
    address: "GET /v1/reconciliations",
    scope: "read",
    summary: "List reconciliation runs",
    takes: reconciliationsQuery,
    gives: pageOf(Reconciliation),
  }),
};

/** Compares our records with the providers', repairs what it can, and opens cases for the rest. */
export const reconcile = call(reconcileAccounts, {
  name: "reconcile",
  address: "POST /v1/reconciliations",
  scope: "work",
  summary: "Reconcile now",
  takes: reconcileInput,
  gives: listOf(Reconciliation, "Reconciliations"),
});

/** Gives orders to the payments that another system took on an account, so that they can be refunded and reported. */
export const importPayments = call(runImport, {
  name: "importPayments",
  address: "POST /v1/imports",
  scope: "manage",
  summary: "Import the payments that another system took",
  takes: importInput,
  gives: Import,
});

/** Checks every invariant of the stored data in one snapshot. It writes nothing, and can run beside the service. */
export const audit = call(auditAll, {
  name: "audit",
  address: "GET /v1/audit",
  scope: "read",
  summary: "Check every invariant of the stored data",
  gives: Audit,
});
