import { NoticeSchema, RecordSchema } from "@kova-feed/protocol";
import { ProblemSchema as Problem } from "@kova-feed/runtime";
import { type Static, type TProperties, Type } from "@sinclair/typebox";

export const LIMITS = {
  requestBytes: 256 * 1024,
  bodyBytes: 1_024,
  whenLength: 4_096,
  items: 1_000,
  waitSeconds: 60,
  clients: 1_000,
} as const;

const { Optional } = Type;
const query = <Keys extends TProperties>(keys: Keys) => Type.Object(keys, { additionalProperties: false });
const open = <Keys extends TProperties>(keys: Keys) => Type.Object(keys, { additionalProperties: true });

const reading = {
  after: Optional(Type.String({ description: "The cursor of an earlier reply. It wins over from." })),
  from: Optional(
    Type.String({
      maxLength: 64,
      description: "start, now (the default), or a time with its zone.",
      examples: ["start"],
    }),
  ),
  when: Optional(
    Type.String({ maxLength: LIMITS.whenLength, description: "A condition, as JSON.", examples: ['{"op":"update"}'] }),
  ),
  snapshots: Optional(Type.Boolean({ description: "Whether backfilled documents are given too." })),
};

export const EventsQuery = query(reading);
export type ReadingQuery = Static<typeof EventsQuery>;

export const ChangesQuery = query({
  ...reading,
  limit: Optional(Type.Integer({ minimum: 1, maximum: LIMITS.items, default: 100 })),
  wait: Optional(
    Type.Number({
      minimum: 0,
      maximum: LIMITS.waitSeconds,
      default: 0,
      description: "Seconds to wait for a first item.",
    }),
  ),
});

export const DeadLettersQuery = query({
  group: Type.String({ minLength: 1, maxLength: 80 }),
  limit: Optional(Type.Integer({ minimum: 1, maximum: 100, default: 20 })),
});

export const Changes = Type.Object({
  items: Type.Array(Type.Union([RecordSchema, NoticeSchema]), { description: "A record has op; a notice has kind." }),
  cursor: Type.String(),
});

const report = {
  name: Type.String(),
  state: Type.String({ description: "running, stuck or down." }),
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
      open({ address: Type.String(), role: Type.String({ description: "leader, follower, down or foreign." }) }),
    ),
  ),
  relays: Type.Array(open(report)),
  groups: Type.Array(open({ ...report, deadLetters })),
});
export const DeadLetters = Type.Object({
  items: Type.Array(
    open({
      group: Type.String(),
      partition: Type.Number(),
      offset: Type.Number(),
      reason: Type.String(),
      error: Type.String(),
      attempts: Type.Number(),
      failedAt: Type.String({ format: "date-time" }),
      redriving: Type.Boolean(),
      payload: Type.String({ description: "The start of the record's JSON, or of a stray message in base64." }),
      encoding: Type.String({ description: "json or base64." }),
      truncated: Type.Boolean({ description: "Whether payload is cut short." }),
    }),
  ),
});

export const REFUSALS = { "4XX": Problem, 503: Problem };
