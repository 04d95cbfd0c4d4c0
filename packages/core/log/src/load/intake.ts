// Turns the requests that wait into loads. It refuses those that cannot be served, and closes those that nobody waits for.

import type { Register } from "@kova-feed/lease";
import { FeedError, isFeedError, type Logger } from "@kova-feed/protocol";
import { clock, problemOf, randomText } from "@kova-feed/runtime";
import { amendLoadRequests, type LoadRequest, readLoadRequests, WITHDRAWN } from "../load-requests.ts";
import { MAX_MARKS } from "../meta.ts";
import type { Listing } from "./forms.ts";
import { Plan } from "./plan.ts";
import type { LoadSource, Write } from "./source.ts";
import type { Load } from "./stored.ts";

const MAX_LOADS = 32;
/** Looks at the queue are counted too, so that an outage of Iggy ends no load. */
const ABANDONED_AFTER = { looks: 20, ms: 38_000 };
const RETRY_REFUSED_EVERY_LOOKS = 3;

export interface IntakeOptions<W extends Write> {
  /** The publisher's. */
  name: string;
  source: LoadSource<W>;
  requests: Register;
  logger: Logger;
  /** Repeats the call until Iggy answers. */
  askIggy<T>(call: () => Promise<T>): Promise<T>;
}

export interface Candidate {
  kind: Load["kind"];
  patterns: string[];
  requests: LoadRequest[];
  plan: Plan;
  /** All that a request for names is given. */
  listing?: Listing;
}

export class Intake<W extends Write> {
  /** Surveyed, and waiting for the stream to catch up with that. */
  candidates: Candidate[] = [];
  readonly #options: IntakeOptions<W>;
  #silences = new Map<string, { beat: number | undefined; looks: number; sinceMs: number }>();
  #looks = 0;

  constructor(options: IntakeOptions<W>) {
    this.#options = options;
  }

  async closeAbandoned(queue: readonly LoadRequest[]): Promise<void> {
    const earlier = this.#silences;
    this.#silences = new Map();
    for (const { id, beat } of queue.filter(({ kind, done }) => kind === "followed" && !done)) {
      const known = earlier.get(id);
      const isSilent = known && known.beat === beat;
      const silence = isSilent ? { ...known, looks: known.looks + 1 } : { beat, looks: 0, sinceMs: clock.now() };
      this.#silences.set(id, silence);
      if (silence.looks >= ABANDONED_AFTER.looks && clock.now() - silence.sinceMs >= ABANDONED_AFTER.ms)
        await this.amend([{ id }], { done: true, problem: WITHDRAWN });
    }
  }

  /** Makes candidates of the requests that no running load serves. */
  async consider(queue: readonly LoadRequest[], running: readonly Load[]): Promise<void> {
    const { name, source } = this.#options;
    const served = new Set(running.flatMap(({ requests }) => requests.map(({ id }) => id)));
    const retriesRefused = this.#looks++ % RETRY_REFUSED_EVERY_LOOKS === 0;
    const open = queue.filter(({ id, done, problem }) => !done && !served.has(id) && (!problem || retriesRefused));
    if (open.length === 0 || this.candidates.length > 0) return;
    const isSole = open.some(({ relay }) => relay === undefined) && (await source.isSolePublisher());
    const own = open.filter(({ relay }) => (relay === undefined ? isSole : relay === name));
    const candidates: Candidate[] = [];
    for (const requests of alike(own)) {
      const { kind = "first", patterns, form, isListed, redact = [] } = requests[0] as LoadRequest;
      if (!hasRoom([...running, ...candidates], kind)) continue;
      try {
        if (form?.of === "names") {
          const listing = await source.list(patterns);
          candidates.push({ kind, patterns, requests, listing, plan: new Plan(source, [], new Map()) });
          continue;
        }
        source.check(patterns, redact);
        const found = await source.survey(patterns);
        if (!isListed) await this.#refuseSlips(patterns, found);
        if (kind === "backfill" && found.size === 0)
          throw new FeedError("BACKFILL_FAILED", `There is no collection ${patterns[0]}.`, "Check the name.");
        candidates.push({ kind, patterns, requests, plan: new Plan(source, patterns, found) });
      } catch (error) {
        if (isFeedError(error) && error.retriable) throw error;
        await this.#refuse(requests, kind, error);
      }
    }
    if (candidates.length === 0) return;
    // One barrier for all, so that they begin together and can share passes.
    const hasPassed = await source.barrier();
    for (const { plan } of candidates) plan.isCurrent = hasPassed;
    this.candidates = candidates;
  }

