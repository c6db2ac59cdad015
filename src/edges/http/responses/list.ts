import { z } from "zod";
import { ERROR_STATUS, type ErrorCode } from "../../../platform/errors.ts";
import type { Problem } from "../problems.ts";
import { BACK_OFFICE_RESPONSES } from "./back-office.ts";
import { CUSTOMER_RESPONSES } from "./customers.ts";
import { ORDER_RESPONSES } from "./orders.ts";
import { int, oneOf, text, view } from "./parts.ts";
import { PURCHASE_RESPONSES } from "./purchases.ts";
import { REPORT_RESPONSES } from "./reports.ts";

/** What the API answers with, by its name in the OpenAPI document. Only that document loads this file. */
export const RESPONSES = {
  ...ORDER_RESPONSES,
  ...CUSTOMER_RESPONSES,
  ...PURCHASE_RESPONSES,
  ...REPORT_RESPONSES,
  ...BACK_OFFICE_RESPONSES,
  Problem: view<Problem>({
    type: text,
    title: text,
    status: int,
    code: oneOf<ErrorCode>(ERROR_STATUS),
    detail: text,
    fields: z.array(z.object({ field: text, message: text })),
  }),
};
