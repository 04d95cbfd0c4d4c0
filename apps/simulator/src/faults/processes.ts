import { type ClusterModel, DENIAL } from "@kova-feed/testkit";
import type { Endpoint } from "../machine/network.ts";
import type { Fleet, Instance } from "../programs/fleet.ts";
import { GROUP } from "../programs/group.ts";
import type { HookServer } from "../programs/hook-server.ts";
import type { Relays } from "../programs/relays.ts";
import { RECORDS } from "../servers/iggy.ts";
import { MONGO_MEMBERS } from "../servers/mongo.ts";
import type { World } from "../world.ts";
import type { Fault } from "./fault.ts";
import {
  answering,
  disturb,
  hasDeadLetters,
  hasHook,
  hasRelay,
  hasReplicaSet,
  hasWatcher,
  outageMs,
  POLLS_OF_RECORDS,
} from "./fault.ts";

// Faults of a process, a server or a link, after which nothing may be missing. Only the hook's can cause a gap.

function onInstance(
  fleetOf: (world: World) => Fleet | undefined,
  act: (instance: Instance, fleet: Fleet, world: World) => unknown,
  ends: boolean,
): Fault["strike"] {
  return (world, { struck, spared }) => {
    const fleet = fleetOf(world);
    const instance = fleet?.pick();
    if (!fleet || !instance || instance.process.parked || (ends && spared.includes(fleet))) return undefined;
    world.log(`it meets ${instance.process.processName}`);
    struck();
    return act(instance, fleet, world);
  };
}

async function freeze({ process }: Instance, _: Fleet, world: World): Promise<void> {
  const fromMs = world.scheduler.nowMs;
  process.freeze();
  await world.sleep(outageMs(world));
  process.thaw();
  // What was due at the thaw takes a moment to run.
  const freeze = { member: process.processName, fromMs, untilMs: world.scheduler.nowMs + 1 };
  for (const { history } of world.groups) history.freezes.push(freeze);
}

function cutOff({ process: client }: Instance, _: Fleet, world: World): Promise<void> {
  const { dice, iggy, mongo, redis } = world;
  const server = dice.pick<Endpoint>(
    client.processName.startsWith("watch")
      ? [mongo, redis]
      : client.processName.startsWith("relay")
        ? [iggy, mongo]
        : [iggy],
  );
  return disturb(
    world,
    { server, client, effect: { kind: dice.pick(["cut", "lose reply"] as const) } },
    outageMs(world),
  );
}

function programFaults(
  name: string,
  fleetOf: (world: World) => Fleet | undefined,
  needs?: Fault["needs"],
): Record<string, Fault> {
  const kill = (instance: Instance, fleet: Fleet, { hook }: World) =>
    hook?.fleet === fleet ? hook.crash(instance, false) : fleet.kill(instance);
  return {
    [`kill ${name}`]: { needs, strike: onInstance(fleetOf, kill, true) },
    [`stop ${name}`]: { needs, strike: onInstance(fleetOf, (instance, fleet) => fleet.stop(instance), true) },
    [`freeze ${name}`]: { needs, strike: onInstance(fleetOf, freeze, false) },
    [`cut off ${name}`]: { needs, strike: onInstance(fleetOf, cutOff, false) },
  };
}

/** `change` happens while the server is down. */
export async function restart(world: World, server: Endpoint, change?: () => void): Promise<void> {
  await world.until(() => server.up, Infinity);
  const partitions =
    server === world.iggy ? [RECORDS, `${RECORDS}.notices`].flatMap((topic) => world.iggy.partitionsOf(topic)) : [];
  if (partitions.some(({ messages, saved }) => messages.length > 0 && saved.length === 0))
    world.lose("crash before the first flush");
  server.crash();
  change?.();
  await world.sleep(outageMs(world));
  server.up = true;
}

function onServer(
  serverOf: (world: World) => Endpoint,
  act: (world: World, server: Endpoint) => unknown,
): Fault["strike"] {
  return (world, { struck }) => {
    const server = serverOf(world);
    if (!server.up || server.process.parked) return undefined;
    struck();
    return act(world, server);
  };
}

