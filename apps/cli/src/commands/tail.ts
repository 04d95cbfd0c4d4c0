import type { Store } from "@kova-feed/iggy";
import {
  compileCondition,
  cursorAt,
  type FeedItem,
  type From,
  isForSnapshots,
  logsOf,
  mayMatch,
  oneLine,
  PartitionReader,
  parseFrom,
  parseWhen,
} from "@kova-feed/listener/internal";
import type { Logger, Notice } from "@kova-feed/protocol";
import { matchesNamespace, printable, Scope, sleep, Trouble } from "@kova-feed/protocol/internal";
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
  const trouble = new Trouble(logger, "Iggy answers again.");
  using scope = new Scope(call.stopSignal());
  let left = options.count ?? Infinity;

  async function follow(reader: PartitionReader, partition: number): Promise<void> {
    for await (const items of reader.follow(trouble, scope.signal)) {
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
    const readers = await readersOf(store, from, { trouble, logger, signal: scope.signal });
    logger.info({}, `Following the topic "${store.records.name}".`);
    await Promise.all(readers.map(follow));
  });
}

function filterOf({ ns, when, snapshots }: TailOptions): (item: FeedItem) => boolean {
  const tests = [compileCondition({ ns }), compileCondition(when === undefined ? undefined : parseWhen(when))];
  const names = (name: string | undefined) =>
    name !== undefined && ns?.some((pattern) => matchesNamespace(pattern, name) || pattern.startsWith(`${name}.`));
  const concerns = (notice: Notice) => !ns || notice.ns === undefined || names(notice.ns) || names(notice.to);
  return (item) => {
    if (!snapshots && isForSnapshots(item)) return false;
    if (item.kind === "record") return tests.every((test) => mayMatch(test, item.record));
    return item.kind !== "notice" || concerns(item.notice) === true;
  };
}

/** Waits for the topic instead of creating it, so that a user who may only read can tail. */
async function readersOf(
  store: Store,
  from: From,
  { trouble, logger, signal }: { trouble: Trouble; logger: Logger; signal: AbortSignal },
): Promise<PartitionReader[]> {
  const look = () => trouble.retry(() => store.records.info({ signal }), signal);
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
        await trouble.retry(() => cursorAt(logs, start, { partition }), signal),
      );
    }),
  );
}
