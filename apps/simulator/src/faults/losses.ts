import type { Fleet } from "../programs/fleet.ts";
import { RECORDS, STREAM } from "../servers/iggy.ts";
import { settle } from "../settle.ts";
import type { SimulatedLoss, World } from "../world.ts";
import type { Fault } from "./fault.ts";
import { answering, disturb, hasDeadLetters, hasRelay, hasReplicaSet, POLLS_OF_RECORDS } from "./fault.ts";
import { restart } from "./processes.ts";
// Faults that take data away. A storm has at most one, so that a gap for one loss cannot hide another.

export interface LossFault extends Fault {
  /** Programs that must keep running for the loss to be noticed. */
  spares?(world: World): Fleet[];
  /** Runs in the calm before the storm. */
  prepare?(world: World): Promise<void>;
}

const theHook = ({ hook }: World) => (hook ? [hook.fleet] : []);

/** So that there are records which the group has not read. */
function holdReadersUp(world: World): Promise<void> {
  const disturbance = { server: world.iggy, route: POLLS_OF_RECORDS, effect: answering({ status: 502 }) };
  return disturb(world, disturbance, world.dice.between(0, 3_000));
}

function removeRecords(how: "purge" | "delete"): LossFault {
  return {
    spares: theHook,
    async strike(world) {
      await holdReadersUp(world);
      world.lose("purge");
      world.iggy.purge(RECORDS, how);
    },
  };
}

/** How long the oplog was at the backup of each run. */
const backups = new WeakMap<World, number>();

export const LOSS_FAULTS: Record<string, LossFault> = {
  "purge the records": removeRecords("purge"),
  "delete the records' topic": removeRecords("delete"),
  "trim what the group has not read": {
    async strike(world) {
      await holdReadersUp(world);
      world.lose("retention");
      for (const [index, { messages }] of world.iggy.partitionsOf(RECORDS).entries()) {
        world.iggy.trim(index, messages.at(-world.dice.whole(1, 3))?.header.offset ?? 0);
      }
    },
  },
  "purge the dead letters": {
    needs: hasDeadLetters,
    strike(world) {
      world.lose("purge of dead letters", { purged: new Set(world.listeners.history.deadLetters) });
      for (const topic of world.iggy.letterTopics) world.iggy.purge(topic, "purge");
    },
  },
  "restore Iggy": {
    spares: theHook,
    async strike(world) {
      const { iggy, dice, hook } = world;
      world.lose(hook ? "restore of Iggy under a hook" : "restore of Iggy");
      await restart(world, iggy, () => iggy.model.backUp());
      await world.sleep(dice.between(500, 6_000));
      const snapshots = () => iggy.records.filter(({ snapshot }) => snapshot).length;
      // Before the restart, at which Iggy 0.8 loses what it has served and not flushed.
      const before = snapshots();
      await restart(world, iggy, () => {
        world.log("Iggy is restored");
        iggy.model.restore();
        if (snapshots() < before) world.lose("restore of Iggy with snapshots");
      });
    },
  },
  "wipe Iggy": {
    spares: ({ fleets }) => fleets,
    strike: (world) =>
      restart(world, world.iggy, () => {
        world.lose("wipe of Iggy");
        world.iggy.purge(RECORDS, "delete");
        world.iggy.model.wipe();
      }),
  },
  "Iggy's disk is full": {
    spares: theHook,
    async strike(world) {
      world.lose("full disk");
      world.iggy.model.tear(STREAM, RECORDS);
      await world.sleep(world.dice.between(1_000, 30_000));
      world.iggy.purge(RECORDS, world.dice.pick(["purge", "delete"] as const));
    },
  },
  "restore MongoDB": {
    needs: hasReplicaSet,
    async prepare(world) {
      world.lose("restore of MongoDB", { fromMs: world.scheduler.nowMs });
      const loss = world.losses.pop() as SimulatedLoss;
      world.workload.turnOver();
      backups.set(world, world.mongo.oplog.entries.length);
      await settle(world);
      // An idle stream's resume point names only a time, which another history accepts.
      if (world.dice.chance(0.4)) await world.sleep(world.dice.between(10_000, 25_000));
      world.losses.push(loss);
    },
    strike: (world) =>
      restart(world, world.mongo, () => {
        const { mongo, workload, dice } = world;
        const { oplog } = mongo;
        oplog.cutAt(backups.get(world) as number);
        workload.turnOver();
        // It may be a copy that has had writes of its own meanwhile.
        const sinceMs = oplog.entries.at(-1)?.wallMs ?? 0;
        if (dice.chance(0.5))
          workload.commit(workload.nextCommand(), Math.floor(dice.between(sinceMs, mongo.process.wallTime())));
        oplog.committed = oplog.entries.length;
        world.log("MongoDB is restored");
      }),
  },
  "the oplog runs out": {
    needs: hasReplicaSet,
    async strike(world) {
      const { mongo, dice } = world;
      await disturb(world, { server: mongo, effect: { kind: "cut" } }, dice.between(500, 3_000));
      world.lose("end of the oplog");
      mongo.oplog.truncated = mongo.oplog.indexAt(mongo.oplog.committedTime);
    },
  },
  "turn images off": {
    // No sum can be kept without them.
    needs: (plan) => hasRelay(plan) && !plan.bank,
    strike(world) {
      world.lose("images off");
      world.mongo.oplog.images = false;
    },
  },
};
