/** What the shop has agreed to pay its provider for each payment. */
export interface AgreedRate {
  /** As the report names it: `card` for every card, or `card:amex` for one scheme. The default is any method. */
  method?: string;
  /** The default is any currency. Name it where the account takes several and their fixed sums differ. */
  currency?: string;
  /** Of what the buyer paid, as decimal text such as `"2.9"`. */
  percent: string;
  /** Added to the percentage, in the payment's currency. */
  fixedMinor?: number;
  /** The most that the fee comes to before tax. */
  capMinor?: number;
  /** Tax on the fee, as decimal text such as `"18"`. */
  taxPercent?: string;
  /** The first day on which it holds, such as `2027-01-01`, in the console's time zone. The default is always. */
  from?: string;
}
