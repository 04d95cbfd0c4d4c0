import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { text } from "node:stream/consumers";
import { parseJson } from "@kova-feed/protocol/internal";
import { type Reply, Routes } from "./routes.ts";
import type { Dialect, Partition } from "./topics.ts";

/** Takes a real Iggy's place, with its limits and with what it loses in a crash. It keeps everything in memory. */
export class StandIn {
  readonly pid = undefined;
  readonly dialect: Dialect;
  readonly #port: number;
  readonly #maxRequestBytes: number;
  #routes: Routes;
  #server: Server | undefined;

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

  /** What retention does, which on a real server takes a full segment. */
  trim(stream: string, topic: string, beforeOffset: number): void {
    const partitions = this.#routes.streams.get(stream)?.get(topic)?.partitions ?? [];
    for (const partition of partitions) partition.trimBefore(beforeOffset);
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
