import { setTimeout as sleep } from "node:timers/promises";
import { groupReport } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import type { FeedSection } from "@kova-feed/protocol";
import { type Child, type Postgres, until } from "@kova-feed/testkit";
import type { Db } from "mongodb";
import { kovaFeed } from "../command.ts";
import { ACCOUNTS_NS, IMAGES, TOTAL } from "./accounts.ts";
import type { Branch } from "./branch.ts";
import { Freshness } from "./freshness.ts";

const LOOK_EVERY_MS = 50;
const LOOK = `select sum(balance)::int as total, max(call)::int as call, coalesce(max(transfer), 0)::int as transfer,
  (select coalesce(max(transfer), 0)::int from journal) as journal from accounts`;

/** Two `kova-feed copy` processes that keep the bank in a branch's PostgreSQL, and someone who keeps looking at the copy. */
export class Warehouse implements AsyncDisposable {
  readonly wrongLooks: string[] = [];
  readonly wrongVerdicts: string[] = [];
  readonly freshness: Freshness;
  looks = 0;
  verifications = 0;
  readonly #source: Db;
  readonly #store: Store;
  readonly #config: FeedSection;
  readonly #pool: Postgres["pool"];
  readonly #looking: Promise<void>;
  #copies: Child[];
  #notes = 0;
  #isLoaded = false;
  #closed = false;

  constructor(source: Db, store: Store, { target, proxy }: Branch, config: FeedSection) {
    const tables = { "check.*": { except: ["check.numbers"] }, [ACCOUNTS_NS]: { history: true } };
    this.#source = source;
    this.#store = store;
    this.#config = { ...config, copy: [{ name: "bank", to: proxy.inFrontOf(target.url), tables }] };
    this.#pool = (target as Postgres).pool;
    this.#copies = [this.#start(), this.#start()];
    this.#looking = this.#keepLooking();
    this.freshness = new Freshness(source, store, this.#pool);
  }

  /** Waits until the copy shows this roll call and is in no load. Fails at once if a process has ended by itself. */
  async shows(call: number): Promise<void> {
    const dead = () => this.#copies.find(({ running }) => !running);
    const isThere = async () => (await this.#look())?.call >= call && !(await this.isLoading());
    await until("the copy has caught up", async () => dead() || isThere()).catch((error) => {
      throw new Error(`${error.message}\n${this.#copies.map(({ stderr }) => stderr.slice(-1_500)).join("\n")}`);
    });
    if (dead()) throw new Error(`A copy ended by itself:\n${dead()?.stderr.slice(-2_000)}`);
    this.#isLoaded = true;
  }

  async isLoading(): Promise<boolean> {
    const text = `select from kova_feed_copies
      where state::json #>> '{work,phase}' <> 'following' or state::json ->> 'isListed' = 'false'`;
    return (await this.#pool.query(text)).rowCount !== 0;
  }

  async verify(): Promise<void> {
    await using verifying = kovaFeed(this.#config, "verify", "bank");
    this.verifications++;
    if ((await verifying.ended) !== 0)
      this.wrongVerdicts.push(verifying.stdout.slice(-500) + verifying.stderr.slice(-500));
  }

  activeCopy(): Promise<Child> {
    return until("a copy holds the lease", async () => {
      const { members } = await groupReport(this.#store, "copy-bank");
      return this.#copies.find(({ process }) => members[0]?.includes(`:${process.pid}:`));
    });
  }

  async killActiveCopy(): Promise<void> {
    const victim = await this.activeCopy();
    this.#copies = [...this.#copies.filter((each) => each !== victim), this.#start()];
    await victim.kill();
  }

  /** Some of them have the ids of earlier ones, and all have a field of their own. */
  async writeNotes(collection: "notes" | "drafts"): Promise<void> {
    const round = ++this.#notes;
    const notes = await this.#source.createCollection<{ _id: number; round: number }>(collection, IMAGES);
    await notes.insertMany(
      Array.from({ length: 2_000 }, (_, index) => ({
        _id: round * 500 + index,
        round,
        lines: [{ [`in${round}`]: index }],
      })),
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#looking, this.freshness.stop(), ...this.#copies.map((copy) => copy.kill())]);
  }

  #start(): Child {
    return kovaFeed(this.#config, "copy");
  }

  /** Undefined while PostgreSQL is away, or a column has yet to be added. */
  async #look() {
    return (await this.#pool.query(LOOK).catch(() => undefined))?.rows[0];
  }

  async #keepLooking(): Promise<void> {
    for (; !this.#closed; await sleep(LOOK_EVERY_MS)) {
      const seen = this.#isLoaded && (await this.#look());
      if (!seen) continue;
      this.looks++;
      if (seen.total !== TOTAL || seen.transfer !== seen.journal) this.wrongLooks.push(JSON.stringify(seen));
    }
  }
}
