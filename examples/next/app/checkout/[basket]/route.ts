import { getPayments } from "../../../payments";

export async function POST(_request: Request, { params }: { params: Promise<{ basket: string }> }): Promise<Response> {
  const { basket } = await params;
  // The same key gives the same order, so a double click makes one.
  const order = await getPayments().orders.create({ key: basket, amountMinor: 4999, currency: "USD" });
  return Response.redirect(order.payUrl, 303);
}
