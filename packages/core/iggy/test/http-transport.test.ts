import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { networkTransport } from "../src/http-transport.ts";

test("an idle connection is closed, though the server offers to keep it for an hour", async () => {
  const server = createServer({ keepAliveTimeout: 3_600_000 }, (_, response) => response.end("pong"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const transport = networkTransport(new URL(`http://127.0.0.1:${server.address().port}`));
  onTestFinished(() => transport.close().then(() => server.close()));

  const request = { method: "GET", path: "/ping", headers: {}, maxBytes: 100 };
  const reply = new Promise((resolve, reject) => transport.send(request, resolve, reject));
  const [socket] = await once(server, "connection");
  expect(await reply).toEqual({ status: 200, text: "pong" });
  await expect.poll(() => socket.destroyed).toBe(true);
});
