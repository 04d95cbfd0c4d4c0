import type { Credentials } from "@kova-feed/config";
import { clock, randomText } from "@kova-feed/runtime";
import type { ClusterModel } from "./cluster.ts";
import { acceptedOptions, type Dialect, Partition, type StoredTopic, savesEachSend } from "./topics.ts";

export interface Call {
  method: string;
  url: URL;
  token: string;
  /** In a cluster, the one that was asked. */
  node: number;
  // biome-ignore lint/suspicious/noExplicitAny: each route reads its own shape
  body: any;
}

export type Reply = [status: number, body?: unknown];

interface User {
  password: string;
  /** Global permissions. Undefined for root. */
  allowed?: Record<string, boolean>;
}

const MAX_SESSIONS = 10_000;
const MAX_WRITES_IN_FLIGHT = 32;
/** These two are for 0.10's polls that may wait. */
const MAX_WAITING_POLLS = 64;
const READ_BUDGET_BYTES = 64 * 2 ** 20;
/** 0.10 says with it in which incarnation of the partition a poll was served. The feed does not read it. */
const POLL_CONTEXT = { incarnation: 1, owner_generation: 0, metadata_op: 1 };

class Refusal extends Error {
  readonly reply: Reply;
  constructor(status: number, id: number, code: string) {
    super(code);
    this.reply = [status, { id, code, reason: code.replaceAll("_", " ") }];
  }
}

/** The routes of Iggy's HTTP API that the feed and its tests use. */
export class Routes {
  readonly streams = new Map<string, Map<string, StoredTopic>>();
  readonly sessions = new Map<string, User>();
  readonly #dialect: Dialect;
  readonly #users = new Map<string, User>([["iggy", { password: "iggy" }]]);
  readonly #accessTokens = new Map<string, User>();
  readonly #writesInFlight = new Map<string, number>();

  readonly #waiting = new Set<{ user: User; bytes: number }>();
  readonly #cluster: ClusterModel | undefined;

  constructor(dialect: Dialect, cluster: ClusterModel | undefined) {
    this.#cluster = cluster;
    this.#dialect = dialect;
  }

  /** Has this login be the only one. */
  admitOnly(credentials: Credentials): void {
    this.#users.clear();
    if ("token" in credentials) this.#accessTokens.set(credentials.token, { password: "" });
    else this.#users.set(credentials.username, { password: credentials.password });
  }

  async answer(call: Call): Promise<Reply> {
    try {
      return await this.#route(call);
    } catch (error) {
      return error instanceof Refusal ? error.reply : [422];
    }
  }

  #route(call: Call): Reply | Promise<Reply> {
    const { method, url, token, body } = call;
    const route = `${method} ${url.pathname}`;
    if (route === "GET /ping") return [200, "pong"];
    if (route === "POST /personal-access-tokens/login") return this.#logIn(this.#accessTokens.get(body.token));
    if (route === "POST /users/login") {
      const user = this.#users.get(body.username);
      return this.#logIn(user?.password === body.password ? user : undefined);
    }
    const user = this.sessions.get(token);
    if (!user) return [401];
    if (route === "GET /options/topic" && this.#dialect !== "0.8") {
      return [200, acceptedOptions(this.#dialect).map((key) => ({ key }))];
    }
    const cluster = this.#cluster;
    if (route === "GET /cluster/metadata" && this.#dialect !== "0.8") return [200, this.#roster()];
    if (route === "GET /streams") return [200, [...this.streams.keys()].map((name) => ({ name }))];
    const isRelayed = this.#dialect === "0.10" && /\/messages(\/deferred)?$/.test(url.pathname);
    const needsLeader = url.searchParams.get("consistency") === "linearizable" && !isRelayed;
    if (cluster && needsLeader && cluster.leaderOf(cluster) !== call.node) return [307];
    // Any node passes a change of the metadata on to the leader.
    const isSend = url.pathname.endsWith("/messages");
    if (cluster && method !== "GET" && !isSend && !cluster.takesWrites(cluster.leaderOf(cluster), cluster))
      throw notAccepted();
    if (route === "GET /stats") {
      need(user, "read_servers");
      return [200, { iggy_server_version: `${this.#dialect} (in memory)` }];
    }
    if (route === "POST /users") {
      this.#users.set(body.username, { password: body.password, allowed: body.permissions?.global ?? {} });
      return [200, {}];
    }
    if (route === "POST /personal-access-tokens") {
      const accessToken = randomText(12);
      this.#accessTokens.set(accessToken, user);
      return [200, { token: accessToken }];
    }
    if (route === "POST /streams") {
      need(user, "manage_streams");
      if (this.streams.has(body.name)) throw new Refusal(400, 1012, "stream_name_already_exists");
      this.streams.set(body.name, new Map());
      return [200, {}];
    }
    const [, root, stream = "", topics, ...rest] = url.pathname.split("/").map(decodeURIComponent);
    return root === "streams" && topics === "topics" ? this.#inStream(call, user, stream, rest) : [404];
  }

  #roster(): object {
    const cluster = this.#cluster;
    const nodes = (cluster?.addresses ?? ["127.0.0.1:3000"]).map((address, node) => {
      const [ip, port] = address.split(":");
      const role = (cluster?.leaderOf(cluster) ?? 0) === node ? "leader" : "follower";
      return { name: `iggy-${node}`, ip, endpoints: { http: Number(port) }, role, status: "healthy" };
    });
    return { name: "iggy-cluster", nodes };
  }

  #logIn(user: User | undefined): Reply {
    if (!user) throw new Refusal(400, 42, "invalid_credentials");
    const token = randomText(12);
    this.sessions.set(token, user);
    const [oldest = ""] = this.sessions.keys();
    if (this.sessions.size > MAX_SESSIONS) this.sessions.delete(oldest);
    return [200, { access_token: { token, expiry: Math.floor(clock.wallTime() / 1000) + 3_600 } }];
  }

