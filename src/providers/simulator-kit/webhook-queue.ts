import type { Network, NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { Instant } from "../../platform/time.ts";
import type { Faults, Webhook } from "./simulator.ts";
import { addToLog, Timeline } from "./timeline.ts";

/** How a provider delivers. */
export interface WebhookPolicy {
  /** The wait before each retry. Its length is the number of retries. */
  retryDelaysMs: number[];
  timeoutMs: number;
  /** The default takes any 2xx. */
  acknowledges?(response: NetworkResponse): boolean;
}

/** Something that a provider has to tell the shop. */
export interface NewWebhook {
  type: string;
  attemptId: string | null;
  /** For a provider that is given the address with each checkout. The default is the simulator's `webhookUrl`. */
  url?: string;
  /** Called for each try. The content type is JSON unless the headers give `content-type`. */
  sign(now: Instant): Pick<NetworkRequest, "headers" | "body">;
  /** Where this kind is delivered differently from the provider's others. */
  policy?: WebhookPolicy;
}

interface Waiting {
  at: Instant;
  /** Its place among all that were raised. */
  number: number;
  tries: number;
  webhook: Webhook;
  source: NewWebhook;
}

interface QueueOptions {
  now(): Instant;
  network: Network;
  faults: Faults;
  /** Told whenever something new may be due. */
  wake(): void;
}

/** Webhooks on their way out, with their copies, delays and retries. */
export class WebhookQueue {
  readonly raised: Webhook[] = [];
  readonly #waiting = new Timeline<Waiting>();
  readonly #withoutAddress: Waiting[] = [];
  readonly #options: QueueOptions;
  #url: string | undefined;
  #count = 0;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get url(): string | undefined {
    return this.#url;
  }

  set url(url: string | undefined) {
    this.#url = url;
    for (const waiting of this.#withoutAddress.splice(0)) this.#add(waiting);
  }

  raise(source: NewWebhook): void {
    const webhook: Webhook = {
      type: source.type,
      attemptId: source.attemptId,
      request: () => {
        const { headers, body } = source.sign(this.#options.now());
        const url = source.url ?? this.#url ?? "";
        return { method: "POST", url, headers: { "content-type": "application/json", ...headers }, body };
      },
    };
    addToLog(this.raised, webhook);
    const { copies, delayMs } = this.#options.faults.webhook(webhook);
    for (let copy = 0; copy < copies; copy++) {
      this.#add({ at: this.#options.now() + delayMs, number: this.#count++, tries: 0, webhook, source });
    }
  }

  nextDueAt(): Instant | null {
    return this.#waiting.first?.at ?? null;
  }

  /** Gives the number of tries made, taken or not. */
  async deliverDue(policy: WebhookPolicy, stop?: AbortSignal): Promise<number> {
    const due = this.#waiting.takeUpTo(this.#options.now());
    if (this.#options.faults.reorder) due.sort((one, other) => other.number - one.number);
    let tries = 0;
    for (const waiting of due) {
      if (stop?.aborted || !this.#hasAddress(waiting)) {
        this.#add(waiting);
        continue;
      }
      tries++;
      await this.#send(waiting, waiting.source.policy ?? policy);
    }
    return tries;
  }

  async #send(waiting: Waiting, policy: WebhookPolicy): Promise<void> {
    const { acknowledges = ({ status }) => status >= 200 && status < 300 } = policy;
    const taken = await this.#options
      .network(waiting.webhook.request(), policy.timeoutMs)
      .then(acknowledges, () => false);
    const delayMs = policy.retryDelaysMs[waiting.tries];
    if (taken || delayMs === undefined) return;
    this.#add({ ...waiting, at: this.#options.now() + delayMs, tries: waiting.tries + 1 });
  }

  #hasAddress({ source }: Waiting): boolean {
    return (source.url ?? this.#url) !== undefined;
  }

  #add(waiting: Waiting): void {
    if (this.#hasAddress(waiting)) {
      this.#waiting.add(waiting);
      this.#options.wake();
    } else this.#withoutAddress.push(waiting);
  }
}
