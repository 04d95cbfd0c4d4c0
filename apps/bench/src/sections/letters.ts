// What an operator's calls cost with few dead letters and with ten times as many. Records go straight into Iggy.

import { settingsOf } from "@kova-feed/config";
import { GroupAdmin, groupReport } from "@kova-feed/group";
import { openStore } from "@kova-feed/iggy";
import { listen, UnrecoverableError } from "@kova-feed/listener";
import type { Store } from "@kova-feed/log";
import { type Iggy, memoryLogger, type RawFeed, rawFeed, startIggy, until } from "@kova-feed/testkit";
import { interleave, type Plan, scaled } from "../arena.ts";
import { orderOf } from "../orders.ts";
import { quantile, type Row, rowsOf } from "../rows.ts";

const GROUP = "failing";
const RECORDS_IN_REQUEST = 500;
const PAGE = 20;

interface Pile {
  feed: RawFeed;
  /** Of the letters that wait. */
  ids: string[];
}

type Call = (store: Store, pile: Pile) => Promise<void>;

const adminOf = (store: Store) => GroupAdmin.open(store, GROUP, memoryLogger());

async function pileUp(iggy: Iggy, count: number): Promise<Pile> {
  const feed = await rawFeed(iggy);
  await feed.store.ensure();
  const records = Array.from({ length: count }, (_, id) => {
    return JSON.stringify({ op: "insert", ns: "bench.orders", id, before: {}, after: orderOf(id, 1_000), lsn: id + 1 });
  });
  for (let at = 0; at < count; at += RECORDS_IN_REQUEST) await feed.send(...records.slice(at, at + RECORDS_IN_REQUEST));
  await withMember(feed, () => Promise.reject(new UnrecoverableError("It cannot be shipped.")), count);
  return { feed, ids: await (await adminOf(feed.store)).deadLetterIds() };
}

/** Runs a member until the group has so many letters. */
async function withMember({ config, store }: RawFeed, onChange: () => Promise<void>, letters: number): Promise<void> {
  await using _ = await listen({ config, group: GROUP, from: "start", logger: memoryLogger(), onChange });
  const isThere = async () => (await groupReport(store, GROUP)).deadLetters === letters;
  await until(`the group has ${letters} letters`, isThere, 900_000);
}

const CALLS: Record<string, Call> = {
  async "A page of dead letters"(store, { ids }) {
    const page = { skip: Math.floor(ids.length / 2), limit: PAGE };
    let count = 0;
    for await (const _ of (await adminOf(store)).deadLetters(undefined, page)) count++;
    if (count !== Math.min(PAGE, ids.length - page.skip)) throw new Error(`A page had ${count} letters.`);
  },
  async "The count of dead letters"(store, { ids }) {
    const { deadLetters } = await groupReport(store, GROUP);
    if (deadLetters !== ids.length) throw new Error(`The count was ${deadLetters}, and not ${ids.length}.`);
  },
  async "One redrive, until a member that starts has handled it"(store, { feed, ids }) {
    await (await adminOf(store)).redrive(ids.splice(Math.floor(ids.length / 2), 1));
    await withMember(feed, async () => {}, ids.length);
  },
};

async function timeMs(call: () => Promise<void>): Promise<number> {
  const startMs = performance.now();
  await call();
  return performance.now() - startMs;
}

/** As a command is: it has read nothing yet. */
async function inNewClient(call: Call, pile: Pile): Promise<number> {
  const store = await openStore(settingsOf(pile.feed.config), memoryLogger());
  return timeMs(() => call(store, pile)).finally(() => store.close());
}

/** As a gateway is. */
const inRunningClient = (call: Call, pile: Pile) => timeMs(() => call(pile.feed.store, pile));

export async function letters(plan: Plan): Promise<Row[]> {
  await using iggy = await startIggy();
  const piles: Pile[] = [];
  for (const count of [2_000, 20_000]) piles.push(await pileUp(iggy, scaled(plan, count)));
  const subjects = piles.map((pile) => [`${pile.ids.length} letters`, pile] as const);
  const tries = Math.ceil(9 * plan.scale);
  const rows: Row[] = [];
  for (const [name, call] of Object.entries(CALLS)) {
    for (const [client, time] of Object.entries({ running: inRunningClient, new: inNewClient })) {
      const medianMs = async (pile: Pile) => {
        const timesMs: number[] = [];
        while (timesMs.length < tries) timesMs.push(await time(call, pile));
        return quantile(timesMs, 0.5);
      };
      const runs = subjects.map(([subject, pile]) => [subject, () => medianMs(pile)]);
      rows.push(...rowsOf(`${name}, ${client} client`, "ms", await interleave(plan, Object.fromEntries(runs))));
    }
  }
  await Promise.all(piles.map(({ feed }) => feed[Symbol.asyncDispose]()));
  return rows;
}
