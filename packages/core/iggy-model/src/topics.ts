import { clock, WaitList } from "@kova-feed/runtime";
/** The versions that the model can imitate. "edge" is the prerelease between 0.8 and 0.9. */
export const DIALECTS = ["0.8", "edge", "0.9", "0.10"] as const;
export type Dialect = (typeof DIALECTS)[number];

export interface StoredMessage {
  header: { offset: number; timestamp: number };
  payload: string;
  user_headers: unknown;
}

/** How far 0.9 and later reserve offsets ahead. */
const RESERVED_OFFSETS = 65_536;

const STRING_KIND = 2;

/** Headers may be sent as the bytes that Iggy stores. A poll gives them as JSON, unless they are malformed. */
function polledHeaders(sent: unknown): unknown {
  if (typeof sent !== "string") return sent ?? [];
  const bytes = Buffer.from(sent, "base64");
  const fields: object[] = [];
  for (let at = 0; at < bytes.length; ) {
    const length = at + 5 <= bytes.length ? bytes.readUInt32LE(at + 1) : 0;
    const end = at + 5 + length;
    if (bytes[at] !== STRING_KIND || length < 1 || length > 255 || end > bytes.length) return sent;
    fields.push({ kind: "string", value: bytes.toString("base64", at + 5, end) });
    at = end;
  }
  if (fields.length % 2) return sent;
  return fields.flatMap((key, index) => (index % 2 ? [] : { key, value: fields[index + 1] }));
}

const BYTES_BESIDE_PAYLOAD = 500;

const sizeOf = ({ payload }: Pick<StoredMessage, "payload">) => payload.length + BYTES_BESIDE_PAYLOAD;

export class Partition {
  messages: StoredMessage[] = [];
  nextOffset = 0;
  /** About what its messages take in memory. */
  sizeBytes = 0;
  readonly appended = new WaitList();
  /** From this offset on, messages are counted and not served. */
  tornAt = Infinity;
  isDeleted = false;
  #savedOffset = 0;
  #lastTimestamp = 0;

  get currentOffset(): number {
    return Math.max(0, this.nextOffset - 1);
  }

  append(messages: Omit<StoredMessage, "header">[]): void {
    this.#lastTimestamp = Math.max(this.#lastTimestamp + 1, clock.wallTime() * 1000);
    for (const { payload, user_headers } of messages) {
      // In the real server's layout, which readers scan.
      const header = { checksum: 0, id: 0, offset: this.nextOffset++, timestamp: this.#lastTimestamp, reserved: 0 };
      this.messages.push({ header, payload, user_headers: polledHeaders(user_headers) });
      this.sizeBytes += sizeOf({ payload });
    }
    this.appended.wake();
  }

  delete(): void {
    this.isDeleted = true;
    this.appended.wake();
  }

  /** What a crash would leave. */
  get saved(): StoredMessage[] {
    return this.messages.filter(({ header }) => header.offset < this.#savedOffset);
  }

  flush(): void {
    this.#savedOffset = this.nextOffset;
  }

  crash(dialect: Dialect): void {
    this.#keep(this.saved);
    const skips = (dialect === "0.9" || dialect === "0.10") && this.nextOffset > 0;
    this.nextOffset = this.#savedOffset + (skips ? RESERVED_OFFSETS : 0);
    this.flush();
  }

  copy(): Partition {
    const copy = Object.assign(new Partition(), this, { messages: [...this.messages] });
    copy.#savedOffset = this.#savedOffset;
    return copy;
  }

  trimBefore(offset: number): void {
    this.#keep(this.messages.filter(({ header }) => header.offset >= offset));
  }

  /** The newest message stays, whatever its size. */
  trimTo(mostBytes: number): void {
    let first = 0;
    for (let left = this.sizeBytes; left > mostBytes && first < this.messages.length - 1; first++)
      left -= sizeOf(this.messages[first] as StoredMessage);
    this.#keep(this.messages.slice(first));
  }

  /** With messages that another process has saved. */
  static of(messages: StoredMessage[]): Partition {
    const partition = new Partition();
    const last = messages.at(-1)?.header;
    partition.#keep(messages);
    partition.nextOffset = (last?.offset ?? -1) + 1;
    partition.#lastTimestamp = last?.timestamp ?? 0;
    partition.flush();
    return partition;
  }

  #keep(messages: StoredMessage[]): void {
    this.messages = messages;
    this.sizeBytes = messages.reduce((sum, message) => sum + sizeOf(message), 0);
  }

  poll(kind: string | null, value: number, count: number, end = Infinity): StoredMessage[] {
    const key = kind === "timestamp" ? "timestamp" : "offset";
    const least = kind === "last" ? Math.min(end, this.nextOffset) - count : value;
    let [low, high] = [0, this.messages.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.messages[middle] as StoredMessage).header[key] < least) low = middle + 1;
      else high = middle;
    }
    return this.messages.slice(low, low + count).filter(({ header }) => header.offset < Math.min(end, this.tornAt));
  }
}

export interface StoredTopic {
  name: string;
  options: Record<string, string>;
  partitions: Partition[];
  createdAtMs: number;
}

export function acceptedOptions(dialect: Dialect): string[] {
  const durability = dialect === "edge" ? ["enforce_fsync", "messages_required_to_save"] : ["durability"];
  const placement = dialect === "0.10" ? ["replication_factor"] : [];
  return [...durability, ...placement, "message_expiry", "max_topic_size", "segment_size"];
}

export function savesEachSend({ options }: StoredTopic): boolean {
  return (
    options.durability === "persisted" ||
    (options.enforce_fsync === "true" && options.messages_required_to_save === "1")
  );
}

/** The feed caps only the topics of which it needs just the latest entries. */
export function isRegister({ options }: StoredTopic): boolean {
  return options.max_topic_size !== undefined;
}
