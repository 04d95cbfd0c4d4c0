import * as fs from "node:fs";
import { type Encoded, endingOf, Folding, Redaction, type Write, WriteEncoder } from "@kova-feed/codec";
import { checkConfig, settingsOf } from "@kova-feed/config";
import { openStore, parseAddress } from "@kova-feed/iggy";
import { type FeedConfig, FeedError, isNotice, type Logger, type Notice } from "@kova-feed/protocol";
import { dependenciesOf, messageOf, OutageTracker, stderrLogger } from "@kova-feed/runtime";
import { HookQueue, type QueueStatus } from "./hook-queue.ts";

export type Role = "primary" | "standalone" | "follower" | "router";

export interface PublisherOptions {
  /** The `[feed]` section. Absent or not enabled, the publisher does nothing at all. */
  config: FeedConfig | undefined;
  /** Asked at each commit. Only a primary or a standalone publishes. */
  role(): Role;
  logger?: Logger;
}

export interface Transaction {
  /** Copies the write. Nothing is published before `commit`. */
  write(write: Write): void;
  commit(lsn: number): void;
  abort(): void;
}

export interface PublisherStatus extends QueueStatus {
  state: "off" | "standby" | "publishing" | "closed";
  /** Writes that could not be encoded. Each became a gap. */
  unencodable: number;
}

/** No call here throws or rejects. */
export interface Publisher {
  /** Whether the feed wants a write now. Check it to skip gathering images. */
  readonly active: boolean;
  /** Call once the commit can no longer roll back. Several writes to one document are folded. */
  committed(commit: { lsn: number; writes: readonly Write[] }): void;
  begin(): Transaction;
  notice(notice: Notice): void;
  status(): PublisherStatus;
  /** True if Iggy confirmed everything so far within `timeoutMs` (default 10,000), and is not found damaged. */
  flush(options?: { timeoutMs?: number }): Promise<boolean>;
  /** Flushes, then spools what is left. False, with an error in the log, if something is in neither place. */
  close(options?: { timeoutMs?: number }): Promise<boolean>;
}

const ROLES = ["primary", "standalone", "follower", "router"];
const DEFAULT_TIMEOUT_MS = 10_000;
const nothing = () => {};
const NO_TRANSACTION: Transaction = Object.freeze({ write: nothing, commit: nothing, abort: nothing });
const OFF: Publisher = Object.freeze({
  active: false,
  committed: nothing,
  begin: () => NO_TRANSACTION,
  notice: nothing,
  status: () => ({
    state: "off" as const,
    queued: 0,
    memoryBytes: 0,
    spoolBytes: 0,
    published: 0,
    dropped: 0,
    unencodable: 0,
  }),
  flush: async () => true,
  close: async () => true,
});

/** Throws for a bad configuration or a spool that is in use, so call it as the server starts. */
export function createPublisher(options: PublisherOptions): Publisher {
  const { config, role, logger = stderrLogger } = options;
  if (!config || !checkConfig(config).enabled) return OFF;
  if (typeof role !== "function") {
    throw new FeedError("BAD_OPTION", "role is not a function.", "Pass one that returns the node's role at present.");
  }
  parseAddress(settingsOf(config).address);
  if (config.spool_dir === undefined) {
    const risk = "Without spool_dir, writes that wait for Iggy are lost in a crash, and no gap can report it.";
    logger.warn({}, `${risk} Set feed.spool_dir.`);
  }
  return new Hook(
    new HookQueue(config, logger, dependenciesOf(options, { openStore, disk: fs })),
    new WriteEncoder(new Redaction(config.redact)),
    role,
    logger,
  );
}

const isLsn = (lsn: unknown): lsn is number => Number.isSafeInteger(lsn) && (lsn as number) >= 0;

/** A write that cannot be published. It is reported at the commit, and not at all after an abort. */
interface Fault {
  ns: unknown;
  why: string;
}

class Hook implements Publisher {
  readonly #queue: HookQueue;
  readonly #encoder: WriteEncoder;
  readonly #role: () => Role;
  readonly #logger: Logger;
  readonly #roleOutages: OutageTracker;
  #closed: Promise<boolean> | undefined;
  #lastLsn = 0;
  #unencodable = 0;

  constructor(queue: HookQueue, encoder: WriteEncoder, role: () => Role, logger: Logger) {
    this.#queue = queue;
    this.#encoder = encoder;
    this.#role = role;
    this.#roleOutages = new OutageTracker(logger, "role() answers again.");
    this.#logger = logger;
  }

  get active(): boolean {
    // True also when a commit could only be reported as missing: a caller that skips it would lose it in silence.
    return this.#queue.open && this.#askRole() !== "follows";
  }

