// What `doctor` says of each copy: of its target, and of the names in its config. It changes nothing.

import { clientFor, listMatching } from "@kova-feed/change-stream";
import { Redaction } from "@kova-feed/codec";
import {
  isCopied,
  type Plan,
  pathsToFind,
  problemsOfSlips,
  type SlipProblem,
  slipsInListing,
  stillUnseen,
  unwatchable,
} from "@kova-feed/copy";
import { requireLoads } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import { examineCopy } from "@kova-feed/postgres/doctor";
import { FeedError, type FeedSection, type RelayConfig } from "@kova-feed/protocol";
import { type Finding, finding, settlesWithin, type Verdict } from "@kova-feed/runtime";
import { hasField, read } from "../sample/sample.ts";

const SAMPLE = 20;

/** `store` is undefined when Iggy cannot be used. */
export async function checkCopies(config: FeedSection, store: Store | undefined): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { name } of config.copy ?? []) {
    const copy = examineCopy(config, name);
    const target = async () =>
      `PostgreSQL ${await copy.target(store)} accepts the login, and the user may create and write its tables`;
    const names = async () =>
      verdictOn(config.relay?.uri ? await slipsInMongo(config.relay, copy.plan(), config) : await copy.slips());
    const first = await finding(`Copy ${name}`, target);
    findings.push(first);
    if (store && !config.relay) findings.push(await finding(`Copy ${name}, loads`, () => checkLoads(store)));
    if (first.level !== "fail") findings.push(await finding(`Copy ${name}, names`, names));
  }
  return findings;
}

async function checkLoads(store: Store): Promise<Verdict> {
  const obstacle = await requireLoads(store);
  return obstacle ? { warning: obstacle.reason, fix: obstacle.fix } : "the publisher can serve them";
}

/** `slips` is undefined if nothing has looked. */
function verdictOn(slips: readonly SlipProblem[] | undefined): Verdict {
  if (!slips) return { warning: "They are not checked yet.", fix: "Start the copy, or put [feed.relay] in this file." };
  const fault = slips.find(({ code, nearest }) => nearest || code === "UNWATCHABLE");
  if (fault) throw new FeedError(fault.code as FeedError["code"], fault.reason, fault.fix);
  if (!slips[0]) return "each collection and field that the config names exists";
  return {
    warning: slips
      .map(({ reason }) => reason)
      .slice(0, 5)
      .join(" "),
    fix: slips[0].fix,
  };
}

async function slipsInMongo(relay: RelayConfig, plan: Plan, { redact }: FeedSection): Promise<SlipProblem[]> {
  const client = clientFor(relay);
  const redaction = new Redaction(redact);
  try {
    const listing = await listMatching(client, [...plan.sections.keys()]);
    const unfit = Object.entries(listing.others).filter(([ns]) => plan.sections.has(ns));
    const tables = [];
    for (const ns of listing.collections.filter((each) => isCopied(plan, each))) {
      const paths = pathsToFind(plan, ns, (path) => !redaction.removes(ns, path));
      const sample = paths.length > 0 ? await read(client, ns, [{ $limit: SAMPLE }]) : [];
      const slips = [];
      for (const slip of stillUnseen(paths, sample, paths))
        if (!(await hasField(client, ns, slip.name))) slips.push(slip);
      if (sample.length > 0) tables.push({ ns, slips });
    }
    return [
      ...unfit.map(([ns, type]) => unwatchable(ns, type)),
      ...problemsOfSlips(plan, slipsInListing(plan, listing), tables),
    ];
  } finally {
    await settlesWithin(client.close(), 1_000);
  }
}
