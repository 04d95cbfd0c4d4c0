import type { Settings } from "@kova-feed/config";
import type { OpenStore, QueuedMessage } from "@kova-feed/log";
import { PublishedEndsSchema, Sender, type Store } from "@kova-feed/log";
import type { Logger } from "@kova-feed/protocol";
import { isObject, type OutageTracker, parseJson, readStored } from "@kova-feed/runtime";

/**
 * The hook's way to Iggy, opened by its first send. A hook has no checkpoint, so it notes how far it has published in a
 * topic of its own. A later hook then notices a purge that came between the two.
 */
export class HookLink {
  readonly #openStore: () => Promise<Store>;
  readonly #outages: OutageTracker;
  readonly #logger: Logger;
  #store: Promise<Store> | undefined;
  #sender: Sender | undefined;
  #noted = "";

  constructor(settings: Settings, openStore: OpenStore, outages: OutageTracker, logger: Logger) {
    this.#openStore = () => openStore(settings, logger);
    this.#outages = outages;
    this.#logger = logger;
  }

  get suspectsLoss(): boolean {
    return this.#sender?.suspectsLoss === true;
  }

  /** `signal` is the same at each call, and aborts when the hook closes. */
  async send(items: readonly QueuedMessage[], signal: AbortSignal): Promise<void> {
    this.#sender ??= await this.#open(signal);
    await this.#sender.send(items, signal);
  }

  /** See `Sender.verify`. */
  async verify(signal: AbortSignal): Promise<void> {
    await this.#sender?.verify(signal);
  }

  /** Never rejects: an earlier note stays true. */
  async noteEnds(signal: AbortSignal): Promise<void> {
    const text = JSON.stringify(this.#sender?.ends);
    if (!this.#sender || text === this.#noted) return;
    try {
      await (await this.#store)?.ends.append(0, [{ payload: Buffer.from(text) }], { signal });
      this.#noted = text;
    } catch {}
  }

  async close(): Promise<void> {
    await this.#store?.then((store) => store.close()).catch(() => {});
  }

  async #open(signal: AbortSignal): Promise<Sender> {
    this.#store ??= this.#openStore();
    const store = await this.#store;
    const last = await this.#outages.retry(() => store.ends.log(0).last({ signal }), signal);
    const note = last && parseJson(last.payload.toString());
    const sender = new Sender(store, this.#outages, {
      ends:
        isObject(note) && "v" in note ? readStored(PublishedEndsSchema, note, "hook's note of its ends") : undefined,
      logger: this.#logger,
    });
    sender.watch(signal, () => this.noteEnds(signal));
    return sender;
  }
}
