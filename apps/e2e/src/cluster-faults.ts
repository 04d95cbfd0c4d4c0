// Faults of Iggy's own nodes. The node stays away until changes flow without it, so that each shows a real failover.

import { setTimeout as sleep } from "node:timers/promises";
import { type IggyCluster, iggySession, nowMs, pick, until } from "@kova-feed/testkit";
import type { Rig } from "./rig.ts";
import type { Fault } from "./strike.ts";

const PAUSE_LIMIT_MS = 60_000;
const ON_ITS_WAY_MS = 15;
const FOLLOWERS_LAG_MS = 600;

type Server = IggyCluster["nodes"][number]["server"];

async function nodeWith({ cluster, store }: Rig, role: "leader" | "follower", random: () => number): Promise<Server> {
  const ports = await until("every node is up, under one leader", async () => {
    const nodes = (await store.broker.nodes()) ?? [];
    const portsOf = (wanted: string) =>
      nodes.flatMap((node) => (node.role === wanted ? Number(node.address.split(":").at(-1)) : []));
    return portsOf("leader").length === 1 && portsOf("down").length === 0 && portsOf(role);
  });
  const nodes = cluster?.nodes.filter(({ httpPort, tcpPort }) => ports.includes(httpPort) || ports.includes(tcpPort));
  return pick(random, nodes ?? []).server;
}

/** A node that has come back counts for Iggy's majority only once it has caught up. Until then, another fault would be a second one. */
async function caughtUp({ cluster }: Rig): Promise<void> {
  const endsOn = async (node: IggyCluster["nodes"][number]) => {
    const call = await iggySession(node);
    const get = async <Reply>(path: string) => (await call(`/streams/kova/topics${path}`, undefined, "GET")) as Reply;
    const ends = new Map<string, number>();
    for (const { name } of await get<{ name: string }[]>("")) {
      const { partitions } = await get<{ partitions: { id: number; current_offset: number }[] }>(`/${name}`);
      for (const { id, current_offset: end } of partitions) ends.set(`${name}/${id}`, end);
    }
    return ends;
  };
  const ends = () => Promise.all(cluster?.nodes.map(endsOn) ?? []);
  let inARow = 0;
  await until("every node has caught up", async () => {
    const before = (await ends()).flatMap((each) => [...each]);
    await sleep(FOLLOWERS_LAG_MS);
    const behind = (await ends()).flatMap((own, node) =>
      before.flatMap(([log, end]) =>
        (own.get(log) ?? -1) < end ? `node ${node} has ${own.get(log)} of ${end} in ${log}` : [],
      ),
    );
    inARow = behind.length > 0 ? 0 : inARow + 1;
    if (behind.length > 0) throw new Error(behind.join("; "));
    return inARow >= 2;
  });
}

/** The longest time since `sinceMs` in which the listeners handled nothing. */
function pauseSince({ groups }: Rig, sinceMs: number): number {
  const times = groups.listen.history.handlings.flatMap(({ endedMs }) => (endedMs > sinceMs ? endedMs : []));
  return times
    .sort((a, b) => a - b)
    .reduce((longest, atMs, index) => Math.max(longest, atMs - (times[index - 1] ?? sinceMs)), 0);
}

function signal({ pid }: Server, name: "SIGSTOP" | "SIGCONT"): void {
  if (!pid) throw new Error("Only a process of this machine can be frozen. Put iggy-server on PATH.");
  process.kill(pid, name);
}

const ABSENCES: Record<string, Record<"begin" | "end", (server: Server) => unknown>> = {
  "kill -9": { begin: (server) => server.kill(), end: (server) => server.start() },
  restart: { begin: (server) => server.stop(), end: (server) => server.start() },
  freeze: { begin: (server) => signal(server, "SIGSTOP"), end: (server) => signal(server, "SIGCONT") },
};

export const CLUSTER_FAULTS: Record<string, Fault> = {};
for (const [how, { begin, end }] of Object.entries(ABSENCES)) {
  for (const role of ["leader", "follower"] as const) {
    CLUSTER_FAULTS[`${how} an Iggy ${role}`] = async (rig, random) => {
      const server = await nodeWith(rig, role, random);
      // Writes come in bursts, so a strike at any moment would seldom meet one on its way.
      await rig.workload.nextCommit();
      await sleep(random() * ON_ITS_WAY_MS);
      const atMs = nowMs();
      await begin(server);
      await rig.flowing();
      await sleep(random() * 2_000);
      await end(server);
      await caughtUp(rig);
      await rig.flowing();
      return { atMs, hit: "listen", takeover: { ms: pauseSince(rig, atMs), limitMs: PAUSE_LIMIT_MS } };
    };
  }
}
