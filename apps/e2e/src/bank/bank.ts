import { GroupAdmin, requestBackfill } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import { memoryLogger, until, type Violation, violationOf } from "@kova-feed/testkit";
import type { Db } from "mongodb";
import { ACCOUNTS_NS, Accounts } from "./accounts.ts";
import type { Totals } from "./books.ts";
import { Branch, type TellerPlan } from "./branch.ts";
import { Warehouse } from "./warehouse.ts";

export interface BankReport {
  transfers: number;
  /** Of a total, after a first load. */
  looks: number;
  loads: number;
  /** Comparisons of every balance. */
  audits: number;
  copy: { looks: number; healthyLooks: number; verifications: number } | undefined;
  violations: Violation[];
}

type Plan = Pick<TellerPlan, "config" | "leaseMs" | "without"> & {
  copy?: boolean | undefined;
  sharded?: boolean | undefined;
};

/** The bank workload: transfers in the source, and books that are kept of them in PostgreSQL and in another MongoDB. */
export class Bank implements AsyncDisposable {
  readonly branches: Branch[];
  warehouse: Warehouse | undefined;
  readonly #accounts: Accounts;
  readonly #store: Store;
  readonly #plan: Plan;
  readonly #wrongBalances: string[] = [];
  readonly #causelessGaps: string[] = [];
  #loads = 0;
  #audits = 0;

  static async open(source: Db, store: Store, seed: string, plan: Plan): Promise<Bank> {
    const kinds = plan.sharded ? (["PostgreSQL"] as const) : (["PostgreSQL", "MongoDB"] as const);
    const branches = await Promise.all(kinds.map((kind) => Branch.open(kind, store, plan)));
    const bank = new Bank(await Accounts.open(source, seed, plan.sharded ?? false), branches, store, plan);
    if (plan.copy) bank.warehouse = new Warehouse(source, store, branches[0] as Branch, plan.config);
    await bank.warehouse?.writeNotes("notes");
    await bank.startGroups();
    return bank;
  }

  private constructor(accounts: Accounts, branches: Branch[], store: Store, plan: Plan) {
    this.#accounts = accounts;
    this.branches = branches;
    this.#store = store;
    this.#plan = plan;
  }

  get transfers(): number {
    return this.#accounts.transfers;
  }

  /** Resolves before their first loads have ended. */
  async startGroups(): Promise<void> {
    const earlier = this.branches.map(({ group }) => group).filter((group) => group !== "");
    await Promise.all(this.branches.map((branch) => branch.startGroup()));
    const logger = memoryLogger();
    for (const group of earlier) {
      await until(`${group} is deleted`, async () =>
        (await GroupAdmin.open(this.#store, group, logger)).delete().then(() => true),
      );
    }
    this.#loads += this.branches.length;
    if (this.#plan.without !== "snapshot") return;
    const order = { ns: ACCOUNTS_NS, restart: true, redact: undefined, logger, signal: new AbortController().signal };
    for await (const _ of requestBackfill(this.#store, order));
  }

  /** Waits until both groups are through their first load, and have handled a transaction made after the call. */
  async flowing(): Promise<void> {
    await Promise.all(this.branches.map((branch) => branch.until("its first load ends", ({ loaded }) => loaded > 0)));
    const call = await until("a roll call commits", () => this.#accounts.rollCall());
    // A gap may take it with it.
    const isHandled = (totals: Totals) => totals.call >= call || totals.gaps > 0;
    await Promise.all(this.branches.map((branch) => branch.until("a roll call is handled", isHandled)));
    await this.warehouse?.shows(call);
  }

  /** Compares every balance. After a loss, books that have been given a gap are excused. */
  audit({ afterLoss = false } = {}): Promise<void> {
    return this.#accounts.whilePaused(async () => {
      await this.flowing();
      const real = await this.#accounts.balances();
      for (const { books, group } of this.branches) {
        const hadGap = !!(await books.totals(group))?.gaps;
        if (hadGap && !afterLoss) this.#causelessGaps.push(group);
        if (hadGap) continue;
        this.#audits++;
        let wrong: string[] = [];
        const isExact = async () => {
          const kept = await books.balances(group);
          wrong = [...new Set([...real.keys(), ...kept.keys()])].flatMap((account) => {
            const [is, should] = [kept.get(account) ?? 0, real.get(account) ?? 0];
            return is === should ? [] : `${group}: ${account} has ${is}, not ${should}`;
          });
          // Without whole transactions, a roll call in one partition says nothing of the others.
          return wrong.length === 0 || this.#plan.without !== "wholeTransactions";
        };
        await until("every partition has caught up", isExact, 30_000).catch((error) => wrong.push(error.message));
        this.#wrongBalances.push(...wrong);
      }
    });
  }

  async finish(): Promise<BankReport> {
    const { warehouse } = this;
    await this.audit();
    await warehouse?.verify();
    await this.#accounts.stop();
    return {
      transfers: this.#accounts.transfers,
      looks: this.branches.reduce((sum, { looks }) => sum + looks, 0),
      loads: this.#loads,
      audits: this.#audits,
      copy: warehouse && {
        looks: warehouse.looks,
        healthyLooks: warehouse.freshness.looks,
        verifications: warehouse.verifications,
      },
      violations: [
        ...violationOf("every look at the copy shows whole transactions", warehouse?.wrongLooks ?? []),
        ...violationOf("G13: a healthy copy is no older than its lag", warehouse?.freshness.staleLooks ?? []),
        ...violationOf("verify finds nothing", warehouse?.wrongVerdicts ?? []),
        ...violationOf(
          "after the first load, every look shows the right total",
          this.branches.flatMap(({ wrongTotals }) => wrongTotals),
        ),
        ...violationOf("every balance is exact", this.#wrongBalances),
        ...violationOf("the tellers get no gap unless something may be missing", this.#causelessGaps),
      ],
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    void this.#accounts.stop();
    await this.warehouse?.[Symbol.asyncDispose]();
    await Promise.all(this.branches.map((branch) => branch[Symbol.asyncDispose]()));
  }
}
