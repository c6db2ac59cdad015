import { type Context, Hono } from "hono";
import pLimit from "p-limit";
import { getInvoice } from "../../billing/invoices/read.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { shopIn } from "../../core/settings/language.ts";
import type { Invoice } from "../../core/shapes/invoices.ts";
import { notFound } from "../../platform/errors.ts";
import { PRIVATE_HEADERS, render } from "../pages/frame.ts";
import { failAsPage, publicError } from "../pages/index.ts";
import { type Translator, translatorFor } from "../pages/translator.ts";
import { invoiceScreen } from "./page.ts";

type Answer = (invoice: Invoice, translator: Translator, engine: Engine) => Promise<Response>;

/** Each invoice's and credit note's page and PDF. The token is all that they need. */
export function invoicePages(ready: () => Promise<Engine>): Hono {
  const route = (answer: Answer) => async (c: Context) => {
    let engine: Engine | undefined;
    try {
      engine = await ready();
      const token = c.req.param("token") ?? "";
      const id = engine.links.invoiceIdOf(token);
      if (!id || !(await engine.links.opens(id, token))) throw notFound("invoice", "of this link");
      // The browser's languages are left out, so that a document reads the same to everyone.
      const invoice = await getInvoice(engine, id);
      return await answer(invoice, translatorFor(shopIn(engine.settings.shop, invoice.locale)), engine);
    } catch (error) {
      const translator = translatorFor(engine?.settings.shop ?? {});
      return failAsPage(publicError(error, engine), translator, engine?.settings.publicUrl);
    }
  };
  return new Hono().get("/pay/invoices/:token", route(page)).get("/pay/invoices/:token/pdf", route(pdf));
}

const page: Answer = (invoice, translator, { settings }) =>
  render(translator, invoiceScreen(translator, invoice), 200, settings.publicUrl);

// However many are asked for, they leave the process time for payments.
const oneAtATime = pLimit(1);

const pdf: Answer = async (invoice, translator) => {
  const { invoicePdf } = await import("./pdf/document.ts");
  const headers = {
    ...PRIVATE_HEADERS,
    "content-type": "application/pdf",
    "content-disposition": `attachment; filename="${invoice.number.replaceAll("/", "-")}.pdf"`,
  };
  return new Response(await oneAtATime(invoicePdf, invoice, translator), { headers });
};
