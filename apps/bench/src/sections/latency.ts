import { setTimeout as sleep } from "node:timers/promises";
import type { Child } from "@kova-feed/testkit";
import { enter, interleave, openArena, type Plan, scaled, stopAndRead } from "../arena.ts";
import { createOrders } from "../backlog.ts";
import { mapSamples, quantile, type Row, rowsOf } from "../rows.ts";
import { writeAt } from "../writer.ts";

const SECONDS = 8;
/** The compiler takes this long to settle on code that runs once for each request. */
const WARM_UP_WRITES = 5_000;

export async function latency(plan: Plan): Promise<Row[]> {
  await using arena = await openArena();
  const orders = await createOrders(arena.mongo.client);
  const { host } = new URL(arena.mongo.uri);
  const rows: Row[] = [];
  for (const perSecond of [100, 500]) {
    const count = scaled(plan, perSecond * SECONDS);
    const through = async (...contestants: string[]) => {
      const { config } = await arena.feed();
      const children = contestants.map((contestant) => enter(contestant, { config, events: 0 }));
      for (const child of children) await child.prints("ready");
      await writeAt(host, 500, scaled(plan, WARM_UP_WRITES), "warmedMs");
      await sleep(500 * plan.scale);
      for (const child of children) child.process.kill("SIGUSR2");
      await writeAt(host, perSecond, count, "writtenMs");
      await orders.insertOne({ last: true });
      await (children[0] as Child).prints("seen the last");
      const all = await Promise.all(children.map(stopAndRead));
      const { latenciesMs = [] } = all[0] ?? {};
      const each = (of: "requests" | "cpuSeconds") => all.reduce((sum, own) => sum + (own[of] ?? 0), 0) / count;
      if (latenciesMs.length !== count) throw new Error(`A contestant saw ${latenciesMs.length} of ${count} writes.`);
      return { latenciesMs, requests: each("requests"), cpuMicros: each("cpuSeconds") * 1e6 };
    };
    const results = await interleave(plan, {
      "the floor": () => through("floor-poll", "floor-send"),
      "relay and listener": () => through("listener", "relay"),
      "bare change stream": () => through("bare-stream"),
    });
    for (const [name, share] of [
      ["median", 0.5],
      ["p99", 0.99],
    ] as const) {
      rows.push(
        ...rowsOf(
          `Write to handler, ${perSecond}/s, ${name}`,
          "ms",
          mapSamples(results, ({ latenciesMs }) => quantile(latenciesMs, share)),
        ),
      );
    }
    const [requests, cpu] = [
      mapSamples(results, (each) => each.requests),
      mapSamples(results, (each) => each.cpuMicros),
    ];
    for (const row of rowsOf(`Write to handler, ${perSecond}/s, cost`, "requests/change", requests))
      rows.push({ ...row, cpuMicrosPerEvent: quantile(cpu[row.subject] ?? [], 0.5) });
  }
  return rows;
}
