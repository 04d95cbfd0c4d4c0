import { createHmac } from "node:crypto";
import { signAccess } from "@kova-feed/access";
import { createPublisher } from "@kova-feed/publisher";
import { until } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { eventsFrom, gatewayKit, headed, record } from "./gateway-kit.ts";

const kit = gatewayKit();
const secret = "a signing secret of enough length";
const http = { token: "reader", admin_token: "admin", signing_secret: secret };
const scope = { "db.c": { where: { user: "ada" }, fields: ["n"] } };
const signed = (more) => signAccess({ secret, expiresIn: "1h", scope, ...more });
const order = (lsn, user) => headed(record(lsn, { op: "insert", before: {}, after: { _id: lsn, user, n: lsn } }));
const adas = (lsn) => ({ op: "insert", ns: "db.c", id: lsn, before: {}, after: { _id: lsn, n: lsn }, lsn });
const bearing = (token) => ({ authorization: `Bearer ${token}` });

function jwt(claims, { alg = "HS256", key = secret } = {}) {
  const text = [{ alg }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${text}.${
    alg === "none"
      ? ""
      : createHmac(`sha${alg.slice(2)}`, key)
          .update(text)
          .digest("base64url")
  }`;
}
const exp = 4_102_444_800;

test("G14: a token gives its share as a parameter or as a bearer, also beside a token or cookie that reads all", async () => {
  await kit.feed.send(order(1, "ada"), order(2, "bob"));
  const gateway = await kit.serve({
    http: { ...http, signing_secret: ["the newer one, which is listed first", secret] },
  });
  const login = await fetch(`${gateway.url}/v1/session`, { method: "POST", headers: bearing("reader") });
  const cookie = login.headers.get("set-cookie");
  const access = await signed();
  for (const [query, headers] of [
    [{ access }, {}],
    [{}, bearing(access)],
    [{ access }, bearing("admin")],
    [{}, { ...bearing(access), cookie }],
  ]) {
    const reply = await gateway.get("/v1/changes", { from: "start", ...query }, headers);
    expect((await reply.json()).items).toEqual([adas(1)]);
  }
  expect((await gateway.get("/v1/changes", { access: "" }, { cookie })).status).toBe(401);
});

test("a token that is not right gets 401 with the reason, and is in no reply or log", async () => {
  const gateway = await kit.serve({ http });
  const kova_scope = scope;
  for (const [words, token] of [
    ["expired", jwt({ exp: 1, kova_scope })],
    ["HS256", jwt({ exp, kova_scope }, { alg: "none" })],
    ["HS256", jwt({ exp, kova_scope }, { alg: "HS512" })],
    ["another secret", jwt({ exp, kova_scope }, { key: "reader" })],
    ["claim exp", jwt({ kova_scope })],
    ["claim exp", jwt({ exp: "never", kova_scope })],
    ["milliseconds", jwt({ exp: exp * 1000, kova_scope })],
    ["claim kova_scope", jwt({ exp })],
    ["no collection", jwt({ exp, kova_scope: {} })],
    ["$numberLong", jwt({ exp, kova_scope: { "db.c": { where: { user: 2 ** 60 } } } })],
    ["is empty", jwt({ exp, kova_scope: { "db.c": { where: {} } } })],
    ["4096 bytes", jwt({ exp, kova_scope: { "db.c": { where: { user: "x".repeat(5_000) } } } })],
    ["comparisons", jwt({ exp, kova_scope: { "db.c": { where: { $or: Array(201).fill({ a: 1 }) } } } })],
  ]) {
    for (const reply of [
      await gateway.get("/v1/events", { access: token }),
      await gateway.get("/v1/changes", {}, bearing(token)),
    ]) {
      const text = await reply.text();
      expect(reply.status, words).toBe(401);
      expect(text).toContain(words);
      expect(text + JSON.stringify(kit.logger)).not.toContain(token.split(".")[1]);
    }
  }
});

test("a gateway with no signing secret refuses a token, and does not give everything instead", async () => {
  const gateway = await kit.serve();
  const access = await signed();
  for (const reply of [
    await gateway.get("/v1/changes", { access }),
    await gateway.get("/v1/changes", {}, bearing(access)),
  ]) {
    expect(reply.status).toBe(401);
    expect((await reply.json()).fix).toContain("signing_secret");
  }
});

test.each([
  [{ signing_secret: secret }, "without feed.http.token"],
  [{ token: "t", signing_secret: "short" }, "at least 32 characters"],
  [{ token: "x".repeat(32), signing_secret: "x".repeat(32) }, "the same as a token"],
])("a gateway does not start with %o", async (given, words) => {
  await expect(kit.serve({ http: given })).rejects.toThrow(words);
});

test("a token opens no route but the two that read changes", async () => {
  const gateway = await kit.serve({ http });
  const headers = bearing(await signed());
  const { paths } = await (await gateway.get("/openapi.json")).json();
  const guarded = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { security }]) => (security?.length === 0 ? [] : [[method, path]])),
  );
  const opened = [];
  for (const [method, path] of guarded) {
    const reply = await fetch(gateway.url + path.replace("{name}", "g"), { method, headers });
    await reply.body?.cancel();
    if (reply.status !== 403) opened.push(path);
  }
  expect(guarded.length).toBeGreaterThan(10);
  expect(opened).toEqual(["/v1/changes", "/v1/events"]);
});

test("a stream and a poll end with their token, and the cursor goes on under a new one", async () => {
  await kit.feed.store.ensure();
  await kit.feed.send(order(0, "bob"));
  const gateway = await kit.serve({ http });
  const access = await signed({ expiresIn: "3s" });
  const stream = await eventsFrom(gateway, { access });
  const polled = gateway.changes({ access, wait: 60, when: '{"op":"delete"}' });
  await kit.feed.send(order(1, "ada"));
  await stream.ended;
  await kit.feed.send(order(2, "ada"));
  expect(await polled).toMatchObject({ items: [] });
  expect((await gateway.get("/v1/events", { access })).status).toBe(401);
  const rest = await gateway.changes({ access: await signed(), after: stream.cursor });
  expect([...stream.items, ...rest.items]).toEqual([adas(1), adas(2)]);
});

test("one token cannot take more than 100 streams, and gets a closed one back", async () => {
  const gateway = await kit.serve({ http });
  const access = await signed();
  const streams = await Promise.all(Array.from({ length: 100 }, () => eventsFrom(gateway, { access })));
  expect((await gateway.get("/v1/changes", { access })).status).toBe(429);
  expect((await gateway.get("/v1/changes", { access: await signed() })).status).toBe(200);
  streams[0].close();
  await until("it has room again", async () => (await gateway.get("/v1/changes", { access })).ok);
});

test("a cursor that goes on under another scope gets one gap, since no change tells of what has entered or left", async () => {
  const gateway = await kit.serve({ http });
  const { cursor } = await gateway.changes({ access: await signed() });
  const access = await signed({ scope: { "db.c": { where: { user: { $in: ["ada", "bob"] } }, fields: ["n"] } } });
  const wider = await gateway.changes({ access, after: cursor });
  expect(wider.items).toEqual([{ kind: "gap", ns: "db.c", lsn: 0 }]);
  expect((await gateway.changes({ access, after: wider.cursor })).items).toEqual([]);
});

test("G14: a scope that tests a redacted field is refused, also once its stream is open", async () => {
  const gateway = await kit.serve({ http, redact: { "db.*": ["members.email"] } });
  const testing = (where) => signed({ scope: { "db.c": { where } } });
  const statusOf = async (where) => (await gateway.get("/v1/changes", { access: await testing(where) })).status;
  expect(await statusOf({ "members.0.email": { $ne: "a" } })).toBe(409);
  expect(await statusOf({ $nor: [{ members: { $elemMatch: { email: "a" } } }] })).toBe(409);
  expect(await statusOf({ members: { $elemMatch: { user: "ada" } } })).toBe(200);

  const stream = await eventsFrom(gateway, { access: await testing({ private: { $ne: true } }) });
  const config = { ...kit.feed.config, spool_dir: false, redact: { "db.c": ["private"] } };
  const hook = createPublisher({ config, role: () => "primary", logger: kit.logger });
  await stream.ended;
  await hook.close();
  expect(await statusOf({ private: { $ne: true } })).toBe(409);
});
