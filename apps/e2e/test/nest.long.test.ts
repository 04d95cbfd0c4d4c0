// The packed package in a project as `nest new` makes it, with the files of docs/guides/nestjs.md.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Child, configFile, freePort, scratchDirectory } from "@kova-feed/testkit";
import { blocksIn } from "@kova-feed/testkit/docs";
import { IMAGES, owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { packed, run } from "./installing.ts";

const kit = relayKit();
const { path: project } = scratchDirectory();
const write = (name, text) =>
  writeFileSync(join(project, name), typeof text === "string" ? text : JSON.stringify(text));
const install = (...names) => run(project, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...names);
const bin = (name, ...args) => run(project, `node_modules/.bin/${name}`, ...args);
const ENTRIES = [
  "protocol",
  "publisher",
  "listener",
  "listener/testing",
  "mongo",
  "postgres",
  "watcher",
  "gateway",
  "testing",
];

const TYPES = `import { type AsJson, bsonDecoder, type Condition, listen, readConfig } from "kova-feed/listener";
import { watch } from "kova-feed/watcher";
import { connection, type HydratedDocument, type Model, mongo, type Types } from "mongoose";
${ENTRIES.map((entry, index) => `export * as entry${index} from "kova-feed/${entry}";`).join("\n")}
interface Order { status: "paid" | "shipped"; at: Date; items: { qty: number }[]; rates: Map<string, Date>; owner?: Types.ObjectId }
export const right = { changed: { status: { to: { $in: ["paid"] } }, "items.0.qty": true, "rates.eur": true },
  after: { $or: [{ "items.qty": { $gt: 1 } }, { at: { $lt: new Date() } }] } } satisfies Condition<Order>;
export const wrong: Condition<Order>[] = [
  // @ts-expect-error A slip in a path.
  { changed: { staus: true } },
  // @ts-expect-error A list is no status.
  { changed: { status: { to: ["paid", "shipped"] } } },
  // @ts-expect-error A quantity is no text.
  { after: { "items.qty": "1" } },
];
export function json(order: AsJson<HydratedDocument<Order>>, lines: AsJson<Types.DocumentArray<{ at: Date }>>) {
  // @ts-expect-error A record has no methods.
  order.save;
  return [order._id.$oid, order.at.$date, order.rates.eur.$date, order.items[0].qty, lines[0].at.$date];
}
export function use(orders: Model<Order>) {
  const [config, common] = [readConfig(), { group: "g", redis: "", onChange() {} }];
  void listen({ config, when: right, decode: bsonDecoder<Order>(mongo.BSON), onChange: ({ after }) => after?.at?.getTime() });
  void listen<Order>({ config, onChange: ({ after }, { redriven }) => redriven ?? after?.at?.$date });
  void listen({ config, group: "g", when: { changed: { anything: true } }, onChange() {} }).then(({ load }) => load);
  void watch({ ...common, collection: orders });
  void watch({ ...common, collection: orders.collection });
  void watch({ ...common, database: connection });
  void watch({ ...common, database: connection.db, client: connection.getClient() });
}`;

beforeAll(async () => {
  const jest = {
    rootDir: "src",
    testRegex: ".*\\.spec\\.ts$",
    transform: { "^.+\\.(t|j)s$": "ts-jest" },
    testEnvironment: "node",
  };
  write("package.json", { private: true, jest });
  const compilerOptions = {
    ...{ module: "nodenext", target: "ES2023", outDir: "./dist", isolatedModules: true, esModuleInterop: true },
    ...{ emitDecoratorMetadata: true, experimentalDecorators: true, skipLibCheck: true, strictNullChecks: true },
  };
  write("tsconfig.json", { compilerOptions, include: ["src"] });
  write("tsconfig.build.json", { extends: "./tsconfig.json", exclude: ["**/*spec.ts"] });
  mkdirSync(join(project, "src"));
  for (const block of blocksIn("docs/guides/nestjs.md", "typescript")) write(/^\/\/ (\S+)/.exec(block)[1], block);
  write(
    "src/entries.spec.ts",
    `test.each(${JSON.stringify(ENTRIES)})("%s loads", (entry) => void require("kova-feed/" + entry));`,
  );
  await install(
    await packed(),
    ...["cli", "common", "core", "platform-express", "mongoose", "testing"].map((name) => `@nestjs/${name}@11`),
    ...["mongoose@8", "reflect-metadata@0.2", "rxjs@7", "typescript@5.9", "jest@30", "ts-jest@29", "esbuild@0.25"],
    ...["@types/jest@30", "@types/node@20"],
  );
}, 600_000);

function start(args, config, env) {
  cpSync(configFile({ ...kit.config(), address: kit.iggy.httpUrl, ...config }), join(project, "kova.toml"));
  return owned(new Child(args, { cwd: project, env }));
}

test("it builds, starts while Iggy is down, handles a real write, fails its health check at a gap, and stops", async () => {
  await bin("nest", "build");
  const shop = kit.mongo.client.db("shop");
  onTestFinished(() => shop.dropDatabase());
  const orders = await shop.createCollection("orders", IMAGES);
  const env = { PORT: String(await freePort()), MONGO_URI: kit.mongo.uri.replace("/?", "/shop?") };
  const health = () => fetch(`http://127.0.0.1:${env.PORT}/health`).then(({ status }) => status, String);
  await kit.iggy.server.kill();
  const waiting = start(["dist/main.js"], {}, env);
  await expect.poll(health).toBe(200);
  await waiting.stop();
  const service = start(["dist/main.js"], {}, env);
  await kit.iggy.server.start();
  await publishing(kit.config({ include: ["shop.orders"] }));
  await service.prints("Listening for shipped orders");
  const { insertedId: _id } = await orders.insertOne({ status: "paid" });
  await orders.updateOne({ _id }, { $set: { status: "shipped" } });
  await expect.poll(() => orders.findOne({ _id })).toMatchObject({ notified: true });
  await kit.feed.store.notices.append(0, [{ payload: Buffer.from('{"kind":"gap","lsn":1,"offsets":[0]}') }]);
  await expect.poll(health).toBe(503);
  expect(service.stdout + service.stderr).toContain("There is a gap in the feed");
});

test("the types hold under commonjs, node16 and bundler", async () => {
  write("types.ts", TYPES);
  for (const [module, resolution] of [
    ["commonjs", "node10"],
    ["node16", "node16"],
    ["esnext", "bundler"],
  ]) {
    const flags = `--noEmit --strict --skipLibCheck --target es2021 --types node --module ${module} --moduleResolution ${resolution}`;
    expect(await bin("tsc", ...flags.split(" "), "types.ts")).toBe("");
  }
});

test("both builds recognise each other's errors, and a bundle runs with the guide's one line", async () => {
  write(
    "both.mjs",
    `import { createRequire as requireOf } from "node:module";
    import { isFeedError, listen, readConfig } from "kova-feed/listener";
    import { testListener } from "kova-feed/listener/testing";
    const other = requireOf(import.meta.url)("kova-feed/listener");
    const feed = testListener({ onChange: () => Promise.reject(new other.UnrecoverableError("no")) });
    console.log(other.listen === listen, isFeedError(new other.FeedError("GAP", "", ""), "GAP"), await feed.insert("a.b", { _id: 1 }));
    const listener = await listen({ config: readConfig(), from: "start", onChange: ({ id }) => (console.log(id), void listener.stop()) });`,
  );
  const [banner] = blocksIn("docs/guides/nestjs.md", "text");
  await bin(
    "esbuild",
    "both.mjs",
    "--bundle",
    "--platform=node",
    "--format=esm",
    "--outfile=bundle.mjs",
    banner.trim(),
  );
  await kit.feed.send({ op: "insert", ns: "a.b", id: "heard", before: {}, after: {}, lsn: 1 });
  const bundle = start(["bundle.mjs"]);
  expect([await bundle.ended, bundle.lines], bundle.stderr).toEqual([0, ["false true dead-lettered", "heard"]]);
});

test.each([30, 29])("its tests pass with MongoDB alone, and every entry loads, under Jest %i", async (version) => {
  await install(`jest@${version}`);
  onTestFinished(() => kit.mongo.client.db("shop").dropDatabase());
  await kit.iggy.server.kill();
  const env = { MONGO_URI: kit.mongo.uri.replace("/?", "/shop?") };
  const jest = start(["node_modules/.bin/jest", "--json", "--runInBand", "--detectOpenHandles"], {}, env);
  expect(await jest.ended, jest.stderr).toBe(0);
  expect(JSON.parse(jest.stdout)).toMatchObject({ numPassedTests: ENTRIES.length + 2, openHandles: [] });
});
