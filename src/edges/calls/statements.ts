import { matchLines } from "../../backoffice/statements/automatic.ts";
import { listBanks } from "../../backoffice/statements/balances.ts";
import * as byHand from "../../backoffice/statements/by-hand.ts";
import { decodeRequest, importRequest, importStatement } from "../../backoffice/statements/import.ts";
import { getLine, linesQuery, listLines } from "../../backoffice/statements/read.ts";
import { listOf, pageOf } from "../../core/shapes/parts.ts";
import { BankBalance, StatementImport, StatementLine, StatementMatching } from "../../core/shapes/statements.ts";
import { call } from "./call.ts";

/** The lines of the shop's bank statements, and what each is. */
export const statements = {
  /** Stores a file's new lines, and matches them. It throws `statement_unclear` for an answer that it needs. */
  import: call(importStatement, {
    name: "importStatement",
    address: "POST /v1/statements",
    scope: "manage",
    summary: "Import a bank's file, and match its lines",
    takes: importRequest,
    gives: StatementImport,
    serve: (engine, { input, by }) => importStatement(engine, decodeRequest(input), by),
  }),
  /** Each bank's own balance beside ours, and where statements are missing. */
  banks: call(listBanks, {
    name: "listBanks",
    address: "GET /v1/statements/banks",
    scope: "read",
    summary: "List each bank's balance beside ours",
    gives: listOf(BankBalance),
  }),
  /** The latest to be imported comes first. */
  lines: call(listLines, {
    name: "listStatementLines",
    address: "GET /v1/statements/lines",
    scope: "read",
    summary: "List statement lines",
    takes: linesQuery,
    gives: pageOf(StatementLine),
  }),
  line: call(getLine, {
    name: "getStatementLine",
    address: "GET /v1/statements/lines/:id",
    scope: "read",
    summary: "Read a statement line, with its matches or suggestions",
    gives: StatementLine,
  }),
  /** Says what a line is. Several parts split it, and must add up to it. */
  match: call(byHand.matchLine, {
    name: "matchStatementLine",
    address: "POST /v1/statements/lines/:id/match",
    scope: "manage",
    summary: "Match or split a statement line",
    takes: byHand.matchInput,
    gives: StatementLine,
  }),
  /** For rent, wages and whatever else is not the money of orders. */
  ignore: call(byHand.ignoreLine, {
    name: "ignoreStatementLine",
    address: "POST /v1/statements/lines/:id/ignore",
    scope: "manage",
    summary: "Ignore a statement line",
    takes: byHand.ignoreInput,
    gives: StatementLine,
  }),
  /** Reverses what the match booked. The line is not matched automatically again. */
  undo: call(byHand.undoLine, {
    name: "undoStatementLine",
    address: "POST /v1/statements/lines/:id/undo",
    scope: "manage",
    summary: "Undo a statement line's match",
    takes: byHand.undoInput,
    gives: StatementLine,
  }),
  /** For an account whose provider has no API for payouts. */
  recordPayout: call(byHand.recordPayout, {
    name: "recordPayoutFromLine",
    address: "POST /v1/statements/lines/:id/payout",
    scope: "manage",
    summary: "Record a payout from its statement line",
    takes: byHand.payoutInput,
    gives: StatementLine,
  }),
  /** For a line that names a person and is tied to none of their orders, which `customers.erase` can't find. */
  erase: call(byHand.eraseLine, {
    name: "eraseStatementLine",
    address: "POST /v1/statements/lines/:id/erase",
    scope: "manage",
    summary: "Erase a statement line's text",
    gives: StatementLine,
  }),
  /** Tries every unmatched line again. Each import and reconciliation does this by itself. */
  matchAll: call(matchLines, {
    name: "matchStatementLines",
    address: "POST /v1/statements/match",
    scope: "manage",
    summary: "Match the statement lines that now have one candidate",
    gives: StatementMatching,
  }),
};
