// The text of the config that `init` writes.

import type { Fields } from "../sample/secrets.ts";

export interface Choices {
  /** Undefined where it comes from the environment. */
  uri: string | undefined;
  databases: readonly string[];
  sample: ReadonlyMap<string, Fields>;
}

/** Not Iggy's own 3000, which many applications take on a laptop. */
const ADDRESS = "http://127.0.0.1:3090";

/** JSON's escapes are TOML's too. TOML also wants one for DEL. */
const quoted = (text: string) => JSON.stringify(text).replaceAll("\x7f", "\\u007f");
const listOf = (texts: readonly string[]) => `[${texts.map(quoted).join(", ")}]`;

export function secretsIn(sample: Choices["sample"]): { excluded: string[]; redacted: [string, string[]][] } {
  const found = [...sample].filter(([, { secrets }]) => secrets.size > 0);
  return {
    excluded: found.filter(([, { secrets }]) => secrets.has("_id")).map(([ns]) => ns),
    redacted: found.filter(([, { secrets }]) => !secrets.has("_id")).map(([ns, { secrets }]) => [ns, [...secrets]]),
  };
}

export function firstConfig({ uri, databases, sample }: Choices): string {
  const { excluded, redacted } = secretsIn(sample);
  const exclude = `# The _id of these looks like a secret, and an _id cannot be hidden.\nexclude = ${listOf(excluded)}\n`;
  const rules = redacted.map(([ns, paths]) => `${quoted(ns)} = ${listOf(paths)}`);
  return `# Kova Feed's config. Every key is described in node_modules/kova-feed/docs/reference/configuration.md.
# A variable of the environment overrides each key, as KOVA_FEED_RELAY_URI does uri.

[feed]
enabled = true
# Iggy's HTTP API, and its login. \`kova-feed dev\` serves a broker in memory at this address.
address = "${ADDRESS}"
username = "iggy"
password = "iggy"

[feed.relay]
${uri === undefined ? "# uri comes from KOVA_FEED_RELAY_URI." : `uri = ${quoted(uri)}`}
# What is published: "db.*" for a whole database, or "db.orders" for one collection.
include = ${listOf(databases.map((db) => `${db}.*`))}
${excluded.length > 0 ? exclude : ""}# The relay has MongoDB keep each document as it was before and after a write.
images = "enable"

# These fields are removed before anything is published. They are those that looked like secrets in a sample of the
# documents, so add any that it missed. \`kova-feed doctor\` looks again.
[feed.redact]
${rules.join("\n") || '# "shop.users" = ["passwordHash", "card.number"]'}

# The page, and the feed over HTTP.
[feed.http]
address = "127.0.0.1:8080"
`;
}
