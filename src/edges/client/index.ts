/** What a buyer should be told. The set may grow. */
export type BuyerState =
  | "pay"
  | "confirming"
  | "processing"
  | "awaiting_transfer"
  | "short_transfer"
  | "failed"
  | "paid"
  | "confirmed"
  | "reserved"
  | "owing"
  | "card_saved"
  | "under_review"
  | "overpaid"
  | "paid_after_cancel"
  | "cancelled"
  | "expired"
  | "refunding"
  | "refunded"
  | "refund_failed"
  | "disputed"
  | "charged_back";

/** The answer of `GET {payUrl}/status`. Use it to draw a page, never to hand over goods. */
export interface OrderStatus {
  state: BuyerState;
  /** Why it is `under_review`. */
  review: "short" | "wrong_currency" | "mismatch" | "refused" | null;
  /** Why it `failed`, in words fit for the buyer. While it is `confirming`, why an earlier try did. */
  decline: { code: string | null; message: string } | null;
  /** When the extra on an `overpaid` order goes back by itself. Null if a person must decide. */
  refundAt: string | null;
  /** Whether the buyer may be offered a way to pay. */
  canPay: boolean;
  /** True once there is nothing left for the buyer to wait for. */
  settled: boolean;
  currency: string;
  amountMinor: number;
  paidMinor: number;
  refundedMinor: number;
  outstandingMinor: number;
}

/** The settings of `watchOrder`. */
export interface WatchOptions {
  /** Called with the first status, and with each that differs from the last. */
  onChange(status: OrderStatus): void;
  /** Called when a request fails. Watching goes on, unless the link is wrong. */
  onError?(error: unknown): void;
  /** The first pause between requests. The default is 2,000. It grows to 30 seconds while nothing changes. */
  intervalMs?: number;
}

/** A running watch. */
export interface OrderWatcher {
  /** Asks the server to check with the provider now. Call it from a widget's "completed" callback. */
  refresh(): Promise<void>;
  stop(): void;
}

const PAUSE_MAX_MS = 30_000;
/** Outlasts the server's own wait for a slow provider. */
const REQUEST_MAX_MS = 30_000;

/**
 * Follows an order from a browser until it is settled.
 * @example
 * const watcher = watchOrder(order.payUrl, { onChange: ({ state }) => draw(state) });
 */
export function watchOrder(payUrl: string, { onChange, onError, intervalMs = 2000 }: WatchOptions): OrderWatcher {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let pauseMs = intervalMs;
  let latest = 0;
  let stopped = false;
  let shown = "";

  async function ask(path: string, method: string): Promise<void> {
    if (stopped) return;
    clearTimeout(timer);
    const turn = ++latest;
    let status: OrderStatus | undefined;
    let failure: unknown;
    let linkIsWrong = false;
    try {
      const response = await fetch(`${payUrl}/${path}`, { method, signal: AbortSignal.timeout(REQUEST_MAX_MS) });
      linkIsWrong = response.status === 404;
      if (!response.ok) throw new Error(linkIsWrong ? "No order has this payUrl." : `HTTP ${response.status}`);
      status = (await response.json()) as OrderStatus;
    } catch (error) {
      failure = error;
    }
    // A slow answer must not overwrite a newer one.
    if (stopped || turn !== latest) return;
    const text = status ? JSON.stringify(status) : shown;
    const changed = text !== shown;
    shown = text;
    pauseMs = changed || method === "POST" ? intervalMs : Math.min(pauseMs * 1.2, Math.max(PAUSE_MAX_MS, intervalMs));
    if (!linkIsWrong && !status?.settled) timer = setTimeout(() => ask("status?watching", "GET"), pauseMs);
    if (!status) onError?.(failure);
    else if (changed) onChange(status);
  }

  void ask("status", "GET");
  return {
    refresh: () => ask("refresh", "POST"),
    stop() {
      stopped = true;
      clearTimeout(timer);
    },
  };
}
