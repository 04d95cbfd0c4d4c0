import type { Fault } from "../faults/fault.ts";
import { SimulatedRouter } from "../servers/router.ts";
import type { Copies } from "./copies.ts";
import { contentsOf } from "./destination.ts";
import { emptyByHand } from "./hand-edits.ts";
import type { CopyWorkload } from "./workload.ts";

const hasCopy: Fault["needs"] = ({ bank }) => bank?.copy === true;

const replacing = (how: "drop" | "rename"): Fault => ({
  needs: hasCopy,
  strike({ mongo, workload, hook }, { struck }) {
    if (hook) return hook.replace(how, struck);
    if (!mongo.up || mongo.primary === undefined) return;
    struck();
    if (mongo instanceof SimulatedRouter) mongo.shards.commitAll();
    (workload as CopyWorkload).replace(how, mongo.process.wallTime());
    mongo.replicate();
  },
});

export const COPY_FAULTS: Record<string, Fault> = {
  "drop a collection": replacing("drop"),
  "rename another collection over one": replacing("rename"),
  "empty a table by hand": {
    needs: hasCopy,
    strike(world, { struck }) {
      if (!world.target.up || contentsOf(world.target).tables.size === 0) return;
      struck();
      emptyByHand(world);
    },
  },
  "end verify": {
    needs: hasCopy,
    strike({ listeners, dice }, { struck }) {
      const { verifiers } = listeners as Copies;
      const instance = verifiers.pick();
      if (!instance) return;
      struck();
      if (dice.chance(0.3)) verifiers.kill(instance);
      else verifiers.stop(instance);
    },
  },
};
