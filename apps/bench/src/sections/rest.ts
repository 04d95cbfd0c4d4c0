import { setTimeout as sleep } from "node:timers/promises";
import { readLease } from "@kova-feed/lease";
import { until } from "@kova-feed/testkit";
import { enter, leaveCheckpoint, measure, openArena, type Plan, scaled, stopAndRead } from "../arena.ts";
import { createOrders, writeBacklog } from "../backlog.ts";
import type { Job } from "../contestants/meter.ts";
import { type Row, spreadOf } from "../rows.ts";
import { MAIN } from "./throughput.ts";

const SHORT_LEASE_MS = 1_500;
const LONG_LEASE_MS = 30_000;

export async function idleGroups(plan: Plan): Promise<Row[]> {
  return [
    ...(await atRest(plan, 20)),
    ...(await atRest(plan, 20, { leaseMs: LONG_LEASE_MS })),
    // About a hundred such groups fill two cores, so these run on a slow clock, and are counted by it.
    ...(await atRest(plan, 200, { slowdown: 5 })),
  ];
}

async function atRest(plan: Plan, count: number, options: Pick<Job, "leaseMs" | "slowdown"> = {}): Promise<Row[]> {
  const { leaseMs, slowdown = 1 } = options;
  await using arena = await openArena();
  const { config } = await arena.feed({ partitions: 16 });
  const groups = Math.ceil(count * plan.scale);
  await using child = enter("idle-groups", { config, events: 0, groups, ...options });
  await until("every group has joined", () => child.stderr.includes("ready"), 600_000);
  await sleep(6_000 * plan.scale * slowdown);
  child.process.kill("SIGUSR2");
  await sleep(12_000 * plan.scale * slowdown);
  const { requests: sent = 0, cpuSeconds, seconds } = await stopAndRead(child);
  const subject = `${groups} groups${leaseMs ? `, leases of ${leaseMs / 1000} s` : ""}${slowdown > 1 ? ", slow clock" : ""}`;
  const row = { measure: "At rest, 16 partitions", subject };
  const requests = { ...row, unit: "requests/s", value: spreadOf([(sent * slowdown) / seconds]) };
  const cpu = { ...row, unit: "% of a core", value: spreadOf([(100 * cpuSeconds) / seconds]) };
  return slowdown > 1 ? [requests] : [requests, cpu];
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
