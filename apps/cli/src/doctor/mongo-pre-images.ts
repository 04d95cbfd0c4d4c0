import type { Hello } from "@kova-feed/change-stream";
import { runCommand } from "@kova-feed/change-stream";
import { isFeedError } from "@kova-feed/protocol";
import { type Finding, finding } from "@kova-feed/runtime";
import type { Document, MongoClient } from "mongodb";

const SET_EXPIRY =
  "If the disk cannot hold that, set an expiry beyond your longest outage: db.adminCommand({ setClusterParameter: " +
  "{ changeStreamOptions: { preAndPostImages: { expireAfterSeconds: 259200 } } } })";

/** Pre-images are whole documents and lie outside the oplog's cap. Nothing here stops a relay, so it never fails. */
export function checkPreImages(client: MongoClient, { router }: Hello): Promise<Finding> {
  return finding("MongoDB pre-images", async () => {
    const size = router ? "Their size shows only on each shard." : await unlessRefused(sizeOf(client));
    const expiry = await unlessRefused(expiryOf(client));
    const facts = [
      size ?? "Their size cannot be read.",
      expiry === undefined
        ? "Their expiry cannot be read."
        : expiry === "off"
          ? "They have no expiry, so they are kept for as long as the oplog reaches, whatever their size."
          : `They expire after ${expiry} s.`,
    ].join(" ");
    const fixes = [
      ...(size === undefined ? ["Grant collStats on config.system.preimages."] : []),
      ...(expiry === undefined ? ["Grant getClusterParameter on the cluster."] : []),
      ...(expiry === "off" ? [SET_EXPIRY] : []),
    ];
    return fixes.length > 0 ? { warning: facts, fix: fixes.join(" ") } : facts;
  });
}

/** Hosted servers refuse these commands in ways of their own. */
function unlessRefused<T>(asking: Promise<T>): Promise<T | undefined> {
  return asking.catch((error) => {
    if (!isFeedError(error) || error.retriable) throw error;
    return undefined;
  });
}

async function sizeOf(client: MongoClient): Promise<string> {
  const command = { aggregate: "system.preimages", pipeline: [{ $collStats: { storageStats: {} } }], cursor: {} };
  const { cursor } = await runCommand(client.db("config"), command, { action: "read the size of pre-images" });
  const { size = 0, storageSize = 0 }: Document = cursor.firstBatch[0]?.storageStats ?? {};
  const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  return `They hold ${mebibytes(size)}, and take ${mebibytes(storageSize)} on disk.`;
}

async function expiryOf(client: MongoClient): Promise<number | "off"> {
  const command = { getClusterParameter: "changeStreamOptions" };
  const { clusterParameters } = await runCommand(client.db("admin"), command, {
    action: "read the expiry of pre-images",
  });
  return clusterParameters[0]?.preAndPostImages?.expireAfterSeconds ?? "off";
}
