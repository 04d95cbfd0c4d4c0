import { randomBytes } from "node:crypto";
import { type Outgoing, type Store, wireBytes } from "@kova-feed/iggy";
import { FeedError, isFeedError, type Notice } from "@kova-feed/protocol";
import { cutIntoParts, digestOf, formatHeader, sourcePrefix, type Trouble } from "@kova-feed/protocol/internal";
import { partitionOf } from "./encoded.ts";
import { type Item, noticeItem } from "./item.ts";

/** Just under Iggy's default limit of 2 MB. */
const FIRST_REQUEST_LIMIT_BYTES = 1_950_000;
const LEAST_REQUEST_LIMIT_BYTES = 4_096;

/** A notice that belongs to no publisher's history, with a source of its own. Two of one `name` are repeats. */
export function loneNotice(notice: Notice, name?: string): Item {
  const origin = name === undefined ? newHookOrigin() : `h${digestOf(name).slice(0, 16)}`;
  return noticeItem(notice, formatHeader(sourcePrefix(origin, 0), 0, 0, Date.now()));
}

export function newHookOrigin(): string {
  return `h${randomBytes(9).toString("base64url")}`;
}

/** Gets items into Iggy in order, one request in flight per partition, retrying until they are confirmed. */
export class Sender {
  readonly #store: Store;
  readonly #trouble: Trouble;
  readonly #permitted: () => void;
  #partitions = 0;
  #requestLimitBytes = FIRST_REQUEST_LIMIT_BYTES;
  #topicVanished = false;

  /** `permitted` runs before each request, and throws to forbid it. */
  constructor(store: Store, trouble: Trouble, permitted: () => void = () => {}) {
    this.#store = store;
    this.#trouble = trouble;
    this.#permitted = permitted;
  }

  /** `items` is records only, or one notice. */
  async send(items: readonly Item[], signal: AbortSignal): Promise<void> {
    for (;;) {
      try {
        this.#partitions ||= (await this.#call(() => this.#store.ensure({ signal }), signal)).partitions;
        if (this.#topicVanished) await this.#reportVanishedTopic(items, signal);
        const [first] = items;
        return await (first?.beforeAt === 0 ? this.#sendNotice(first, signal) : this.#sendRecords(items, signal));
      } catch (error) {
        if (!isFeedError(error, "NOT_FOUND") || this.#partitions === 0) throw error;
        this.#partitions = 0;
        this.#topicVanished = true;
      }
    }
  }

  async #reportVanishedTopic([next]: readonly Item[], signal: AbortSignal): Promise<void> {
    const message = "The topic was deleted, with whatever had not been read from it.";
    const lsn = next ? JSON.parse(next.payload.toString()).lsn : 0;
    await this.#sendNotice(loneNotice({ kind: "gap", lsn, reason: "wiped", message }), signal);
    this.#topicVanished = false;
  }

  async #sendNotice({ payload, header }: Item, signal: AbortSignal): Promise<void> {
    const offsets: number[] = [];
    for (let partition = 0; partition < this.#partitions; partition++) {
      const last = await this.#call(() => this.#store.records.log(partition).last({ signal }), signal);
      offsets.push(last ? last.offset + 1 : 0);
    }
    const placed = Buffer.from(JSON.stringify({ ...JSON.parse(payload.toString()), offsets }));
    await this.#call(() => this.#store.notices.append(0, [{ payload: placed, header }], { signal }), signal);
  }

  async #sendRecords(items: readonly Item[], signal: AbortSignal): Promise<void> {
    const shares = Array.from({ length: this.#partitions }, (): Item[] => []);
    for (const item of items) shares[partitionOf(item, this.#partitions)]?.push(item);
    // All are awaited before a failure is raised, so that no request is still in flight when the next starts.
    const sent = await Promise.allSettled(shares.map((share, partition) => this.#sendShare(partition, share, signal)));
    for (const result of sent) if (result.status === "rejected") throw result.reason;
  }

  async #sendShare(partition: number, items: readonly Item[], signal: AbortSignal): Promise<void> {
    for (let from = 0; from < items.length; ) {
      const limitBytes = this.#requestLimitBytes;
      let [until, sizeBytes] = [from, 0];
      for (; until < items.length && sizeBytes + wireBytes(items[until] as Item) <= limitBytes; until++) {
        sizeBytes += wireBytes(items[until] as Item);
      }
      const requests = until > from ? [items.slice(from, until)] : partsOf(items[from] as Item, limitBytes);
      try {
        for (const messages of requests) {
          await this.#call(() => this.#store.records.send(partition, messages, { signal }), signal);
        }
        from = Math.max(until, from + 1);
      } catch (error) {
        if (!isFeedError(error, "TOO_LARGE")) throw error;
        this.#lowerLimit(sizeBytes || limitBytes);
      }
    }
  }

  #lowerLimit(refusedBytes: number): void {
    if (refusedBytes <= LEAST_REQUEST_LIMIT_BYTES) {
      throw new FeedError(
        "TOO_LARGE",
        `Iggy refuses a request of ${refusedBytes} bytes.`,
        "Raise its http.max_request_size.",
      );
    }
    this.#requestLimitBytes = Math.min(this.#requestLimitBytes, Math.max(LEAST_REQUEST_LIMIT_BYTES, refusedBytes >> 1));
  }

  #call<T>(request: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.#trouble.retry(async () => {
      this.#permitted();
      return request();
    }, signal);
  }
}

/** Each part is a request of its own, and a valid record of the same identity. */
function* partsOf({ payload, header, beforeAt }: Item, limitBytes: number): Generator<Outgoing[]> {
  const { op, ns, id } = JSON.parse(`${payload.toString("utf8", 0, beforeAt)}}`);
  const ending = payload.toString("latin1", payload.lastIndexOf(',"lsn":') + 1, payload.length - 1);
  // An id can itself be too large to repeat in each part. The whole record still holds it.
  const idText = beforeAt < limitBytes / 4 ? payload.toString("utf8", 0, beforeAt) : opening(op, ns, id);
  const envelope = `${idText},"before":null,"after":null,${ending},"part":`;
  // Base64 twice: once in the part, once on the wire.
  const sliceBytes = Math.floor(((limitBytes - 512) * 0.75 - Buffer.byteLength(envelope) - 256) * 0.75);
  for (const part of cutIntoParts(payload, sliceBytes)) {
    yield [{ payload: Buffer.from(`${envelope}${JSON.stringify(part)}}`), header }];
  }
}

function opening(op: string, ns: string, id: unknown): string {
  return JSON.stringify({ op, ns, id: { $digest: digestOf(JSON.stringify(id)) } }).slice(0, -1);
}
