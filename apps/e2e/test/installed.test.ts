// The package as its users get it, outside the checkout.
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { listen } from "@kova-feed/listener";
import {
  Child,
  chromiumProgram,
  configFile,
  freePort,
  hasPostgres,
  scratchDirectory,
  startPostgres,
} from "@kova-feed/testkit";
import { blocksIn, ROOT } from "@kova-feed/testkit/docs";
import { IMAGES, owned, relayKit } from "@kova-feed/testkit/kit";
import { Double, Long } from "mongodb";
import { chromium } from "playwright-core";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { expectWholePackage, install, PUBLISHED, packed, run, tool, typeCheck } from "./installing.ts";

const kit = relayKit();
const project = join(scratchDirectory().path, "project");

beforeAll(async () => {
  await install(project, await packed());
  symlinkSync(realpathSync(join(ROOT, "apps/e2e/node_modules/mongoose")), join(project, "node_modules/mongoose"));
}, 600_000);

function start(program, args, env) {
  // The project has no SDK.
  const config = kit.config({ include: [`${kit.name}.*`, "shop.*"], numbers: "exact" }, { address: kit.iggy.httpUrl });
  cpSync(configFile(config), join(project, "kova.toml"));
  return owned(new Child(args, { cwd: project, program, env }));
}
const command = (...args) => start(join(project, "node_modules/.bin/kova-feed"), args);

test("it has its exports, with types, and its command", () => expectWholePackage(project));

