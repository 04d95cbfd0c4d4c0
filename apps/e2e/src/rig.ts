import { settingsOf } from "@kova-feed/config";
import { feedStatus } from "@kova-feed/group";
import { openStore } from "@kova-feed/iggy";
import { readLease } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import type { FeedSection, JsonObject } from "@kova-feed/protocol";
import { sleep } from "@kova-feed/runtime";
import {
  type Child,
  type Cluster,
  FaultProxy,
  freePort,
  type History,
  type Iggy,
  type IggyCluster,
  type Loss,
  type Mongo,
  memoryLogger,
  nowMs,
  type Published,
  type Redis,
  type ReplicaSet,
  readTopic,
  scratchDirectory,
  startCluster,
  startIggy,
  startIggyCluster,
  startMongo,
  startRedis,
  until,
} from "@kova-feed/testkit";
import type { Collection } from "mongodb";
import { Bank } from "./bank/bank.ts";
import type { BankOption } from "./bank/branch.ts";
import { kovaFeed, sessionsOf } from "./command.ts";
import { Members } from "./members.ts";
import { type Numbered, Workload } from "./workload.ts";

export interface RigOptions {
  seed: string;
  partitions: number;
  writesPerSecond: number;
  /** Runs the bank workload too. */
  bank?: boolean | undefined;
  /** Keeps a copy of the bank in PostgreSQL too. */
  copy?: boolean | undefined;
  /** An option that its tellers leave out, to show that the checks then fail. */
  without?: BankOption | undefined;
  /** Runs three nodes of Iggy. */
  cluster?: boolean | undefined;
  /** Runs MongoDB as two shards of three members, behind two routers. */
  sharded?: boolean | undefined;
  /** For relays and members alike. */
  leaseMs?: number | undefined;
}

/** Everything that the fault checker runs: three MongoDB members, four relays, Iggy, Redis, a gateway and three groups. */
export interface Rig extends AsyncDisposable {
  /** Of a sharded cluster, its routers with its first shard's members. */
  mongo: Mongo & ReplicaSet;
  sharded: Cluster | undefined;
  /** Of a cluster, its first node, with a `server` that acts on all of them. */
  iggy: Iggy;
  cluster: IggyCluster | undefined;
  leaseMs: Record<"relay" | "member", number>;
  redis: Redis;
  /** Relays and listeners reach Iggy through it, unless that is a cluster, whose nodes tell their own addresses. */
  proxy: FaultProxy;
  relays: Child[];
  groups: Record<"listen" | "watch" | "http", Members>;
  restartGateway(): Promise<void>;
  activeRelay(): Promise<Child>;
  restartRelay(relay: Child): Promise<void>;
  /** Waits until a write made after the call has been handled by every group. */
  flowing(): Promise<void>;
  workload: Workload;
  bank: Bank | undefined;
  collection: Collection<Numbered>;
  partitions: number;
  /** Reaches Iggy directly. */
  store: Store;
  losses: Loss[];
  /** Keeps what the topic holds for the history, and gives it. */
  archive(): Promise<Published[]>;
  /** Stops the writes, waits for the last of them, and gathers what happened. */
  finish(): Promise<History>;
}

/** Each is added once. */
const SPARE_SHARDS = 40;

function asOne({ nodes, ...cluster }: IggyCluster): Iggy {
  const onAll = (how: Exclude<keyof Iggy["server"], "pid">) => async () => {
    if (how === "backUp" || how === "restore") await Promise.all(nodes.map(({ server }) => server.stop()));
    await Promise.all(nodes.map(({ server }) => server[how]()));
  };
  const [start, stop, kill] = [onAll("start"), onAll("stop"), onAll("kill")];
  const [wipe, backUp, restore] = [onAll("wipe"), onAll("backUp"), onAll("restore")];
  return { ...(nodes[0] as Iggy), ...cluster, server: { start, stop, kill, wipe, backUp, restore, pid: undefined } };
}

