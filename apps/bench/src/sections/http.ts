import { once } from "node:events";
import { createServer } from "node:http";
import { freePort, until } from "@kova-feed/testkit";
import { enter, interleave, leaveCheckpoint, measure, openArena, type Plan, scaled } from "../arena.ts";
import { createOrders, writeBacklog } from "../backlog.ts";
import { type Row, rateRows, rowsOf } from "../rows.ts";
import { MAIN } from "./throughput.ts";

const [CONCURRENCY, RECEIVER_MS] = [32, 100];

export async function overHttp(plan: Plan): Promise<Row[]> {
  await using arena = await openArena();
  const orders = await createOrders(arena.mongo.client);
  const { config } = await arena.feed({ http: { address: `127.0.0.1:${await freePort()}` } });
  await leaveCheckpoint(config);
  const documents = scaled(plan, MAIN.documents / 2);
  await writeBacklog(arena.mongo.client, orders, { ...MAIN, documents });
  const job = { config, events: documents * 3 };
  await measure("relay", job);
  const heard = await interleave(plan, {
    listener: () => measure("listener", job),
    async "HTTP group"() {
      await using gateway = enter("gateway", job);
      await gateway.prints("ready");
      return await measure("workers", job);
    },
  });
  const posted = await interleave(plan, {
    "what it allows": async () => (CONCURRENCY * 1000) / RECEIVER_MS,
    async webhook(round) {
      const [count, arrivalsMs] = [Math.min(job.events, CONCURRENCY * 50), [] as number[]];
      const receiver = createServer((request, response) => {
        arrivalsMs.push(performance.now());
        request.resume();
        setTimeout(() => response.end(), RECEIVER_MS);
      });
      const port = await freePort();
      await once(receiver.listen(port, "127.0.0.1"), "listening");
      const secret = btoa("twenty-four bytes or more");
      const webhook = {
        name: `w${round}`,
        url: `http://127.0.0.1:${port}`,
        secret,
        from: "start",
        concurrency: CONCURRENCY,
      };
      await using _gateway = enter("gateway", { ...job, config: { ...config, webhook: [webhook] } });
      await until("the receiver has had enough", () => arrivalsMs.length >= count);
      receiver.close().closeAllConnections();
      return (count * 1000) / (Number(arrivalsMs[count - 1]) - Number(arrivalsMs[0]) + RECEIVER_MS);
    },
  });
  return [...rateRows("Group over HTTP, 1 KB", heard), ...rowsOf("Webhook, 100 ms receiver", "events/s", posted)];
}
