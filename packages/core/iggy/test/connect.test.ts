import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { settingsOf } from "@kova-feed/config";
import { FaultProxy, freePort, memoryLogger, overTcp, rawFeed, startIggy } from "@kova-feed/testkit";
import selfsigned from "selfsigned";
import { expect, test } from "vitest";
import { openStore } from "../src/connect.ts";
import { HttpClient } from "../src/http-client.ts";
import { loadSdk } from "../src/sdk.ts";

const hasSdk = (await loadSdk()) !== undefined;
const login = { username: "iggy", password: "iggy" };

async function listening(server) {
  const port = await freePort();
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { port, [Symbol.dispose]: () => server.close() };
}

test("another HTTP server is named as not Iggy, and never gets the password", async () => {
  const methods = [];
  using other = await listening(createServer((request, response) => response.end(`${methods.push(request.method)}`)));
  await using feed = await rawFeed({ config: { ...login, address: `http://127.0.0.1:${other.port}` } });
  await expect(feed.store.ensure()).rejects.toMatchObject({ code: "NOT_IGGY", retriable: false });
  expect(methods).toEqual(["GET"]);
});

test("a certificate that is not trusted is final, and the error says how to trust it", async () => {
  const { cert, private: key } = selfsigned.generate([{ name: "commonName", value: "localhost" }], { keySize: 2048 });
  using server = await listening(createTlsServer({ cert, key }));
  await using feed = await rawFeed({ config: { ...login, address: `https://127.0.0.1:${server.port}` } });
  await expect(feed.store.ensure()).rejects.toThrow("NODE_EXTRA_CA_CERTS");
});

test("a call whose reply never comes times out, and the next one works", async () => {
  await using iggy = await startIggy();
  await using proxy = await FaultProxy.start(overTcp() ? iggy.tcpPort : iggy.httpPort);
  await using feed = await rawFeed(iggy, { address: proxy.inFrontOf(iggy.config.address) });
  await feed.store.ensure();
  proxy.break("hold_replies");
  await expect(feed.store.records.info({ timeoutMs: 100 })).rejects.toMatchObject({ code: "UNREACHABLE" });
  proxy.heal();
  expect((await feed.store.records.info()).durable).toBe(true);
});

test("on 0.10 a poll waits for the next message", async () => {
  await using iggy = await startIggy({ standIn: "0.10" });
  await using feed = await rawFeed(iggy);
  await feed.store.ensure();
  const log = feed.store.records.log(0);
  expect(await log.poll({ offset: 0 }, 1)).toEqual([]);
  const waiting = log.poll({ offset: 0 }, 1, { waitMs: 60_000 });
  await feed.store.ensure();
  await feed.send("a");
  expect([log.longPolls, (await waiting).length]).toEqual([true, 1]);
});

test("without the SDK, port 8090 stands for HTTP on 3000, and any other gives both fixes", async ({ skip }) => {
  skip(hasSdk, "the SDK is installed");
  const logger = memoryLogger();
  await (await openStore(settingsOf({ ...login, address: "127.0.0.1:8090" }), logger)).close();
  expect(logger.lines).toEqual([expect.stringContaining("reached over HTTP at 127.0.0.1:3000")]);
  await expect(openStore(settingsOf({ ...login, address: "127.0.0.1:8091" }), logger)).rejects.toThrow(
    /HTTP API.*apache-iggy/,
  );
});

test("an HTTP port that was only guessed, and is closed, is retried with the fix for the guess", async () => {
  const client = new HttpClient(new URL(`http://127.0.0.1:${await freePort()}`), login, {
    guessFix: "Install the SDK.",
  });
  await expect(client.withLogin(async () => {})).rejects.toMatchObject({ retriable: true, fix: "Install the SDK." });
});

test("with the SDK, a server that does not speak its protocol is named", async ({ skip }) => {
  skip(!hasSdk, "the SDK is not installed");
  using other = await listening(createServer());
  await using feed = await rawFeed({ config: { ...login, address: `127.0.0.1:${other.port}` } });
  await expect.poll(() => feed.store.ensure().catch(({ code }) => code)).toBe("SDK_MISMATCH");
});

test("with the SDK, a proxy that hangs up while Iggy is away is waited for", async ({ skip }) => {
  skip(!hasSdk, "the SDK is not installed");
  using proxy = await listening(createTcpServer((socket) => socket.destroy()));
  await using feed = await rawFeed({ config: { ...login, address: `127.0.0.1:${proxy.port}` } });
  for (let tries = 0; tries < 10; tries++) await expect(feed.store.ensure()).rejects.toMatchObject({ retriable: true });
});
