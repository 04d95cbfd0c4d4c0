import type { FeedItem, PlacedNotice } from "./reader.ts";

export function isForSnapshots(item: FeedItem): boolean {
  return item.kind === "record"
    ? item.record.snapshot === true
    : item.kind === "notice" && item.notice.kind.startsWith("backfill_");
}

/** The time tells one wipe's notice from another's. */
export function wipeNotice(store: string, partition: number): PlacedNotice {
  const message = `${store} was wiped before ${new Date().toISOString()}, so changes may be missing.`;
  return { kind: "gap", lsn: 0, reason: "wiped", message, partition };
}
