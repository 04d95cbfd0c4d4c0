import { LastVerifySchema } from "@kova-feed/group";
import { NoticeSchema, RecordSchema } from "@kova-feed/protocol";
import { ProblemSchema as Problem } from "@kova-feed/runtime";
import { type Static, type TProperties, Type } from "@sinclair/typebox";

export const LIMITS = {
  requestBytes: 256 * 1024,
  bodyBytes: 1_024,
  whenLength: 4_096,
  items: 1_000,
  collections: 1_000,
  waitSeconds: 60,
  clients: 10_000,
  clientsOfToken: 100,
  batchesOfGroup: 1_000,
  groups: 100,
  letterIds: 100_000,
  ackSeconds: 3_600,
} as const;

const { Optional } = Type;
const query = <Keys extends TProperties>(keys: Keys) => Type.Object(keys, { additionalProperties: false });
const open = <Keys extends TProperties>(keys: Keys) => Type.Object(keys, { additionalProperties: true });

const reading = {
  after: Optional(Type.String({ description: "The cursor of an earlier reply. It wins over from." })),
  from: Optional(
    Type.String({
      maxLength: 64,
      description: "start, now (the default), a time with its zone, or one ago such as 10m.",
      examples: ["start"],
    }),
  ),
  when: Optional(
    Type.String({ maxLength: LIMITS.whenLength, description: "A condition, as JSON.", examples: ['{"op":"update"}'] }),
  ),
  snapshots: Optional(Type.Boolean({ description: "Whether backfilled documents are given too." })),
  access: Optional(Type.String({ description: "A token with a scope, for a client that cannot send a header." })),
};

export const EventsQuery = query(reading);
export type ReadingQuery = Static<typeof EventsQuery>;

const polling = {
  limit: Optional(Type.Integer({ minimum: 1, maximum: LIMITS.items, default: 100 })),
  wait: Optional(
    Type.Number({
      minimum: 0,
      maximum: LIMITS.waitSeconds,
      default: 0,
      description: "Seconds to wait for a first item.",
    }),
  ),
};

export const ChangesQuery = query({
  ...reading,
  ...polling,
  times: Optional(Type.Boolean({ description: "Whether the reply says when each record was committed." })),
});

export const SearchQuery = query({
  after: reading.after,
  from: reading.from,
  until: Optional(
    Type.String({
      maxLength: 64,
      description: "now, a time with its zone, or one ago. Without it the search follows the feed.",
      examples: ["now"],
    }),
  ),
  id: Optional(
    Type.String({ maxLength: LIMITS.whenLength, description: "A document's id, as the commands print it." }),
  ),
  ns: Optional(Type.String({ maxLength: 512, description: "db.collection, db.*, or a collection's name alone." })),
  when: reading.when,
  snapshots: reading.snapshots,
  ...polling,
});
export type SearchQuery = Static<typeof SearchQuery>;

export const GroupParams = query({
  name: Type.String({
    pattern: "^[A-Za-z0-9_.-]{1,40}$",
    description: "The group is http-NAME.",
    examples: ["billing"],
  }),
});
export const PullBody = query({
  when: Optional(
    Type.Unknown({ description: "A condition. Give every worker the same.", examples: [{ op: "update" }] }),
  ),
  from: reading.from,
  ...polling,
  ackWithin: Optional(
    Type.Number({
      minimum: 0.1,
      maximum: LIMITS.ackSeconds,
      default: 30,
      description: "Seconds until it is delivered again.",
    }),
  ),
});
export const AckBody = query({ batch: Type.String({ minLength: 1, maxLength: 64 }) });
export const NackBody = query({
  ...AckBody.properties,
  error: Optional(Type.String({ description: "For status, the log and the dead letter." })),
  retryAfter: Optional(Type.Number({ minimum: 0, maximum: 86_400, description: "The least pause, in seconds." })),
  giveUp: Optional(Type.Boolean({ description: "One record becomes a dead letter. A longer batch is halved." })),
});

const group = Type.String({ minLength: 1, maxLength: 80 });
const letterId = Type.String({ pattern: "^[0-9]{1,2}-[0-9]{1,16}-[0-9a-z]{4}$", examples: ["0-1234-k3f9"] });

