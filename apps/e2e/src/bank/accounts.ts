import { setTimeout as sleep } from "node:timers/promises";
import { pick, seededRandom } from "@kova-feed/testkit";
import { type Collection, type Db, type MongoClient, ObjectId } from "mongodb";

type Id = number | string | ObjectId | { branch: number };
interface Account {
  _id: Id;
  balance: number;
  /** The shard key, where there are shards. */
  region: number;
  /** The number of the last roll call that it took part in. */
  call?: number;
  /** The number of the last transfer that it took part in. */
  transfer?: number;
}

export const ACCOUNTS_NS = "check.accounts";
export const IMAGES = { changeStreamPreAndPostImages: { enabled: true } };
const ACCOUNTS = 4_000;
const OPENING_BALANCE = 100;
export const TOTAL = ACCOUNTS * OPENING_BALANCE;
const REGIONS = 16;
const PAUSE_MS = 60;
/** Enough to lie in every partition. They are never closed. */
const CALLED = 48;

function idOf(n: number): Id {
  return [n, `a${n}`, new ObjectId(n.toString(16).padStart(24, "0")), { branch: n }][n % 4] as Id;
}

/** As a change's `key` spells it. */
const keyOf = (id: Id) => (id instanceof ObjectId || typeof id === "string" ? String(id) : JSON.stringify(id));

async function shardAccounts(admin: Db): Promise<void> {
  await admin.command({ shardCollection: ACCOUNTS_NS, key: { region: 1 } });
  for (const region of [4, 8, 12]) await admin.command({ split: ACCOUNTS_NS, middle: { region } });
  for (const [index, region] of [0, 4, 8, 12].entries())
    await admin.command({ moveChunk: ACCOUNTS_NS, find: { region }, to: `s${index % 2}`, _waitForDelete: true });
}

/** Accounts with ids of four types, and transactions that only move money between them. */
export class Accounts {
  transfers = 0;
  readonly #client: MongoClient;
  readonly #accounts: Collection<Account>;
  readonly #running: Promise<void>;
  #state: "running" | "pausing" | "paused" | "stopping" = "running";
  #calls = 0;
  #tries = 0;

  static async open(db: Db, seed: string, isSharded: boolean): Promise<Accounts> {
    const accounts = await db.createCollection<Account>("accounts", IMAGES);
    // One document, which every transfer gives its number.
    await db.createCollection("journal", IMAGES);
    if (isSharded) await shardAccounts(db.client.db("admin"));
    const opened = (n: number) => ({ _id: idOf(n), region: n % REGIONS, balance: OPENING_BALANCE });
    await accounts.insertMany(Array.from({ length: ACCOUNTS }, (_, n) => opened(n)));
    return new Accounts(db.client, accounts, seededRandom(`${seed} bank`));
  }

  private constructor(client: MongoClient, accounts: Collection<Account>, random: () => number) {
    this.#client = client;
    this.#accounts = accounts;
    this.#running = this.#run(random);
  }

  /** One transaction across all partitions, which moves no money. Resolves to its number. */
  async rollCall(): Promise<number> {
    const [call, ids] = [++this.#calls, Array.from({ length: CALLED }, (_, n) => idOf(n))];
    await using session = this.#client.startSession();
    await session.withTransaction(() =>
      this.#accounts.updateMany({ _id: { $in: ids } }, { $set: { call } }, { session }),
    );
    return call;
  }

  async whilePaused<T>(work: () => Promise<T>): Promise<T> {
    for (this.#state = "pausing"; this.#state === "pausing"; ) await sleep(10);
    return work().finally(() => {
      this.#state = "running";
    });
  }

  async balances(): Promise<Map<string, number>> {
    return new Map((await this.#accounts.find().toArray()).map(({ _id, balance }) => [keyOf(_id), balance]));
  }

  stop(): Promise<void> {
    this.#state = "stopping";
    return this.#running;
  }

  async #run(random: () => number): Promise<void> {
    for (; this.#state !== "stopping"; await sleep(random() * PAUSE_MS)) {
      if (this.#state === "pausing") this.#state = "paused";
      // Whether it commits makes no difference to the total.
      if (this.#state === "running") await this.#transfer(random).catch(() => {});
    }
  }

  /** A payee that does not exist is opened, and now and then the payer is closed or moves to another region. */
  async #transfer(random: () => number): Promise<void> {
    const accounts = this.#accounts;
    const numbers = Array.from({ length: pick(random, [2, 3, 6]) }, () => Math.floor(random() * ACCOUNTS * 1.1));
    const [payer = 0, ...payees] = new Set(numbers);
    const closes = payer >= CALLED && random() < 0.1;
    await using session = this.#client.startSession();
    session.startTransaction();
    const found = await accounts.find({ _id: { $in: numbers.map(idOf) } }, { session }).toArray();
    const accountOf = (n: number) => found.find(({ _id }) => keyOf(_id) === keyOf(idOf(n)));
    const filterFor = (n: number) => ({ _id: idOf(n), region: accountOf(n)?.region ?? n % REGIONS });
    const from = accountOf(payer);
    if (!from || payees.length === 0) return;
    const amounts = payees.map((_, index) =>
      closes ? (index === 0 ? from.balance : 0) : 1 + Math.floor(random() * 20),
    );
    const paid = amounts.reduce((sum, amount) => sum + amount);
    const transfer = ++this.#tries;
    // A copy gets a new column for each, and a second one for its other type.
    const changing = { [`memo${(transfer >> 6) % 50}`]: transfer % 2 ? transfer : "even" };
    const credit = (n: number, balance: number) => ({
      updateOne: {
        filter: filterFor(n),
        update: { $inc: { balance }, $set: { transfer, ...changing } },
        upsert: true,
      },
    });
    const debit = closes ? { deleteOne: { filter: filterFor(payer) } } : credit(payer, -paid);
    await accounts.bulkWrite([debit, ...payees.map((n, index) => credit(n, amounts[index] as number))], { session });
    const region = Math.floor(random() * REGIONS * 4);
    if (region < REGIONS) await accounts.updateOne(filterFor(payer), { $set: { region } }, { session });
    await accounts.db.collection("journal").updateOne({}, { $set: { transfer } }, { session, upsert: true });
    await session.commitTransaction();
    this.transfers++;
  }
}
