import { messagesBefore, offsetAfter, type Store } from "@kova-feed/log";
import { isNotice } from "@kova-feed/protocol";
import { parseJson } from "@kova-feed/runtime";

/** Each name from which a collection was renamed to this one. Its letters and its history stay under those. */
export async function earlierNamesOf(store: Store, ns: string): Promise<string[]> {
  if (!(await store.notices.info())) return [];
  const log = store.notices.log(0);
  const names = new Set([ns]);
  for await (const { payload } of messagesBefore(log, offsetAfter(await log.last()).next, Infinity)) {
    const notice = parseJson(payload.toString());
    if (isNotice(notice) && notice.kind === "rename" && notice.ns && names.has(notice.to ?? "")) names.add(notice.ns);
  }
  return [...names].slice(1);
}
