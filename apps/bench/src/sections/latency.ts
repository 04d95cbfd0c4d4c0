import { setTimeout as sleep } from "node:timers/promises";
import type { Child } from "@kova-feed/testkit";
import { enter, interleave, openArena, type Plan, scaled, stopAndRead } from "../arena.ts";
import { createOrders } from "../backlog.ts";
import { mapSamples, quantile, type Row, rowsOf } from "../rows.ts";
import { writeAt } from "../writer.ts";

const SECONDS = 8;
const WARM_UP_WRITES = 6_000;

export async function latency(plan: Plan): Promise<Row[]> {
  await using arena = await openArena();
  const orders = await createOrders(arena.mongo.client);
  const { host } = new URL(arena.mongo.uri);
  const rows: Row[] = [];
  for (const perSecond of [100, 1_000]) {
    const count = scaled(plan, perSecond * SECONDS);
    const through = async (...contestants: string[]) => {
      const { config } = await arena.feed();
      const children = contestants.map((contestant) => enter(contestant, { config, events: 0 }));
      for (const child of children) await child.prints("ready");
      await writeAt(host, 1_000, scaled(plan, WARM_UP_WRITES), "warmedMs");
      await sleep(500 * plan.scale);
      await writeAt(host, perSecond, count, "writtenMs");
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
