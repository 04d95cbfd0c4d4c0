import { setTimeout as sleep } from "node:timers/promises";
import type { Child } from "@kova-feed/testkit";
import type { Collection } from "mongodb";
import { enter, interleave, openArena, type Plan, scaled, stopAndRead } from "../arena.ts";
import { createOrders } from "../backlog.ts";
import { orderOf } from "../orders.ts";
import { mapSamples, quantile, type Row, rowsOf } from "../rows.ts";

const SECONDS = 8;
const WARM_UP_WRITES = 3_000;
const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

/** At a steady pace that does not wait for earlier writes, so that a stall shows in full. */
async function writeAt(orders: Collection, perSecond: number, count: number, timed: boolean): Promise<void> {
  const { _id, ...order } = orderOf(1, 1_000);
  const writes: Promise<unknown>[] = [];
  for (const startMs = nowMs(); writes.length < count; ) {
    if (nowMs() < startMs + (writes.length * 1000) / perSecond) await sleep(1);
    else writes.push(orders.insertOne({ ...order, ...(timed && { writtenMs: nowMs() }) }));
  }
  await Promise.all(writes);
}

export async function latency(plan: Plan): Promise<Row[]> {
  await using arena = await openArena();
  const orders = await createOrders(arena.mongo.client);
  const rows: Row[] = [];
  for (const perSecond of [100, 1_000]) {
    const count = scaled(plan, perSecond * SECONDS);
    const through = async (...contestants: string[]) => {
      const { config } = await arena.feed();
      const children = contestants.map((contestant) => enter(contestant, { config, events: 0 }));
      for (const child of children) await child.prints("ready");
      await writeAt(orders, 1_000, scaled(plan, WARM_UP_WRITES), false);
      await sleep(500 * plan.scale);
      await writeAt(orders, perSecond, count, true);
      await orders.insertOne({ last: true });
      await (children[0] as Child).prints("seen the last");
      const [{ latenciesMs = [] } = {}] = await Promise.all(children.map(stopAndRead));
      if (latenciesMs.length !== count) throw new Error(`A contestant saw ${latenciesMs.length} of ${count} writes.`);
      return latenciesMs;
    };
    const results = await interleave(plan, {
      "bare change stream": () => through("bare-stream"),
      "relay and listener": () => through("listener", "relay"),
    });
    for (const [name, share] of [
      ["median", 0.5],
      ["p99", 0.99],
    ] as const) {
      rows.push(
        ...rowsOf(
          `Write to handler, ${perSecond}/s, ${name}`,
          "ms",
          mapSamples(results, (each) => quantile(each, share)),
        ),
      );
    }
  }
  return rows;
}