  /** Each with its plan. A request that has been closed meanwhile is left out. */
  async loadsOfCandidates(attempt: number): Promise<Map<Load, Plan>> {
    const { requests: register, askIggy } = this.#options;
    const begun = new Map<Load, Plan>();
    const queue = await askIggy(() => readLoadRequests(register));
    for (const { kind, patterns, requests: asked, plan } of this.candidates.filter(({ listing }) => !listing)) {
      const open = queue.filter(({ id, done }) => !done && asked.some((each) => each.id === id));
      if (!open[0]) continue;
      const { id, rate, form } = open[0];
      const first = plan.after("");
      const load: Load = {
        id: kind === "backfill" ? id : randomText(4),
        kind,
        form,
        requests: open.map(({ id, name }) => ({ id, name })),
        patterns,
        rate,
        phase: first ? "waiting" : "over",
        ns: first?.ns ?? (patterns[0] as string),
        published: 0,
        estimated: first?.estimated ?? 0,
        total: plan.total,
        attempt,
        chunks: 0,
      };
      begun.set(load, plan);
    }
    return begun;
  }

  amend(chosen: readonly { id: string }[], change: Partial<LoadRequest>): Promise<void> {
    const { requests, askIggy } = this.#options;
    return askIggy(() => amendLoadRequests(requests, ({ id }) => chosen.some((each) => each.id === id), change));
  }

  /** A collection may be yet to come. But one whose name is near a real one's would load as empty, with nobody told. */
  async #refuseSlips(patterns: readonly string[], found: ReadonlyMap<string, number>): Promise<void> {
    if (patterns.every((pattern) => found.has(pattern) || (pattern.endsWith(".*") && found.size > 0))) return;
    const [slip] = Object.entries((await this.#options.source.list(patterns)).nearest);
    if (!slip) return;
    const [name, nearest] = slip;
    const fix = `Did you mean ${JSON.stringify(nearest)}? If not, create it.`;
    throw new FeedError("BACKFILL_FAILED", `There is no collection ${name}.`, fix);
  }

  /** A group cannot do without its first load, so that is tried again. */
  async #refuse(requests: LoadRequest[], kind: Load["kind"], error: unknown): Promise<void> {
    const problem = problemOf(error);
    if (requests.every((each) => each.problem?.reason === problem.reason)) return;
    await this.amend(requests, kind === "first" ? { problem } : { problem, done: true, refused: true });
    this.#options.logger.warn({ group: requests[0]?.group }, `A load cannot begin. ${problem.reason} ${problem.fix}`);
  }
}

/** A backfill has a rate and rules of its own, so it shares a pass but no load. A request with a form shares neither. */
function alike(requests: readonly LoadRequest[]): Iterable<LoadRequest[]> {
  const sets = new Map<string, LoadRequest[]>();
  for (const request of requests) {
    const { id, kind = "first", patterns, form } = request;
    const key = kind === "backfill" || form ? id : JSON.stringify([kind, patterns.toSorted()]);
    sets.set(key, [...(sets.get(key) ?? []), request]);
  }
  return sets.values();
}

/** Each kind has room of its own, so that throttled backfills keep no other load from beginning. */
function hasRoom(loads: readonly Pick<Load, "kind">[], kind: Load["kind"]): boolean {
  return loads.filter((load) => load.kind === kind).length < (kind === "first" ? MAX_MARKS : MAX_LOADS);
}
