import type { Redaction } from "@kova-feed/codec";
import { namespacesIn, shareCollection } from "@kova-feed/condition";
import { FeedError, type WebhookSection } from "@kova-feed/protocol";
import type { Verdict } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { hasField, nearestPath, type Sample } from "../sample/sample.ts";

/** Names each of a webhook's `fields` that its receiver would never get. */
export async function checkFields(
  client: MongoClient,
  { fields = [], when }: WebhookSection,
  sample: Sample,
  redaction: Redaction,
): Promise<Verdict> {
  const covered = [...sample].filter(([ns]) => shareCollection([ns], namespacesIn(when)));
  if (covered.length === 0)
    return { warning: "Its when.ns covers no collection that is published.", fix: "Check that name." };
  const isSent = async (path: string) => {
    // In a filter a number picks an element of an array, and in `fields` it does not.
    if (/\.\d+(\.|$)/.test(path)) return covered.some(([, { paths }]) => paths.has(path));
    for (const [ns, { paths }] of covered) {
      if (!redaction.removes(ns, path) && (paths.has(path) || (await hasField(client, ns, path)))) return true;
    }
    return false;
  };
  const unsent: string[] = [];
  for (const path of fields) if (!(await isSent(path))) unsent.push(path);
  if (unsent.length === 0) return "each of its fields exists";

  const shown = covered.flatMap(([ns, { paths }]) => [...paths].filter((path) => !redaction.removes(ns, path)));
  const others = shown.filter((path) => !fields.includes(path));
  const meant = unsent.flatMap((path) => nearestPath(path, others) ?? []);
  const reason = `These fields match nothing that is published: ${quoted(unsent)}.`;
  if (meant.length > 0) throw new FeedError("BAD_CONFIG", reason, `Did you mean ${quoted(meant)}?`);
  return { warning: reason, fix: "Check their spelling, the webhook's when.ns, and [feed.redact]." };
}

const quoted = (paths: readonly string[]) => paths.map((path) => JSON.stringify(path)).join(", ");
