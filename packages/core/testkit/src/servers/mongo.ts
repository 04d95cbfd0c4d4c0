import { type Document, MongoClient } from "mongodb";
import { until } from "../waiting.ts";
import { containerMachine, hasDockerEngine } from "./container.ts";
import { localMachine, type Machine } from "./machine.ts";
import { freePorts } from "./ports.ts";
import { defaultMongoVersion, mongoPrograms } from "./programs.ts";
import { requiredInCi } from "./required.ts";
import { Server, settingUp } from "./server.ts";

export interface MongoOptions {
  /** Default 1. 0 starts a standalone server. */
  members?: number;
  /** A series such as "7.0". Default: `KOVA_TEST_MONGO_VERSION`, else "8.0". */
  version?: string;
  /** Turns access control on, with the user root:root. */
  auth?: boolean;
  cacheGb?: number;
  args?: string[];
}

export interface MongoMember {
  host: string;
  /** Reaches this member alone. */
  uri: string;
  server: Server;
}

export interface ReplicaSet {
  name: string;
  uri: string;
  members: MongoMember[];
  primary(): Promise<MongoMember>;
}

export interface Mongo extends AsyncDisposable {
  uri: string;
  /** Connected to `uri`, with majority writes. */
  client: MongoClient;
}

async function machineFor(ports: number[], version: string | undefined): Promise<Machine> {
  if (!(await hasDockerEngine())) return localMachine(await mongoPrograms(version));
  const image = process.env.KOVA_TEST_MONGO_IMAGE || "mongo:{version}";
  return containerMachine(image.replace("{version}", version ?? defaultMongoVersion()), ports);
}

/** Runs one admin command on a connection of its own. */
export async function adminCommand(uri: string, command: Document): Promise<Document> {
  await using client = new MongoClient(uri, { serverSelectionTimeoutMS: 500, minHeartbeatFrequencyMS: 20 });
  return await client.db("admin").command(command);
}

/** The image sets this to 0 for a faster allocator, with which MongoDB 8 may refuse to start on Linux 6.19 and later. */
const IN_A_CONTAINER = { GLIBC_TUNABLES: "glibc.pthread.rseq=1" };

const directUri = (host: string, login = "") => `mongodb://${login}${host}/?directConnection=true`;

function memberOn(machine: Machine, port: number, program: string, args: string[], auth = false): MongoMember {
  const host = `127.0.0.1:${port}`;
  const common = ["--port", `${port}`, "--bind_ip", machine.bindHost, "--nounixsocket"];
  const command = {
    name: `${program}-${port}`,
    program,
    args: [...common, "--setParameter", "enableTestCommands=1", ...args, ...(auth ? ["--keyFile", "key"] : [])],
    env: machine.kind === "container" ? IN_A_CONTAINER : undefined,
    files: auth ? { key: "keyOfTheTestSet" } : undefined,
  };
  const server = new Server(machine, command, () => adminCommand(directUri(host), { hello: 1 }));
  return { host, uri: directUri(host, auth ? "root:root@" : ""), server };
}

function mongodArgs({ cacheGb = 0.5, args = [] }: MongoOptions): string[] {
  return ["--dbpath", ".", "--wiredTigerCacheSizeGB", `${cacheGb}`, ...args];
}

async function startSet(machine: Machine, name: string, ports: number[], options: MongoOptions): Promise<ReplicaSet> {
  const args = [
    ...mongodArgs(options),
    "--replSet",
    name,
    "--setParameter",
    "shutdownTimeoutMillisForSignaledShutdown=0",
  ];
  const members = ports.map((port) => memberOn(machine, port, "mongod", args, options.auth));
  await Promise.all(members.map(({ server }) => server.start()));
  const replSetInitiate = {
    _id: name,
    configsvr: args.includes("--configsvr"),
    members: members.map(({ host }, _id) => ({ _id, host })),
    settings: { electionTimeoutMillis: 2_000, heartbeatIntervalMillis: 250 },
  };
  const hosts = members.map(({ host }) => host);
  await adminCommand(directUri(hosts[0] as string), { replSetInitiate });
  const leads = async (member: MongoMember) =>
    (await adminCommand(directUri(member.host), { hello: 1 })).isWritablePrimary ? member : Promise.reject();
  const primary = () => until(`${name} has a primary`, () => Promise.any(members.map(leads)));
  const { host } = await primary();
  if (options.auth) await adminCommand(directUri(host), { createUser: "root", pwd: "root", roles: ["root"] });
  return { name, members, primary, uri: `mongodb://${options.auth ? "root:root@" : ""}${hosts}/?replicaSet=${name}` };
}