test("each link in its README, guides and reference leads to a file in it, and to a heading there", () => {
  const installed = join(project, "node_modules/kova-feed");
  const pagesIn = (folder) => readdirSync(join(installed, folder)).map((name) => `${folder}/${name}`);
  const anchorsIn = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const dead = ["README.md", ...pagesIn("docs/guides"), ...pagesIn("docs/reference")].flatMap((page) =>
    [...readFileSync(join(installed, page), "utf8").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(
      ([link, file, anchor]) => {
        const target = join(installed, file ? join(dirname(page), file) : page);
        return existsSync(target) && (!anchor || anchorsIn(target).includes(anchor)) ? [] : `${page} ${link}`;
      },
    ),
  );
  expect(dead).toEqual([]);
});

test("the guide's test of a service passes, and leaves no handle open", async () => {
  const [service, spec] = blocksIn("docs/guides/testing-a-service.md", "js");
  writeFileSync(join(project, "shipping.js"), service);
  writeFileSync(join(project, "shipping.test.js"), spec);
  onTestFinished(() => kit.mongo.client.db("shop_test").dropDatabase());
  // Node ends this process only once nothing is left open.
  const child = start(process.execPath, ["shipping.test.js"], { MONGO_URI: kit.mongo.uri });
  expect(await child.ended, child.stdout + child.stderr).toBe(0);
  expect(child.stdout).toContain("pass 1");
});

test("the example server feeds a listener, a total and a verified copy through a failover", async ({ skip }) => {
  skip(!(await hasPostgres()), "There is no PostgreSQL, Docker or micromamba here.");
  cpSync(join(ROOT, "examples"), project, { recursive: true });
  const { pool, port, url } = owned(await startPostgres());
  const copy = [{ name: "c", to: url, schema: "copied", tables: { "shop.*": {} } }];
  const config = { ...kit.feed.config, address: kit.iggy.httpUrl, spool_dir: false, copy };
  cpSync(configFile(config), join(project, "kova.toml"));
  const env = { PGHOST: "127.0.0.1", PGPORT: String(port), PGUSER: "postgres", PORT: String(await freePort()) };
  const node = (...args) => owned(new Child(args, { cwd: project, env }));
  const ask = (method, path, body) =>
    fetch(`http://127.0.0.1:${env.PORT}/${path}`, { method, body: JSON.stringify(body) });
  await node("document-server.js").prints("listening");
  for (let id = 0; id < 300; id++) await ask("PUT", `shop.orders/${id}`, { total: 1 });
  const heard = [];
  const onChange = ({ id }) => void heard.push(id);
  owned(await listen({ config, group: "g", when: { changed: { total: { from: 1, to: 2 } } }, onChange }));
  await node("revenue.js").prints("listening");
  const copying = node("node_modules/.bin/kova-feed", "copy");
  for (let id = 0; id < 300; id++) {
    if (id % 100 === 50) {
      // A node that steps down before it has told Iggy that it was primary sends its writes late, with a gap.
      await expect.poll(() => heard.at(-1)).toBe(String(id % 3 === 1 ? id - 2 : id - 1));
      await ask("POST", "failover");
    }
    await ask(id % 3 ? "PUT" : "DELETE", `shop.orders/${id}`, { total: 2 });
  }
  await expect.poll(() => heard.length).toBe(200);
  await expect.poll(async () => (await pool.query("select total::int from revenue")).rows).toEqual([{ total: 400 }]);
  await copying.prints("following");
  await ask("POST", "failover");
  const verify = node("node_modules/.bin/kova-feed", "verify");
  expect(await verify.ended, verify.stdout + verify.stderr).toBe(0);
  expect((await pool.query("select sum(total)::int from copied.orders")).rows).toEqual([{ sum: 400 }]);
  expect((await kit.feed.notices()).filter(({ kind }) => kind === "gap")).toEqual([]);
});

test("its command relays a write", async () => {
  await command("relay").prints('"publishing"');
  await kit.orders.insertOne({ _id: "a" });
  await command("tail", "--from", "start").prints('"id":"a"');
});

test.each(["await import", "require"])("a gateway that is loaded by %s serves its page", async (load) => {
  const script = `(async () => {
    const { readConfig, startGateway } = ${load}("kova-feed/gateway");
    const gateway = await startGateway({ config: { ...readConfig(), http: { address: "127.0.0.1:0" } } });
    console.log(await (await fetch(gateway.url)).text());
    await gateway.stop();
  })()`;
  const child = start(process.execPath, ["-e", script]);
  expect(await child.ended, child.stderr).toBe(0);
  expect(child.stdout).toContain(readFileSync(join(ROOT, "packages/gateway/page/index.html"), "utf8"));
});

const IGGY = ["p-limit", "smol-toml", "undici"];
const SCHEMAS = ["@sinclair/typebox"];
const CHECKS = [...SCHEMAS, "fastest-levenshtein"];
const TRACING = "@opentelemetry/api";

test.each(
  Object.entries({
    protocol: SCHEMAS,
    access: [...CHECKS, "jose", "mingo"],
    publisher: [...CHECKS, ...IGGY],
    listener: [...CHECKS, TRACING, ...IGGY, "mingo"],
    "listener/testing": [...CHECKS, TRACING, "mingo", "p-limit", "smol-toml"],
    testing: [...CHECKS, TRACING, ...IGGY, "mingo", "mongodb"],
    mongo: [...CHECKS, TRACING, ...IGGY, "mongodb"],
    postgres: CHECKS,
    watcher: [...CHECKS, TRACING, "ioredis", "mingo", "mongodb", "p-limit"],
  }),
)("kova-feed/%s loads only the libraries that it uses", async (entry, libraries) => {
  const hooks = `import { writeSync } from "node:fs";
    export function resolve(name, context, next) {
      if (context.parentURL?.includes("/kova-feed/dist/") && !/^(\\.|node:)/.test(name)) writeSync(1, name + "\\n");
      return next(name, context);
    }`;
  const script = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hooks)}`)});
    await import("kova-feed/${entry}");`;
  const loaded = await run(project, process.execPath, "--input-type=module", "-e", script);
  expect(new Set(loaded.match(/^(@[^/]+\/)?[^/\n]+/gm))).toEqual(new Set(libraries));
});

test("every TypeScript block in the docs, and each example, type-checks against it", async () => {
  const pages = [
    "README.md",
    ...readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => `docs/${name}`),
    ...PUBLISHED.map((each) => `${each}/README.md`),
  ];
  const blocks = pages.filter((page) => page.endsWith(".md")).flatMap((page) => blocksIn(page, "ts"));
  expect(blocks.length).toBeGreaterThan(10);
  cpSync(join(ROOT, "examples"), project, { recursive: true });
  await typeCheck(
    project,
    blocks,
    readdirSync(join(ROOT, "examples")).filter((name) => name.endsWith(".js")),
  );
});

