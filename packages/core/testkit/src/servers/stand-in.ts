import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { text } from "node:stream/consumers";
import { parseJson } from "@kova-feed/runtime";
import { type Reply, Routes } from "../iggy-model/routes.ts";
import type { Dialect, Partition, StoredTopic } from "../iggy-model/topics.ts";

type Streams = Routes["streams"];

function copyOf(streams: Streams): Streams {
  const copy = (topic: StoredTopic) => ({ ...topic, partitions: topic.partitions.map((each) => each.copy()) });
  return new Map(
    [...streams].map(([stream, topics]) => [stream, new Map([...topics].map(([name, topic]) => [name, copy(topic)]))]),
  );
}

/** Takes a real Iggy's place, with its limits and with what it loses in a crash. It keeps everything in memory. */
export class StandIn {
  readonly pid = undefined;
  readonly dialect: Dialect;
  readonly #port: number;
  readonly #maxRequestBytes: number;
  #routes: Routes;
  #server: Server | undefined;
  #backup: Streams = new Map();

  constructor(port: number, dialect: Dialect, maxRequestBytes = 2_000_000) {
    this.dialect = dialect;
    this.#port = port;
    this.#maxRequestBytes = maxRequestBytes;
    this.#routes = new Routes(dialect);
  }

  async start(): Promise<void> {
    if (this.#server) return;
    this.#server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
      const [status, body] = await this.#answer(request).catch((): Reply => [400]);
      response.writeHead(status).end(typeof body === "object" ? JSON.stringify(body) : body);
    });
    await once(this.#server.listen(this.#port, "127.0.0.1"), "listening");
  }

  stop(): Promise<void> {
    return this.#end((partition) => partition.flush());
  }

  kill(): Promise<void> {
    return this.#end((partition) => partition.crash(this.dialect));
  }

  async wipe(): Promise<void> {
    await this.kill();
    this.#routes = new Routes(this.dialect);
    await this.start();
  }

  async backUp(): Promise<void> {
    await this.kill();
    this.#backup = copyOf(this.#routes.streams);
    await this.start();
  }

  async restore(): Promise<void> {
    await this.kill();
    this.#routes.streams.clear();
    for (const [name, topics] of copyOf(this.#backup)) this.#routes.streams.set(name, topics);
    await this.start();
  }

  /** What a full disk leaves: from here on, sends are confirmed and counted, and polls do not give them. */
  tear(stream: string, topic: string): void {
    for (const partition of this.#partitionsOf(stream, topic)) partition.tornAt = partition.nextOffset;
  }

  /** What retention does, which on a real server takes a full segment. */
  trim(stream: string, topic: string, beforeOffset: number): void {
    for (const partition of this.#partitionsOf(stream, topic)) partition.trimBefore(beforeOffset);
  }

  #partitionsOf(stream: string, topic: string): Partition[] {
    return this.#routes.streams.get(stream)?.get(topic)?.partitions ?? [];
  }

  async #answer(request: IncomingMessage): Promise<Reply> {
    const body = await text(request);
    if (Buffer.byteLength(body) > this.#maxRequestBytes) return [413, "length limit exceeded"];
    return this.#routes.answer({
      method: request.method ?? "GET",
      url: new URL(request.url ?? "/", "http://stand-in"),
      token: request.headers.authorization?.replace("Bearer ", "") ?? "",
      body: parseJson(body),
    });
  }

  async #end(settle: (partition: Partition) => void): Promise<void> {
    const server = this.#server;
    if (!server) return;
    this.#server = undefined;
    this.#routes.sessions.clear();
    const topics = [...this.#routes.streams.values()].flatMap((stream) => [...stream.values()]);
    for (const partition of topics.flatMap(({ partitions }) => partitions)) settle(partition);
    server.close().closeAllConnections();
    await once(server, "close");
  }
}
