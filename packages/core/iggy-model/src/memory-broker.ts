// The model as a broker for tests and laptops: on a loopback port, with one login, and in bounded memory.

import type { Credentials } from "@kova-feed/config";
import { IggyModel, type Streams } from "./model.ts";
import { StandIn } from "./stand-in.ts";
import { isRegister } from "./topics.ts";

export const MEMORY_BYTES = 64 * 2 ** 20;
const REGISTER_ENTRIES = 256;
const TRIM_EVERY_WRITES = 8;

interface MemoryBrokerOptions {
  credentials: Credentials;
  host?: string;
  /** By default a free one. */
  port?: number;
  /** What it holds at its start. */
  streams?: Streams;
}

export interface MemoryBroker {
  port: number;
  streams: Streams;
  stop(): Promise<void>;
}

export async function startMemoryBroker(options: MemoryBrokerOptions): Promise<MemoryBroker> {
  const model = new IggyModel("0.9");
  model.admitOnly(options.credentials);
  for (const [name, topics] of options.streams ?? []) model.streams.set(name, topics);
  const server = new StandIn(options.port ?? 0, model, 0, options.host);
  let writes = 0;
  server.onAnswered = (method) => {
    if (method === "POST" && ++writes % TRIM_EVERY_WRITES === 0) trim(model.streams);
  };
  await server.start();
  return { port: server.port, streams: model.streams, stop: () => server.stop() };
}

/** The largest partition loses its oldest messages. A reader that still needed them gets a gap, as after Iggy's retention. */
function trim(streams: Streams): void {
  const topics = [...streams.values()].flatMap((each) => [...each.values()]);
  for (const register of topics.filter(isRegister).flatMap(({ partitions }) => partitions))
    if (register.messages.length > 2 * REGISTER_ENTRIES) register.trimBefore(register.nextOffset - REGISTER_ENTRIES);
  const partitions = topics.flatMap((topic) => topic.partitions);
  const sizeBytes = () => partitions.reduce((sum, partition) => sum + partition.sizeBytes, 0);
  while (sizeBytes() > MEMORY_BYTES) {
    const [largest] = partitions
      .filter(({ messages }) => messages.length > 1)
      .sort((a, b) => b.sizeBytes - a.sizeBytes);
    if (!largest) return;
    largest.trimTo(largest.sizeBytes * 0.8);
  }
}
