/**
 * Serves every load, a chunk at a time, between the publisher's live writes. A chunk is published right where it was read,
 * so no snapshot record follows a newer change. Two more rules let a group take each document exactly once:
 *
 * A chunk counts only once the checkpoint says so, and nothing else is published until then. A successor first tells in
 * a notice how many count, so readers can throw away a chunk that was cut off.
 * Every change in between is marked with whether a later chunk will include it.
 */

import { FeedError, isFeedError, type Notice, type Problem } from "@kova-feed/protocol";
import { clock, OutageTracker, problemOf, randomText } from "@kova-feed/runtime";
import { fingerprintOf, isWiped } from "../fingerprint.ts";
import { type LoadRequest, loadFailure, readLoadRequests } from "../load-requests.ts";
import type { LoadMark } from "../meta.ts";
import type { Topic } from "../topic.ts";
import type { QueuedNotice } from "../write/queued-message.ts";
import { Announcer } from "./announcer.ts";
import { attach } from "./attachments.ts";
import {
  afterChunk,
  afterLookAt,
  failed,
  failureAt,
  noticesBetween,
  passOf,
  rateOf,
  readersOf,
  shareOf,
  withPassesBegun,
} from "./decisions.ts";
import { packDigests } from "./forms.ts";
import { type Candidate, Intake, type IntakeOptions } from "./intake.ts";
import { Plan } from "./plan.ts";
import type { Chunk, Scan, Write } from "./source.ts";
import type { Load } from "./stored.ts";

const CATCH_UP_PAUSE_MS = 50;
const RETRY_AFTER_MS = 1_000;
const CHECK_TOPIC_EVERY_MS = 2_000;
const THROTTLED_CHUNKS_A_SECOND = 5;

export interface LoaderOptions<W extends Write> extends IntakeOptions<W> {
  origin: string;
  records: Topic;
  attachments: Topic;
  /** `broken` aborts when nothing more will be sent. */
  queue: { push(notice: QueuedNotice): void; flushed(): Promise<void>; broken: AbortSignal };
  /** It must save the publisher's own place with them, so that a successor marks each change alike. */
  save(loads: Load[]): Promise<void>;
}

interface Pass<W extends Write> {
  name: string;
  ns: string;
  scan: Scan<W>;
  dueAtMs: number;
  topicCheckedAtMs: number;
}

export class Loader<W extends Write> {
  readonly #options: LoaderOptions<W>;
  readonly #intake: Intake<W>;
  readonly #announcer: Announcer;
  readonly #outages: OutageTracker;
  /** By the load's id. */
  readonly #plans = new Map<string, Plan>();
  /** By name. */
  readonly #passes = new Map<string, Pass<W>>();
  #loads: Load[] = [];
  /** The queue as it was last seen, until a step has dealt with it. */
  #look: LoadRequest[] | undefined;
  #intakeDueAtMs = 0;
  #attempt = 0;

  constructor(options: LoaderOptions<W>) {
    this.#options = options;
    this.#intake = new Intake(options);
    this.#announcer = new Announcer(options);
    this.#outages = new OutageTracker(options.logger, "No load is held up any more.");
  }

  get problem(): Problem | undefined {
    return this.#outages.problem;
  }

  /** Whether `marksFor` must hear of every write. That costs time, and a backfill can do without. */
  get watchesWrites(): boolean {
    return this.#loads.some(isExact) || this.#intake.candidates.some(isExact);
  }

  get isIdle(): boolean {
    return this.#loads.length === 0 && this.#intake.candidates.length === 0;
  }

