import { type Static, type TProperties, Type } from "@sinclair/typebox";
import { NAMESPACE_PATTERN } from "./namespace.ts";

// Each description completes the sentence "KEY must be …" in an error.
const { Optional } = Type;
const section = <Keys extends TProperties>(keys: Keys, description = "a section") =>
  Type.Object(keys, { additionalProperties: false, description });
const text = (description: string, pattern?: string) =>
  Type.String({ minLength: 1, description, ...(pattern && { pattern }) });
const flag = Type.Boolean({ description: "true or false, without quotes" });
/** MongoDB allows commas and outer spaces in a name, but in a rule they are a slip that would leave data exposed. */
const noSlip = (unless = "") => `^(?!\\s|.*(\\.\\s|${unless}(,|\\s\\.|\\s$)))`;
const ESCAPED = "(?<!\\\\)";
const RULE_NAMESPACE = noSlip() + NAMESPACE_PATTERN;
const namespace = text('one name such as "db.orders" or "db.*", with no comma or stray space', RULE_NAMESPACE);
const listenAddress = text('host:port, such as "127.0.0.1:8080"', "^(\\[[0-9a-fA-F:]+\\]|[^\\s:/]+):\\d{1,5}$");
// Iggy takes an all-digit name for an id, and a URL path cannot hold "." or "..".
const iggyName = text(
  "a name of at most 40 characters that is not all digits or dots",
  "^(?![\\d.]+$)[^\\x00-\\x1f]{1,40}$",
);
const shortName = text("at most 40 letters, digits, dots, dashes and underscores", "^[\\w.-]{1,40}$");

const ADDRESS = '"http(s)://host:port" or "host:port"';
const duration = text('a time such as "500ms", "1.5s", "10m", "12h" or "3d"', "^\\d{1,6}(\\.\\d{1,3})?(ms|s|m|h|d)$");

const RelaySchema = section({
  uri: Optional(text("a MongoDB connection string", "^mongodb(\\+srv)?://")),
  name: Optional(shortName),
  include: Optional(
    Type.Array(namespace, { minItems: 1, description: 'a list such as ["db.orders"], or left out for everything' }),
  ),
  exclude: Optional(Type.Array(namespace, { description: 'a list such as ["db.orders", "other.*"]' })),
  images: Optional(
    Type.Union([Type.Literal("require"), Type.Literal("enable"), Type.Literal("optional")], {
      description: '"require", "enable" or "optional"',
    }),
  ),
  on_history_lost: Optional(
    Type.Union([Type.Literal("stop"), Type.Literal("skip")], { description: '"stop" or "skip"' }),
  ),
  outbox: Optional(Type.Array(namespace, { description: 'a list such as ["shop.events"]' })),
  numbers: Optional(Type.Union([Type.Literal("plain"), Type.Literal("exact")], { description: '"plain" or "exact"' })),
  lease: Optional(duration),
  via_router: Optional(flag),
  status_address: Optional(listenAddress),
});

const SECRET = "(whsec_)?[A-Za-z0-9+/]{32,}={0,2}";
const A_SECRET = '"whsec_" and at least 24 bytes in base64';
const headerValue = Type.Union([Type.String(), section({ env: text("the name of a variable", "^\\w+$") })], {
  description: 'text in quotes, or a variable of the environment, as in { env = "PARTNER_TOKEN" }',
});

const PATH = "[^.$*\\[\\]]+(\\.[^.$*\\[\\]]+)*$";
const sentPath = text(
  'one field path such as "address.city", with no empty step, wildcard, $, comma or stray space',
  noSlip() + PATH,
);

const WebhookSchema = section({
  name: shortName,
  url: text("an http or https URL", "^https?://"),
  secret: Type.Union(
    [
      text(A_SECRET, `^${SECRET}( ${SECRET})*$`),
      Type.Array(text(A_SECRET, `^${SECRET}$`), { minItems: 1, maxItems: 8 }),
    ],
    { description: `${A_SECRET}, or a list of 1 to 8 of them` },
  ),
  when: Optional(Type.Unknown()),
  attempts: Optional(Type.Integer({ minimum: 1, description: "a whole number from 1" })),
  headers: Optional(Type.Record(Type.String(), headerValue, { description: 'a table such as { x-team = "shop" }' })),
  timeout: Optional(duration),
  concurrency: Optional(Type.Integer({ minimum: 1, maximum: 1_000, description: "a whole number from 1 to 1000" })),
  from: Optional(text('"now", "start", or a time in quotes such as "2026-01-31T09:00:00Z" or "10m"')),
  notices: Optional(
    Type.Union([Type.Literal("all"), Type.Literal("matching"), Type.Literal("none")], {
      description: '"all", "matching" or "none"',
    }),
  ),
  fields: Optional(Type.Array(sentPath, { description: 'a list such as ["status", "address.city"]' })),
  context: Optional(Type.Boolean({ description: "true or false" })),
  retry_for: Optional(duration),
  give_up_on: Optional(
    Type.Array(Type.Integer({ minimum: 300, maximum: 599, description: "a status code from 300 to 599" }), {
      description: "a list such as [400, 422]",
    }),
  ),
});

