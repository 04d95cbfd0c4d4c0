import { existsSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { clientFor, DEFAULT_URI, hello, listDatabases, Selection } from "@kova-feed/change-stream";
import { checkConfig } from "@kova-feed/config";
import { FeedError } from "@kova-feed/protocol";
import { messageOf, nearestName, printable, settlesWithin } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import type { Call } from "../call.ts";
import { type Choices, firstConfig, secretsIn } from "../init/first-config.ts";
import { print, printJson } from "../output.ts";
import { sampleFields } from "../sample/sample.ts";

/** Gives the default where nobody is asked, or the answer is empty. */
type Ask = (question: string, usual: string) => Promise<string>;

export async function init({ configPath, json }: Call, flags: { uri?: string; yes?: boolean }): Promise<void> {
  if (existsSync(configPath)) throw alreadyThere(configPath);
  const ask: Ask = flags.yes || !process.stdin.isTTY ? async (_, usual) => usual : askAtTerminal;
  const fromEnvironment = flags.uri === undefined ? process.env.KOVA_FEED_RELAY_URI : undefined;
  const uri = flags.uri ?? (fromEnvironment || (await ask("MongoDB's address", DEFAULT_URI)));
  checkConfig({ relay: { uri } });
  const client = clientFor({ uri });
  try {
    await hello(client);
    const databases = await chooseDatabases(client, uri, ask);
    const sample = await sampleFields(client, new Selection({ include: databases.map((db) => `${db}.*`) }));
    const choices = { uri: fromEnvironment ? undefined : uri, databases, sample };
    write(configPath, firstConfig(choices));
    const hasPassword = !fromEnvironment && Boolean(client.options.credentials?.password);
    const { excluded, redacted } = secretsIn(sample);
    if (json) await printJson({ path: configPath, databases, excluded, redact: Object.fromEntries(redacted) });
    else await print(...summaryOf(configPath, choices, hasPassword).map(printable));
  } finally {
    await settlesWithin(client.close(), 1_000);
  }
}

async function askAtTerminal(question: string, usual: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(printable(`${question} [${usual}]: `)).finally(() => terminal.close());
  return answer.trim() || usual;
}

async function chooseDatabases(client: MongoClient, uri: string, ask: Ask): Promise<string[]> {
  const existing = await listDatabases(client);
  const named = /^[^/]+\/\/[^/]+\/[^?]/.test(uri) && client.options.dbName !== "admin" ? [client.options.dbName] : [];
  const answer = await ask("Databases to publish", (named.length > 0 ? named : existing).join(", "));
  const databases = [...new Set(answer.split(/[\s,]+/).filter(Boolean))];
  if (databases.length === 0) {
    const fix = "Name the one that the application will use, as in --uri mongodb://127.0.0.1:27017/shop.";
    throw new FeedError("NOT_FOUND", "MongoDB has no database yet.", fix);
  }
  for (const db of databases.filter((each) => !existing.includes(each))) {
    const meant = nearestName(db, existing);
    if (meant)
      throw new FeedError("NOT_FOUND", `There is no database ${db}.`, `Did you mean ${JSON.stringify(meant)}?`);
  }
  return databases;
}

function write(path: string, text: string): void {
  try {
    // It holds logins.
    writeFileSync(path, text, { flag: "wx", mode: 0o600 });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EEXIST") throw alreadyThere(path);
    throw new FeedError(
      "BAD_CONFIG",
      `${path} cannot be written (${code ?? messageOf(error)}).`,
      "Give another with --config.",
    );
  }
}

function alreadyThere(path: string): FeedError {
  const fix = "Check it with `kova-feed doctor`, or write another with `kova-feed init --config FILE`.";
  return new FeedError("BAD_CONFIG", `${path} exists, and is left as it is.`, fix);
}

function summaryOf(path: string, { databases, sample }: Choices, hasPassword: boolean): string[] {
  const { excluded, redacted } = secretsIn(sample);
  const secrets = [
    ...redacted.map(([ns, paths]) => `  ${ns}: ${paths.join(", ")}`),
    ...excluded.map((ns) => `  ${ns}: the whole collection, for its _id`),
  ];
  return [
    `Wrote ${path}. It publishes ${databases.join(", ")}, with ${sample.size} collection(s) at present.`,
    ...(secrets.length > 0
      ? ["It hides what looks like a secret:", ...secrets]
      : ["No sampled field looks like a secret."]),
    "Add any other secret under [feed.redact].",
    ...(hasPassword
      ? ["The file holds MongoDB's password. Before you commit it, move uri to KOVA_FEED_RELAY_URI."]
      : []),
    `Next: npx kova-feed dev${path === "kova.toml" ? "" : ` --config ${path}`}`,
  ];
}
