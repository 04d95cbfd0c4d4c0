import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { feedStatus } from "@kova-feed/group";
import { readLease } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import type { FeedSection } from "@kova-feed/protocol";
import { Child, FaultProxy, type Postgres, startMongo, startPostgres, until } from "@kova-feed/testkit";
import { TOTAL } from "./accounts.ts";
import { type Books, type BooksKind, openBooks, type Totals } from "./books.ts";

export type BankOption = "wholeTransactions" | "exactlyOnce" | "snapshot";

export interface TellerPlan {
  kind: BooksKind;
  url: string;
  group: string;
  config: FeedSection;
  leaseMs: number;
  without: BankOption | undefined;
}

interface TargetServer extends AsyncDisposable {
  server: Postgres["server"];
  url: string;
  port: number;
}

const PROGRAM = fileURLToPath(new URL("../../dist/bank/teller.js", import.meta.url));
const LOOK_EVERY_MS = 25;

async function startTarget(kind: BooksKind): Promise<TargetServer> {
  if (kind === "PostgreSQL") return startPostgres();
  const mongo = await startMongo();
  const [{ uri: url, server }] = mongo.members as [(typeof mongo.members)[number]];
  return { server, url, port: Number(new URL(url).port), [Symbol.asyncDispose]: () => mongo[Symbol.asyncDispose]() };
}

/** One target, the group of two tellers that keeps its books, and someone who keeps looking at the total. */
export class Branch implements AsyncDisposable {
  readonly kind: BooksKind;
  readonly target: TargetServer;
  /** Tellers reach the target through it. */
  readonly proxy: FaultProxy;
  readonly books: Books;
  readonly wrongTotals: string[] = [];
  looks = 0;
  group = "";
  readonly #plan: Pick<TellerPlan, "config" | "leaseMs" | "without">;
  readonly #store: Store;
  readonly #looking: Promise<void>;
  #tellers: Child[] = [];
  #groups = 0;
  #closed = false;

  static async open(
    kind: BooksKind,
    store: Store,
    plan: Pick<TellerPlan, "config" | "leaseMs" | "without">,
  ): Promise<Branch> {
    const target = await startTarget(kind);
    const branch = new Branch(kind, target, await FaultProxy.start(target.port), store, plan);
    await branch.books.create();
    return branch;
  }

  private constructor(
    kind: BooksKind,
    target: TargetServer,
    proxy: FaultProxy,
    store: Store,
    plan: Pick<TellerPlan, "config" | "leaseMs" | "without">,
  ) {
    this.kind = kind;
    this.target = target;
    this.proxy = proxy;
    this.books = openBooks(kind, target.url);
    this.#store = store;
    this.#plan = plan;
    this.#looking = this.#keepLooking();
  }

  /** Replaces the group by a new one, whose books are empty. */
  async startGroup(): Promise<void> {
    await this.stopTellers();
    this.group = `${this.kind}-${++this.#groups}`;
    this.#tellers = await Promise.all([this.#startTeller(), this.#startTeller()]);
  }

  async stopTellers(): Promise<void> {
    await Promise.all(this.#tellers.splice(0).map((teller) => teller.stop()));
  }

  activeTeller(): Promise<Child> {
    return until("a teller holds the lease", async () => {
      const { value } = await readLease(this.#store.register(this.#store.group(this.group, 1).leases, 0));
      return this.#tellers.find(({ process }) => value?.holder?.includes(`:${process.pid}:`));
    });
  }

  async killActiveTeller(): Promise<void> {
    const teller = await this.activeTeller();
    this.#tellers = this.#tellers.filter((each) => each !== teller);
    await teller.kill();
    this.#tellers.push(await this.#startTeller());
  }

  /** Fails at once if a teller has ended by itself. */
  async until(what: string, holds: (totals: Totals) => unknown): Promise<Totals | undefined> {
    const dead = () => this.#tellers.find(({ running }) => !running);
    const found = await until(`${this.group}: ${what}`, async () => {
      const totals = await this.books.totals(this.group);
      return dead() ? {} : totals && holds(totals) && { totals };
    }).catch(async (error) => {
      const state = JSON.stringify([await this.books.totals(this.group), await feedStatus(this.#store)]);
      throw new Error([error.message, state, ...this.#tellers.map(({ stderr }) => stderr.slice(-1_500))].join("\n"));
    });
    if (dead()) throw new Error(`A teller ended by itself:\n${dead()?.stderr.slice(-2_000)}`);
    return (found as { totals?: Totals }).totals;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#looking, ...this.#tellers.map((teller) => teller.kill())]);
    await Promise.all([this.books.close(), this.proxy[Symbol.asyncDispose](), this.target[Symbol.asyncDispose]()]);
  }

  async #startTeller(): Promise<Child> {
    const plan: TellerPlan = {
      ...this.#plan,
      kind: this.kind,
      group: this.group,
      url: this.proxy.inFrontOf(this.target.url),
    };
    const teller = new Child([PROGRAM, JSON.stringify(plan)]);
    await teller.prints("joined");
    return teller;
  }

  async #keepLooking(): Promise<void> {
    for (; !this.#closed; await sleep(LOOK_EVERY_MS)) {
      const { group } = this;
      const totals = await this.books.totals(group).catch(() => undefined);
      // Without whole transactions, the end of the load comes once for each partition.
      const ends = this.#plan.without === "wholeTransactions" ? (this.#plan.config.partitions ?? 1) : 1;
      if (!totals || totals.loaded < ends || totals.gaps > 0) continue;
      this.looks++;
      if (totals.total !== TOTAL) this.wrongTotals.push(`${group} showed ${totals.total}, not ${TOTAL}`);
    }
  }
}
