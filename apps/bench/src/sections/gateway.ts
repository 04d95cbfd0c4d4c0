// What the gateway's own process spends on many clients. Records go straight into Iggy, so there is no MongoDB or relay.

import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { signAccess } from "@kova-feed/access";
import { freePort, type Iggy, type RawFeed, rawFeed, startIggy, until } from "@kova-feed/testkit";
import { enter, interleave, type Plan, scaled } from "../arena.ts";
import { orderOf } from "../orders.ts";
import { mapSamples, quantile, type Row, rowsOf } from "../rows.ts";

const TOKEN = "reader";
const SECRET = "a signing secret of enough length";
const CHANGE_EVERY_MS = 50;
const RECORDS_IN_REQUEST = 500;

type Query = Record<string, string>;
type Usage = Record<"cpuMs" | "residentMb" | "peakMb", number>;

interface Client {
  response: IncomingMessage;
  bytes: number;
  /** Told of each piece of text. */
  onText?: (text: string) => void;
}

class Topic implements AsyncDisposable {
  readonly feed: RawFeed;
  readonly partitions: number;
  #lsn = 0;

  static async create(iggy: Iggy, partitions: number, backlog: number): Promise<Topic> {
    const topic = new Topic(await rawFeed(iggy, { partitions }), partitions);
    await topic.feed.store.ensure();
    const each = Math.min(RECORDS_IN_REQUEST, Math.ceil(backlog / partitions));
    for (let request = 0; request * each < backlog; request++) await topic.send(request, { count: each });
    return topic;
  }

  private constructor(feed: RawFeed, partitions: number) {
    this.feed = feed;
    this.partitions = partitions;
  }

  /** Resolves to the last lsn. */
  async send(turn: number, { count = 1, user = -1 } = {}): Promise<number> {
    const messages = Array.from({ length: count }, () => {
      const lsn = ++this.#lsn;
      const record = {
        op: "insert",
        ns: "bench.orders",
        id: lsn,
        before: {},
        after: { ...orderOf(lsn, 1_000), user },
        lsn,
      };
      return { payload: Buffer.from(JSON.stringify(record)), header: `1 rbench 1 ${lsn} 0 ${Date.now()}` };
    });
    await this.feed.store.records.send(turn % this.partitions, messages);
    return this.#lsn;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.feed.store.records.delete();
    await this.feed[Symbol.asyncDispose]();
  }
}

async function serve({ feed }: Topic) {
  const address = `127.0.0.1:${await freePort()}`;
  const config = { ...feed.config, http: { address, token: TOKEN, signing_secret: SECRET } };
  const child = enter("gateway", { config, events: 0 });
  await child.prints("ready");
  const clients: Client[] = [];
  const request = async (path: string, query: Query): Promise<IncomingMessage> => {
    const options = { agent: false, headers: { authorization: `Bearer ${TOKEN}` } };
    const [response] = await once(get(`http://${address}${path}?${new URLSearchParams(query)}`, options), "response");
    if (response.statusCode !== 200) throw new Error(`The gateway answered ${response.statusCode}.`);
    return response.setEncoding("latin1").on("error", () => {});
  };
  const open = async (query: Query) => {
    const client: Client = { response: await request("/v1/events", query), bytes: 0 };
    client.response.on("data", (text: string) => {
      client.bytes += text.length;
      client.onText?.(text);
    });
    clients.push(client);
    return client;
  };
  return {
    poll: async (query: Query) => void (await once((await request("/v1/changes", query)).resume(), "end")),
    async connect(count: number, queryOf: (index: number) => Query | Promise<Query>): Promise<Client[]> {
      const opened: Client[] = [];
      while (opened.length < count) {
        const indexes = Array.from({ length: Math.min(200, count - opened.length) }, (_, at) => opened.length + at);
        opened.push(...(await Promise.all(indexes.map(async (index) => open(await queryOf(index))))));
      }
      return opened;
    },
    async usage(): Promise<Usage> {
      const lines = child.lines.length;
      child.process.kill("SIGUSR2");
      return JSON.parse(await until("the gateway tells its usage", () => child.lines[lines]));
    },
    async [Symbol.asyncDispose]() {
      for (const { response } of clients) response.destroy();
      await child[Symbol.asyncDispose]();
    },
  };
}

type Gateway = Awaited<ReturnType<typeof serve>>;

/** Sends one change, and gives the time until each of the clients has it. */
async function deliver(topic: Topic, turn: number, clients: readonly Client[], user?: number): Promise<number> {
  const arrivals = clients.map(
    (client) =>
      new Promise<void>((resolve) => {
        client.onText = (text) => text.includes('"op":"insert"') && resolve();
      }),
  );
  const startMs = performance.now();
  await topic.send(turn, { user });
  await Promise.all(arrivals);
  return performance.now() - startMs;
}