export async function buildRig(options: RigOptions): Promise<Rig> {
  const { seed, partitions, writesPerSecond, without } = options;
  const leaseMs = { relay: options.leaseMs ?? 5_000, member: options.leaseMs ?? 3_000 };
  const cluster = options.cluster ? await startIggyCluster() : undefined;
  const sharded = options.sharded
    ? await startCluster({ members: 3, routers: 2, spareShards: SPARE_SHARDS })
    : undefined;
  const [mongo, iggy, redis] = await Promise.all([
    sharded
      ? { ...(sharded.shards[0] as ReplicaSet), ...sharded, name: "router" }
      : startMongo({ members: 3, cacheGb: 1 }),
    cluster ? asOne(cluster) : startIggy(),
    startRedis(),
  ]);
  const proxy = await FaultProxy.start(Number(iggy.config.address.split(":").at(-1)));
  const address = cluster ? iggy.config.address : proxy.inFrontOf(iggy.config.address);
  const config: FeedSection = { ...iggy.config, partitions, address };
  const store = await openStore(settingsOf(iggy.config), memoryLogger());
  const directory = scratchDirectory();
  const images = { changeStreamPreAndPostImages: { enabled: true } };
  const collection = await mongo.client.db("check").createCollection<Numbered>("numbers", images);

  // One beside each member, and one pointed at the set, so that there is always a standby for the primary.
  const uris = [...(sharded ? [mongo] : mongo.members).map(({ uri }) => uri), mongo.uri];
  const startRelay = (uri: string | undefined) =>
    kovaFeed({ ...config, relay: { uri, on_history_lost: "skip", lease: `${leaseMs.relay}ms` } }, "relay");
  const relays = uris.map(startRelay);
  await until("a relay publishes", () => relays.some(sessionsOf));
  const served = { ...config, http: { address: `127.0.0.1:${await freePort()}` } };
  let gateway = kovaFeed(served, "serve");
  const plan = { config: served, mongoUri: mongo.uri, redisUrl: redis.url, partitions, leaseMs: leaseMs.member };
  const groups = {
    listen: new Members({ ...plan, kind: "listen" }, directory.path),
    watch: new Members({ ...plan, kind: "watch" }, directory.path),
    http: new Members({ ...plan, kind: "http" }, directory.path),
  };
  // With shards no fault strikes a member, and two cores have room for only one.
  const allGroups = sharded ? [groups.listen] : Object.values(groups);
  await Promise.all(allGroups.flatMap((group) => Array.from({ length: sharded ? 1 : 3 }, () => group.add())));
  const workload = new Workload(mongo.client, collection, seed, writesPerSecond);
  const bankPlan = { config, without, copy: options.copy, sharded: options.sharded, leaseMs: leaseMs.member };
  const bank = options.bank ? await Bank.open(mongo.client.db("check"), store, seed, bankPlan) : undefined;

  const explain = async (cause: unknown) => {
    const logs = [...relays, gateway, ...groups.listen.live.map(({ child }) => child)].map(({ stderr }) =>
      stderr.slice(-1_000),
    );
    throw new Error(`The feed is stuck: ${JSON.stringify(await feedStatus(store))}\n${logs.join("\n---\n")}`, {
      cause,
    });
  };
  const handledByAll = async (token: string) => {
    const dead = [...relays, gateway].find(({ running }) => !running);
    if (dead) throw new Error(`A relay or the gateway ended by itself:\n${dead.stderr.slice(-2_000)}`);
    for (const group of allGroups)
      await group.until(`${group.history.name} handled ${token}`, () => group.handled.has(token)).catch(explain);
  };

  const [archived, losses, health]: [Published[][], Loss[], History["health"]] = [[], [], []];
  const archive = async () => {
    const epochMs = Date.now() - nowMs();
    const published = (await readTopic(store.records))
      .map(({ payload, stamp }) => ({ record: JSON.parse(payload.toString()), atMs: stamp - epochMs }))
      .filter(({ record }) => record.ns === collection.namespace);
    archived.push(published);
    return published;
  };
  const over = new AbortController();
  const askingStatus = (async () => {
    for (; !over.signal.aborted; await sleep(1_000, over.signal)) {
      const { healthy } = await feedStatus(store);
      health.push({ atMs: nowMs(), healthy });
    }
  })();

  return {
    partitions,
    store,
    losses,
    archive,
    mongo,
    sharded,
    iggy,
    cluster,
    leaseMs,
    redis,
    proxy,
    relays,
    groups,
    workload,
    bank,
    collection,
    activeRelay: () =>
      until("a relay holds the lease", async () => {
        const holder = (await readLease(store.relay(mongo.name).lease)).value?.holder;
        return relays.find((relay) => holder?.includes(`:${relay.process.pid}:`));
      }),
    async restartRelay(relay) {
      const index = relays.indexOf(relay);
      relays[index] = startRelay(uris[index]);
      await relays[index].prints("Joined");
    },
    async restartGateway() {
      await gateway.kill();
      gateway = kovaFeed(served, "serve");
      await gateway.prints("Serving on");
    },
    async flowing() {
      const sinceMs = nowMs();
      const { tokens } = await until(
        "a write commits",
        () => (workload.latest?.beganMs ?? 0) > sinceMs && workload.latest,
      );
      await handledByAll(tokens.at(-1) as string);
      for (const group of allGroups) await group.settled();
      await bank?.flowing();
    },
    async finish() {
      await workload.stop();
      // One for every partition, beyond reasonable doubt: when they are handled, so is everything before them.
      const markers = Array.from({ length: 64 * partitions }, (_, index) => ({ _id: `last-${index}`, n: 0 }));
      const tokens = markers.map(({ _id }) => `${_id}#0`);
      await collection.insertMany(markers);
      workload.operations.push({ tokens, outcome: "done", atomic: false, beganMs: nowMs(), endedMs: nowMs() });
      for (const token of tokens) await handledByAll(token);
      for (const group of allGroups) await Promise.all([...group.live].map((member) => group.remove(member, "stop")));
      await archive();
      return {
        partitions,
        losses,
        health,
        operations: workload.operations,
        topic: archived.flat(),
        notices: (await readTopic(store.notices))
          .map(({ payload }) => JSON.parse(payload.toString()))
          .filter(({ ns, kind }) => ns === collection.namespace || kind === "gap"),
        collection: (await collection.find().toArray()) as unknown as JsonObject[],
        groups: allGroups.map(({ history }) => history),
      };
    },
    async [Symbol.asyncDispose]() {
      void workload.stop();
      over.abort();
      await askingStatus;
      await Promise.all([...relays, gateway, ...allGroups, bank].map((each) => each?.[Symbol.asyncDispose]()));
      await Promise.all([store.close(), ...[proxy, mongo, iggy, redis].map((each) => each[Symbol.asyncDispose]())]);
      directory[Symbol.dispose]();
    },
  };
}
