import { startRelay } from "@kova-feed/mongo";
import { withDependencies } from "@kova-feed/runtime";
import { MONGO_MEMBERS } from "../servers/mongo.ts";
import { AUDIT_NS, LATER_NS, NS, SAVINGS_NS } from "../servers/oplog.ts";
import type { World } from "../world.ts";
import { Fleet } from "./fleet.ts";
/** One relay beside each member of the replica set, and one that follows the primary. */
export class Relays {
  readonly fleet: Fleet;
  /** For relays that start from now on. */
  includesAudit = false;

  constructor(world: World) {
    const { mongo, iggy, workload, plan } = world;
    const collections = mongo.oplog.hasSavings ? [NS, SAVINGS_NS, LATER_NS] : [NS];
    this.fleet = new Fleet(world, "relay", async (instance) => {
      const { process, slot, stopping } = instance;
      const relay = {
        include: this.includesAudit ? [AUDIT_NS, ...collections] : collections,
        images: "enable" as const,
        on_history_lost: "skip" as const,
      };
      const { redact } = world.secrecy;
      const options = {
        config: { ...world.config, relay, redact },
        logger: world.loggerOf(process),
        signal: stopping.signal,
      };
      const clientFor = () => mongo.clientFor(process, slot < MONGO_MEMBERS ? slot : undefined);
      const running = startRelay(
        withDependencies(options, {
          openStore: iggy.openStoreFor(process),
          clientFor,
          mostHeldBytes: plan.mostHeldBytes,
        }),
      );
      instance.isActive = () => running.status().state === "publishing";
      const awaitJoining = () => {
        instance.ready = running.status().state !== "starting";
        if (!instance.ready) process.after(100, awaitJoining);
        else if (/standby|publishing/.test(running.status().state)) world.secrecy.stored(redact);
      };
      awaitJoining();
      await running.done;
    });
    for (let slot = 0; slot <= MONGO_MEMBERS; slot++) this.fleet.start(slot);
    workload.runIn(mongo.process, plan.writesPerSecond, (command) => {
      if (!mongo.up || mongo.primary === undefined || mongo.conflictsWith(command.steps))
        return workload.abort(command);
      workload.commit(command, mongo.process.wallTime());
      mongo.replicate();
    });
  }
}