test("the examples send one email from two instances, and keep a copy in step", async () => {
  cpSync(join(ROOT, "examples"), project, { recursive: true });
  const emails = [];
  const mail = createServer(async (request, response) => response.end(String(emails.push(await json(request)))));
  await once(mail.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => mail.close().closeAllConnections());
  onTestFinished(() => kit.mongo.client.db("shop").dropDatabase());
  const orders = await kit.mongo.client.db("shop").createCollection("orders", IMAGES);
  await orders.insertMany(
    ["a", "b", "c"].map((_id) => ({
      _id,
      email: `${_id}@example.com`,
      status: "paid",
      at: new Date(5),
      n: Long.MAX_VALUE,
      numbers: [new Double(5), Long.fromInt(5), 5, 5.5],
      lookalikes: [{ $date: "soon" }, { $ref: "fs.files", $id: 1 }, { $oid: "x" }, { $numberLong: "five" }],
    })),
  );
  const archive = kit.mongo.client.db("archive").collection("orders");
  for (const each of [orders, archive]) await each.createIndex({ email: 1 }, { unique: true });
  await command("relay").prints('"publishing"');
  const env = {
    MAIL_URL: `http://127.0.0.1:${mail.address().port}`,
    COPY_URI: kit.mongo.uri.replace("/?", "/archive?"),
  };
  const examples = ["shipped-email.js", "shipped-email.js", "copy-collection.js"].map((file) =>
    start(process.execPath, [file], env),
  );
  for (const example of examples) await example.prints("listening");
  for (const [_id, status] of [
    ["a", "shipped"],
    ["a", "delivered"],
    ["b", "shipped"],
  ])
    await orders.updateOne({ _id }, { $set: { status } });
  await orders.deleteOne({ _id: "b" });
  await expect.poll(() => emails.map(({ to }) => to)).toEqual(["a@example.com", "b@example.com"]);
  const all = async (collection) =>
    (await collection.find({}, { raw: true }).sort({ _id: 1 }).toArray()).map((bytes) => bytes.toString("hex"));
  await expect.poll(() => all(archive)).toEqual(await all(orders));
  await kit.transaction(async (options) => {
    for (const [_id, email] of [
      ["a", "spare"],
      ["c", "a@example.com"],
      ["a", "c@example.com"],
    ])
      await orders.updateOne({ _id }, { $set: { email } }, options);
  });
  await expect.poll(() => all(archive)).toEqual(await all(orders));
  expect(await Promise.all(examples.map((example) => example.stop()))).toEqual([0, 0, 0]);
});

test("the cookbook of conditions and the listener's test examples run as they stand", async () => {
  const blocks = [
    ...blocksIn("docs/guides/conditions.md", "ts"),
    ...blocksIn("docs/guides/testing-a-service.md", "ts"),
  ].filter((block) => block.includes("assert"));
  expect(blocks).toHaveLength(3);
  for (const [index, block] of blocks.entries()) {
    writeFileSync(join(project, `guide-${index}.mts`), block);
    await run(project, tool("tsc"), "--ignoreConfig", "--noCheck", "--module", "nodenext", `guide-${index}.mts`);
    await run(project, process.execPath, `guide-${index}.mjs`);
  }
});

test("every instance of the example clears its cache, and pushes a change to its owner alone", async () => {
  cpSync(join(ROOT, "examples"), project, { recursive: true });
  onTestFinished(() => kit.mongo.client.db("shop").dropDatabase());
  const orders = await kit.mongo.client.db("shop").createCollection("orders", IMAGES);
  await orders.insertMany(["ada", "bob"].map((user) => ({ _id: user, user, qty: 1 })));
  await command("relay").prints('"publishing"');
  const ports = [await freePort(), await freePort()];
  const instances = ports.map((port) =>
    start(process.execPath, ["every-instance.js"], { PORT: String(port), MONGO_URI: kit.mongo.uri }),
  );
  for (const instance of instances) await instance.prints("listening");
  const get = (port, path) => fetch(`http://127.0.0.1:${port}${path}`, { headers: { "x-forwarded-user": "ada" } });
  const quantities = () => Promise.all(ports.map(async (port) => (await (await get(port, "/orders/ada")).json()).qty));
  expect(await quantities()).toEqual([1, 1]);
  const events = (await get(ports[1], "/events")).body.getReader();
  for (const _id of ["bob", "ada"]) await orders.updateOne({ _id }, { $set: { qty: 2 } });
  await expect.poll(quantities).toEqual([2, 2]);
  expect(
    JSON.parse(
      Buffer.from((await events.read()).value)
        .toString()
        .slice(5),
    ),
  ).toMatchObject({ id: "ada", order: { qty: 2 } });
  await events.cancel();
  expect(await Promise.all(instances.map((instance) => instance.stop()))).toEqual([0, 0]);
});

