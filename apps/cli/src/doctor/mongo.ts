import {
  clientFor,
  type Hello,
  hello,
  leaseNameFor,
  oldestInOplog,
  requireImages,
  Selection,
  secondsOf,
  survey,
  tryStream,
  unusedPreferenceIn,
} from "@kova-feed/change-stream";
import type { Store } from "@kova-feed/log";
import { FeedError, type RelayConfig } from "@kova-feed/protocol";
import { type Finding, finding, settlesWithin } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { checkCollMod } from "./mongo-collmod.ts";
import { checkCheckpoint } from "./mongo-history.ts";
import { checkPreImages } from "./mongo-pre-images.ts";
import { checkShards } from "./mongo-shards.ts";

const SHORT_WINDOW_HOURS = 24;

/** What `doctor` says of MongoDB. It changes nothing there. `store` is undefined when Iggy cannot be used. */
export async function checkMongo(config: RelayConfig, store: Store | undefined): Promise<Finding[]> {
  const selection = new Selection(config);
  const selected = await checkSelection(selection);
  let client: MongoClient | undefined;
  let server: Hello | undefined;
  try {
    const topology = await finding("MongoDB topology", async () => {
      client = clientFor(config);
      server = await hello(client);
      const name = leaseNameFor(server, config);
      const kind = server.router ? "a router" : "a replica set";
      const role = server.primary ? "" : "; this member is not primary, so its relay stands by";
      const found = `${kind}, relayed as ${name}${role}`;
      const unused = unusedPreferenceIn(config.uri);
      return unused ? { warning: `It is ${found}. ${unused}`, fix: "Remove them from the URI." } : found;
    });
    if (!client || !server || topology.level === "fail") return [selected, topology];
    return [
      selected,
      topology,
      await checkStream(client, server, selection),
      ...(await checkShards(client, server, selection)),
      await checkImages(client, selection, config),
      ...(config.images === "enable" ? [await checkCollMod(client, selection)] : []),
      await checkPreImages(client, server),
      // Each shard has an oplog of its own, which a router does not show.
      ...(server.router ? [] : [await checkOplog(client, server)]),
      await checkCheckpoint(client, { config, selection, store, name: leaseNameFor(server, config) }),
    ];
  } finally {
    if (client) await settlesWithin(client.close(), 1_000);
  }
}

function checkSelection({ include, cancelled }: Selection): Promise<Finding> {
  return finding("Selection", async () => {
    if (cancelled.length === 0) return `${include.join(", ") || "every collection"}, less what exclude names`;
    const fix = "Take it out of exclude or of include: exclude always wins.";
    const covered = `exclude covers ${cancelled.join(", ")}`;
    if (cancelled.length < include.length) return { warning: `${covered}, which include names.`, fix };
    throw new FeedError("BAD_CONFIG", `${covered}, which is all of include, so nothing is published.`, fix);
  });
}

function checkStream(client: MongoClient, server: Hello, { target }: Selection): Promise<Finding> {
  return finding("MongoDB privileges", async () => {
    await tryStream(client, server, target);
    return `may read the change stream of ${target.db ?? "every database"}`;
  });
}

function checkImages(client: MongoClient, selection: Selection, config: RelayConfig): Promise<Finding> {
  return finding("MongoDB images", async () => {
    const found = await survey(client, selection);
    requireImages(found, config);
    const { withoutImages, warnings } = found;
    const outcome = config.images === "enable" ? "the relay turns them on" : "their images will be null";
    const off = withoutImages.length > 0 ? [`${withoutImages.length} collection(s) keep none: ${outcome}.`] : [];
    return off.length + warnings.length > 0 ? { warning: [...off, ...warnings].join(" ") } : "on for every collection";
  });
}

function checkOplog(client: MongoClient, server: Hello): Promise<Finding> {
  return finding("MongoDB oplog", async () => {
    const oldest = await oldestInOplog(client);
    if (oldest === undefined) {
      return { warning: "The oplog cannot be read, so its window is unknown.", fix: "Grant find on local.oplog.rs." };
    }
    const hours = (secondsOf(server.now) - secondsOf(oldest)) / 3_600;
    const window = `reaches back ${hours.toFixed(1)} hours`;
    const fix = "Unless the set is that new, enlarge it with replSetResizeOplog.";
    return hours >= SHORT_WINDOW_HOURS ? window : { warning: `It ${window}: a longer outage may lose writes.`, fix };
  });
}
