import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import type { Message, Outgoing, Store, Topic } from "@kova-feed/log";
import type { FeedRecord, FeedSection, Notice } from "@kova-feed/protocol";
import { stringify } from "smol-toml";
import { memoryLogger } from "./memory-logger.ts";
import type { Iggy } from "./servers/iggy.ts";
import { scratchDirectory } from "./servers/machine.ts";
import { until } from "./waiting.ts";

let made = 0;
let directory: string | undefined;

/** The path of a TOML file with this `[feed]` section. It lasts as long as this process. */
export function configFile(feed: FeedSection): string {
  directory ??= scratchDirectory().path;
  const path = join(directory, `${++made}.toml`);
  writeFileSync(path, stringify({ feed }));
  return path;
}

/** Everything in a topic, partition after partition. */
export async function readTopic(topic: Topic): Promise<(Message & { partition: number })[]> {
  const messages: (Message & { partition: number })[] = [];
  for (const partition of (await topic.info())?.partitions.keys() ?? []) {
    const log = topic.log(partition);
    for (let offset = 0; ; ) {
      const page = await log.poll({ offset }, 1_000);
      if (page.length === 0) break;
      messages.push(...page.map((message) => ({ ...message, partition })));
      offset = (page.at(-1) as Message).offset + 1;
    }
  }
  return messages;
}

/** A topic of a test's own, seen raw: nothing is joined and no repeat is dropped. */
export interface RawFeed extends AsyncDisposable {
  config: FeedSection;
  store: Store;
  records(): Promise<FeedRecord[]>;
  notices(): Promise<Notice[]>;
  /** Waits for a record of this id, and gives those before it. That is how "nothing" is shown. */
  before(markerId: string): Promise<FeedRecord[]>;
  /** Appends to the first partition, as another publisher would. */
  send(...messages: (Outgoing | FeedRecord | string)[]): Promise<void>;
}

export async function rawFeed(iggy: Pick<Iggy, "config">, more: FeedSection = {}): Promise<RawFeed> {
  const config = { ...iggy.config, topic: `t${++made}`, ...more };
  const store = await openStore(settingsOf(config), memoryLogger());
  const parsed = async (topic: Topic) => (await readTopic(topic)).map(({ payload }) => JSON.parse(payload.toString()));
  const outgoing = (message: Outgoing | FeedRecord | string): Outgoing => {
    if (typeof message === "string") return { payload: Buffer.from(message) };
    return "payload" in message ? message : outgoing(JSON.stringify(message));
  };
  return {
    config,
    store,
    records: () => parsed(store.records),
    notices: () => parsed(store.notices),
    before: (markerId) =>
      until(`the record ${markerId} is in the topic`, async () => {
        const records: FeedRecord[] = await parsed(store.records);
        const index = records.findIndex(({ id }) => id === markerId);
        return index >= 0 && records.slice(0, index);
      }),
    send: (...messages) => store.records.append(0, messages.map(outgoing)),
    [Symbol.asyncDispose]: () => store.close(),
  };
}
