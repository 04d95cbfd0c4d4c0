import type { Redaction } from "@kova-feed/codec";
import type { Settings } from "@kova-feed/config";
import type { OpenStore, QueuedMessage } from "@kova-feed/log";
import { Sender, type Store } from "@kova-feed/log";
import type { Problem } from "@kova-feed/protocol";
import { clock, type OutageTracker, sleep, unlessAborted } from "@kova-feed/runtime";
import { laterEnds, spoolNoteOf } from "./ends-note.ts";
import { LateRedaction } from "./late-redaction.ts";
import { HookLoads, type HookLoadsOptions } from "./load/hook-loads.ts";
import { TermKeeper, type TermKeeperOptions } from "./term/term-keeper.ts";

const RENEW_EVERY_MS = 1_000;
const WAIT_FOR_PREDECESSORS_MS = 30_000;
const LOOK_AT_PREDECESSORS_EVERY_MS = 100;

interface HookLinkOptions extends Omit<TermKeeperOptions, "store"> {
  settings: Settings;
  openStore: OpenStore;
  redaction: Redaction;
  /** Undefined for a server that has no `scan`. */
  loads: Pick<HookLoadsOptions, "server" | "commits" | "isPrimary"> | undefined;
  /** Runs just before a batch leaves. */
  onSending(items: readonly QueuedMessage[]): void;
}

/**
 * The hook's way to Iggy, opened by its first use. Nothing leaves before the hook's term is open and the feed's redaction
 * rules are known. A hook has no checkpoint, so it notes how far it has published itself. A later hook then
 * notices a purge or a restore that came between the two.
 */
export class HookLink {
  readonly redaction: LateRedaction;
  readonly term: TermKeeper;
  readonly loads: HookLoads | undefined;
  readonly #options: HookLinkOptions;
  readonly #termOutages: OutageTracker;
  #store: Promise<Store> | undefined;
  #sender: Sender | undefined;
  #noted = "";
  /** The opening of the term whose predecessors have been waited for. */
  #awaitedOpening = 0;

  constructor(options: HookLinkOptions) {
    const store = () => this.#openStore();
    this.#options = options;
    this.#termOutages = options.outages.sibling();
    this.term = new TermKeeper({ ...options, store, outages: this.#termOutages });
    this.redaction = new LateRedaction(options.redaction, store, options.logger);
    this.loads =
      options.loads &&
      new HookLoads({
        ...options.loads,
        store,
        term: this.term,
        redaction: options.redaction,
        outages: options.outages.sibling(),
        logger: options.logger,
        signal: options.signal,
        prepare: () => this.#prepare(),
        send: (items) => this.#send(items),
        askIggy: (call) => this.#ask(call),
      });
    // Not at once: the server may still be setting up what its role() reads.
    this.#renewAfter(0);
  }

  get suspectsLoss(): boolean {
    return this.#sender?.suspectsLoss === true;
  }

  get termProblem(): Problem | undefined {
    return this.#termOutages.problem;
  }

  async send(items: readonly QueuedMessage[], source: "memory" | "spool"): Promise<void> {
    const redact = () => {
      this.#options.onSending(items);
      return this.#ask(() => this.redaction.apply(items, source));
    };
    if (this.loads) return this.loads.send(items, redact);
    await this.#prepare();
    const redacted = await redact();
    if (redacted.length > 0) await this.#send(redacted);
  }

  /** See `Sender.verify`. */
  async verify(): Promise<void> {
    await this.#sender?.verify(this.#options.signal);
  }

  /** Never rejects: a failure shows in `termProblem`. */
  async syncTerm(): Promise<void> {
    try {
      await this.term.sync();
      await this.redaction.storeOwn();
      this.#termOutages.cleared();
    } catch (error) {
      if (!this.#options.signal.aborted) this.#termOutages.failed(error);
    }
  }

  /** Never rejects: an earlier note stays true. */
  async noteEnds(): Promise<void> {
    const { claim, settings, signal } = this.#options;
    const text = JSON.stringify(this.#sender?.ends);
    if (!this.#sender || text === this.#noted || signal.aborted) return;
    claim?.noteEnds(spoolNoteOf(this.#sender.ends, settings));
    try {
      await (await this.#store)?.ends.append(0, [{ payload: Buffer.from(text) }], { signal });
      this.#noted = text;
    } catch {}
  }

  async close(): Promise<void> {
    await this.#store?.then((store) => store.close()).catch(() => {});
  }

  #ask<T>(call: () => Promise<T>): Promise<T> {
    const { outages, signal } = this.#options;
    return outages.retry(() => unlessAborted(call(), signal), signal);
  }

  async #prepare(): Promise<void> {
    this.#sender ??= await this.#openSender();
    if (!this.term.isOpen) await this.#ask(() => this.term.sync());
    if (this.#awaitedOpening !== this.term.opening) await this.#awaitPredecessors();
    if (this.redaction.isStale) await this.#ask(() => this.redaction.sync());
  }

  async #awaitPredecessors(): Promise<void> {
    const deadlineMs = clock.now() + WAIT_FOR_PREDECESSORS_MS;
    while (this.term.mustWait && clock.now() < deadlineMs) {
      await sleep(LOOK_AT_PREDECESSORS_EVERY_MS, this.#options.signal);
      await this.#ask(() => this.term.sync());
    }
    this.#awaitedOpening = this.term.opening;
  }

  #send(items: readonly QueuedMessage[]): Promise<void> {
    return (this.#sender as Sender).send(items, this.#options.signal);
  }

  #renewAfter(ms: number): void {
    const renew = async () => {
      if (this.#options.signal.aborted) return;
      await this.syncTerm();
      this.#renewAfter(RENEW_EVERY_MS);
    };
    clock.after(ms, renew, true);
  }

  async #openStore(): Promise<Store> {
    const { openStore, settings, logger, signal } = this.#options;
    signal.throwIfAborted();
    this.#store ??= openStore(settings, logger);
    return this.#store;
  }

  async #openSender(): Promise<Sender> {
    const { claim, settings, outages, logger, signal } = this.#options;
    const store = await this.#openStore();
    const last = await outages.retry(() => store.ends.log(0).last({ signal }), signal);
    const ends = laterEnds({ inIggy: last?.payload.toString(), inSpool: claim?.endsNote }, settings);
    const sender = new Sender(store, outages, { ends, logger });
    sender.watch(signal, () => this.noteEnds());
    return sender;
  }
}
