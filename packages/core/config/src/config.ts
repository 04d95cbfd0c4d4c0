import { FeedConfigSchema, FeedError, type FeedSection } from "@kova-feed/protocol";
import { durationMs, isObject, parseJson, refuseUnknownKeys } from "@kova-feed/runtime";
import type { TSchema } from "@sinclair/typebox";
import { Value, type ValueError } from "@sinclair/typebox/value";

export type Credentials = { username: string; password: string } | { token: string };

/** What is needed to reach a feed's topics, with defaults filled in. */
export interface Settings {
  /** At least one. */
  addresses: string[];
  credentials: Credentials;
  stream: string;
  topic: string;
  partitions: number;
  retentionSeconds: number;
}

const NamespaceSchema = FeedConfigSchema.properties.relay.properties.include.items;

/** Refuses a `[feed]` section that is malformed. Messages name keys and never repeat values, which may be secret. */
export function checkConfig(config: unknown): FeedSection {
  checkCopiedNames(config);
  refuseUnknownKeysIn(FeedConfigSchema, config, "feed");
  const first = Value.Errors(FeedConfigSchema, config).First();
  if (first) {
    const error = innermost(first);
    const key = `feed${error.path.replaceAll("/", ".")}`;
    const state = error.value === undefined ? "missing" : "not valid";
    throw new FeedError("BAD_CONFIG", `${key} is ${state}.`, `It must be ${error.schema.description}.`);
  }
  const checked = config as FeedSection;
  for (const ns of Object.keys(checked.redact ?? {})) {
    if (Value.Check(NamespaceSchema, ns)) continue;
    const fix = 'Name one collection or database, as in "db.users" or "db.*", with no comma or stray space.';
    throw new FeedError("BAD_CONFIG", `${JSON.stringify(ns)} in [feed.redact] is no namespace.`, fix);
  }
  for (const [plural, sections = []] of Object.entries({ webhooks: checked.webhook, copies: checked.copy })) {
    if (new Set(sections.map(({ name }) => name)).size === sections.length) continue;
    throw new FeedError("BAD_CONFIG", `Two ${plural} have the same name.`, "Give each its own: it names its group.");
  }
  requireBetween("feed.relay.lease", checked.relay?.lease, "1s", "10m");
  for (const { timeout } of checked.webhook ?? []) requireBetween("feed.webhook.timeout", timeout, "1ms", "1h");
  checkHttpSecrets(checked.http);
  return checked;
}

function checkHttpSecrets({ token, admin_token: adminToken, signing_secret: signing }: FeedSection["http"] = {}): void {
  if (token && token === adminToken) {
    throw new FeedError("BAD_CONFIG", "feed.http.admin_token is the same as feed.http.token.", "Give it its own.");
  }
  if (signing === undefined) return;
  if (!token) {
    const reason =
      "feed.http.signing_secret is set without feed.http.token, so a request with no token would read all.";
    throw new FeedError("BAD_CONFIG", reason, "Set feed.http.token too, as from `openssl rand -hex 24`.");
  }
  if ([signing].flat().some((secret) => secret === token || secret === adminToken)) {
    throw new FeedError("BAD_CONFIG", "feed.http.signing_secret is the same as a token.", "Give it its own.");
  }
}

function requireBetween(key: string, duration: string | undefined, least: string, most: string): void {
  if (duration === undefined || (durationMs(duration) >= durationMs(least) && durationMs(duration) <= durationMs(most)))
    return;
  throw new FeedError("BAD_CONFIG", `${key} is not valid.`, `It must be from "${least}" to "${most}".`);
}

/** First of all, since without its quotes a collection's name looks like an unknown key. */
function checkCopiedNames(config: unknown): void {
  const copies = isObject(config) && Array.isArray(config.copy) ? config.copy : [];
  for (const ns of copies.flatMap((copy) => (isObject(copy?.tables) ? Object.keys(copy.tables) : []))) {
    if (Value.Check(NamespaceSchema, ns)) continue;
    const fix = 'Name it in full and in quotes, as in [feed.copy.tables."shop.orders"] or [feed.copy.tables."shop.*"].';
    throw new FeedError(
      "BAD_CONFIG",
      `${JSON.stringify(ns)} in [feed.copy.tables] is neither a collection nor a whole database.`,
      fix,
    );
  }
}

