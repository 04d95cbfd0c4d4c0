import { type Relay, startRelay } from "@kova-feed/mongo";
import { type Iggy, type Mongo, startIggy, startMongo, until } from "@kova-feed/testkit";
import type { Collection } from "mongodb";

export interface Order {
  _id: string;
  sku: string;
  qty: number;
  status?: string;
}

export interface Stage extends AsyncDisposable {
  mongo: Mongo;
  iggy: Iggy;
  config: Iggy["config"];
  orders: Collection<Order>;
}

/** MongoDB, Iggy, and a relay that is publishing `shop.orders`. The servers end with this process. */
export async function setStage(): Promise<Stage> {
  console.log("Starting MongoDB and Iggy…");
  const [mongo, iggy] = await Promise.all([startMongo(), startIggy()]);
  const { version } = await mongo.client.db("admin").command({ buildInfo: 1 });
  console.log(`Got MongoDB ${version} and ${iggy.description}.`);
  const orders = await mongo.client.db("shop").createCollection<Order>("orders");
  const config = { ...iggy.config, relay: { uri: mongo.uri, images: "enable" as const } };
  const relay: Relay = startRelay({ config });
  await Promise.race([relay.done, until("the relay publishes", () => relay.status().state === "publishing")]);
  const close = async () => {
    await relay.stop();
    await Promise.all([mongo[Symbol.asyncDispose](), iggy[Symbol.asyncDispose]()]);
  };
  return { mongo, iggy, config, orders, [Symbol.asyncDispose]: close };
}
