// init, dev and run, and what doctor says of secrets.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { signAccess } from "@kova-feed/access";
import { readConfig } from "@kova-feed/config";
import { listen } from "@kova-feed/listener";
import { Child, configFile, freePort, memoryLogger, scratchDirectory } from "@kova-feed/testkit";
import { finished, kovaFeed, owned, relayKit } from "@kova-feed/testkit/kit";
import { expect, inject, onTestFinished, test } from "vitest";

const kit = relayKit();
const USER = { _id: 1, name: "Ada", passwordHash: "hunter2", auth: { API_KEY: "hunter3" } };

function project() {
  const directory = scratchDirectory();
  onTestFinished(() => directory[Symbol.dispose]());
  const cwd = directory.path;
  const start = (args, env) =>
    owned(new Child([inject("bundledCommand"), ...args], { cwd, env: { XDG_STATE_HOME: cwd, ...env } }));
  return { path: join(cwd, "kova.toml"), start };
}

const uriOfDatabase = () => kit.mongo.uri.replace("/?", `/${kit.name}?`);

async function findings(redact) {
  const doctor = await finished(kit.config({}, { redact }), "doctor", "--json");
  expect(doctor.stdout).not.toContain("hunter");
  return Object.fromEntries(JSON.parse(doctor.stdout).findings.map((each) => [each.check, each]));
}

test("init hides what looks like a secret, prints no value, and never overwrites", async () => {
  await kit.db.collection("users").insertOne(USER);
  await kit.db.collection("sessions").insertOne({ _id: "hunter4" });
  const { path, start } = project();
  const init = start(["init", "--uri", uriOfDatabase(), "--yes"]);
  expect(await init.ended, init.stderr).toBe(0);
  expect(init.stdout + readFileSync(path, "utf8")).not.toContain("hunter");
  expect(readConfig(path)).toMatchObject({
    relay: { include: [`${kit.name}.*`], exclude: [`${kit.name}.sessions`] },
    redact: { [`${kit.name}.users`]: ["auth.API_KEY", "passwordHash"] },
  });
  expect(statSync(path).mode & 0o777).toBe(0o600);
  writeFileSync(path, "# mine");
  expect(await start(["init", "--uri", uriOfDatabase()]).ended).toBe(1);
  expect(readFileSync(path, "utf8")).toBe("# mine");
});

test("doctor names the secrets that would be published", async () => {
  await kit.db.collection("users").insertOne(USER);
  const users = `${kit.name}.users`;
  expect((await findings({ [users]: ["auth"] })).Secrets).toMatchObject({
    level: "warn",
    detail: expect.stringContaining(`"${users}" = ["passwordHash"]`),
  });
  const covered = await findings({ [`${kit.name}.*`]: ["auth", "passwordHash"], [users]: ["tomorrow"] });
  expect(covered.Secrets.level).toBe("ok");
  expect(covered["Redaction rules"].level).toBe("warn");
});

test.each([
  ["user", "passwordHash", "users"],
  ["users", "passwordhash", "passwordHash"],
  ["users", "API_KEY", "auth.API_KEY"],
  ["*", "pasword_hash", "passwordHash"],
])("doctor fails on the rule for %s and %s", async (collection, path, meant) => {
  await kit.db.collection("users").insertOne(USER);
  const found = await findings({ [`${kit.name}.${collection}`]: [path] });
  expect(found["Redaction rules"]).toMatchObject({ level: "fail", fix: expect.stringContaining(`${meant}"?`) });
});

test("run does not start with a slip in a rule that leaves a secret published", async () => {
  await kit.db.collection("users").insertOne(USER);
  const run = await finished(kit.config({}, { redact: { [`${kit.name}.users`]: ["passwordhash"] } }), "run");
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean "passwordHash"?') });
});