/** Where a section may also be something else, the error is in the section and not in that choice. */
function innermost(error: ValueError): ValueError {
  const ofChoices = isObject(error.value) ? error.errors.map((errors) => errors.First()) : [];
  const inner = ofChoices.find((each) => each && each.path.length > error.path.length);
  return inner ? innermost(inner) : error;
}

function refuseUnknownKeysIn(schema: TSchema, value: unknown, path: string): void {
  if (Array.isArray(value) && schema.items) for (const item of value) refuseUnknownKeysIn(schema.items, item, path);
  if (!isObject(value)) return;
  for (const choice of schema.anyOf ?? []) refuseUnknownKeysIn(choice, value, path);
  if (schema.properties) refuseUnknownKeys(value, Object.keys(schema.properties), `[${path}]`, "BAD_CONFIG");
  const [ofAnyKey] = Object.values<TSchema>(schema.patternProperties ?? {});
  for (const [key, inner] of Object.entries(value)) {
    const innerSchema = ofAnyKey ?? schema.properties?.[key];
    if (innerSchema) refuseUnknownKeysIn(innerSchema, inner, `${path}.${ofAnyKey ? JSON.stringify(key) : key}`);
  }
}

export function settingsOf(config: FeedSection): Settings {
  const { address = "127.0.0.1:8090", stream = "kova", topic = "changes", ...rest } = checkConfig(config);
  const { username, password, token, partitions = 1, retention = "7d" } = rest;
  const credentials = token ? { token } : username && password ? { username, password } : undefined;
  if (!credentials) {
    const fix = "Set username and password, or token, in [feed] or as KOVA_FEED_USERNAME and KOVA_FEED_PASSWORD.";
    throw new FeedError("BAD_CONFIG", "There is no login for Iggy.", fix);
  }
  const addresses = [
    ...new Set(
      String(address)
        .split(",")
        .map((each) => each.trim()),
    ),
  ];
  return { addresses, credentials, stream, topic, partitions, retentionSeconds: durationMs(retention) / 1000 };
}

type Environment = Record<string, string | undefined>;

/** Lays `KOVA_FEED_*` variables over the section. An empty variable counts as unset. */
export function withEnvironment(config: unknown, environment: Environment): unknown {
  const merged = overlay(FeedConfigSchema, config, "KOVA_FEED", environment) ?? {};
  if (!isObject(merged) || !isObject(config)) return merged;
  // The file's token would otherwise be used in place of the environment's login.
  if (environment.KOVA_FEED_PASSWORD && !environment.KOVA_FEED_TOKEN) delete merged.token;
  if (environment.KOVA_FEED_REDACT) merged.redact = bothRules(config.redact ?? {}, merged.redact);
  return merged;
}

/** One added rule must not turn the others off. What is malformed is kept, for the check to refuse. */
function bothRules(first: unknown, second: unknown): unknown {
  if (Array.isArray(first) && Array.isArray(second)) return [...first, ...second];
  if (!isObject(first)) return Array.isArray(first) ? second : first;
  if (!isObject(second)) return second;
  const shared = Object.keys(first).filter((ns) => Object.hasOwn(second, ns));
  return { ...first, ...second, ...Object.fromEntries(shared.map((ns) => [ns, bothRules(first[ns], second[ns])])) };
}

function overlay(schema: TSchema, value: unknown, name: string, environment: Environment): unknown {
  if (!schema.properties) {
    const text = environment[name];
    if (!text) return value;
    if (schema.type === "array" && !text.startsWith("[")) return text.split(",").map((item) => item.trim());
    return schema.type === "string" ? text : (parseJson(text) ?? text);
  }
  if (value !== undefined && !isObject(value)) return value;
  const section = { ...value };
  for (const [key, inner] of Object.entries<TSchema>(schema.properties)) {
    const merged = overlay(inner, section[key], `${name}_${key.toUpperCase()}`, environment);
    if (merged !== undefined) section[key] = merged;
  }
  return value || Object.keys(section).length > 0 ? section : undefined;
}
