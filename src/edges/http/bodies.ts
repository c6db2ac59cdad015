import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { PaidonceError } from "../../platform/errors.ts";
import { type Clock, SECOND } from "../../platform/time.ts";

/** Enough for the largest body at 50 kB a second. Providers give up sooner than this. */
const BODY_SECONDS_MAX = 20;

/** The most memory that all unfinished bodies may take together. */
const ARRIVING_BYTES_MAX = 64 * 1024 * 1024;

/** What a chunk costs beyond its bytes, or a body sent a byte at a time would hold far more than it counts for. */
const CHUNK_OVERHEAD_BYTES = 256;

const EMPTY = Buffer.alloc(0);

const ALREADY_READ =
  "A body parser has already read this request's body, so its raw bytes are gone and no signature can be checked. " +
  "Mount paidonce before express.json(), express.urlencoded() or any other middleware that reads bodies, " +
  "or leave its path out of them. In Fastify, call the listener from the route's onRequest hook.";

interface Arriving {
  seconds: number;
  heldBytes: number;
  fail(error: PaidonceError): void;
}

function tooLarge(bytesMax: number): PaidonceError {
  return new PaidonceError("too_large", `This request's body may be at most ${bytesMax} bytes. Send less.`);
}

/** Reads request bodies within limits of size, time and memory. */
export class Bodies {
  readonly #clock: Clock;
  /** Oldest first. */
  readonly #arriving = new Set<Arriving>();
  #heldBytes = 0;
  #watching = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ofNode(request: IncomingMessage & { body?: unknown; rawBody?: unknown }, bytesMax: number): Promise<Buffer> {
    if (Number(request.headers["content-length"]) > bytesMax) return Promise.reject(tooLarge(bytesMax));
    if (!request.readableDidRead) return request.readableEnded ? Promise.resolve(EMPTY) : this.#read(request, bytesMax);
    // express.raw() and some serverless hosts read the body but keep its bytes.
    const kept = [request.rawBody, request.body].find(Buffer.isBuffer);
    if (!kept) return Promise.reject(new PaidonceError("body_already_read", ALREADY_READ));
    return kept.length > bytesMax ? Promise.reject(tooLarge(bytesMax)) : Promise.resolve(kept);
  }

  async ofWeb(request: Request, bytesMax: number): Promise<Buffer> {
    if (Number(request.headers.get("content-length")) > bytesMax) throw tooLarge(bytesMax);
    if (request.bodyUsed || request.body?.locked) throw new PaidonceError("body_already_read", ALREADY_READ);
    if (!request.body) return EMPTY;
    const stream = Readable.fromWeb(request.body as ReadableStream);
    // Cancelling would make some hosts cut the connection before our answer is sent.
    return this.#read(stream, bytesMax).finally(() => stream.pause());
  }

  #read(stream: Readable, bytesMax: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      let chunks: Buffer[] = [];
      let bytes = 0;
      const leave = (): boolean => {
        if (!this.#arriving.delete(body)) return false;
        this.#heldBytes -= body.heldBytes;
        stream.off("data", take);
        return true;
      };
      const fail = (error: PaidonceError): void => {
        leave();
        chunks = [];
        reject(error);
      };
      const take = (chunk: Buffer): void => {
        bytes += chunk.length;
        if (bytes > bytesMax) fail(tooLarge(bytesMax));
        else {
          chunks.push(chunk);
          this.#hold(body, chunk.length + CHUNK_OVERHEAD_BYTES);
        }
      };
      const body: Arriving = { seconds: 0, heldBytes: 0, fail };
      this.#arriving.add(body);
      if (!this.#watching) void this.#watch();
      stream.on("data", take);
      stream.on("end", () => leave() && resolve((chunks.length === 1 && chunks[0]) || Buffer.concat(chunks, bytes)));
      stream.on("error", () => fail(new PaidonceError("invalid_request", "The body was cut short. Send it again.")));
      stream.resume();
    });
  }

  /** Drops the oldest unfinished bodies, so that stalled senders can't shut out the others. */
  #hold(body: Arriving, bytes: number): void {
    body.heldBytes += bytes;
    this.#heldBytes += bytes;
    if (this.#heldBytes <= ARRIVING_BYTES_MAX) return;
    for (const oldest of this.#arriving) {
      oldest.fail(new PaidonceError("overloaded", "Too many bodies are arriving at once. Send it again shortly."));
      if (this.#heldBytes <= ARRIVING_BYTES_MAX) return;
    }
  }

  /** One timer serves every body. It counts its own ticks, so a pause of this process is not blamed on a sender. */
  async #watch(): Promise<void> {
    this.#watching = true;
    while (this.#arriving.size > 0) {
      await this.#clock.sleep(SECOND);
      for (const body of this.#arriving) {
        if (++body.seconds <= BODY_SECONDS_MAX) continue;
        const message = `The body did not arrive within ${BODY_SECONDS_MAX} seconds. Send it again.`;
        body.fail(new PaidonceError("request_timeout", message));
      }
    }
    this.#watching = false;
  }
}