export const LettersBody = query({
  group,
  ids: Type.Union([Type.Array(letterId, { maxItems: LIMITS.letterIds }), Type.Literal("all")], {
    description: "all means those that wait when the request arrives.",
  }),
  skipMissing: Optional(Type.Boolean({ description: "Whether an id that no longer waits is passed over." })),
});
export const LetterIdsQuery = query({ group });
export const LetterIds = Type.Object({ ids: Type.Array(letterId), more: Type.Boolean() });
export const DeadLettersQuery = query({
  group,
  id: Optional(letterId),
  skip: Optional(Type.Integer({ minimum: 0, default: 0 })),
  limit: Optional(Type.Integer({ minimum: 1, maximum: 100, default: 20 })),
});

const items = Type.Array(Type.Union([RecordSchema, NoticeSchema]), {
  description: "A record has op; a notice has kind.",
});
const textOrNull = (description: string) => Type.Union([Type.String(), Type.Null()], { description });

export const Changes = Type.Object({
  items,
  cursor: Type.String(),
  times: Optional(Type.Array(textOrNull("Null for a notice."), { description: "One for each item." })),
});

export const Found = Type.Object({
  rows: Type.Array(
    Type.Object({
      time: Type.String({ format: "date-time", description: "When it happened." }),
      partition: Type.Integer(),
      offset: Type.Integer({ description: "Of the record, or of the first record after the notice." }),
      item: items.items,
    }),
  ),
  cursor: Type.String(),
  from: Optional(Type.String({ description: "start, or the time that from stands for. Absent with after." })),
  until: Optional(Type.String({ description: "The time that until stands for. Send it with the next request." })),
  done: Type.Boolean({ description: "Whether the search has reached until, or else the end of the feed." }),
  left: Type.Integer({ description: "Messages that are yet to be read." }),
  scanned: Type.Integer({ description: "Records that this request looked at." }),
  inCollection: Type.Integer({ description: "Those of them that are in ns." }),
  collections: Type.Array(Type.String(), { description: "The collections of the scanned records." }),
  nearest: Optional(Type.String({ description: "The one of them that ns may be a slip for." })),
});

export const Pulled = Type.Object({
  items,
  batch: textOrNull("For ack or nack. Null if there are no items."),
  keys: Type.Array(Type.String(), { description: "Each record's idempotency key. A notice comes alone, with none." }),
  attempt: Optional(Type.Integer({ description: "1 for the first delivery." })),
  redriven: Optional(Type.Boolean({ description: "Whether it is a dead letter that is handled again." })),
});

const report = {
  name: Type.String(),
  state: Type.String({ description: "running, stuck, down or paused." }),
  healthy: Type.Boolean(),
  problem: Optional(Problem),
  lagRecords: Type.Number(),
  lagSeconds: Type.Number(),
  warnings: Type.Array(Problem, { description: "What needs attention but holds nothing up." }),
};
const deadLetters = Type.Number({ description: "Dead letters that have not been handled again." });

export const Health = open({ healthy: Type.Boolean(), problem: Optional(Problem) });
export const Status = open({
  ...Health.properties,
  nodes: Optional(
    Type.Array(
      open({
        address: Type.String(),
        role: Type.String({ description: "leader, follower, up (its role is not known), down or foreign." }),
      }),
    ),
  ),
  shards: Optional(
    Type.Array(open({ name: Type.String(), relay: Type.Unsafe<string | null>({ type: ["string", "null"] }) }), {
      description: "For a sharded cluster: each shard, and the relay that publishes its writes.",
    }),
  ),
  relays: Type.Array(open(report)),
  hooks: Type.Array(open(report)),
  groups: Type.Array(open({ ...report, deadLetters, lastVerify: Optional(LastVerifySchema) })),
});
export const DeadLetters = Type.Object({
  items: Type.Array(
    open({
      group: Type.String(),
      id: Type.String(),
      partition: Type.Number(),
      offset: Type.Number(),
      ns: Optional(Type.String({ description: "Of its first record. A message that is no record has none." })),
      key: Optional(Type.String({ description: "That record's id, as the commands print it." })),
      records: Optional(Type.Number({ description: "More than 1 for a transaction." })),
      redrives: Optional(Type.Number({ description: "How many redrives of it have failed again." })),
      reason: Type.String(),
      error: Type.String(),
      stack: Optional(Type.String()),
      attempts: Type.Number(),
      failedAt: Type.String({ format: "date-time" }),
      redriving: Type.Boolean(),
      payload: Type.String({ description: "The start of the record's JSON, or of a stray message in base64." }),
      encoding: Type.String({ description: "json or base64." }),
      truncated: Type.Boolean({ description: "Whether payload is cut short. Ask with id for all of it." }),
    }),
  ),
  more: Type.Boolean(),
});

export const REFUSALS = { "4XX": Problem, 503: Problem };
