import { startRelay } from "@kova-feed/mongo";
import { withDependencies } from "@kova-feed/runtime";
import { MONGO_MEMBERS } from "../servers/mongo.ts";
import { NS } from "../servers/oplog.ts";
import type { World } from "../world.ts";
import { Fleet } from "./fleet.ts";
/** One relay beside each member of the replica set, and one that follows the primary. */
export class Relays {
  readonly fleet: Fleet;
  /** For relays that start from now on. It never covers the collection, and only changes their filter's digest. */
  exclude: string[] = [];

  constructor(world: World) {
    const { mongo, iggy, workload, plan } = world;
    this.fleet = new Fleet(world, "relay", async (instance) => {
      const { process, slot, stopping } = instance;
      const relay = {
        include: [NS],
        exclude: this.exclude,
        images: "enable" as const,
        on_history_lost: "skip" as const,
      };
      const options = { config: { ...world.config, relay }, logger: world.loggerOf(process), signal: stopping.signal };
      const clientFor = () => mongo.clientFor(process, slot < MONGO_MEMBERS ? slot : undefined);
      const running = startRelay(withDependencies(options, { openStore: iggy.openStoreFor(process), clientFor }));
      instance.isActive = () => running.status().state === "publishing";
      const awaitJoining = () => {
        instance.ready = running.status().state !== "starting";
        if (!instance.ready) process.after(100, awaitJoining);
      };
      awaitJoining();
      await running.done;
    });
    for (let slot = 0; slot <= MONGO_MEMBERS; slot++) this.fleet.start(slot);
    workload.runIn(mongo.process, plan.writesPerSecond, (command) => {
      if (!mongo.up || mongo.primary === undefined) return workload.abort(command);
      workload.commit(command, mongo.process.wallTime());
      mongo.replicate();
    });
  }
}