function onPrimary(act: (world: World, next: number) => Promise<void>): Fault {
  return {
    needs: hasReplicaSet,
    async strike(world, { struck }) {
      const { mongo } = world;
      if (!mongo.up || !mongo.hasMajority || mongo.primary === undefined) return;
      const next = (mongo.primary + 1) % MONGO_MEMBERS;
      struck();
      await act(world, next);
      mongo.hasMajority = true;
      mongo.elect(next);
      mongo.replicate();
    },
  };
}

/** Sets one of the hook's circumstances for a while. */
function onHook(isUsual: (hook: HookServer) => boolean, set: (hook: HookServer, broken: boolean) => void): Fault {
  return {
    needs: hasHook,
    async strike(world, { struck }) {
      if (!world.hook || !isUsual(world.hook)) return;
      struck();
      set(world.hook, true);
      await world.sleep(outageMs(world));
      set(world.hook, false);
    },
  };
}

const asRole = (role: HookServer["role"]) =>
  onHook(
    (hook) => hook.role === "primary",
    (hook, broken) => {
      hook.role = broken ? role : "primary";
    },
  );

/** Some outages outlast an election. Now and then a second node goes too, which leaves no majority. */
function onNode(how: "kill" | "freeze"): Fault {
  return {
    needs: ({ isCluster }) => isCluster,
    async strike(world, { struck }) {
      const { iggy, dice } = world;
      const [cluster, node] = [iggy.model.cluster as ClusterModel, dice.whole(0, 2)];
      const mayGo = cluster.isUp(node) && ([0, 1, 2].every((each) => cluster.isUp(each)) || dice.chance(0.1));
      if (!mayGo) return;
      struck();
      await iggy.process.nextTurn();
      world.log(`it meets node ${node}`);
      cluster.goes(node);
      if (how === "freeze") iggy.frozenNodes.add(node);
      await iggy.process.sleep(dice.chance(0.5) ? outageMs(world) : dice.between(6_000, 30_000));
      cluster.returns(node);
      iggy.frozenNodes.delete(node);
      await world.sleep(0);
    },
  };
}

