/**
 * The one model of Iggy: its HTTP API, its limits, and what it loses in a crash. It keeps everything in memory and does no
 * I/O. The stand-in serves it on a port, and the simulator calls it directly. The contract suite holds it to the real server.
 */

import type { Credentials } from "@kova-feed/config";
import { parseJson } from "@kova-feed/runtime";
import type { ClusterModel } from "./cluster.ts";
import { Routes } from "./routes.ts";
import type { Dialect, StoredTopic } from "./topics.ts";

export type Streams = Routes["streams"];

export interface ModelRequest {
  method: string;
  path: string;
  authorization: string | undefined;
  body: Buffer | string | undefined;
  node?: number;
}

function copyOf(streams: Streams): Streams {
  const copy = (topic: StoredTopic) => ({ ...topic, partitions: topic.partitions.map((each) => each.copy()) });
  return new Map(
    [...streams].map(([stream, topics]) => [stream, new Map([...topics].map(([name, topic]) => [name, copy(topic)]))]),
  );
}

export class IggyModel {
  readonly dialect: Dialect;
  readonly cluster: ClusterModel | undefined;
  readonly #maxRequestBytes: number;
  #routes: Routes;
  #backup: Streams = new Map();

  constructor(dialect: Dialect, maxRequestBytes = 2_000_000, cluster?: ClusterModel) {
    this.cluster = cluster;
    this.dialect = dialect;
    this.#maxRequestBytes = maxRequestBytes;
    this.#routes = new Routes(dialect, cluster);
  }

  /** By the stream's name, and then the topic's. */
  get streams(): Streams {
    return this.#routes.streams;
  }

  admitOnly(credentials: Credentials): void {
    this.#routes.admitOnly(credentials);
  }

  async answer({
    method,
    path,
    authorization = "",
    body,
    node = 0,
  }: ModelRequest): Promise<{ status: number; text: string }> {
    if (body && Buffer.byteLength(body) > this.#maxRequestBytes) return { status: 413, text: "length limit exceeded" };
    const [status, reply = ""] = await this.#routes.answer({
      method,
      node,
      url: new URL(path, "http://model"),
      token: authorization.replace("Bearer ", ""),
      body: body?.length ? parseJson(body.toString()) : undefined,
    });
    return { status, text: typeof reply === "string" ? reply : JSON.stringify(reply) };
  }

  /** Either way every login ends. A crash also loses what was not flushed. */
  end(how: "stop" | "crash"): void {
    this.#routes.sessions.clear();
    for (const topics of this.#routes.streams.values()) {
      for (const partition of [...topics.values()].flatMap(({ partitions }) => partitions)) {
        if (how === "stop") partition.flush();
        else partition.crash(this.dialect);
      }
    }
  }

  wipe(): void {
    this.#routes = new Routes(this.dialect, this.cluster);
  }

  backUp(): void {
    this.#backup = copyOf(this.#routes.streams);
  }

  restore(): void {
    this.#routes.streams.clear();
    for (const [name, topics] of copyOf(this.#backup)) this.#routes.streams.set(name, topics);
  }

  /** A stream's topics, to look at or to damage. */
  topicsOf(stream: string): Map<string, StoredTopic> {
    return this.#routes.streams.get(stream) ?? new Map();
  }

  /** What a full disk leaves: from here on, sends are confirmed and counted, and polls do not give them. */
  tear(stream: string, topic: string): void {
    for (const partition of this.topicsOf(stream).get(topic)?.partitions ?? []) partition.tornAt = partition.nextOffset;
  }

  /** What retention does, which on a real server takes a full segment. */
  trim(stream: string, topic: string, beforeOffset: number): void {
    for (const partition of this.topicsOf(stream).get(topic)?.partitions ?? []) partition.trimBefore(beforeOffset);
  }
}
