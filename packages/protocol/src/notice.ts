import { type Static, Type } from "@sinclair/typebox";
import { WholeNumber } from "./record.ts";

const text = (description: string) => Type.Optional(Type.String({ description }));

export const NoticeSchema = Type.Object(
  {
    // Any string passes, so that a reader goes on when a later version adds a kind.
    kind: Type.Unsafe<NoticeKind>(
      Type.String({ description: "drop, rename, gap, images_off, backfill_start, backfill_resume or backfill_end." }),
    ),
    ns: text("The collection concerned, or the database's name alone when a database was dropped."),
    lsn: WholeNumber,
    to: text("rename: the new namespace."),
    replaced: Type.Optional(Type.Boolean({ description: "rename: a collection of the new name was dropped for it." })),
    timeMs: Type.Optional(Type.Integer({ description: "drop, rename: when it was committed, if the publisher says." })),
    reason: text(
      "gap: history_lost, overflow, unclean_stop, spool_damaged, unencodable, unknown_role, trimmed, wiped, damaged, broken_parts, broken_transaction, late_part, load_failed, unpublished, undecidable.",
    ),
    message: text("What happened, for people."),
    fromLsn: Type.Optional(WholeNumber),
    count: Type.Optional(WholeNumber),
    load: Type.Optional(
      Type.Object(
        {
          id: Type.String(),
          mark: Type.Optional(Type.String()),
          origin: Type.String(),
          attempt: WholeNumber,
          chunks: WholeNumber,
          total: Type.Optional(WholeNumber),
          last: Type.Optional(Type.Boolean()),
        },
        {
          description:
            "Set on the backfill notices of a group's load. It has about `total` documents, and `last` marks its end.",
        },
      ),
    ),
    partition: Type.Optional(
      Type.Integer({
        minimum: 0,
        description: "Added by a reader: the partition among whose records it is delivered.",
      }),
    ),
    offsets: Type.Optional(
      Type.Array(WholeNumber, {
        description: "For each partition, the offset of the first record that follows the notice.",
      }),
    ),
  },
  { title: "Kova Feed notice", additionalProperties: true },
);

export type NoticeKind =
  "drop" | "rename" | "gap" | "images_off" | "backfill_start" | "backfill_resume" | "backfill_end";
export type Notice = Static<typeof NoticeSchema>;
/** A notice as a reader delivers it. */
export type PlacedNotice = Notice & { partition: number };
