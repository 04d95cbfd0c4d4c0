/**
 * What a copy stores with each checkpoint. So it always describes the tables as they are at that place in the feed. Each
 * table's part is stored apart from the head, so that a commit writes only what it has changed.
 */

import { DeploymentSchema } from "@kova-feed/log";
import type { ColumnType } from "@kova-feed/protocol";
import { Count, ProblemSchema } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

const { Literal, Optional } = Type;
const Text = Type.String();
const Names = Type.Array(Text);
const Flag = Type.Boolean();

export const STATE_VERSION = 3;

/** Until when the table was right. Without it, the table is not known to have been right at any time. */
const FROZEN = { asOfMs: Optional(Count), isWithOthers: Flag };

/** The ids, each as JSON. Without them it is the whole table. */
const StaleSchema = Type.Object({ ids: Optional(Names) });
export type Stale = Static<typeof StaleSchema>;

/** `engine.ts` says what each phase means. `lsn` is where the table's load ended. */
const WorkSchema = Type.Union([
  Type.Object({ phase: Literal("following") }),
  Type.Object({ phase: Literal("filling") }),
  Type.Object({ phase: Literal("refreshing") }),
  Type.Object({ phase: Literal("mending"), ...StaleSchema.properties, isRepeated: Flag }),
  Type.Object({ phase: Literal("reloading"), ...FROZEN }),
  Type.Object({ phase: Literal("reloaded"), ...FROZEN, lsn: Count }),
  Type.Object({ phase: Literal("merging"), asOfMs: Optional(Count), lsn: Count, ids: Optional(Names) }),
  Type.Object({ phase: Literal("checking") }),
  Type.Object({ phase: Literal("comparing") }),
  Type.Object({ phase: Literal("retired") }),
]);
export type Work = Static<typeof WorkSchema>;
export type Phase = Work["phase"];

/** For each column, the values that are NULL there for not fitting. And the characters that became U+FFFD. */
const LossesSchema = Type.Object({ misfits: Type.Record(Text, Count), replaced: Count });
export type Losses = Static<typeof LossesSchema>;

/** `ids` has the first thousand, each cut to a thousand characters. */
const Rows = Type.Object({ count: Count, ids: Names });
/** A value is JSON text, cut short. It is absent where there is no such field. */
const FieldDifference = Type.Object({ id: Text, path: Text, expected: Optional(Text), found: Optional(Text) });
const DifferencesSchema = Type.Object({
  /** How many the table had before any repair. */
  rows: Count,
  missing: Rows,
  extra: Rows,
  /** `fields` has the first difference of each row that is listed. */
  different: Type.Object({ ...Rows.properties, fields: Type.Array(FieldDifference) }),
  /** The documents whose last row in the history is not what the table has. Counted only where the table is right. */
  history: Rows,
});
export type Differences = Static<typeof DifferencesSchema>;

/** A name in the config that matches nothing, and what it may be a slip for. */
const SlipSchema = Type.Object({
  key: Type.Union([Literal("tables"), Literal("except"), Literal("columns"), Literal("omit")]),
  name: Text,
  nearest: Optional(Text),
});
export type Slip = Static<typeof SlipSchema>;

export const ColumnsSchema = Type.Array(Type.Object({ name: Text, path: Text, type: Type.Unsafe<ColumnType>(Text) }));

export const TableSchema = Type.Object({
  ns: Text,
  name: Optional(Text),
  hasHistory: Flag,
  columns: ColumnsSchema,
  isAuto: Flag,
  hidden: Names,
  /** What the collection had omitted under its earlier name. */
  inherited: Optional(Names),
  /** Whether the destination has it. */
  isMade: Flag,
  /** Its name in the destination. */
  storedAs: Optional(Text),
  /** What the destination needs to remember of it. */
  layout: Optional(Type.Unknown()),
  /** Only until it has a layout: the columns that an earlier format had declared for it. */
  formerColumns: Optional(ColumnsSchema),
  /** It has as many columns as it may, and some field has none. */
  isFull: Optional(Flag),
  work: WorkSchema,
  /** Why it cannot be loaded: the collection's type, the relay's settings, or something in the destination. */
  obstacle: Optional(
    Type.Object({
      of: Type.Union([Literal("collection"), Literal("relay"), Literal("destination")]),
      problem: ProblemSchema,
    }),
  ),
  /** The rows whose change lacked its image, and which no load is fetching yet. */
  stale: Optional(StaleSchema),
  /** The history may lack the net difference to the table. `lsn` is for its deletes: where its load ended, or else 0. */
  owesHistory: Optional(Type.Object({ lsn: Count })),
  /** Since its last load began. */
  losses: LossesSchema,
  hasDocuments: Flag,
  /** Two shards have at some time held one of its ids. */
  hasHadTwins: Optional(Flag),
  /** A load of it begins with numeric ids, but it has others too. */
  hasMixedIds: Optional(Flag),
  /** The paths in the config that no document has had. Absent until a load has begun to look for them. */
  slips: Optional(Type.Array(SlipSchema)),
  /** These two last as long as the request of `verify`. A text says why there is no verdict. */
  verdict: Optional(Type.Union([DifferencesSchema, Text])),
  interruptions: Optional(Count),
});
export type Table = Static<typeof TableSchema>;

const LoadSchema = Type.Object({
  /** The id of each request to the relay begins with it. It changes whenever the load must begin anew. */
  id: Text,
  /** The phase of its tables, or "listing". */
  purpose: Text,
  /** The collections whose pass has yet to end. */
  pending: Names,
  /** The pass that is being read, and how many of its documents have come. */
  reading: Optional(Type.Object({ id: Text, ns: Text, count: Count })),
  done: Count,
  total: Count,
  /** Why the last try failed. */
  failure: Optional(Text),
});
export type Load = Static<typeof LoadSchema>;

/** Without `collections` it is for every table. */
export const RequestSchema = Type.Object({ id: Text, repair: Flag, collections: Optional(Names) });
export type Request = Static<typeof RequestSchema>;

export const HeadSchema = Type.Object({
  v: Literal(STATE_VERSION),
  feed: Text,
  /** The feed's own id, and the servers that its relays read. */
  source: Optional(Type.Object({ id: Text, deployments: Type.Array(DeploymentSchema) })),
  /** The digest of the config that it last ran with. */
  plan: Text,
  loads: Type.Array(LoadSchema),
  /** Whether every collection that it should copy is known, so that any other which is written to is new. */
  isListed: Flag,
  /** The feed may bring changes that the histories have already. */
  isReplaying: Flag,
  /** Of the collections' names. */
  slips: Type.Array(SlipSchema),
  /** The time series that a wildcard matches. */
  leftOut: Names,
  request: Optional(RequestSchema),
  /** Only from an earlier format, in which two shards' documents of one id shared a row. */
  mayLackTwins: Optional(Flag),
});
export type Head = Static<typeof HeadSchema>;

/** `tables` is by collection. */
export type State = Head & { tables: ReadonlyMap<string, Table> };

export const NO_LOSSES: Losses = { misfits: {}, replaced: 0 };
export const FOLLOWING: Work = { phase: "following" };

export function activeTables({ tables }: State): Table[] {
  return [...tables.values()].filter(({ work }) => work.phase !== "retired");
}

export function loadReading({ loads }: State, ns: string): Load | undefined {
  return loads.find(({ reading }) => reading?.ns === ns);
}

export function isListing({ loads }: State): boolean {
  return loads.some(({ purpose }) => purpose === "listing");
}
