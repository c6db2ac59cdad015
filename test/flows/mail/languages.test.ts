import { expect, test } from "vitest";
import { createMemberWorld, visit } from "../../edges/pages/members.ts";

const LOGO = `data:image/png;base64,${btoa("not much of a picture")}`;

function openShop(shop = {}) {
  const ar = {
    payTitle: "ادفع طلبك",
    orderLabel: "الطلب",
    viewOrder: "اعرض طلبك",
    fundsDecline: "الرصيد غير كافٍ.",
    invoiceTitle: "فاتورة {number}",
  };
  return createMemberWorld({
    shop: {
      name: "Fern",
      colour: "#0a7d55",
      logo: LOGO,
      translations: { ar, de: { declineReason: "Abgelehnt." } },
      ...shop,
    },
    email: { from: "shop@example.com", translations: { ar: { receipt: { subject: "إيصالك من {shop}" } } } },
    invoices: { seller: { name: "Fern Ltd", address: "1 Mill Lane" } },
  });
}

const customer = { email: "ada@example.com" };

test("an order's pages, mail and invoice take its language and direction, and mail the shop's logo and colour", async () => {
  const shop = await openShop();
  const order = await shop.order({ customer, locale: "ar-KW", reference: "A-1" });
  expect((await visit(order.payUrl)).page).toMatch(/lang="ar-KW" dir="rtl".*ادفع طلبك/s);
  await shop.pay(order);
  await shop.paidOrder({ customer, locale: "fr" });
  const [arabic, other] = ["إيصالك من Fern", "Your receipt"].map((words) =>
    shop.inbox.find(({ subject }) => subject.includes(words)),
  );
  expect(arabic.text).toMatch(/الطلب: A-1.*اعرض طلبك: .*فاتورة/s);
  expect(arabic.html).toMatch(/lang="ar-KW" dir="rtl".*background:#0a7d55/s);
  expect(other.html).toContain('lang="en" dir="ltr"');
  const logo = await fetch(/<img src="(.*?)"/.exec(other.html)[1]);
  expect([logo.headers.get("content-type"), await logo.text()]).toEqual(["image/png", "not much of a picture"]);
  const [invoice] = (await shop.payments.invoices.list({ orderId: order.id })).data;
  expect((await visit(invoice.url)).page).toMatch(/dir="rtl".*فاتورة/s);
});

test("English needs no translation in a shop that speaks another language", async () => {
  const shop = await openShop({ locale: "de", wording: { payTitle: "Bestellung bezahlen" } });
  const titleFor = async (locale) => (await visit((await shop.order({ locale })).payUrl)).words;
  expect([await titleFor(null), await titleFor("en-GB")]).toEqual([
    expect.stringContaining("Bestellung"),
    expect.stringContaining("Pay for your order"),
  ]);
  await expect(shop.order({ locale: "not a tag" })).rejects.toThrow("locale: must be a language tag");
});

test("a provider's English reason for a decline is not shown on a page in another language", async () => {
  const shop = await openShop();
  const order = await shop.order({ locale: "de" });
  await shop.pay(order, { outcome: "declined" });
  await shop.settle();
  const { words } = await visit(order.payUrl);
  expect(words).toContain("Abgelehnt.");
  expect(words).not.toMatch(/card was declined|insufficient/i);
});
