// A small document server in memory, with a primary and a follower. Only the lines around `this.feed` concern Kova Feed.
// It takes string ids. Run it, and try:
//   curl -X PUT localhost:4000/shop.orders/a -d '{"total": 5}'
//   curl -X POST localhost:4000/failover
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createPublisher, readConfig } from "kova-feed/publisher";

/** As MongoDB orders strings. @param {string} one @param {string} other */
const byBytes = (one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other));

class Node {
  /** @type {Map<string, Map<string, { _id: string }>>} */
  collections = new Map();
  // It must rise through restarts too. This server has no disk, so it starts from the clock.
  lsn = Date.now() * 1000;

  /** @param {import("kova-feed/publisher").Role} role */
  constructor(role) {
    this.role = role;
    this.feed = createPublisher({
      config: readConfig(),
      role: () => this.role,
      collections: (db) => [...this.collections.keys()].filter((ns) => ns.startsWith(`${db}.`)),
      scan: ({ ns, after, limit }) => ({ documents: this.documentsAfter(ns, after).slice(0, limit), lsn: this.lsn }),
    });
  }

  /** A real server would seek in its index. @param {string} ns @param {string | undefined} after */
  documentsAfter(ns, after) {
    const all = [...(this.collections.get(ns)?.values() ?? [])];
    return all
      .filter(({ _id }) => after === undefined || byBytes(_id, after) > 0)
      .sort((a, b) => byBytes(a._id, b._id));
  }

  /** Without `fields` it deletes. @param {number} lsn @param {string} ns @param {string} id @param {object} [fields] */
  apply(lsn, ns, id, fields) {
    const documents = this.collections.get(ns) ?? new Map();
    const before = documents.get(id);
    const after = fields && { ...fields, _id: id };
    if (!before && !after) return;
    if (after) documents.set(id, after);
    else documents.delete(id);
    this.collections.set(ns, documents);
    this.lsn = lsn;
    // A follower makes the same call, and its hook publishes nothing.
    const op = !before ? "insert" : after ? "update" : "delete";
    this.feed.committed({ lsn, writes: [{ op, ns, id, before, after }] });
  }
}

let primary = new Node("primary");
let follower = new Node("follower");
follower.lsn = primary.lsn;

function failOver() {
  [primary, follower] = [follower, primary];
  follower.role = "follower";
  primary.role = "primary";
}

const server = createServer(async (request, response) => {
  const [, ns = "", id = ""] = (request.url ?? "").split("/");
  const fields = request.method === "PUT" ? await json(request).catch(() => undefined) : undefined;
  const isWrite = /^\w+\.\w+$/.test(ns) && id !== "" && (request.method === "DELETE" || fields instanceof Object);
  if (request.method === "POST" && ns === "failover") failOver();
  else if (isWrite) {
    const lsn = primary.lsn + 1;
    for (const node of [primary, follower]) node.apply(lsn, ns, id, /** @type {object | undefined} */ (fields));
  } else response.statusCode = 400;
  response.end();
});
server.listen(Number(process.env.PORT ?? 4000), "127.0.0.1", () => console.log("listening"));
process.once("SIGTERM", async () => {
  server.close();
  await Promise.all([primary.feed.close(), follower.feed.close()]);
});
