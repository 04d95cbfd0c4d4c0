// Decides how much of a record or a notice a webhook's receiver is told.

import { concerns, Fields, membersOf, objectOf } from "@kova-feed/condition";
import type { PlacedNotice, WebhookSection } from "@kova-feed/protocol";

const GAP_MESSAGE = "Changes may be missing. Tell the sender.";

/**
 * The notice for a receiver that may know only of the collections in `patterns`. Its fields are picked, so that one which
 * is added later is withheld. `offsets` and `count` would tell how much is written elsewhere, and a message may name anything.
 */
export function noticeWithin(notice: PlacedNotice, patterns: readonly string[]): PlacedNotice {
  const { kind, lsn, fromLsn, reason, partition } = notice;
  const ifCovered = (ns: string | undefined) => (concerns({ kind, lsn, ns }, patterns) ? ns : undefined);
  const to = ifCovered(notice.to);
  return {
    kind,
    ns: ifCovered(notice.ns),
    to,
    replaced: to === undefined ? undefined : notice.replaced,
    lsn,
    fromLsn,
    reason,
    message: kind === "gap" ? GAP_MESSAGE : undefined,
    partition,
  };
}

/** Two gaps that read alike need two ids. A withheld name stays out of the key, since it could be guessed from the id. */
export function keyOfNotice(notice: PlacedNotice, { ns, to }: PlacedNotice): string {
  const message = ns === notice.ns ? notice.message : undefined;
  return JSON.stringify({ ...notice, ns, to, message });
}

/** Gives the function that makes a request's body from a record's text. */
export function bodyMaker({
  fields,
  context = false,
}: WebhookSection): (record: { context?: unknown }, json: string) => string {
  const sent = fields && new Fields(fields);
  return (record, json) => {
    if (!sent && (context || record.context === undefined)) return json;
    const members = membersOf(json).filter(({ name }) => context || name !== "context");
    return objectOf(
      members.map(({ name, key, value }) => {
        const isImage = name === "before" || name === "after";
        return { key, value: sent && isImage ? sent.cut(value) : value };
      }),
    );
  };
}

/** Gateways that would send the receiver different fields must not both send. */
export function termsOf({ fields, context = false }: WebhookSection): string | undefined {
  return fields || context ? JSON.stringify({ fields: fields?.toSorted(), context }) : undefined;
}
