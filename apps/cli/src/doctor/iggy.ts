import { randomBytes } from "node:crypto";
import { settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import type { NodeInfo, Store } from "@kova-feed/log";
import { FeedError, type FeedSection, isFeedError } from "@kova-feed/protocol";
import { type Finding, finding, type Verdict } from "@kova-feed/runtime";
import { checkStoredRules } from "./redaction.ts";

const KNOWN_VERSION = /^0\.(8|9|10)\b/;

export interface CheckedIggy extends AsyncDisposable {
  findings: Finding[];
  /** For further checks. Undefined if the login failed. */
  store: Store | undefined;
}

/** What `doctor` says of Iggy. It leaves nothing there but the stream. */
export async function checkIggy(config: FeedSection): Promise<CheckedIggy> {
  const warnings: string[] = [];
  const keep = (_: object, message: string) => void warnings.push(message);
  let store: Store | undefined;
  let version: string | undefined;
  let transport: string | undefined;
  const login = await finding("Iggy login", async () => {
    store = await openStore(settingsOf(config), { info: () => {}, warn: keep, error: keep });
    const server = await store.broker.describe();
    ({ version, transport } = server);
    return `accepted, over ${server.transport.toUpperCase()}`;
  });
  const closing = { [Symbol.asyncDispose]: async () => store?.close() };
  if (!store || login.level === "fail") return { findings: [login], store: undefined, ...closing };
  const opened = store;
  const nodes = await store.broker.nodes().catch(() => undefined);
  const findings = [
    login,
    ...(nodes ? [await finding("Iggy nodes", async () => checkNodes(nodes, transport))] : []),
    await finding("Iggy version", async () => checkVersion(version)),
    await finding("Iggy round trip", () => checkPermissions(opened, config)),
    await finding("Iggy durability", () => checkDurability(opened, warnings)),
    await finding("Iggy data", () => checkServed(opened)),
    await finding("Iggy topic", () => checkTopic(opened, config)),
    await finding("Redaction", () => checkStoredRules(opened, config)),
  ];
  return { findings, store, ...closing };
}

function checkNodes(nodes: readonly NodeInfo[], transport: string | undefined): Verdict {
  const roles = nodes.map(({ address, role }) => `${address} is ${role}`).join(", ");
  if (nodes.some(({ role }) => role === "foreign")) {
    throw new FeedError("BAD_CONFIG", `${roles}.`, "In feed.address, list only the nodes of one cluster.");
  }
  if (transport === "tcp") {
    const warning = `${roles}. Over TCP, a partition that another node leads takes no messages, as can happen after any failover.`;
    return { warning, fix: "Set feed.address to the nodes' HTTP addresses." };
  }
  const fix =
    "Bring it back. The feed needs a majority of the nodes, and a new topic may need the one with replica id 0.";
  return nodes.some(({ role }) => role === "down") ? { warning: `${roles}.`, fix } : roles;
}

function checkVersion(version: string | undefined): Verdict {
  if (version === undefined) return "not shown: it needs the HTTP API and the read_servers permission";
  return KNOWN_VERSION.test(version)
    ? version
    : { warning: `${version} is not a known version.`, fix: "Use Iggy 0.8 to 0.10." };
}

/** A config that has no publisher, webhook or copy may be meant for the commands that only read. */
async function checkPermissions(store: Store, { enabled, webhook = [], copy = [] }: FeedSection): Promise<Verdict> {
  try {
    return await roundTrip(store);
  } catch (error) {
    if (!isFeedError(error, "FORBIDDEN") || enabled || webhook.length + copy.length > 0) throw error;
  }
  await store.list("group");
  await store.records.info();
  await store.records.log(0).poll({ offset: 0 }, 1);
  return {
    warning: "This user can only read: tail, status and serve work, but not publishers, listeners or other commands.",
    fix: "For those, grant manage_topics and send_messages, and manage_streams while the stream does not exist.",
  };
}

/** Needs each permission that a publisher or a group does. */
async function roundTrip(store: Store): Promise<Verdict> {
  const payload = Buffer.from(randomBytes(8).toString("hex"));
  const topic = store.scratch(payload.toString());
  await topic.ensure();
  try {
    await topic.send(0, [{ payload, header: "doctor" }]);
    const [echo] = await topic.log(0).poll({ offset: 0 }, 1);
    if (echo?.payload.equals(payload) && echo.header === "doctor")
      return "created a topic, sent, polled and deleted it";
    throw new FeedError("REFUSED", "A message did not come back as it was sent.", "See Iggy's log.");
  } finally {
    await topic.delete();
  }
}

async function checkDurability({ records, notices }: Store, warnings: readonly string[]): Promise<Verdict> {
  for (const topic of [records, notices]) {
    if ((await topic.info())?.durable !== false) continue;
    const reason = `The topic "${topic.name}" is not durable: a crash of Iggy can lose what it has confirmed.`;
    throw new FeedError(
      "BAD_CONFIG",
      reason,
      "Delete it, or set another feed.topic, and Kova Feed creates a durable one.",
    );
  }
  return warnings.length > 0 ? { warning: warnings.join(" ") } : "what Iggy confirms is on its disk";
}

async function checkServed(store: Store): Promise<Verdict> {
  const topics = await store.topicNames();
  const groups = store.namesIn(topics, "group").flatMap((name) => {
    const letters = store.letterGenerationsIn(topics, name).map((each) => store.letters(each, 1));
    return [...Object.values(store.group(name, 1)), ...letters];
  });
  const relays = (await store.list("relay")).map((name) => store.relay(name).topic);
  const own = [store.records, store.notices, store.rules, store.hooks];
  for (const topic of [...own, ...relays, ...groups]) await topic.requireReadable();
  return "Iggy serves every message that it counts";
}

/** A key that is left out is not compared: it only matters to whoever creates the topic. */
async function checkTopic({ records }: Store, config: FeedSection): Promise<Verdict> {
  const info = await records.info();
  if (!info) return `"${records.name}" does not exist yet, and is created on first use`;
  const { retentionSeconds: kept } = info;
  const count = info.partitions.length;
  const shape = `${count} partition(s) and ${kept === undefined ? "Iggy's default retention" : retentionText(kept)}`;
  const otherRetention = config.retention && kept !== undefined && kept !== settingsOf(config).retentionSeconds;
  const ignored = [
    ...(config.partitions && config.partitions !== count ? [`partitions = ${config.partitions}`] : []),
    ...(otherRetention ? [`retention = "${config.retention}"`] : []),
  ];
  if (ignored.length === 0) return shape;
  return {
    warning: `The topic "${records.name}" has ${shape}, so this has no effect: ${ignored.join(", ")}.`,
    fix: "These keys apply when a topic is created. Give them the topic's values, or set another feed.topic.",
  };
}

function retentionText(seconds: number): string {
  if (seconds === Infinity) return "no expiry";
  const units = Object.entries({ d: 86_400, h: 3_600, m: 60 });
  const [unit, size] = units.find(([, size]) => seconds % size === 0) ?? ["s", 1];
  return `a retention of ${seconds / size}${unit}`;
}