const BROWSER_GUIDE = "docs/guides/live-in-the-browser.md";

async function gatewayForBrowsers(origin) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = {
    KOVA_FEED_HTTP_ADDRESS: new URL(url).host,
    KOVA_FEED_HTTP_ORIGINS: origin,
    KOVA_FEED_HTTP_TOKEN: "reader",
    KOVA_FEED_HTTP_SIGNING_SECRET: "a signing secret of enough length",
  };
  const serve = async () => {
    const gateway = start(join(project, "node_modules/.bin/kova-feed"), ["serve"], env);
    await gateway.prints("Serving on");
    return gateway;
  };
  return { url, env, serve };
}

test("G14: in the guide's page two users see their own orders across a kill -9 and new tokens", async ({ skip }) => {
  const executablePath = chromiumProgram();
  skip(!executablePath, "Chromium is not installed.");
  writeFileSync(join(project, "server.mjs"), blocksIn(BROWSER_GUIDE, "js")[0].replace('"15m"', '"2s"'));
  writeFileSync(join(project, "index.html"), blocksIn(BROWSER_GUIDE, "html")[0]);
  onTestFinished(() => kit.mongo.client.db("shop").dropDatabase());
  const orders = await kit.mongo.client.db("shop").createCollection("orders", IMAGES);
  await orders.insertMany(["ada", "bob"].map((user) => ({ _id: user, user, status: "new", total: 0, margin: 7 })));
  await command("relay").prints('"publishing"');
  const site = `http://127.0.0.1:${await freePort()}`;
  const { url, env, serve } = await gatewayForBrowsers(site);
  const gateway = await serve();
  const ofServer = { ...env, FEED_URL: url, PORT: new URL(site).port, MONGO_URI: kit.mongo.uri };
  await start(process.execPath, ["server.mjs"], ofServer).prints("listening");
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());

  async function pageOf(user) {
    const page = await browser.newPage();
    const seen = { records: [], paths: [], rows: () => page.locator("li").allTextContents() };
    const network = await page.context().newCDPSession(page);
    network.on("Network.eventSourceMessageReceived", ({ eventName, data }) => {
      if (eventName !== "cursor") seen.records.push(JSON.parse(data));
    });
    await network.send("Network.enable");
    page.on("request", (request) => seen.paths.push(new URL(request.url()).pathname));
    await page.goto(`${site}/?user=${user}`);
    await expect.poll(seen.rows).toEqual([`${user}: new, 0`]);
    return seen;
  }
  const [ada, bob] = [await pageOf("ada"), await pageOf("bob")];
  const asked = ({ paths }, path) => paths.filter((each) => each === path).length;
  let total = 0;
  const write = async () => {
    await orders.updateMany({}, { $set: { total: ++total } });
    await orders.updateMany({}, { $inc: { margin: 1 } });
  };
  await expect.poll(() => write().then(() => asked(ada, "/access")), { interval: 100 }).toBeGreaterThan(1);
  await gateway.kill();
  await write();
  await serve();
  await write();
  await orders.updateOne({ _id: "ada" }, { $set: { user: "bob" } });

  await expect.poll(bob.rows).toEqual([`ada: new, ${total}`, `bob: new, ${total}`]);
  await expect.poll(ada.rows).toEqual([]);
  const updates = (id) => Array.from({ length: total }, (_, index) => `update ${id} ${index + 1}`);
  const told = ({ records }) => records.map(({ op, id, after }) => `${op} ${id} ${after?.total}`);
  await expect.poll(() => told(ada)).toEqual([...updates("ada"), "delete ada undefined"]);
  await expect.poll(() => told(bob)).toEqual([...updates("bob"), `insert ada ${total}`]);
  expect(JSON.stringify([ada.records, bob.records])).not.toMatch(/margin|user/);
  expect(asked(ada, "/orders")).toBe(1);
});

