import { randomBytes } from "node:crypto";
import { Store } from "@kova-feed/iggy";
import { type FeedConfig, FeedError } from "@kova-feed/protocol";
import { type Finding, finding, settingsOf, type Verdict } from "@kova-feed/protocol/internal";

const KNOWN_VERSION = /^0\.(8|9|10)\b/;

/** What `doctor` says of Iggy. It leaves nothing there but the stream. */
export async function examineIggy(config: FeedConfig): Promise<Finding[]> {
  const warnings: string[] = [];
  const keep = (_: object, message: string) => void warnings.push(message);
  let store: Store | undefined;
  let version: string | undefined;
  const login = await finding("Iggy login", async () => {
    store = await Store.open(settingsOf(config), { info: () => {}, warn: keep, error: keep });
    const server = await store.broker.describe();
    version = server.version;
    return `accepted, over ${server.transport.toUpperCase()}`;
  });
  try {
    if (!store || login.level === "fail") return [login];
    const opened = store;
    return [
      login,
      await finding("Iggy version", async () => checkVersion(version)),
      await finding("Iggy round trip", () => roundTrip(opened)),
      await finding("Iggy durability", () => checkDurability(opened, warnings)),
    ];
  } finally {
    await store?.close();
  }
}

function checkVersion(version: string | undefined): Verdict {
  if (version === undefined) return "not shown: it needs the HTTP API and the read_servers permission";
  return KNOWN_VERSION.test(version)
    ? version
    : { warning: `${version} is not a known version.`, fix: "Use Iggy 0.8 to 0.10." };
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
