// Keeps shop.orders in a Meilisearch index, each with its customer's name. See docs/guides/search-index.md.
import { setTimeout as sleep } from "node:timers/promises";
import { listen, readConfig } from "kova-feed/listener";

const { MEILI_URL = "http://127.0.0.1:7700", MEILI_KEY = "" } = process.env;
const INDEXES = new Map([
  ["shop.customers", "customers"],
  ["shop.orders", "orders"],
]);
const PAGE = 1_000;

/** Undefined for what does not exist. @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
async function ask(method, path, body) {
  const headers = { "content-type": "application/json", ...(MEILI_KEY && { authorization: `Bearer ${MEILI_KEY}` }) };
  const signal = AbortSignal.timeout(10_000);
  const reply = await fetch(MEILI_URL + path, { method, headers, body: JSON.stringify(body), signal });
  const answer = /** @type {any} */ (await reply.json());
  if (!reply.ok && reply.status !== 404) throw new Error(`Meilisearch refused ${path}: ${answer.message}`);
  return reply.ok ? answer : undefined;
}

/** Meilisearch only queues a write, so this waits until it is done. @param {string} method @param {string} path @param {unknown} body */
async function write(method, path, body) {
  const { taskUid } = await ask(method, path, body);
  for (; ; await sleep(20)) {
    const { status, error } = await ask("GET", `/tasks/${taskUid}`);
    if (status === "succeeded") return;
    if (status === "failed" || status === "canceled") throw new Error(`Meilisearch failed ${path}: ${error?.message}`);
  }
}

/** It has only the characters that an id may have, and is safe in a filter. @param {unknown} id */
const keyOf = (id) => Buffer.from(JSON.stringify(id ?? null)).toString("base64url");

/** @param {string} index @param {object[]} documents */
const put = (index, documents) => write("POST", `/indexes/${index}/documents?primaryKey=key`, documents);

/** @param {string} customer @param {unknown} customerName */
async function rename(customer, customerName) {
  for (let offset = 0; ; offset += PAGE) {
    const query = { filter: `customer = "${customer}"`, fields: ["key"], offset, limit: PAGE };
    const { results } = await ask("POST", "/indexes/orders/documents/fetch", query);
    const renamed = results.map((/** @type {object} */ order) => ({ ...order, customerName }));
    if (renamed.length > 0) await write("PUT", "/indexes/orders/documents", renamed);
    if (renamed.length < PAGE) return;
  }
}

/** @param {string} index @param {import("kova-feed/listener").Change[]} changes @param {string} load */
async function store(index, changes, load) {
  // Each document's last change is its state. An update without its image is followed by a snapshot.
  const known = changes.filter(({ ns, op, after }) => INDEXES.get(ns) === index && (op === "delete" || after));
  const latest = new Map(known.map((change) => [change.key, change]));
  const gone = [];
  /** @type {{ key: string, load: string, name?: unknown }[]} */
  const documents = [];
  for (const { op, before, after } of latest.values()) {
    if (op === "delete" && !before)
      throw new Error("A delete has no image. Run: kova-feed groups seek search snapshot");
    if (op === "delete") gone.push(keyOf(before?._id));
    else documents.push({ key: keyOf(after?._id), load, ...(await fieldsFor(index, after ?? {})) });
  }
  if (documents.length > 0) await put(index, documents);
  if (gone.length > 0) await write("POST", `/indexes/${index}/documents/delete-batch`, gone);
  if (index !== "customers") return;
  for (const { key, name } of documents) await rename(key, name);
  for (const key of gone) await rename(key, null);
}

/** @param {string} index @param {Record<string, unknown>} document @returns {Promise<Record<string, unknown>>} */
async function fieldsFor(index, { _id, name = null, customerId, status }) {
  if (index === "customers") return { name };
  const customer = keyOf(customerId);
  const known = await ask("GET", `/indexes/customers/documents/${customer}`);
  return { _id, status, customer, customerName: known?.name ?? null };
}

const currentLoad = async () => (await ask("GET", "/indexes/loads/documents/current"))?.load;

for (const index of INDEXES.values())
  await write("PATCH", `/indexes/${index}/settings`, { filterableAttributes: ["customer", "load"] });

const listener = await listen({
  config: readConfig(),
  group: "search",
  when: { ns: [...INDEXES.keys()] },
  from: "snapshot",
  snapshots: true,
  // One member handles everything in order, so a rename cannot race with an order of that customer.
  wholeTransactions: true,
  batchSize: 500,
  async onBatch(changes) {
    const load = await currentLoad();
    for (const index of INDEXES.values()) await store(index, changes, load);
  },
  async onNotice({ kind, ns = "", to = "", load }) {
    const index = INDEXES.get(ns);
    const isReplaced = ["drop", "rename"].includes(kind) && (index || INDEXES.has(to) || ns === "shop");
    if (kind === "gap" || isReplaced)
      throw new Error(`There was a ${kind}. Run: kova-feed groups seek search snapshot`);
    // Only the group's own load has a mark. Its id is kept in Meilisearch, so that it outlasts a crash.
    if (!index || !load?.mark) return;
    if (kind === "backfill_start") await put("loads", [{ key: "current", load: load.id }]);
    if (kind === "backfill_end")
      await write("POST", `/indexes/${index}/documents/delete`, { filter: `load != "${load.id}"` });
  },
});
console.log("listening");
process.once("SIGTERM", () => listener.stop());
await listener.done;
