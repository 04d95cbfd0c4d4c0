import { compileCondition, concerns, idMatcher, mayMatch, parseWhen } from "@kova-feed/condition";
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
  type RecordItem,
} from "@kova-feed/log";
import { FeedError, type Logger } from "@kova-feed/protocol";
import { AbortScope, nearestName, OutageTracker, printable, sleep } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { describeNotice, describeRecord } from "../describe.ts";
import { DocumentNotices } from "../document-notices.ts";
import { print } from "../output.ts";

interface TailOptions {
  from?: string;
  until?: string;
  id?: string;
  ns?: string[];
  when?: string;
  count?: number;
  snapshots?: boolean;
}

export async function tail(call: Call, options: TailOptions): Promise<void> {
  const { logger } = call;
  const from = parseFrom(options.from ?? (options.until === undefined ? "now" : "start"));
  const until = options.until === undefined ? undefined : parseFrom(options.until);
  if (until === "start")
    throw new FeedError("BAD_OPTION", "Nothing comes before the start.", "Give --until now, or a time.");
  const newFilter = filterOf(options);
  const forPeople = process.stdout.isTTY && !call.json;
  const asJson = (json: string) => (process.stdout.isTTY ? printable(oneLine(json)) : oneLine(json));
  const outages = new OutageTracker(logger, "Iggy answers again.");
  using scope = new AbortScope(call.stopSignal());
  let left = options.count ?? Infinity;
  const seen = new Set<string>();

  async function follow(reader: PartitionReader, partition: number, untilStamp: number): Promise<void> {
    const isShown = newFilter();
    const isLater = (item: FeedItem) => (item.kind === "record" || item.kind === "stray") && item.id[1] > untilStamp;
    for await (const items of reader.follow(outages, scope.signal)) {
      for (const item of items) if (until && item.kind === "record") seen.add(item.record.ns);
      const [lines, end] = [[] as string[], items.findIndex(isLater)];
      for (const item of items.slice(0, end < 0 ? undefined : end).filter(isShown)) {
        if (left === 0) break;
        if (item.kind === "stray")
          logger.warn({ partition, offset: item.id[0] }, "A message that is no record was skipped.");
        if (item.kind === "notice")
          lines.push(forPeople ? describeNotice(item.notice) : asJson(JSON.stringify(item.notice)));
        if (item.kind !== "record") continue;
        lines.push(
          forPeople
            ? describeRecord(item.record, item.timeMs, until !== undefined)
            : asJson(options.id === undefined ? item.json : timed(item)),
        );
        left--;
      }
      if (lines.length > 0) await print(...lines);
      if (left === 0) scope.abort();
      if (end >= 0 || (reader.atEnd && (until === "now" || Date.now() > untilStamp))) return;
    }
  }

  await withStore(call, async (store) => {
    if (until === "now" && !(await store.records.info())) return;
    const readers = await readersOf(store, from, { outages, logger, signal: scope.signal });
    logger.info({}, `Following the topic "${store.records.name}".`);
    const stampAt = async (partition: number) =>
      until === "now" ? ((await store.records.log(partition).last())?.stamp ?? 0) : (until?.getTime() ?? Infinity);
    await Promise.all(readers.map(async (reader, partition) => follow(reader, partition, await stampAt(partition))));
  });
  if (!scope.signal.aborted) for (const ns of options.ns ?? []) warnOfSlip(ns, seen, logger);
}

function warnOfSlip(ns: string, seen: ReadonlySet<string>, logger: Logger): void {
  const meant = seen.has(ns) ? undefined : nearestName(ns, seen);
  if (meant) logger.warn({}, `There was no change in ${ns}. Did you mean ${meant}?`);
}

function timed({ json, timeMs }: RecordItem): string {
  return `${json.trimEnd().slice(0, -1)},"time":${JSON.stringify(new Date(timeMs))}}`;
}

/** Each partition needs a filter of its own, which learns the document's collections in that partition's order. */
function filterOf({ ns, id, when, snapshots }: TailOptions): () => (item: FeedItem) => boolean {
  const tests = [compileCondition({ ns }), compileCondition(when === undefined ? undefined : parseWhen(when))];
  const isMeant = id === undefined ? undefined : idMatcher(id);
  return () => {
    const ofDocument = isMeant && new DocumentNotices(ns);
    return (item) => {
      if (item.kind === "record" && isMeant && !isMeant(item.record.id)) return false;
      if (item.kind === "record") ofDocument?.seenIn(item.record.ns);
      if (!snapshots && isForSnapshots(item)) return false;
      if (item.kind === "record") return tests.every((test) => mayMatch(test, item.record));
      if (item.kind !== "notice") return true;
      return ofDocument ? ofDocument.admits(item.notice) : concerns(item.notice, ns);
    };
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
