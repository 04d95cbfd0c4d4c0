// A web server that caches orders, and pushes each user the changes to their own. Run any number of instances.
// It trusts the header x-forwarded-user, as a login proxy sets it.
import { createServer } from "node:http";
import { listen, readConfig } from "kova-feed/listener";
import { MongoClient } from "mongodb";

const client = new MongoClient(process.env.MONGO_URI ?? "mongodb://127.0.0.1:27017/?replicaSet=rs0");
/** @type {import("mongodb").Collection<{ _id: string, user: string }>} */
const orders = client.db("shop").collection("orders");
const MOST_CACHED = 10_000;
/** @type {Map<string, Promise<{ user: string } | null>>} */
const cache = new Map();
/** @type {Map<import("node:http").ServerResponse, string>} */
const browsers = new Map();

const listener = await listen({
  config: readConfig(),
  when: { ns: "shop.orders" },
  notices: "matching",
  onChange({ key, op, before, after }) {
    cache.delete(key);
    for (const [browser, user] of browsers) {
      const isTheirs = after?.user === user;
      if (!isTheirs && before?.user !== user) continue;
      // A browser that takes nothing is cut off. It reconnects, and loads its orders again.
      if (browser.writableLength > 1_000_000) browser.destroy();
      else browser.write(`data: ${JSON.stringify({ op, id: key, order: isTheirs ? after : null })}\n\n`);
    }
  },
  onNotice() {
    cache.clear();
    for (const browser of browsers.keys()) browser.destroy();
  },
});

/** The promise is cached, not its result, so that a change during the read removes it. @param {string} _id */
function orderOf(_id) {
  if (cache.size >= MOST_CACHED) cache.clear();
  const order = cache.get(_id) ?? orders.findOne({ _id });
  cache.set(_id, order);
  order.catch(() => cache.delete(_id));
  return order;
}

const server = createServer(async ({ url = "", headers }, response) => {
  const user = headers["x-forwarded-user"];
  if (typeof user !== "string") return response.writeHead(401).end();
  if (url === "/events") {
    browsers.set(response, user);
    response.on("close", () => browsers.delete(response));
    return response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  }
  const order = await orderOf(url.replace("/orders/", "")).catch(() => undefined);
  if (order?.user === user) response.end(JSON.stringify(order));
  else response.writeHead(order === undefined ? 503 : 404).end();
}).listen(Number(process.env.PORT ?? 3001), "127.0.0.1", () => console.log("listening"));

process.once("SIGTERM", () => listener.stop());
await listener.done.finally(() => {
  server.close().closeAllConnections();
  return client.close();
});
