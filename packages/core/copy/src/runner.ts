/**
 * The target of the serial loop. Within each of its transactions, it gives the engine its events and has the destination
 * perform the steps. The tables are prepared whenever the last commit was not this member's. That includes the commit
 * with which it takes the lease, so a member never moves the checkpoint while the state names a table that it does not write.
 */

import { type CheckpointWrite, parseRow, type StoredCheckpoint, type Target } from "@kova-feed/delivery";
import { readCheckpoint } from "@kova-feed/group";
import { isRelay } from "@kova-feed/log";
import { clock, randomText, unlessAborted } from "@kova-feed/runtime";
import pLimit from "p-limit";
import type { Slice } from "./batch.ts";
import type { Destination, FoundRow, Transaction } from "./destination.ts";
import type { Context } from "./draft.ts";
import { decide, type Event } from "./engine.ts";
import { type Facts, requireSameFeed } from "./facts.ts";
import type { Plan } from "./plan.ts";
import { type Arrival, arrivalsIn, type Slices } from "./slices.ts";
import type { State, Table } from "./state.ts";
import { changeBetween, isEarlierFormat, readState } from "./stored-state.ts";
import { lookupsFor } from "./twins.ts";

/** What a handler is given as `tx`. */
export interface Tx {
  apply(event: Event): Promise<void>;
  applyBatch(slices: Slices): Promise<void>;
  /** When Iggy stored the last message before this transaction. 0 if there is none. */
  lastStamp(): number;
}

export interface RunnerOptions {
  plan: Plan;
  destination: Destination;
  readFacts(knownId: string | undefined): Promise<Facts>;
  onCommitted(state: State): void;
}

type Commit = { write: CheckpointWrite; state: State };

export class Runner implements Target<Tx> {
  readonly #options: RunnerOptions;
  readonly #oneAtATime = pLimit(1);
  #facts: Facts | undefined;
  #committed: Commit | undefined;
  /** The last transaction that got as far as its commit. The reply may have been lost. */
  #tried: Commit | undefined;
  #lastRead: StoredCheckpoint | undefined;
  /** False after a failure, which a table that was dropped by hand may have caused. */
  #isPrepared = false;

  constructor(options: RunnerOptions) {
    this.#options = options;
  }

  async learnFacts(): Promise<void> {
    this.#facts = await this.#options.readFacts(this.#facts?.feedId);
  }

  async read(key: string): Promise<StoredCheckpoint | undefined> {
    const { destination } = this.#options;
    const row = await destination.read(key);
    const tried = this.#tried;
    if (tried && tried.write.version === row?.version && tried.write.version !== tried.write.expected)
      this.#confirm(tried);
    if (!row || row.version !== this.#committed?.write.version) {
      await this.learnFacts();
      // Before the loop looks into a row that may be another feed's.
      this.#requireSameFeed(readState(await destination.readState()));
    }
    this.#lastRead = row;
    return row;
  }

  commit(write: CheckpointWrite, work: (tx: Tx) => Promise<void>): Promise<boolean> {
    return this.#oneAtATime(() => this.#transact(write, work));
  }

  /** For an event that is not in the feed. False if it changes nothing. */
  betweenBatches(event: Event, signal: AbortSignal): Promise<boolean> {
    return this.#oneAtATime(() => {
      if (!this.#committed) return false;
      const { state, write } = this.#committed;
      const preview = decide(state, event, this.#contextAt(write));
      const isIdle = preview.state === state && preview.steps.length === 0;
      return !isIdle && this.#transactInPlace(event, signal);
    });
  }