export const PROCESS_FAULTS: Record<string, Fault> = {
  ...programFaults("a relay", ({ relays }) => relays?.fleet, hasRelay),
  ...programFaults("the hook", ({ hook }) => hook?.fleet, hasHook),
  ...programFaults("a listener", ({ listeners }) => listeners.fleet),
  ...programFaults("a watcher", ({ groups }) => groups[1]?.fleet, hasWatcher),
  // The instant between a chunk's records and the checkpoint that makes it count is too short to be met by chance.
  "kill a relay that has just published snapshots": {
    needs: hasRelay,
    async strike(world, { struck, spared }) {
      const { fleet } = world.relays as Relays;
      const untilMs = world.scheduler.nowMs + 2_000;
      while (!world.iggy.endsWithSnapshot && world.scheduler.nowMs < untilMs) await world.sleep(5);
      const active = fleet.instances.find((instance) => instance.process.alive && instance.isActive());
      if (!active || world.scheduler.nowMs >= untilMs || spared.includes(fleet)) return;
      struck();
      fleet.kill(active);
    },
  },
  "cut the hook's power": {
    needs: hasHook,
    strike: onInstance(
      ({ hook }) => hook?.fleet,
      (instance, _, { hook }) => hook?.crash(instance, true),
      true,
    ),
  },
  "the hook's other node becomes primary": {
    needs: ({ bank }) => bank?.scans === true,
    strike({ hook }, { struck, spared }) {
      if (!hook || spared.includes(hook.fleet)) return undefined;
      struck();
      return hook.changePrimary();
    },
  },
  "the hook's node steps down": asRole("follower"),
  "the hook's role() throws": asRole("unknown"),
  "the hook's disk is full": onHook(
    ({ disk }) => disk.state === "sound",
    ({ disk }, broken) => {
      disk.state = broken ? "full" : "sound";
    },
  ),
  "kill Iggy": { strike: onServer(({ iggy }) => iggy, restart) },
  "freeze Iggy": {
    strike: onServer(
      ({ iggy }) => iggy,
      async (world, { process }) => {
        process.freeze();
        await world.sleep(outageMs(world));
        process.thaw();
      },
    ),
  },
  "kill a node of Iggy": onNode("kill"),
  "freeze a node of Iggy": onNode("freeze"),
  "Iggy denies every topic for a moment": {
    strike: onServer(
      ({ iggy }) => iggy,
      (world, server) => disturb(world, { server, route: /\/topics\//, effect: answering(DENIAL) }, 500),
    ),
  },
  "only the polls of records fail": {
    strike: onServer(
      ({ iggy }) => iggy,
      (world, server) => {
        const client = world.dice.chance(0.5) ? world.listeners.fleet.pick()?.process : undefined;
        return disturb(
          world,
          { server, client, route: POLLS_OF_RECORDS, effect: answering({ status: 502 }) },
          outageMs(world),
        );
      },
    ),
  },
  "kill Redis": { needs: hasWatcher, strike: onServer(({ redis }) => redis, restart) },
  "Redis answers as a replica": {
    needs: hasWatcher,
    strike: onServer(
      ({ redis }) => redis,
      (world, server) =>
        disturb(world, { server, effect: { kind: "answer", reply: new Error("READONLY") } }, outageMs(world)),
    ),
  },
  "step the primary down": onPrimary(async (world) => {
    world.mongo.elect(undefined);
    await world.sleep(world.dice.between(0, 1_500));
  }),
  "kill the primary, with a rollback": onPrimary(async (world) => {
    world.mongo.hasMajority = false;
    await world.sleep(world.dice.between(100, 2_000));
    await restart(world, world.mongo, () => world.workload.rollBack());
  }),
  "trim what the group has passed": {
    // A restored target reads again what its group had passed.
    needs: ({ bank }) => !bank,
    async strike(world, { struck }) {
      const partition = world.dice.whole(0, world.plan.partitions - 1);
      const isUndisturbed = () => world.losses.every(({ untilMs }) => untilMs < Infinity);
      const { next: offset, stamp = 0 } = (isUndisturbed() && (await world.operator.checkpointed(partition))) || {};
      // Iggy's counts cannot tell a partition whose one message was trimmed from a new one.
      if (offset === undefined || offset < 2 || !isUndisturbed()) return;
      struck();
      // Retention trims long after a checkpoint is on disk. One that a crash took back would rightly meet a gap.
      for (const leases of world.iggy.partitionsOf(`${RECORDS}.group.${GROUP}`)) leases.flush();
      // 0.9 skips offsets after a crash. Once the message before them is trimmed, nothing shows that they were empty.
      // 0.8 loses what it has not flushed, and an empty partition then looks wiped.
      const needsLastRead = world.plan.dialect !== "edge";
      const { saved = [] } = world.iggy.partitionsOf(RECORDS)[partition] ?? {};
      const lastRead =
        saved.findLast(({ header }) => header.offset < offset && header.timestamp < (stamp + 1) * 1000)?.header
          .offset ?? 0;
      world.iggy.trim(partition, needsLastRead || world.dice.chance(0.5) ? lastRead : offset);
    },
  },
};

/** Not faults, and not counted: what an operator does meanwhile. */
export const COMMANDS: Record<string, Fault> = {
  backfill: { needs: hasRelay, strike: ({ operator, dice }) => void operator.backfill(dice.pick([25, 100])) },
  redrive: { needs: hasDeadLetters, strike: ({ operator }) => void operator.redrive() },
  "redrive some": { needs: hasDeadLetters, strike: ({ operator }) => void operator.redriveSome() },
  "move the dead letters": {
    needs: hasDeadLetters,
    strike(world) {
      // A target that is then restored to before a redrive gets a gap.
      if (world.plan.bank) world.lose("freeing of dead letters");
      void world.operator.moveLetters();
    },
  },
};