function connected(machine: Machine, uri: string): Mongo {
  const client = new MongoClient(uri, { w: "majority", minHeartbeatFrequencyMS: 50 });
  // The servers go second: closing a client ends its sessions, which waits for a server.
  return { uri, client, [Symbol.asyncDispose]: () => client.close().finally(machine.close) };
}

export async function startMongo(options: MongoOptions = {}): Promise<Mongo & ReplicaSet> {
  const ports = await freePorts(options.members || 1);
  const machine = await machineFor(ports, options.version);
  return settingUp(machine, async () => {
    if (options.members !== 0) {
      const set = await startSet(machine, "rs0", ports, options);
      return { ...set, ...connected(machine, set.uri) };
    }
    const member = memberOn(machine, ports[0] as number, "mongod", mongodArgs(options));
    await member.server.start();
    return { name: "", members: [member], primary: async () => member, ...connected(machine, member.uri) };
  });
}

/** Whether `startCluster` can work: the official download has no mongos. */
export async function hasMongos(): Promise<boolean> {
  return requiredInCi("mongos", (await hasDockerEngine()) || (await mongoPrograms()).mongos !== undefined);
}

export interface ClusterOptions extends MongoOptions {
  /** Default 1. */
  routers?: number;
  /** How many further shards `startShard` may start. Default 1. */
  spareShards?: number;
}

export interface Cluster extends Mongo {
  /** Those that it began with. */
  shards: ReplicaSet[];
  config: ReplicaSet;
  routers: MongoMember[];
  /** The next of s2, s3 and so on, with one member. It is not yet part of the cluster. */
  startShard(): Promise<ReplicaSet>;
  addShard(shard: ReplicaSet): Promise<void>;
  /** Resolves once its chunks have been moved off. No database may have it as its primary. */
  removeShard(shard: ReplicaSet): Promise<void>;
}

/** Two shards named s0 and s1, each with `members`. `uri` has every router. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const { members = 1, routers: routerCount = 1, spareShards = 1, auth } = options;
  const ports = await freePorts(1 + 2 * members + routerCount + spareShards);
  const machine = await machineFor([...ports], options.version);
  // By default the removal of a shard takes a quarter of an hour, and resharding five minutes.
  const quickly = ["orphanCleanupDelaySecs=0", "reshardingMinimumOperationDurationMillis=0"];
  const args = [...quickly.flatMap((each) => ["--setParameter", each]), ...(options.args ?? [])];
  const set = (name: string, size: number, role: string) =>
    startSet(machine, name, ports.splice(0, size), { ...options, args: [role, ...args] });
  const seedOf = ({ name, members }: ReplicaSet) => `${name}/${members.map(({ host }) => host)}`;
  return settingUp(machine, async () => {
    const [config, ...shards] = await Promise.all([
      set("config", 1, "--configsvr"),
      set("s0", members, "--shardsvr"),
      set("s1", members, "--shardsvr"),
    ]);
    const routerArgs = [
      "--configdb",
      seedOf(config),
      "--setParameter",
      "mongosShutdownTimeoutMillisForSignaledShutdown=0",
    ];
    const routers = ports.splice(0, routerCount).map((port) => memberOn(machine, port, "mongos", routerArgs, auth));
    await Promise.all(routers.map(({ server }) => server.start()));
    const mongo = connected(machine, `mongodb://${auth ? "root:root@" : ""}${routers.map(({ host }) => host)}/`);
    const admin = mongo.client.db("admin");
    const addShard = async (shard: ReplicaSet) =>
      void (await admin.command({ addShard: seedOf(shard), name: shard.name }));
    const removeShard = ({ name }: ReplicaSet) =>
      until(`${name} is removed`, async () => (await admin.command({ removeShard: name })).state === "completed").then(
        () => {},
      );
    for (const shard of shards) await addShard(shard);
    // Not every version has this wait of half a minute.
    const noDelay = { setParameter: 1, reshardingDelayBeforeRemainingOperationTimeQueryMillis: 0 };
    await adminCommand(config.uri, noDelay).catch(() => {});
    // Tests place the chunks themselves.
    await admin.command({ balancerStop: 1 });
    let started = shards.length;
    const startShard = () => set(`s${started++}`, 1, "--shardsvr");
    return { shards, config, routers, startShard, addShard, removeShard, ...mongo };
  });
}