test("a scope is refused while no relay publishes its collection", async () => {
  const http = { address: `127.0.0.1:${await freePort()}`, token: "t", signing_secret: "s".repeat(32) };
  owned(kovaFeed(kit.config({ exclude: [`${kit.name}.carts`] }, { http }), "run"));
  const statusOf = async (name) => {
    const access = await signAccess({
      secret: http.signing_secret,
      expiresIn: "1h",
      scope: { [`${kit.name}.${name}`]: {} },
    });
    return (await fetch(`http://${http.address}/v1/changes?access=${access}`)).status;
  };
  await expect.poll(() => statusOf("carts")).toBe(409);
  await expect.poll(() => statusOf("orders")).toBe(200);
});

test("doctor names a webhook's fields that match nothing", async () => {
  await kit.orders.insertOne({ _id: 1, status: "new", address: { city: "Oslo" }, ssn: "1" });
  const lists = { right: ["_id", "status", "address.city"], slip: ["status", "city"], unsent: ["tomorrow", "ssn"] };
  const secret = btoa("twenty-four bytes or more");
  const webhook = Object.entries(lists).map(([name, fields]) => ({ name, fields, url: "http://127.0.0.1:1", secret }));
  const doctor = await finished(kit.config({}, { webhook, redact: { [kit.ns]: ["ssn"] } }), "doctor", "--json");
  expect(JSON.parse(doctor.stdout).findings.filter(({ check }) => check.startsWith("Webhook "))).toMatchObject([
    { level: "ok" },
    { level: "fail", fix: 'Did you mean "address.city"?' },
    { level: "warn", detail: expect.stringContaining('"tomorrow", "ssn"') },
  ]);
});

test("a listener goes on through a stop and a kill of dev, and starts anew after a reset", async () => {
  const { path, start } = project();
  await start(["init", "--uri", uriOfDatabase()]).ended;
  const address = `http://127.0.0.1:${await freePort()}`;
  const page = `127.0.0.1:${await freePort()}`;
  const startDev = async (...flags) => {
    const dev = start(["dev", ...flags], { KOVA_FEED_ADDRESS: address, KOVA_FEED_HTTP_ADDRESS: page });
    await dev.prints('"publishing"');
    await dev.prints("Serving on");
    return dev;
  };
  const heard = new Set();
  const options = { config: { ...readConfig(path), address }, group: "g", logger: memoryLogger() };
  const startListener = async () => owned(await listen({ ...options, onChange: ({ id }) => void heard.add(id) }));
  const writeAndHear = async (_id, between) => {
    await kit.orders.insertOne({ _id });
    const result = await between?.();
    await expect.poll(() => heard.has(_id)).toBe(true);
    return result;
  };
  let dev = await startDev();
  expect(dev.stderr).toContain("not for production");
  expect((await fetch(`http://${page}/`)).status).toBe(200);
  const listener = await startListener();
  await writeAndHear(1);
  expect(await dev.stop()).toBe(0);
  dev = await writeAndHear(2, startDev);
  await dev.kill();
  dev = await writeAndHear(3, startDev);
  expect(listener.status().state).toBe("active");
  await listener.stop();
  await dev.stop();
  await startDev("--reset");
  await startListener();
  await writeAndHear(4);
});

test.each([
  [{ address: "http://iggy.invalid:3000" }, "only over plain HTTP"],
  [{}, "If Iggy is there, use `kova-feed run`"],
])("dev refuses %j", async (more, message) => {
  const dev = project().start(["dev", "--config", configFile(kit.config({}, { address: kit.iggy.httpUrl, ...more }))]);
  expect(await dev.ended).toBe(1);
  expect(dev.stderr).toContain(message);
});

test("run has the relay and the gateway in one process, and ends if either fails", async () => {
  const http = { address: `127.0.0.1:${await freePort()}` };
  const run = owned(kovaFeed(kit.config({}, { http }), "run"));
  await run.prints('"publishing"');
  await run.prints("Serving on");
  await kit.orders.insertOne({ _id: "a" });
  await expect
    .poll(async () => (await fetch(`http://${http.address}/v1/changes?from=start`)).text())
    .toContain('"id":"a"');
  expect(await finished(kit.config({}, { http }), "run")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(http.address),
  });
  expect(await run.stop()).toBe(0);
  expect((await finished(kit.feed.config, "run")).stderr).toContain("nothing to run");
});
