// One decision of the engine while it is being made: the next state, the steps so far, and how a table is sent to load.

import type { Step } from "./destination.ts";
import type { Facts } from "./facts.ts";
import type { Plan } from "./plan.ts";
import { type Head, type Load, loadReading, type State, type Table, type Work } from "./state.ts";

export interface Context {
  plan: Plan;
  facts: Facts;
  /** Names a load. */
  newId(): string;
  /** The highest that has been read from the feed. */
  lastLsn(): number;
}

/** `asOfMs` is until when the table was right, if that is known. Tables that reload with others are merged together. */
export type Freeze = { asOfMs?: number | undefined; isWithOthers?: boolean | undefined };

export class Draft {
  readonly context: Context;
  readonly steps: Step[] = [];
  /** The same object as long as nothing has changed. */
  state: State;
  #ownTables: Map<string, Table> | undefined;

  constructor(state: State, context: Context) {
    this.state = state;
    this.context = context;
  }

  table(ns: string): Table {
    return this.state.tables.get(ns) as Table;
  }

  /** Undefined for a collection that is not being copied. */
  activeTable(ns: string): Table | undefined {
    const table = this.state.tables.get(ns);
    return table?.work.phase === "retired" ? undefined : table;
  }

  setHead(fields: Partial<Head>): void {
    if (changes(this.state, fields)) this.state = { ...this.state, ...fields };
  }

  putTable(table: Table): void {
    this.#ownTables ??= new Map(this.state.tables);
    this.#ownTables.set(table.ns, table);
    this.state = { ...this.state, tables: this.#ownTables };
  }

  setTable(ns: string, fields: Partial<Table>): void {
    if (changes(this.table(ns), fields)) this.putTable({ ...this.table(ns), ...fields });
  }

  setLoad(id: string, fields: Partial<Load>): void {
    this.setHead({ loads: this.state.loads.map((load) => (load.id === id ? { ...load, ...fields } : load)) });
  }

  /** A load that has no table left ends. */
  leaveLoad(ns: string): void {
    const load = this.state.loads.find(({ pending }) => pending.includes(ns));
    if (!load) return;
    const pending = load.pending.filter((each) => each !== ns);
    if (pending.length === 0) this.setHead({ loads: this.state.loads.filter((each) => each !== load) });
    else this.setLoad(load.id, { pending, reading: load.reading?.ns === ns ? undefined : load.reading });
  }

  /** Gives up what the table was doing. */
  restart(ns: string, work: Work): void {
    const { work: earlier, verdict, interruptions = 0 } = this.table(ns);
    const hasEntries = loadReading(this.state, ns) || earlier.phase === "reloaded" || earlier.phase === "merging";
    if (hasEntries) this.steps.push({ do: "forget", ns });
    this.leaveLoad(ns);
    this.setTable(ns, { work });
    if (this.state.request && !verdict) this.setTable(ns, { interruptions: interruptions + 1 });
  }

  /** For a table that may have missed a change. */
  reload(ns: string, { asOfMs, isWithOthers = false }: Freeze = {}): void {
    const rightUntilMs = asOfMs === undefined ? undefined : lastRightAtMs(this.table(ns), asOfMs);
    this.restart(ns, { phase: "reloading", asOfMs: rightUntilMs, isWithOthers });
  }

  /** For a table that has missed no change, but whose rows must be mapped anew. */
  refresh(ns: string): void {
    const { work, hasDocuments } = this.table(ns);
    if (work.phase === "filling" && !hasDocuments) this.restart(ns, work);
    else if (work.phase === "reloading" || work.phase === "reloaded")
      this.reload(ns, { isWithOthers: work.isWithOthers });
    else if (work.phase === "filling" || work.phase === "merging") this.reload(ns);
    else this.restart(ns, { phase: "refreshing" });
  }

  /** Asks the relay which collections there are, in place of any earlier such question. */
  list(): void {
    const others = this.state.loads.filter(({ purpose }) => purpose !== "listing");
    const listing = { id: this.context.newId(), purpose: "listing", pending: [], done: 0, total: 0 };
    this.setHead({ loads: [...others, listing] });
  }
}

function lastRightAtMs({ work, stale }: Table, nowMs: number): number | undefined {
  if (stale) return undefined;
  if (work.phase === "reloading" || work.phase === "reloaded" || work.phase === "merging") return work.asOfMs;
  return work.phase === "following" || work.phase === "checking" || work.phase === "comparing" ? nowMs : undefined;
}

/** A field that is undefined is as good as none, since the stored form has none. */
function changes<Subject extends object>(subject: Subject, fields: Partial<Subject>): boolean {
  const isSame = (one: unknown, other: unknown) => one === other || JSON.stringify(one) === JSON.stringify(other);
  return Object.entries(fields).some(([key, value]) => !isSame(subject[key as keyof Subject], value));
}