test("the gateway takes the token of the guide's Python", async ({ skip }) => {
  const hasPyJwt = await run(project, "python3", "-c", "import jwt").then(
    () => true,
    () => false,
  );
  skip(!hasPyJwt, "PyJWT is not installed.");
  const { url, env, serve } = await gatewayForBrowsers("http://127.0.0.1");
  await serve();
  const python = start("python3", ["-c", `${blocksIn(BROWSER_GUIDE, "python")[0]}\nprint(access_for("ada"))`], env);
  expect(await python.ended, python.stderr).toBe(0);
  const insert = (user, lsn) => ({
    op: "insert",
    ns: "shop.orders",
    id: 1,
    before: {},
    after: { user, total: 5 },
    lsn,
  });
  await kit.feed.send(insert("bob", 1), insert("ada", 2));
  const { items } = await (await fetch(`${url}/v1/changes?from=start&access=${python.lines[0]}`)).json();
  expect(items).toEqual([{ ...insert("ada", 2), after: { total: 5 } }]);
});

test("tx has its target's type, with and without a type for the documents", async () => {
  const source = `import { listen, readConfig } from "kova-feed/listener";
    import { inMongo } from "kova-feed/mongo";
    import { inPostgres } from "kova-feed/postgres";
    import { watch } from "kova-feed/watcher";
    import type { ClientSession, Db } from "mongodb";
    import type { Pool, PoolClient } from "pg";
    declare const pool: Pool, db: Db, own: import("kova-feed/listener").Target<"mine">;
    const is = <Wanted>() => <Given extends Wanted>(_: 0 extends 1 & Given ? never : Given) => {};
    const common = { config: readConfig(), group: "g" };
    listen({ ...common, exactlyOnce: inPostgres(pool), onChange: (_, { tx }) => is<PoolClient>()(tx) });
    listen<{ n: number }>({ ...common, exactlyOnce: inPostgres(pool), onChange: ({ after }, { tx }) => tx.query("", [after?.n]) });
    listen<{ n: number }>({ ...common, exactlyOnce: inMongo(db), onBatch: (_, { tx }) => is<ClientSession>()(tx) });
    listen({ ...common, exactlyOnce: own, onChange() {}, onNotice: (_, { tx }) => is<"mine">()(tx) });
    listen({ ...common, exactlyOnce: inMongo(db), decode: () => 1, onChange: (_, { tx }) => is<ClientSession>()(tx) });
    watch<{ n: number }>({ group: "g", database: db, redis: "", exactlyOnce: inPostgres(pool), onChange: (_, { tx }) => is<PoolClient>()(tx) });
    listen({ ...common, onChange(_, context) {
      // @ts-expect-error There is none without exactlyOnce.
      context.tx;
    } });`;
  await typeCheck(project, [source]);
});

test("the guide's program keeps a total, and the Mongoose example says who deleted an order", async ({ skip }) => {
  skip(!(await hasPostgres()), "There is no PostgreSQL, Docker or micromamba here.");
  cpSync(join(ROOT, "examples"), project, { recursive: true });
  expect(readFileSync(join(project, "revenue.js"), "utf8")).toContain(blocksIn("docs/guides/totals.md", "js")[0]);
  const { pool, port } = owned(await startPostgres());
  const shop = kit.mongo.client.db("shop");
  onTestFinished(() => shop.dropDatabase());
  const orders = await shop.createCollection("orders", IMAGES);
  await orders.insertMany([
    { _id: "a", total: 10.1 },
    { _id: "b", total: 20.2 },
  ]);
  await command("relay").prints('"publishing"');
  const env = {
    PGHOST: "127.0.0.1",
    PGPORT: String(port),
    PGUSER: "postgres",
    PORT: String(await freePort()),
    MONGO_URI: kit.mongo.uri.replace("/?", "/shop?"),
  };
  const programs = ["revenue.js", "who-deleted-it.js"].map((file) => start(process.execPath, [file], env));
  for (const program of programs) await program.prints("listening");
  const total = async () => Number((await pool.query("select total from revenue")).rows[0].total);
  await expect.poll(total).toBe(30.3);
  const reply = await fetch(`http://127.0.0.1:${env.PORT}/orders/a`, {
    method: "DELETE",
    headers: { "x-forwarded-user": "ada" },
  });
  expect(reply.status).toBe(204);
  await expect.poll(total).toBe(20.2);
  expect((await kit.feed.records()).at(-1)).toMatchObject({ op: "delete", id: "a", context: { actor: "ada" } });
  expect(await Promise.all(programs.map((program) => program.stop()))).toEqual([0, 0]);
});
