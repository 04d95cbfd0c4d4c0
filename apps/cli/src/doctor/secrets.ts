// What `doctor` says of redaction, from a sample of the documents: secrets that would be published, and rules that are slips.

import { clientFor, listDatabases, Selection } from "@kova-feed/change-stream";
import { Redaction, type RedactionRule } from "@kova-feed/codec";
import { readStoredRules, type Store } from "@kova-feed/log";
import { FeedError, type FeedSection, type Logger } from "@kova-feed/protocol";
import {
  CONTEXT_COLLECTION,
  type Finding,
  finding,
  isCollection,
  matchesNamespace,
  nearestName,
  problemOf,
  settlesWithin,
  splitNamespace,
  type Verdict,
} from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { collectionsIn, hasField, nearestPath, type Sample, sampleFields } from "../sample/sample.ts";
import { checkFields } from "./webhook-fields.ts";

/** `meant` is the near name that exists. */
type Unmatched = { rule: string; meant: string | undefined };

const SHOWN_AT_MOST = 30;
const SAMPLE_AT_START_WITHIN_MS = 10_000;

/** `store` is undefined when Iggy cannot be used. */
export async function checkSecrets(config: FeedSection, store: Store | undefined): Promise<Finding[]> {
  const { relay = {}, redact, webhook: webhooks = [] } = config;
  const client = clientFor(relay);
  const redaction = new Redaction(redact);
  if (store) redaction.setOthers(await readStoredRules(store.redactionRules()).catch(() => []));
  try {
    const sample = await sampleFields(client, new Selection(relay));
    const findings = [
      await finding("Secrets", async () => checkPublished(sample, redaction)),
      await finding("Redaction rules", async () => verdictOn(await unmatchedRules(client, sample, redaction))),
    ];
    for (const webhook of webhooks.filter(({ fields }) => fields))
      findings.push(await finding(`Webhook ${webhook.name}`, () => checkFields(client, webhook, sample, redaction)));
    return findings;
  } catch (error) {
    const { reason, fix } = problemOf(error);
    return [{ check: "Secrets", level: "warn", detail: `No documents could be sampled. ${reason}`, fix }];
  } finally {
    await settlesWithin(client.close(), 1_000);
  }
}

/**
 * For the start of a relay. A rule that is a slip, beside a secret that is published, was most likely meant for that secret.
 * What is published cannot be taken back, so that refuses the start. Anything else is a warning.
 */
export async function guardSecrets(config: FeedSection, logger: Logger): Promise<void> {
  const sampling = checkSecrets({ ...config, webhook: [] }, undefined).catch((): Finding[] => []);
  if (!(await settlesWithin(sampling, config.redact ? SAMPLE_AT_START_WITHIN_MS : 0))) {
    return void sampling.then((findings) => warnOf(findings, logger));
  }
  const findings = await sampling;
  const [secrets, rules] = findings;
  if (secrets?.level === "warn" && rules?.level === "fail")
    throw new FeedError("BAD_CONFIG", `${secrets.detail} ${rules.detail}`, rules.fix ?? "");
  warnOf(findings, logger);
}

function warnOf(findings: readonly Finding[], logger: Logger): void {
  for (const { level, detail, fix } of findings) if (level !== "ok") logger.warn({}, `${detail} ${fix}`);
}

function checkPublished(sample: Sample, redaction: Redaction): Verdict {
  const exposed = [...sample].flatMap(([ns, { secrets }]) => {
    const paths = [...secrets].filter((path) => !redaction.removes(ns, path));
    return paths.length > 0 ? `${JSON.stringify(ns)} = ${JSON.stringify(paths).replaceAll('","', '", "')}` : [];
  });
  if (exposed.length === 0) return `a sample of ${sample.size} collection(s) shows none that would be published`;
  const ofIds = exposed.some((line) => line.includes('"_id"'))
    ? " An _id cannot be hidden: exclude its collection."
    : "";
  return {
    warning: `These fields look like secrets, and are published: ${shortened(exposed).join("; ")}.`,
    fix: `Put each under [feed.redact], as it is written here.${ofIds}`,
  };
}

async function unmatchedRules(client: MongoClient, sample: Sample, redaction: Redaction): Promise<Unmatched[]> {
  const unmatched = new Map<string, Unmatched>();
  const databases = await listDatabases(client).catch(() => []);
  for (const rule of redaction.own.filter(({ ns }) => !isCollection(ns, CONTEXT_COLLECTION))) {
    const isSampled = [...sample.keys()].some((ns) => matchesNamespace(rule.ns, ns));
    const found = isSampled
      ? await unmatchedPath(client, rule, sample, redaction)
      : await unmatchedCollection(client, rule, databases, redaction);
    if (found) unmatched.set(found.rule, found);
  }
  return [...unmatched.values()];
}

/** Undefined for one that exists and is not published. */
async function unmatchedCollection(
  client: MongoClient,
  { ns, path }: RedactionRule,
  databases: string[],
  redaction: Redaction,
): Promise<Unmatched | undefined> {
  const { db, coll } = splitNamespace(ns);
  const meantDb = databases.includes(db) ? db : (nearestName(db, databases) ?? db);
  const existing = await collectionsIn(client, [meantDb]).catch(() => []);
  if (existing.some((each) => matchesNamespace(ns, each))) return undefined;
  const names = existing.map((each) => splitNamespace(each).coll);
  const meantColl = coll === "*" || names.includes(coll) ? coll : nearestName(coll, names);
  const meant = `${meantDb}.${meantColl}`;
  const isSlip = meantColl !== undefined && meant !== ns && !redaction.removes(meant, path);
  return { rule: JSON.stringify(ns), meant: isSlip ? meant : undefined };
}

async function unmatchedPath(
  client: MongoClient,
  { ns, path }: RedactionRule,
  sample: Sample,
  redaction: Redaction,
): Promise<Unmatched | undefined> {
  const covered = [...sample].filter(([each]) => matchesNamespace(ns, each));
  if (covered.some(([, { paths }]) => paths.has(path))) return undefined;
  for (const [each] of covered) if (await hasField(client, each, path)) return undefined;
  const shown = covered.flatMap(([each, { paths }]) => [...paths].filter((other) => !redaction.removes(each, other)));
  return { rule: `${JSON.stringify(path)} in ${ns}`, meant: nearestPath(path, shown) };
}

function verdictOn(unmatched: readonly Unmatched[]): Verdict {
  const rulesIn = (some: readonly Unmatched[]) => shortened(some.map(({ rule }) => rule)).join(", ");
  const slips = unmatched.filter(({ meant }) => meant !== undefined);
  if (slips.length > 0) {
    const meant = shortened(slips.map((slip) => JSON.stringify(slip.meant))).join(", ");
    throw new FeedError(
      "BAD_CONFIG",
      `These rules match nothing, and so hide nothing: ${rulesIn(slips)}.`,
      `Did you mean ${meant}?`,
    );
  }
  if (unmatched.length === 0) return "each names a collection and a field that exist";
  return { warning: `These rules match nothing yet: ${rulesIn(unmatched)}.`, fix: "Check their spelling." };
}

function shortened(items: readonly string[]): readonly string[] {
  if (items.length <= SHOWN_AT_MOST) return items;
  return [...items.slice(0, SHOWN_AT_MOST), `and ${items.length - SHOWN_AT_MOST} more`];
}