  /** Infinity when there is nothing to do. */
  get dueInMs(): number {
    if (this.#look || this.#loads.some(({ phase }) => phase === "over")) return 0;
    const intakeDueAtMs = this.#intake.candidates.length > 0 ? this.#intakeDueAtMs : Infinity;
    return Math.min(intakeDueAtMs, this.#nextPass?.dueAtMs ?? Infinity) - clock.now();
  }

  /** Call every two seconds, or sooner for a new request. */
  asked(queue: LoadRequest[]): void {
    const isIdle = this.#loads.length === 0 && queue.every(({ done }) => done);
    this.#look = isIdle ? undefined : queue;
    if (isIdle) this.#outages.forget(this.#intake);
  }

  /** Takes up the loads of a checkpoint. Call before any write is published. */
  async resume(saved: readonly Load[], lsn: number): Promise<void> {
    if (saved.length === 0) return;
    const { requests, askIggy } = this.#options;
    this.#raiseAttempt(Math.max(...saved.map(({ attempt }) => attempt)));
    await this.#commit(
      saved.map((load) => ({ ...load, attempt: this.#attempt })),
      lsn,
    );
    await this.#review(await askIggy(() => readLoadRequests(requests)), lsn);
  }

  /** Call before the checkpoint passes a gap, a drop or a rename. */
  async noticed(notice: Notice): Promise<void> {
    const { ns, to, lsn } = notice;
    if (to) this.#learn(to);
    // A scan may hold documents that it read before this.
    for (const pass of this.#passes.values()) if (pass.ns === ns || pass.ns === to) this.#close(pass);
    await this.#failEach(lsn, (load) => failureAt(this.#options.source, load, notice));
    this.#openPasses();
  }

  /** For the next changes to be published: the marks of each, one for every first load. */
  async marksFor(changes: readonly (W | undefined)[], lsn: number): Promise<LoadMark[][]> {
    const writes = changes.filter((write) => write !== undefined);
    const writesTo = (ns: string) => writes.filter((write) => write.ns === ns);
    const written = new Set(writes.map(({ ns }) => ns));
    for (const ns of written) this.#learn(ns);
    for (const { ns, scan } of this.#passes.values()) if (written.has(ns)) await scan.observe(writesTo(ns));
    const marks = changes.map((): LoadMark[] => []);
    for (const load of this.#loads.filter(isMarked)) {
      try {
        const { source } = this.#options;
        const own = writesTo(load.ns);
        const unread = load.lastId === undefined ? new Set(own) : await source.beyond(own, load.lastId);
        const isCovered = (write: W) => unread.has(write) || shareOf(source, load, write.ns) === "none";
        for (const [index, write] of changes.entries()) marks[index]?.push(markOf(load, !!write && isCovered(write)));
      } catch (error) {
        this.#rethrowIfStopped(error);
        await this.#failEach(lsn, ({ id }) => (id === load.id ? problemOf(error) : undefined));
      }
    }
    return marks;
  }

  /** Publishes at most one chunk. Call between two writes, when nothing beyond `lsn` has been published. */
  async step(lsn: number): Promise<void> {
    const look = this.#look;
    this.#look = undefined;
    if (look) await this.#review(look, lsn);
    if (look) await this.#consider(look);
    await this.#begin(lsn);
    const pass = this.#nextPass;
    if (pass && pass.dueAtMs <= clock.now()) await this.#advance(pass, lsn);
    await this.#conclude(lsn);
  }

  /** The one that has waited longest, so that passes take turns. */
  get #nextPass(): Pass<W> | undefined {
    return [...this.#passes.values()].sort((one, other) => one.dueAtMs - other.dueAtMs)[0];
  }

  #learn(ns: string): void {
    for (const plan of this.#plans.values()) plan.add(ns);
    for (const { plan } of this.#intake.candidates) plan.add(ns);
  }

  /** By the clock, so that it also rises past what a restore of Iggy has taken back. */
  #raiseAttempt(last: number): void {
    this.#attempt = Math.max(last + 1, Math.floor(clock.wallTime()));
  }

  /** Ends the loads that were cancelled or may no longer be published, and takes in new rates. */
  async #review(queue: LoadRequest[], lsn: number): Promise<void> {
    await this.#intake.closeAbandoned(queue);
    const refusalOf = ({ id, patterns }: Load) => {
      try {
        return void this.#options.source.check(patterns, queue.find((each) => each.id === id)?.redact ?? []);
      } catch (error) {
        return problemOf(error);
      }
    };
    const loads = this.#loads.flatMap((load) => afterLookAt(failed(load, refusalOf(load)), queue));
    if (JSON.stringify(loads) !== JSON.stringify(this.#loads)) await this.#commit(loads, lsn);
  }

  async #consider(queue: LoadRequest[]): Promise<void> {
    try {
      await this.#intake.consider(queue, this.#loads);
      this.#outages.cleared(this.#intake);
    } catch (error) {
      this.#rethrowIfStopped(error);
      this.#outages.failed(heldUp("A load", error), this.#intake);
    }
  }

  async #begin(lsn: number): Promise<void> {
    this.#intakeDueAtMs = clock.now() + CATCH_UP_PAUSE_MS;
    if (!this.#intake.candidates[0]?.plan.isCurrent()) return;
    // All running loads have one attempt, which a header then needs only once.
    if (this.#loads.length === 0) this.#raiseAttempt(this.#attempt);
    for (const candidate of this.#intake.candidates) if (candidate.listing) await this.#sendListing(candidate, lsn);
    const begun = await this.#intake.loadsOfCandidates(this.#attempt);
    for (const [{ id }, plan] of begun) this.#plans.set(id, plan);
    if (begun.size > 0) await this.#commit([...this.#loads, ...begun.keys()], lsn);
    this.#intake.candidates = [];
  }

  /** It is no load that a successor goes on with: that would list anew. */
  async #sendListing({ kind, requests, listing }: Candidate, lsn: number): Promise<void> {
    const { attachments, askIggy, queue } = this.#options;
    try {
      const attachment = await askIggy(() => attach(attachments, Buffer.from(JSON.stringify(listing))));
      const load = { id: randomText(4), kind, requests, phase: "over", attempt: 0, chunks: 0 } as const;
      this.#announcer.tell(load, { kind: "copy", step: "names", lsn, attachment });
      await queue.flushed();
      await this.#intake.amend(requests, { done: true });
    } catch (error) {
      this.#rethrowIfStopped(error);
      await this.#intake.amend(requests, { done: true, refused: true, problem: problemOf(error) });
    }
  }

  async #sendDigests(load: Load, chunk: Chunk, omitted: string[] | undefined, lsn: number): Promise<void> {
    const { attachments, askIggy } = this.#options;
    if (chunk.count === 0) return;
    try {
      const digests = packDigests(chunk.encode(), omitted);
      const attachment = await askIggy(() => attach(attachments, digests));
      this.#announcer.tell(load, { kind: "copy", step: "digests", ns: load.ns, lsn, attachment });
    } catch (error) {
      this.#rethrowIfStopped(error);
      await this.#failEach(lsn, ({ id }) => (id === load.id ? problemOf(error) : undefined));
    }
  }

  async #advance(pass: Pass<W>, lsn: number): Promise<void> {
    const { queue } = this.#options;
    const startedAtMs = clock.now();
    pass.dueAtMs = startedAtMs + CATCH_UP_PAUSE_MS;
    const chunk = await this.#read(pass, lsn);
    if (!chunk) return;
    if (chunk.lastId === undefined || startedAtMs - pass.topicCheckedAtMs >= CHECK_TOPIC_EVERY_MS) {
      pass.topicCheckedAtMs = startedAtMs;
      await this.#requireSameTopic(pass, lsn);
    }
    if (this.#passes.get(pass.name) !== pass) return;
    // All that can fail has been done: once published, a chunk must count or the publisher's session end.
    const readers = readersOf(this.#loads, pass.name);
    const [first] = readers;
    if (first?.form?.of === "digests") await this.#sendDigests(first, chunk, first.form.omit[pass.ns], lsn);
    else chunk.publish(readers.filter(isMarked).map((load) => markOf(load, false)));
    await queue.flushed();
    pass.dueAtMs = Math.max(clock.now(), startedAtMs + (chunk.count / rateOf(readers)) * 1000);
    const needsWitness = chunk.count > 0 && readers.some(({ witness, form }) => !witness && !form);
    const fingerprint = needsWitness
      ? await this.#options.askIggy(() => fingerprintOf(this.#options.records))
      : undefined;
    const further = (load: Load) =>
      afterChunk({ ...load, witness: load.witness ?? fingerprint }, chunk, this.#plans.get(load.id) as Plan);
    await this.#commit(
      this.#loads.map((load) => (readers.includes(load) ? further(load) : load)),
      lsn,
    );
  }

  /** Undefined if there is none yet. An error is not retried here, so that the stream and the other passes go on. */
  async #read(pass: Pass<W>, lsn: number): Promise<Chunk | undefined> {
    const readers = readersOf(this.#loads, pass.name);
    let affected = readers;
    try {
      for (const load of readers) {
        affected = [load];
        if (!(await this.#planOf(load)).isCurrent()) return undefined;
      }
      affected = readers;
      const chunk = await pass.scan.next(Math.ceil(rateOf(readers) / THROTTLED_CHUNKS_A_SECOND));
      this.#outages.cleared(pass);
      return chunk;
    } catch (error) {
      this.#rethrowIfStopped(error);
      pass.dueAtMs = clock.now() + RETRY_AFTER_MS;
      if (isFeedError(error) && error.retriable)
        this.#outages.failed(heldUp(`The backfill of ${pass.ns}`, error), pass);
      else await this.#failEach(lsn, (load) => (affected.includes(load) ? problemOf(error) : undefined));
      return undefined;
    }
  }

  /** A load that was resumed has none yet. */
  async #planOf({ id, patterns }: Load): Promise<Plan> {
    const { source } = this.#options;
    const known = this.#plans.get(id);
    if (known) return known;
    const plan = new Plan(source, patterns, await source.survey(patterns));
    plan.isCurrent = await source.barrier();
    this.#plans.set(id, plan);
    return plan;
  }

  /** The group of a first load finds the loss itself, and so does a copy. */
  async #requireSameTopic({ name, ns }: Pass<W>, lsn: number): Promise<void> {
    const { records, askIggy } = this.#options;
    const lost: Load[] = [];
    for (const load of readersOf(this.#loads, name).filter(({ kind, form }) => kind !== "first" && !form)) {
      const { witness, published } = load;
      if (witness ? await askIggy(() => isWiped(records, witness)) : published > 0) lost.push(load);
    }
    const problem = loadFailure(`The topic was deleted during the backfill of ${ns}.`);
    await this.#failEach(lsn, (load) => (lost.includes(load) ? problem : undefined));
  }

  /** Gives their results to the requests of the loads that are over, once Iggy has their last notices. */
  async #conclude(lsn: number): Promise<void> {
    const over = this.#loads.filter(({ phase }) => phase === "over");
    if (over.length === 0) return;
    await this.#options.queue.flushed();
    for (const { requests, problem, published } of over)
      await this.#intake.amend(requests, { done: true, problem, published });
    await this.#commit(
      this.#loads.filter((load) => !over.includes(load)),
      lsn,
    );
  }

  async #failEach(lsn: number, problemFor: (load: Load) => Problem | undefined): Promise<void> {
    const loads = this.#loads.map((load) => failed(load, problemFor(load)));
    if (loads.some((load, index) => load !== this.#loads[index])) await this.#commit(loads, lsn);
  }

  /** The one way in which loads change: they are saved, and then their readers are told. */
  async #commit(changed: readonly Load[], lsn: number): Promise<void> {
    const { queue, save } = this.#options;
    const earlier = this.#loads;
    const loads = withPassesBegun(changed);
    await queue.flushed();
    await save(loads);
    this.#loads = loads;
    for (const id of this.#plans.keys()) if (!loads.some((load) => load.id === id)) this.#plans.delete(id);
    for (const pass of this.#passes.values()) {
      const isBegunAnew = loads.some((load, index) => passOf(load) === pass.name && load !== changed[index]);
      // Its readers decide whether a scan is exact.
      if (isBegunAnew || readersOf(loads, pass.name).length !== readersOf(earlier, pass.name).length) this.#close(pass);
    }
    this.#openPasses();
    // Ends come first, so that a pass of a collection is closed before the next one opens.
    const news = loads.flatMap((load) => {
      const before = earlier.find(({ requests }) => requests.some(({ id }) => id === load.requests[0]?.id));
      return noticesBetween(before, load, lsn).map((notice) => ({ load, notice }));
    });
    for (const { load, notice } of news) if (notice.kind === "backfill_end") this.#announcer.announce(load, notice);
    for (const { load, notice } of news) if (notice.kind !== "backfill_end") this.#announcer.announce(load, notice);
  }

  #close(pass: Pass<W>): void {
    pass.scan.close?.();
    this.#passes.delete(pass.name);
    this.#outages.forget(pass);
  }

  #openPasses(): void {
    for (const load of this.#loads) {
      const { phase, ns, lastId, form } = load;
      const name = passOf(load);
      if (phase !== "reading" || this.#passes.has(name)) continue;
      const scan = this.#options.source.scan(ns, {
        after: lastId,
        exact: readersOf(this.#loads, name).some(isExact),
        ids: form?.of === "ids" ? form.ids : undefined,
        isForDigests: form?.of === "digests",
      });
      this.#passes.set(name, { name, ns, scan, dueAtMs: clock.now(), topicCheckedAtMs: -Infinity });
    }
  }

  #rethrowIfStopped(error: unknown): void {
    this.#options.queue.broken.throwIfAborted();
    if (isFeedError(error, "LEASE_LOST")) throw error;
  }
}

const isExact = ({ kind }: Pick<Load, "kind">) => kind !== "backfill";
const isMarked = ({ kind, phase }: Load) => kind === "first" && phase !== "over";

function markOf({ id, attempt, chunks }: Load, covered: boolean): LoadMark {
  return { id, attempt, chunks, covered };
}

function heldUp(subject: string, error: unknown): FeedError {
  const { code, reason, fix } = problemOf(error);
  return new FeedError(code as FeedError["code"], `${subject} is held up. ${reason}`, fix);
}