  committed(commit: { lsn: number; writes: readonly Write[] }): void {
    const { lsn, writes } = commit ?? {};
    if (!this.#accepts(lsn)) return;
    if (!Array.isArray(writes)) this.#gap({ ns: undefined, why: "the commit has no list of writes" }, lsn);
    else if (writes.length === 1 && isLsn(lsn)) {
      const faults: Fault[] = [];
      const record = this.#encode(writes[0], endingOf(lsn), faults);
      this.#publish(record ? [record] : [], faults, lsn);
    } else {
      const transaction = this.#transaction(isLsn(lsn) ? endingOf(lsn) : "");
      for (const write of writes) transaction.write(write);
      transaction.commit(lsn);
    }
  }

  begin(): Transaction {
    return this.#transaction("");
  }

  notice(notice: Notice): void {
    if (!this.#accepts(notice?.lsn)) return;
    try {
      const text = JSON.stringify(notice);
      if (text.length > 65_536 || !isNotice(notice))
        throw new TypeError("a notice needs a kind and an lsn, within 64 KB");
      this.#queue.notice(JSON.parse(text));
    } catch (error) {
      this.#gap({ ns: notice?.ns, why: messageOf(error) }, notice?.lsn);
    }
  }

  status(): PublisherStatus {
    const state = this.#closed ? "closed" : this.active ? "publishing" : "standby";
    const { problem, ...counts } = this.#queue.status;
    return { state, ...counts, unencodable: this.#unencodable, problem: this.#roleOutages.problem ?? problem };
  }

  flush({ timeoutMs = DEFAULT_TIMEOUT_MS } = {}): Promise<boolean> {
    return this.#queue.flush(timeoutMs);
  }

  close({ timeoutMs = DEFAULT_TIMEOUT_MS } = {}): Promise<boolean> {
    this.#closed ??= this.#queue.close(timeoutMs);
    return this.#closed;
  }

  /** Without `ending`, it is added to each record at the commit, when the lsn is known. */
  #transaction(ending: string): Transaction {
    let open: { folding: Folding; faults: Fault[] } | undefined = { folding: new Folding(), faults: [] };
    return {
      write: (write) => {
        if (!open) this.#logger.error({}, "A write was added to a transaction that had ended. It is not published.");
        else if (!this.active) open.faults[0] ??= { ns: undefined, why: "the node was not primary when it was made" };
        else {
          const record = this.#encode(write, ending, open.faults);
          if (record) open.folding.add(write, record);
        }
      },
      commit: (lsn) => {
        const ended = open;
        open = undefined;
        if (!ended || !this.#accepts(lsn)) return;
        if (!isLsn(lsn)) return this.#gap({ ns: undefined, why: "its lsn is not a whole number from 0 to 2^53" }, lsn);
        const records = [...ended.folding.records()];
        if (!ending) {
          const tail = Buffer.from(endingOf(lsn));
          for (const record of records) record.payload = Buffer.concat([record.payload, tail]);
        }
        this.#publish(records, ended.faults, lsn);
      },
      abort: () => {
        open = undefined;
      },
    };
  }

  #encode(write: Write, ending: string, faults: Fault[]): Encoded | undefined {
    try {
      return this.#encoder.encode(write, ending);
    } catch (error) {
      // Only our own reasons are repeated: an error from the caller's getter could quote a redacted value.
      const ours = error instanceof TypeError && /^(it|its|an image) /.test(error.message);
      faults.push({ ns: write?.ns, why: ours ? error.message : "reading it failed" });
      return undefined;
    }
  }

  #publish(records: readonly Encoded[], faults: readonly Fault[], lsn: number): void {
    this.#lastLsn = lsn;
    for (const fault of faults) this.#gap(fault, lsn);
    for (const record of records) this.#queue.record(record, lsn);
  }

  #gap({ ns, why }: Fault, given: unknown): void {
    const where = {
      ...(typeof ns === "string" && { ns: ns.slice(0, 255) }),
      lsn: isLsn(given) ? given : this.#lastLsn,
    };
    const message = `A write was not published: ${why}.`;
    this.#unencodable++;
    this.#logger.error(where, `${message} A gap takes its place.`);
    this.#queue.notice({ kind: "gap", ...where, reason: "unencodable", message });
  }

  /** Whether a commit is to be published. One that should be and cannot is reported here. */
  #accepts(lsn: unknown): boolean {
    const role = this.#askRole();
    if (role === "follows") return false;
    const at = isLsn(lsn) ? lsn : this.#lastLsn;
    if (!this.#queue.open) this.#queue.missed(at);
    // A follower must not publish, so without a role a gap takes the write's place.
    else if (role === "unknown") this.#queue.drop(at, "unknown_role");
    return this.#queue.open && role === "leads";
  }

  #askRole(): "leads" | "follows" | "unknown" {
    try {
      const role = this.#role();
      if (!ROLES.includes(role)) throw new TypeError(`it returned ${JSON.stringify(role)}`);
      this.#roleOutages.cleared();
      if (role === "primary" || role === "standalone") return "leads";
    } catch (error) {
      const reason = `role() failed (${messageOf(error)}), so gaps take the place of writes.`;
      this.#roleOutages.failed(new FeedError("BAD_OPTION", reason, `It must return ${ROLES.join(", ")}.`));
      return "unknown";
    }
    this.#queue.endOrigin();
    return "follows";
  }
}
