// Carries the signed-in user from a web request into a Mongoose transaction, so that the record says who deleted the order.
//   MONGO_URI=mongodb://127.0.0.1:27017/shop?replicaSet=rs0 PORT=3000 node who-deleted-it.js
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { annotate } from "kova-feed/mongo";
import mongoose from "mongoose";

await mongoose.connect(process.env.MONGO_URI ?? "");
const Order = mongoose.model("Order", new mongoose.Schema({ _id: String }, { autoCreate: false }));

/** @type {AsyncLocalStorage<{ actor: string, requestId: string }>} */
const requests = new AsyncLocalStorage();

/** Use it for every transaction. @param {(session: mongoose.ClientSession) => Promise<unknown>} work */
function annotated(work) {
  return mongoose.connection.transaction(async (session) => {
    await annotate(mongoose.connection.getClient().db(), session, requests.getStore() ?? { actor: "system" });
    await work(session);
  });
}

const server = createServer((request, response) => {
  // A proxy in front has signed the user in. Put your own session middleware here.
  const actor = request.headers["x-forwarded-user"];
  const [, id] = /^\/orders\/([\w-]+)$/.exec(request.url ?? "") ?? [];
  if (typeof actor !== "string") return response.writeHead(401).end();
  if (request.method !== "DELETE" || !id) return response.writeHead(404).end();
  return requests
    .run({ actor, requestId: randomUUID() }, () => annotated((session) => Order.deleteOne({ _id: id }, { session })))
    .then(
      () => response.writeHead(204).end(),
      () => response.writeHead(500).end(),
    );
});
server.listen(Number(process.env.PORT), "127.0.0.1", () => console.log("listening"));
process.once("SIGTERM", () => server.close(() => mongoose.disconnect()));
