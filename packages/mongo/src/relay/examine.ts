import type { RelayConfig } from "@kova-feed/protocol";
import { type Finding, finding, settlesWithin } from "@kova-feed/protocol/internal";
import type { MongoClient } from "mongodb";
import { secondsOf } from "../cluster-time.ts";
import { type Hello, hello } from "../hello.ts";
import { oldestInOplog } from "../stream/history.ts";
import { tryStream } from "../stream/stream.ts";
import { clientFor, leaseNameFor } from "./connect.ts";
import { requireImages, survey } from "./images.ts";
import { Selection } from "./selection.ts";

const SHORT_WINDOW_HOURS = 24;

/** What `doctor` says of MongoDB. It changes nothing there. */
export async function examineMongo(config: RelayConfig): Promise<Finding[]> {
  let client: MongoClient | undefined;
  let server: Hello | undefined;
  try {
    const topology = await finding("MongoDB topology", async () => {
      client = clientFor(config);
      server = await hello(client);
      const name = leaseNameFor(server, config);
      const kind = server.router ? "a router" : "a replica set";
      return `${kind}, relayed as ${name}${server.primary ? "" : "; this member is not primary, so its relay stands by"}`;
    });
    if (!client || !server || topology.level === "fail") return [topology];
    const selection = new Selection(config);
    return [
      topology,
      await checkStream(client, server, selection),
      await checkImages(client, selection, config),
      await checkOplog(client, server),
    ];
  } finally {
    if (client) await settlesWithin(client.close(), 1_000);
  }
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
    const oldest = server.router ? undefined : await oldestInOplog(client);
    if (oldest === undefined) {
      return { warning: "The oplog cannot be read, so its window is unknown.", fix: "Grant find on local.oplog.rs." };
    }
    const hours = (secondsOf(server.now) - secondsOf(oldest)) / 3_600;
    const window = `reaches back ${hours.toFixed(1)} hours`;
    const fix = "Unless the set is that new, enlarge it with replSetResizeOplog.";
    return hours >= SHORT_WINDOW_HOURS ? window : { warning: `It ${window}: a longer outage may lose writes.`, fix };
  });
}