/** All that the process spends meanwhile counts, heartbeats and polls of Iggy too. */
async function cpuMsForEach(gateway: Gateway, changes: number, change: (turn: number) => Promise<number>) {
  for (let turn = 0; turn < changes / 4; turn++) await change(turn);
  const before = await gateway.usage();
  for (let turn = 0; turn < changes; turn++) await sleep(Math.max(0, CHANGE_EVERY_MS - (await change(turn))));
  return ((await gateway.usage()).cpuMs - before.cpuMs) / changes;
}

const ownOrders = async (user: number) => {
  const scope = { "bench.orders": { where: { user }, fields: ["status", "total"] } };
  return { access: await signAccess({ secret: SECRET, expiresIn: "1h", scope }) };
};

async function toEveryone(plan: Plan, topic: Topic): Promise<number> {
  await using gateway = await serve(topic);
  const clients = await gateway.connect(scaled(plan, 500), () => ({}));
  return await cpuMsForEach(gateway, scaled(plan, 200), (turn) => deliver(topic, turn, clients));
}

async function toOne(plan: Plan, topic: Topic, count: number) {
  await using gateway = await serve(topic);
  const before = await gateway.usage();
  const clients = await gateway.connect(count, ownOrders);
  const cpuMs = await cpuMsForEach(gateway, scaled(plan, 200), (turn) => {
    const user = (turn * 37) % count;
    return deliver(topic, turn, clients.slice(user, user + 1), user);
  });
  return { cpuMs, kbForEach: (1024 * ((await gateway.usage()).peakMb - before.peakMb)) / count };
}

async function onePoll(topic: Topic): Promise<number> {
  await using gateway = await serve(topic);
  const poll = () => gateway.poll({ from: "start", limit: "1" });
  await poll();
  const before = await gateway.usage();
  for (let turn = 0; turn < 10; turn++) await poll();
  return ((await gateway.usage()).cpuMs - before.cpuMs) / 10;
}

/** Half of the clients stop reading after a while, and so hold all that the gateway lets them. */
async function behind(plan: Plan, topic: Topic, count: number) {
  await using gateway = await serve(topic);
  const live = await gateway.connect(1, () => ownOrders(0));
  await deliver(topic, 0, live, 0);
  const before = await gateway.usage();
  const clients = await gateway.connect(count, () => ({ from: "start" }));
  const waitsMs: number[] = [];
  const changes = scaled(plan, 100);
  for (let turn = 0; turn < changes; turn++) {
    if (turn === changes / 2) for (const { response } of clients.slice(count / 2)) response.pause();
    waitsMs.push(await deliver(topic, turn, live, 0));
    await sleep(100);
  }
  return {
    mbForEach: ((await gateway.usage()).peakMb - before.residentMb) / count,
    leastKb: Math.min(...clients.map(({ bytes }) => bytes)) / 1024,
    liveMs: quantile(waitsMs, 0.5),
  };
}

export async function gateway(plan: Plan): Promise<Row[]> {
  await using iggy = await startIggy();
  await using narrow = await Topic.create(iggy, 1, scaled(plan, 200_000));
  await using wide = await Topic.create(iggy, 64, scaled(plan, 200_000));
  const onBoth = <Result>(run: (topic: Topic) => Promise<Result>) =>
    interleave(plan, { "1 partition": () => run(narrow), "64 partitions": () => run(wide) });
  const lagging = await onBoth((topic) => behind(plan, topic, 40));
  const polled = await onBoth(onePoll);
  const fannedOut = await onBoth((topic) => toEveryone(plan, topic));
  const counts = [50, 5_000, 10_000].map((count) => scaled(plan, count));
  const runs = counts.map((count) => [`${count} clients`, () => toOne(plan, wide, count)] as const);
  const scoped = await interleave(plan, Object.fromEntries(runs));
  const most = Object.fromEntries(Object.entries(scoped).slice(-1));
  return [
    ...rowsOf(
      "40 clients behind: memory for each",
      "MB",
      mapSamples(lagging, ({ mbForEach }) => mbForEach),
    ),
    ...rowsOf(
      "40 clients behind: the least that one got",
      "KB",
      mapSamples(lagging, ({ leastKb }) => leastKb),
    ),
    ...rowsOf(
      "40 clients behind: a live client's wait",
      "ms",
      mapSamples(lagging, ({ liveMs }) => liveMs),
    ),
    ...rowsOf("One poll with limit=1", "ms of CPU", polled),
    ...rowsOf("One change to 500 clients", "ms of CPU", fannedOut),
    ...rowsOf(
      "One change to one scoped client",
      "ms of CPU",
      mapSamples(scoped, ({ cpuMs }) => cpuMs),
    ),
    ...rowsOf(
      "Memory for an open stream",
      "KB",
      mapSamples(most, ({ kbForEach }) => kbForEach),
    ),
  ];
}
