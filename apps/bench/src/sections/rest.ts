import { setTimeout as sleep } from "node:timers/promises";
import { readLease } from "@kova-feed/lease";
import { until } from "@kova-feed/testkit";
import { enter, leaveCheckpoint, measure, openArena, type Plan, scaled, stopAndRead } from "../arena.ts";
import { createOrders, writeBacklog } from "../backlog.ts";
import { type Row, spreadOf } from "../rows.ts";
import { MAIN } from "./throughput.ts";

const SHORT_LEASE_MS = 1_500;

export async function idleGroups(plan: Plan): Promise<Row[]> {
  const rows: Row[] = [];
  // About a hundred such groups fill two cores.
  for (const groups of [20, 60].map((count) => Math.ceil(count * plan.scale))) {
    await using arena = await openArena();
    const { config } = await arena.feed({ partitions: 16 });
    const child = enter("idle-groups", { config, events: 0, groups });
    await until("every group has joined", () => child.stderr.includes("ready"), 300_000);
    await sleep(10_000 * plan.scale);
    child.process.kill("SIGUSR2");
    await sleep(20_000 * plan.scale);
    const { requests = 0, seconds } = await stopAndRead(child);
    const value = spreadOf([requests / seconds]);
    rows.push({ measure: "At rest, 16 partitions", subject: `${groups} groups`, unit: "requests/s", value });
  }
  return rows;
}

/** A relay and a listener work through the main backlog at once, which fills both cores. */
export async function shortLeases(plan: Plan): Promise<Row[]> {
  await using arena = await openArena();
  const orders = await createOrders(arena.mongo.client);
  const relay = { uri: arena.mongo.uri, name: "short", lease: `${SHORT_LEASE_MS}ms` };
  const { config, store } = await arena.feed({ relay });
  await leaveCheckpoint(config);
  const documents = scaled(plan, MAIN.documents);
  await writeBacklog(arena.mongo.client, orders, { ...MAIN, documents });
  const registers = { relay: store.relay("short").lease, listener: store.register(store.group("short", 1).leases, 0) };
  const epochOf = async (name: keyof typeof registers) => (await readLease(registers[name])).value?.epoch ?? 0;
  const before = await epochOf("relay");
  const job = { config, events: documents * 3, group: "short", leaseMs: SHORT_LEASE_MS };
  await Promise.all([measure("relay", job), measure("listener", job)]);
  // Each taking of a lease raises its epoch, and each of the two had to take one.
  const lost = { relay: (await epochOf("relay")) - before - 1, listener: (await epochOf("listener")) - 1 };
  return Object.entries(lost).map(([subject, count]) => ({
    measure: "Full load, leases of 1.5 s",
    subject,
    unit: "leases lost",
    value: spreadOf([count]),
  }));
}
