import { SimulatedRouter } from "../servers/router.ts";
import { SHARDS } from "../servers/shards.ts";
import { type Fault, outageMs } from "./fault.ts";

const hasShards: Fault["needs"] = ({ bank }) => bank?.sharded === true;

export const SHARD_FAULTS: Record<string, Fault> = {
  "a shard holds its commits": {
    needs: hasShards,
    strike(world, { struck }) {
      const { mongo, dice } = world;
      if (!(mongo instanceof SimulatedRouter)) return undefined;
      const forMs = outageMs(world);
      struck();
      mongo.shards.holdsUntilMs[dice.whole(0, SHARDS.length - 1)] = mongo.process.now() + forMs;
      return world.sleep(forMs);
    },
  },
  "move a chunk": {
    needs: hasShards,
    strike({ mongo }, { struck }) {
      if (mongo instanceof SimulatedRouter && mongo.shards.moveChunk()) struck();
    },
  },
};