  #inStream(call: Call, user: User, stream: string, [name, ...rest]: string[]): Reply | Promise<Reply> {
    const topics = this.streams.get(stream);
    if (!topics) throw new Refusal(404, 1009, "stream_id_not_found");
    if (name === undefined && call.method === "GET") return [200, [...topics.keys()].map((each) => ({ name: each }))];
    if (name === undefined) return this.#createTopic(call, user, topics);
    const topic = topics.get(name);
    const isKnown = topic && topic.createdAtMs <= (this.#cluster?.knowsUntilMs(call.node) ?? Infinity);
    if (!topic || !isKnown) throw new Refusal(404, 2010, "topic_id_not_found");
    const route = [call.method, ...rest.slice(0, 2)].join(" ");
    if (route === "GET") return [200, this.#describe(call, topic)];
    if (route === "DELETE") {
      need(user, "manage_topics");
      topics.delete(name);
      for (const partition of topic.partitions) partition.delete();
      return [204];
    }
    if (route === "DELETE purge" && this.#dialect !== "0.10") {
      topic.partitions = topic.partitions.map(() => new Partition());
      return [204];
    }
    if (route === "POST partitions") {
      topic.partitions.push(...Array.from({ length: call.body.partitions_count }, () => new Partition()));
      return [200];
    }
    if (route === "POST messages") return this.#send(call, user, topic);
    if (route === "GET messages") return this.#poll(call, topic);
    if (route === "GET messages deferred" && this.#dialect === "0.10") return this.#waitingPoll(call, user, topic);
    if (route !== "GET messages flush" || this.#dialect !== "0.8") return [404];
    partitionOf(topic, Number(rest[2])).flush();
    return [200];
  }

  #createTopic({ body }: Call, user: User, topics: Map<string, StoredTopic>): Reply {
    need(user, "manage_topics");
    const options = this.#dialect === "0.8" ? { message_expiry: `${body.message_expiry}` } : (body.options ?? {});
    if (Object.keys(options).some((key) => !acceptedOptions(this.#dialect).includes(key))) {
      throw new Refusal(400, 4, "unsupported_option_key");
    }
    if (topics.has(body.name)) throw new Refusal(400, 2013, "topic_name_already_exists");
    const partitions = Array.from({ length: body.partitions_count }, () => new Partition());
    topics.set(body.name, { name: body.name, options, partitions, createdAtMs: clock.wallTime() });
    for (const partition of partitions) this.#cluster?.leaderOf(partition);
    return [200, {}];
  }

  #describe({ node }: Call, { name, options, partitions }: StoredTopic): object {
    const reported = Object.entries(options).map(([key, value]) => [key, { value }]);
    return {
      name,
      partitions: partitions.map((each, id) => {
        const end = this.#cluster?.endAt(node, each) ?? Infinity;
        const unheard = end === Infinity ? 0 : each.poll("offset", end, Infinity).length;
        return {
          id,
          current_offset: Math.max(0, Math.min(each.currentOffset, end - 1)),
          messages_count: each.messages.length - unheard,
          ...(this.#dialect === "0.10" && { members: this.#cluster?.membersOf(each) ?? [0] }),
        };
      }),
      ...(this.#dialect !== "0.8" && { options: Object.fromEntries(reported) }),
      ...(this.#dialect === "0.8" && { message_expiry: Number(options.message_expiry) }),
    };
  }

  async #send(call: Call, user: User, topic: StoredTopic): Promise<Reply> {
    need(user, "send_messages");
    const inFlight = this.#writesInFlight.get(call.token) ?? 0;
    if (inFlight >= MAX_WRITES_IN_FLIGHT && this.#dialect !== "0.8") throw new Refusal(429, 429, "too_many_requests");
    this.#writesInFlight.set(call.token, inFlight + 1);
    try {
      const reply = this.#append(call, topic);
      // The reply waits for the disk, during which other requests arrive.
      await clock.nextTurn();
      for (const partition of topic.partitions) this.#requireKept(partition);
      return reply;
    } finally {
      const left = (this.#writesInFlight.get(call.token) ?? 1) - 1;
      if (left > 0) this.#writesInFlight.set(call.token, left);
      else this.#writesInFlight.delete(call.token);
    }
  }

  /** 0.10 relays each call on a partition to that partition's primary. Before it, the node that was asked answers. */
  #servingNode(asked: number, partition: Partition): number {
    if (!this.#cluster || this.#dialect !== "0.10") return asked;
    const primary = this.#cluster.leaderOf(partition);
    if (!this.#cluster.isUp(primary) || !this.#cluster.takesWrites(primary, partition)) throw notAccepted();
    return primary;
  }

  #requireKept({ isDeleted }: Partition): void {
    if (isDeleted && this.#dialect === "0.10") throw new Refusal(400, 87, "history_unavailable");
  }

  #append({ body, node }: Call, topic: StoredTopic): Reply {
    const partition = partitionOf(topic, Buffer.from(body.partitioning.value, "base64").readUInt32LE());
    if (body.messages.some(({ payload }: { payload: string }) => !payload)) return [422];
    if (this.#cluster?.takesWrites(this.#servingNode(node, partition), partition) === false) throw notAccepted();
    const confirmations = [{ base_offset: partition.nextOffset }];
    partition.append(body.messages);
    if (savesEachSend(topic)) partition.flush();
    return [201, this.#dialect === "0.8" ? undefined : { confirmations }];
  }

  async #waitingPoll(call: Call, user: User, topic: StoredTopic): Promise<Reply> {
    const own = { user, bytes: Number(call.url.searchParams.get("max_bytes")) };
    const all = [...this.#waiting, own];
    const isOverBudget = all.reduce((sum, { bytes }) => sum + bytes, 0) > READ_BUDGET_BYTES && all.length > 1;
    if (isOverBudget || all.filter((each) => each.user === user).length > MAX_WAITING_POLLS)
      throw new Refusal(503, 90, "too_many_polls");
    this.#waiting.add(own);
    return this.#poll(call, topic).finally(() => this.#waiting.delete(own));
  }

  async #poll({ url: { searchParams: query }, node }: Call, topic: StoredTopic): Promise<Reply> {
    const number = (key: string) => Number(query.get(key));
    const partition = partitionOf(topic, number("partition_id"));
    const poll = () => {
      this.#requireKept(partition);
      const end = this.#cluster?.endAt(this.#servingNode(node, partition), partition);
      return partition.poll(query.get("kind"), number("value"), number("count"), end);
    };
    const deadlineMs = clock.now() + number("wait_us") / 1000;
    while (deadlineMs - clock.now() >= 1 && poll().length === 0)
      await partition.appended.wait(undefined, deadlineMs - clock.now());
    let roomBytes = number("max_bytes") || Infinity;
    const messages = poll().filter(({ payload }, index) => {
      roomBytes -= payload.length;
      return index === 0 || roomBytes >= 0;
    });
    const currentOffset = this.#dialect === "0.8" && messages.length === 0 ? 0 : partition.currentOffset;
    const context = this.#dialect === "0.10" ? POLL_CONTEXT : undefined;
    return [200, { context, current_offset: currentOffset, messages }];
  }
}

function notAccepted(): Refusal {
  return new Refusal(503, 58, "transient_not_accepted");
}

function need({ allowed }: User, permission: string): void {
  if (allowed && !allowed[permission]) throw new Refusal(403, 41, "unauthorized");
}

function partitionOf(topic: StoredTopic, id: number): Partition {
  const partition = topic.partitions[id];
  if (!partition) throw new Refusal(404, 3007, "partition_not_found");
  return partition;
}