const token = text("text without spaces, in ASCII", "^[!-~]+$");
const origin = text(
  'an origin such as "https://app.example.com", in lower case and with no path',
  "^https?://[^/\\s*A-Z]+$",
);
/** HS256 needs a key of 256 bits, and every bearer of a token can guess at it offline. */
export const MIN_SIGNING_SECRET_LENGTH = 32;
const A_SIGNING_SECRET = `at least ${MIN_SIGNING_SECRET_LENGTH} characters, as from \`openssl rand -hex 32\``;
const signingSecret = Type.String({ minLength: MIN_SIGNING_SECRET_LENGTH, description: A_SIGNING_SECRET });
const HttpSchema = section({
  address: Optional(listenAddress),
  token: Optional(token),
  admin_token: Optional(token),
  signing_secret: Optional(
    Type.Union([signingSecret, Type.Array(signingSecret, { minItems: 1, maxItems: 8 })], {
      description: `${A_SIGNING_SECRET}, or a list of 1 to 8 of them`,
    }),
  ),
  origins: Optional(Type.Array(origin, { description: 'a list such as ["https://app.example.com"]' })),
});

const fieldPath = text(
  'one field path such as "card.number", with no empty step, wildcard or $, and not _id; a comma or stray space that is meant needs a backslash before it',
  `${noSlip(ESCAPED)}(?!_id(\\.|$))${PATH}`,
);

const COLUMN_TYPES = [
  "text",
  "numeric",
  "bigint",
  "integer",
  "double precision",
  "boolean",
  "timestamptz",
  "date",
  "uuid",
  "jsonb",
] as const;
const TYPE_NAMES = `one of ${COLUMN_TYPES.map((type) => `"${type}"`).join(", ")}`;
const columnType = Type.Union(
  COLUMN_TYPES.map((type) => Type.Literal(type)),
  { description: TYPE_NAMES },
);
const sqlName = text("a name without U+0000", "^[^\\x00]+$");
const ColumnSchema = section({
  path: Optional(text('a field path such as "customer.email"', "^[^.\\x00]+(\\.[^.\\x00]+)*$")),
  type: columnType,
});

const DeclaredColumnsSchema = Type.Record(
  Type.String(),
  Type.Union([columnType, ColumnSchema], {
    description: `${TYPE_NAMES}, or a table such as { path = "customer.email", type = "text" }`,
  }),
);

const CopiedTableSchema = section({
  table: Optional(sqlName),
  columns: Optional(
    Type.Union([DeclaredColumnsSchema, Type.Literal("auto")], {
      description: '"auto", or a table such as { status = "text" }',
    }),
  ),
  history: Optional(flag),
  omit: Optional(Type.Array(fieldPath, { description: 'a list of fields, such as ["margin"]' })),
  except: Optional(Type.Array(namespace, { description: 'a list of collections, such as ["shop.sessions"]' })),
});

const CopySchema = section({
  name: shortName,
  to: text('a URL such as "postgres://feed@127.0.0.1:5432/warehouse"', "^postgres(ql)?://"),
  schema: Optional(sqlName),
  tables: Type.Record(Type.String(), CopiedTableSchema, {
    minProperties: 1,
    description:
      'one section for each collection or database, headed like [feed.copy.tables."shop.orders"] or [feed.copy.tables."shop.*"]',
  }),
});

export const FeedConfigSchema = section({
  enabled: Optional(flag),
  address: Optional(
    Type.Union([text(ADDRESS), Type.Array(text(ADDRESS), { minItems: 1, maxItems: 16 })], {
      description: `${ADDRESS}, or a list of 1 to 16 of them`,
    }),
  ),
  username: Optional(text("text in quotes")),
  password: Optional(text("text in quotes")),
  token: Optional(text("text in quotes")),
  stream: Optional(iggyName),
  topic: Optional(iggyName),
  partitions: Optional(Type.Integer({ minimum: 1, maximum: 64, description: "a whole number from 1 to 64" })),
  retention: Optional(text('a time such as "7d", "12h", "30m" or "90s"', "^[1-9]\\d{0,4}[dhms]$")),
  spool_dir: Optional(
    Type.Union([text("a directory's path"), Type.Literal(false)], {
      description: "a directory's path, or false without quotes",
    }),
  ),
  spool_max_bytes: Optional(Type.Integer({ minimum: 1024, description: "a whole number of bytes from 1024" })),
  status_address: Optional(listenAddress),
  log_level: Optional(
    Type.Union([Type.Literal("info"), Type.Literal("warn"), Type.Literal("error")], {
      description: '"info", "warn" or "error"',
    }),
  ),
  relay: Optional(RelaySchema),
  redact: Optional(
    Type.Record(
      Type.String(),
      Type.Array(fieldPath, {
        description: 'a list of fields under a quoted namespace, as in "db.users" = ["ssn"]',
      }),
      { description: "a section" },
    ),
  ),
  http: Optional(HttpSchema),
  webhook: Optional(Type.Array(WebhookSchema, { description: "a list of sections, each headed [[feed.webhook]]" })),
  copy: Optional(Type.Array(CopySchema, { description: "a list of sections, each headed [[feed.copy]]" })),
});

/** The `[feed]` section, as every function takes it. */
export type FeedSection = Static<typeof FeedConfigSchema>;
/** The same as `readConfig` gives it: a list of addresses is one text with commas, and one of secrets with spaces. */
export type FeedConfig = Omit<FeedSection, "address" | "webhook"> & { address?: string; webhook?: WebhookConfig[] };
export type RelayConfig = Static<typeof RelaySchema>;
export type WebhookSection = Static<typeof WebhookSchema>;
export type WebhookConfig = Omit<WebhookSection, "secret"> & { secret: string };
export type CopyConfig = Static<typeof CopySchema>;
export type ColumnType = (typeof COLUMN_TYPES)[number];