  /** No batch may come between the look and its outcome. */
  mendDamage(choose: (state: State) => Table[], signal: AbortSignal): Promise<boolean> {
    return this.#oneAtATime(async () => {
      const tables = this.#committed && this.#isPrepared ? choose(this.#committed.state) : [];
      const found = tables.length > 0 ? await this.#options.destination.findDamage(tables) : [];
      if (found === "changed") this.#isPrepared = false;
      const outcomes = found === "changed" ? [] : found;
      const isDue = outcomes.length > 0 || !this.#isPrepared;
      return isDue && this.#transactInPlace({ kind: "outcomes", outcomes }, signal);
    });
  }

  #contextAt(row: StoredCheckpoint): Context {
    const { plan } = this.#options;
    return { plan, facts: this.#facts as Facts, newId: () => randomText(12), lastLsn: () => lastLsnIn(row) };
  }

  #requireSameFeed(state: State): void {
    const { plan, destination } = this.#options;
    requireSameFeed(state, plan, this.#facts as Facts, destination.howToForgetFeed);
  }

  /** The checkpoint is written as it stands, so a deposed member commits nothing. */
  #transactInPlace(event: Event, signal: AbortSignal): Promise<boolean> | false {
    if (!this.#committed || signal.aborted) return false;
    const { write } = this.#committed;
    return this.#transact({ ...write, expected: write.version }, (tx) => tx.apply(event), signal);
  }

  async #transact(write: CheckpointWrite, work: (tx: Tx) => Promise<void>, signal?: AbortSignal): Promise<boolean> {
    const isOwn = this.#isPrepared && this.#committed?.write.version === write.expected;
    const known = isOwn ? this.#committed?.state : undefined;
    this.#isPrepared = false;
    const isCommitted = await this.#options.destination.commit(write, async (transaction) => {
      const state = await unlessAborted(this.#run(transaction, write, known, work), signal);
      this.#tried = { write, state };
    });
    if (isCommitted && this.#tried) this.#confirm(this.#tried);
    this.#isPrepared = isCommitted;
    return isCommitted;
  }

  async #run(
    transaction: Transaction,
    write: CheckpointWrite,
    known: State | undefined,
    work: (tx: Tx) => Promise<void>,
  ): Promise<State> {
    const stored = known ? undefined : await transaction.prepare();
    let state = stored ? readState(stored) : (known as State);
    const saved = isEarlierFormat(stored?.head) ? undefined : state;
    const earlier = [this.#committed?.write, this.#lastRead].find((row) => row?.version === write.expected);
    const apply = async (event: Event): Promise<void> => {
      const decision = decide(state, event, this.#contextAt(write));
      state = decision.state;
      for (const step of decision.steps) {
        // The table may have been refused by an earlier step.
        if (step.do === "shape" && !state.tables.get(step.ns)?.isMade) continue;
        const outcomes = await transaction.perform(step, state.tables);
        if (outcomes.length > 0) await apply({ kind: "outcomes", outcomes });
      }
    };
    const find = async (arrivals: readonly Arrival[]) => {
      const found = new Map<string, FoundRow[]>();
      for (const lookup of lookupsFor(state, this.#facts as Facts, arrivals))
        found.set(lookup.ns, await transaction.find(lookup, state.tables));
      return found;
    };
    if (stored) {
      this.#requireSameFeed(state);
      await apply({ kind: "prepared", hasJumped: !earlier || seeksIn(earlier) !== seeksIn(write) });
    }
    await work({
      apply,
      applyBatch: (slices) => applyInSlices(slices, find, apply),
      lastStamp: () => (earlier ? lastStampIn(earlier) : 0),
    });
    if (state !== saved) await transaction.save(changeBetween(saved, state));
    return state;
  }

  #confirm(commit: Commit): void {
    this.#committed = commit;
    this.#tried = undefined;
    this.#options.onCommitted(commit.state);
  }
}

type Find = (arrivals: readonly Arrival[]) => Promise<Slice["found"]>;

async function applyInSlices(slices: Slices, find: Find, apply: Tx["apply"]): Promise<void> {
  for (const [index, slice] of slices.entries()) {
    await apply({ kind: "sighted", arrivals: slice() });
    if (index > 0) await clock.nextTurn();
  }
  for (const [index, slice] of slices.entries()) {
    const arrivals = slice();
    const found = await find(arrivals);
    await apply({ kind: "slice", arrivals, found, later: () => arrivalsIn(slices.slice(index + 1)) });
    if (index > 0) await clock.nextTurn();
  }
}

const placeIn = ({ checkpoint }: StoredCheckpoint) => readCheckpoint(parseRow(checkpoint).source);
const seeksIn = (row: StoredCheckpoint) => placeIn(row).seek?.number ?? 0;

/** A relay's position begins with the lsn. */
function lastLsnIn(row: StoredCheckpoint): number {
  const { cursor, others = [] } = placeIn(row);
  const marks = [cursor, ...others].flatMap(({ records }) => records.marks);
  return Math.max(0, ...marks.map(([origin, , major]) => (isRelay({ origin }) ? major : 0)));
}

function lastStampIn(row: StoredCheckpoint): number {
  const { cursor, others = [] } = placeIn(row);
  return Math.max(cursor.notices.stamp, ...[cursor, ...others].map(({ records }) => records.stamp));
}
