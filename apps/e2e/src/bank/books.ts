// What a group of tellers keeps in its target: a total, and each account's balance. Both are only ever added to.

import type { Target } from "@kova-feed/listener";
import { inMongo } from "@kova-feed/mongo";
import { inPostgres } from "@kova-feed/postgres";
import { type ClientSession, MongoClient } from "mongodb";
import pg from "pg";

export type BooksKind = "PostgreSQL" | "MongoDB";

/** All but `call` are sums. `loaded` and `gaps` count notices. */
export interface Totals {
  total: number;
  loaded: number;
  gaps: number;
  /** The latest roll call that has been handled. */
  call: number;
}

export interface Books<Tx = unknown> {
  target: Target<Tx>;
  create(): Promise<unknown>;
  /** Without `tx`, in a transaction of its own. */
  add(group: string, totals: Partial<Totals>, differences: Map<string, number>, tx: Tx | undefined): Promise<unknown>;
  totals(group: string): Promise<Totals | undefined>;
  balances(group: string): Promise<Map<string, number>>;
  close(): Promise<void>;
}

export function openBooks(kind: BooksKind, url: string): Books {
  return kind === "PostgreSQL" ? postgresBooks(url) : mongoBooks(url);
}

const ADD = `with balances as (
    insert into balances select $1, * from unnest($2::text[], $3::int[])
    on conflict (book, account) do update set balance = balances.balance + excluded.balance
  )
  insert into totals as t values ($1, $4, $5, $6, $7) on conflict (book) do update
  set total = t.total + $4, loaded = t.loaded + $5, gaps = t.gaps + $6, call = greatest(t.call, $7)`;

function postgresBooks(connectionString: string): Books<pg.PoolClient> {
  const pool = new pg.Pool({ connectionString });
  return {
    target: inPostgres(pool),
    create: () =>
      pool.query(`create table totals (book text primary key, total int, loaded int, gaps int, call int);
        create table balances (book text, account text, balance int, primary key (book, account))`),
    add: (group, { total = 0, loaded = 0, gaps = 0, call = 0 }, differences, tx) =>
      (tx ?? pool).query(ADD, [group, [...differences.keys()], [...differences.values()], total, loaded, gaps, call]),
    totals: async (group) => (await pool.query("select * from totals where book = $1", [group])).rows[0],
    async balances(group) {
      const { rows } = await pool.query("select account, balance from balances where book = $1", [group]);
      return new Map(rows.map(({ account, balance }) => [account, balance]));
    },
    close: () => pool.end(),
  };
}

function mongoBooks(uri: string): Books<ClientSession> {
  const client = new MongoClient(uri, { serverSelectionTimeoutMS: 2_000 });
  const db = client.db("books");
  const totals = db.collection<Totals & { _id: string }>("totals");
  const balances = db.collection<{ _id: { book: string; account: string }; balance: number }>("balances");
  const add: Books<ClientSession>["add"] = async (book, sums, differences, session) => {
    if (!session) return client.withSession((own) => own.withTransaction(() => add(book, sums, differences, own)));
    const { total = 0, loaded = 0, gaps = 0, call = 0 } = sums;
    const updates = [...differences].map(([account, balance]) => ({
      updateOne: { filter: { _id: { book, account } }, update: { $inc: { balance } }, upsert: true },
    }));
    if (updates.length > 0) await balances.bulkWrite(updates, { session });
    return totals.updateOne(
      { _id: book },
      { $inc: { total, loaded, gaps }, $max: { call } },
      { session, upsert: true },
    );
  };
  return {
    target: inMongo(db),
    create: () => Promise.all([db.createCollection("totals"), db.createCollection("balances")]),
    add,
    totals: async (_id) => (await totals.findOne({ _id })) ?? undefined,
    balances: async (book) =>
      new Map((await balances.find({ "_id.book": book }).toArray()).map(({ _id, balance }) => [_id.account, balance])),
    close: () => client.close(),
  };
}
