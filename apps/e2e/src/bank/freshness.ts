// G13 on real servers: at every look at which `status` is healthy, the copy must be no older than the lag that it shows.

import { setTimeout as sleep } from "node:timers/promises";
import { feedStatus } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import { nowMs, type Postgres, STUCK_LIMIT_MS } from "@kova-feed/testkit";
import type { Db } from "mongodb";

/** Both only rise, but for a drop or a restore. `round` is 0 without notes. */
type Age = { transfer: number; round: number };

const LOOK_EVERY_MS = 1_000;
const AGE_OF_COPY = `select (select coalesce(max((doc ->> 'transfer')::int), 0) from journal) as transfer,
  (select coalesce(max((doc ->> 'round')::int), 0) from notes) as round`;

export class Freshness {
  readonly staleLooks: string[] = [];
  /** Those at which `status` was healthy. */
  looks = 0;
  readonly #source: Db;
  readonly #store: Store;
  readonly #pool: Postgres["pool"];
  readonly #ages: (Age & { atMs: number })[] = [{ transfer: 0, round: 0, atMs: -Infinity }];
  readonly #looking: Promise<void>;
  #isStopped = false;

  constructor(source: Db, store: Store, pool: Postgres["pool"]) {
    this.#source = source;
    this.#store = store;
    this.#pool = pool;
    this.#looking = this.#keepLooking();
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#looking;
  }

  async #keepLooking(): Promise<void> {
    // A server that is away fails a look.
    for (; !this.#isStopped; await sleep(LOOK_EVERY_MS)) await this.#look().catch(() => {});
  }

  async #look(): Promise<void> {
    const atMs = nowMs();
    const [journal, note] = await Promise.all(
      ["journal", "notes"].map((name) => this.#source.collection(name).findOne()),
    );
    this.#ages.push({ transfer: journal?.transfer ?? 0, round: note?.round ?? 0, atMs: nowMs() });
    const { relays, groups } = await feedStatus(this.#store);
    const copy = groups.find(({ name }) => name === "copy-bank");
    if (!copy?.healthy || relays.length === 0 || !relays.every(({ healthy }) => healthy)) return;
    const seen: Age = (await this.#pool.query(AGE_OF_COPY)).rows[0];
    const lagSeconds = copy.lagSeconds + Math.max(...relays.map(({ lagSeconds }) => lagSeconds));
    const fromMs = atMs - lagSeconds * 1_000 - STUCK_LIMIT_MS;
    const allowed = this.#ages.slice(this.#ages.findLastIndex((age) => age.atMs <= fromMs));
    this.looks++;
    for (const key of ["transfer", "round"] as const) {
      const least = Math.min(...allowed.map((age) => age[key]));
      if (seen[key] < least)
        this.staleLooks.push(`${key} ${seen[key]} and not ${least}, under a lag of ${lagSeconds} s`);
    }
  }
}
