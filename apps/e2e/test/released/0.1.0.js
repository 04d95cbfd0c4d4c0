// A user's program, written against release 0.1.0. It must keep working as it stands, so never edit it.
// Its first argument picks a part. Each part prints what it sees as JSON lines, and ends on SIGTERM.
import { startGateway } from "kova-feed/gateway";
import { listen, readConfig, UnrecoverableError } from "kova-feed/listener";
import { testListener } from "kova-feed/listener/testing";
import { startRelay } from "kova-feed/mongo";
import { idempotencyKeyOf, isFeedError, isRecord, parseHeader } from "kova-feed/protocol";
import { createPublisher } from "kova-feed/publisher";
import { watch } from "kova-feed/watcher";
import { MongoClient } from "mongodb";

const [part = "", configPath, argument = ""] = process.argv.slice(2);
const config = readConfig(configPath);
/** @param {unknown} value */
const print = (value) => console.log(JSON.stringify(value));

/** @param {{ stop(): Promise<void>, done: Promise<void> }} running @param {() => object} state */
async function runUntilStopped(running, state) {
  let last = "";
  const timer = setInterval(() => {
    const now = JSON.stringify(state());
    if (now !== last) console.log(now);
    last = now;
  }, 20);
  process.once("SIGTERM", () => running.stop());
  await running.done.finally(() => clearInterval(timer));
}

/** @param {import("kova-feed/listener").Change} change */
function onChange({ id, idempotencyKey }) {
  if (id === argument) throw new UnrecoverableError("refused");
  print({ id, idempotencyKey });
}

/** @param {import("kova-feed/listener").PlacedNotice} notice */
const onNotice = ({ kind, reason }) => print({ id: reason ?? kind });

/** @type {Record<string, () => Promise<unknown>>} */
const parts = {
  relay() {
    const relay = startRelay({ config });
    return runUntilStopped(relay, () => ({ state: relay.status().state }));
  },

  async member() {
    const member = await listen({ config, group: "g", from: "start", concurrency: 4, attempts: 2, onChange, onNotice });
    return runUntilStopped(member, () => ({ partitions: member.status().partitions }));
  },

  async watcher() {
    const client = new MongoClient(config.relay?.uri ?? "");
    const database = client.db(config.relay?.include?.[0]?.split(".")[0]);
    const watcher = await watch({ group: database.databaseName, database, redis: argument, onChange, onNotice });
    await runUntilStopped(watcher, () => ({ partitions: watcher.status().partitions }));
    await client.close();
  },

  async gateway() {
    const gateway = await startGateway({ config });
    return runUntilStopped(gateway, () => ({ url: gateway.url }));
  },

  /** Commits one insert for each id in the argument, and waits for Iggy only if there is no id "hurried". */
  async hook() {
    const feed = createPublisher({ config, role: () => "primary" });
    const ids = argument.split(",");
    for (const id of ids) {
      const transaction = feed.begin();
      transaction.write({ op: "insert", ns: "hook.orders", id, after: { _id: id } });
      transaction.commit(Date.now());
    }
    print({ closed: await feed.close({ timeoutMs: ids.includes("hurried") ? 0 : 60_000 }) });
  },

  /** What needs no server. */
  async offline() {
    const feed = testListener({ when: { changed: { qty: { from: 1, to: 2 } } }, onChange });
    print(await feed.update("db.c", { _id: "a", qty: 1 }, { _id: "a", qty: 2 }));
    print(await feed.insert("db.c", { _id: "b", qty: 2 }));
    print(await feed.update("db.c", null, { _id: "c", qty: 2 }));
    print(feed.deadLetters.map(({ reason, attempts }) => [reason, attempts]));
    /** @type {unknown[]} */
    const values = [{ op: "delete", ns: "db.c", id: 1, before: null, after: {}, lsn: 7 }, {}];
    print(values.filter(isRecord).map(idempotencyKeyOf));
    print(parseHeader("1 ra 2 3 4 5"));
    await listen({ config, group: "", onChange }).catch((error) => print(isFeedError(error, "BAD_OPTION")));
  },
};

await parts[part]?.();
