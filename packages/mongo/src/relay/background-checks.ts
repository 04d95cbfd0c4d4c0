import { imagesOff, oldestInOplog, secondsOf, survey } from "@kova-feed/change-stream";
import { type LoadRequest, readLoadRequests } from "@kova-feed/log";
import type { Problem } from "@kova-feed/protocol";
import { clock, problemOf, sleep } from "@kova-feed/runtime";
import type { RelayContext } from "./context.ts";

const EVERY_MS = 2_000;
/** One load often leads to the next, as a copy's listing does. */
const WHILE_LOADS_ARE_OPEN_EVERY_MS = 200;
const OPLOG_EVERY_ROUNDS = 15;
const SURVEY_EVERY_ROUNDS = 5;

/** What a publishing relay looks up beside its stream. A failure here shows in the lease or the stream as well. */
export class BackgroundChecks {
  oldestOplogSeconds: number | undefined;
  /** Names the collections that should keep images and do not. */
  imagesOff: Problem | undefined;
  readonly #context: () => RelayContext;
  #surveyDue = true;
  #eagerUntilMs = 0;

  /** `context` changes with the settings. */
  constructor(context: () => RelayContext) {
    this.#context = context;
  }

  /** A collection is new, or has turned out to keep no images. */
  surveySoon(): void {
    this.#surveyDue = true;
  }

  async run(onLoads: (requests: LoadRequest[]) => void, signal: AbortSignal): Promise<void> {
    const { client } = this.#context();
    for (let round = 0; !signal.aborted; round++) {
      const asking = this.#lookForLoads(onLoads, signal).catch(() => {});
      if (round % OPLOG_EVERY_ROUNDS === 0) {
        const oldest = await oldestInOplog(client, signal).catch(() => undefined);
        this.oldestOplogSeconds = oldest === undefined ? undefined : secondsOf(oldest);
      }
      // Only a survey shows that images have been turned on.
      if (this.#surveyDue || (this.imagesOff && round % SURVEY_EVERY_ROUNDS === 0)) await this.#survey(signal);
      await sleep(EVERY_MS, signal);
      if (!signal.aborted) await asking;
    }
  }

  /** Once. After a request that is open it goes on looking until the round is over, and passes on any new one. */
  async #lookForLoads(onLoads: (requests: LoadRequest[]) => void, signal: AbortSignal): Promise<void> {
    const { loadRequests, rules, redactionRules } = this.#context();
    const lastAtMs = clock.now() + EVERY_MS - 2 * WHILE_LOADS_ARE_OPEN_EVERY_MS;
    // The rules after the requests, so that they are no older than those.
    let known = await readLoadRequests(loadRequests).finally(() => rules.sync(redactionRules));
    onLoads(known);
    if (known.some(({ done }) => !done)) this.#eagerUntilMs = clock.now() + 2 * EVERY_MS;
    while (clock.now() < Math.min(lastAtMs, this.#eagerUntilMs) && !signal.aborted) {
      await sleep(WHILE_LOADS_ARE_OPEN_EVERY_MS, signal);
      const requests = await readLoadRequests(loadRequests);
      if (requests.every(({ id }) => known.some((each) => each.id === id))) continue;
      await rules.sync(redactionRules);
      known = requests;
      onLoads(known);
    }
  }

  async #survey(signal: AbortSignal): Promise<void> {
    const { client, config, selection } = this.#context();
    this.#surveyDue = false;
    if (config.images === "optional") return;
    try {
      const { withoutImages } = await survey(client, selection, signal);
      this.imagesOff = withoutImages.length > 0 ? problemOf(imagesOff(withoutImages)) : undefined;
    } catch {
      this.#surveyDue = true;
    }
  }
}
