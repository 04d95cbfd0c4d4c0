import { compileCondition, concerns, mayMatch, parseWhen } from "@kova-feed/delivery";
import type { Store } from "@kova-feed/log";
import {
  cursorAt,
  type FeedItem,
  type From,
  isForSnapshots,
  logsOf,
  oneLine,
  PartitionReader,
  parseFrom,
} from "@kova-feed/log";
import type { Logger } from "@kova-feed/protocol";
import { AbortScope, OutageTracker, printable, sleep } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { describeNotice, describeRecord } from "../describe.ts";
import { print } from "../output.ts";

interface TailOptions {
  from: string;
  ns?: string[];
  when?: string;
  count?: number;
  snapshots?: boolean;
}

export async function tail(call: Call, options: TailOptions): Promise<void> {
  const { logger } = call;
  const from = parseFrom(options.from);
  const isShown = filterOf(options);
  const forPeople = process.stdout.isTTY && !call.json;
  const asJson = (json: string) => (process.stdout.isTTY ? printable(oneLine(json)) : oneLine(json));
  const outages = new OutageTracker(logger, "Iggy answers again.");
  using scope = new AbortScope(call.stopSignal());
  let left = options.count ?? Infinity;

  async function follow(reader: PartitionReader, partition: number): Promise<void> {
    for await (const items of reader.follow(outages, scope.signal)) {
      const lines: string[] = [];
      for (const item of items.filter(isShown)) {
        if (left === 0) break;
        if (item.kind === "stray")
          logger.warn({ partition, offset: item.id[0] }, "A message that is no record was skipped.");
        if (item.kind === "notice")
          lines.push(forPeople ? describeNotice(item.notice) : asJson(JSON.stringify(item.notice)));
        if (item.kind !== "record") continue;
        lines.push(forPeople ? describeRecord(item.record, item.timeMs) : asJson(item.json));
        left--;
      }
      if (lines.length > 0) await print(...lines);
      if (left === 0) scope.abort();
    }
  }

  await withStore(call, async (store) => {
    const readers = await readersOf(store, from, { outages, logger, signal: scope.signal });
    logger.info({}, `Following the topic "${store.records.name}".`);
    await Promise.all(readers.map(follow));
  });
}

function filterOf({ ns, when, snapshots }: TailOptions): (item: FeedItem) => boolean {
  const tests = [compileCondition({ ns }), compileCondition(when === undefined ? undefined : parseWhen(when))];
  return (item) => {
    if (!snapshots && isForSnapshots(item)) return false;
    if (item.kind === "record") return tests.every((test) => mayMatch(test, item.record));
    return item.kind !== "notice" || concerns(item.notice, ns);
  };
}

/** Waits for the topic instead of creating it, so that a user who may only read can tail. */
async function readersOf(
  store: Store,
  from: From,
  { outages, logger, signal }: { outages: OutageTracker; logger: Logger; signal: AbortSignal },
): Promise<PartitionReader[]> {
  const look = () => outages.retry(() => store.records.info({ signal }), signal);
  let info = await look();
  const start = !info && from === "now" ? "start" : from;
  if (!info) logger.info({}, `The topic "${store.records.name}" does not exist yet. Waiting for a publisher.`);
  while (!info) info = await sleep(250, signal).then(look);
  return Promise.all(
    info.partitions.map(async (_, partition) => {
      const logs = logsOf(store, partition);
      return new PartitionReader(
        logs,
        partition,
        await outages.retry(() => cursorAt(logs, start, { partition }), signal),
      );
    }),
  );
}
