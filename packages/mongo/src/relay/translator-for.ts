// Joins a translator to what the relay does about its events beside publishing them.

import { FeedError } from "@kova-feed/protocol";
import { OutageTracker } from "@kova-feed/runtime";
import type { OwedList } from "../backfill/image-repair.ts";
import { mayNotSeeShards } from "../shard-facts.ts";
import type { BackgroundChecks } from "./background-checks.ts";
import type { RelayContext } from "./context.ts";
import { ImageEnabler } from "./image-enabler.ts";
import { Translator } from "./translator.ts";

interface SessionParts {
  prefix: string;
  checks: BackgroundChecks;
  owedSnapshots: OwedList;
  needsKeys(): boolean;
  onCreated(ns: string): void;
  signal: AbortSignal;
}

export function translatorFor(context: RelayContext, parts: SessionParts): Translator {
  const { client, config, settings, selection, redaction, primary, logger } = context;
  const { prefix, checks, owedSnapshots, needsKeys, onCreated, signal } = parts;
  const enabler = config.images === "enable" ? new ImageEnabler(client, logger, signal) : undefined;
  const unlisted = new OutageTracker(logger, "");
  return new Translator({
    prefix,
    redaction,
    selection,
    viaRouter: primary.isRouter,
    exactNumbers: settings.numbers === "exact",
    needsKeys,
    onCreated,
    onSharded: () => {
      const { role } = primary.shardFacts;
      if (role === "blind shard" || role === "unknown") throw mayNotSeeShards();
    },
    mayLackImages: (ns, isFromOut) => {
      if (!selection.has(ns)) return;
      if (isFromOut) enabler?.enableAfterOut(ns);
      else enabler?.enable(ns);
      checks.surveySoon();
    },
    onImageless: (ns, id) => {
      if (!enabler || owedSnapshots.add(ns, id)) return;
      unlisted.failed(new FeedError("IMAGES_OFF", "Too many collections are owed snapshots.", `Backfill ${ns}.`));
    },
    onNotice: (notice) => {
      if (notice.kind === "images_off") logger.warn({ ns: notice.ns }, notice.message ?? "");
      else if (notice.kind === "gap") logger.error({ notice }, notice.message ?? "");
      else logger.info({ notice }, `${notice.kind} ${notice.ns}`);
    },
  });
}
