import { rawFeed, startIggy, until } from "@kova-feed/testkit";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { cursorText, readCursor } from "../src/reading/cursor-text.ts";
import { gatewayKit, headed, record } from "./gateway-kit.ts";

const kit = gatewayKit();
let otherIggy: Awaited<ReturnType<typeof startIggy>>;
beforeAll(async () => {
  otherIggy = await startIggy();
  return () => otherIggy[Symbol.asyncDispose]();
});

const labels = ({ items, code }) => code ?? items.map(({ kind, lsn }) => kind ?? lsn);
const plain = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const withoutFeed = (cursor) => plain({ v: 1, partitions: readCursor(cursor).partitions });
const cursorOf = async (feed) => (await (await kit.serve(feed.config)).changes({})).cursor;
const read = async (feed, after) => labels(await (await kit.serve(feed.config)).changes({ after }));

/** Whatever is sent afterwards has a later stamp. */
async function send(feed, ...lsns) {
  await feed.send(...lsns.map((lsn) => headed(record(lsn))));
  await nextMillisecond();
}

function nextMillisecond() {
  const nowMs = Date.now();
  return until("the clock has moved", () => Date.now() > nowMs + 1);
}

async function feedOn(iggy, more) {
  const feed = await rawFeed(iggy, more);
  onTestFinished(() => feed[Symbol.asyncDispose]());
  return feed;
}
const namesake = () => feedOn(otherIggy, { topic: kit.feed.config.topic });

test.each([
  ["topic", () => ({})],
  ["stream", () => ({ stream: "other", topic: kit.feed.config.topic })],
])("a cursor from another %s is refused on both routes", async (_, names) => {
  const after = await cursorOf(await feedOn(kit.iggy, names()));
  const gateway = await kit.serve();
  const replies = [
    await gateway.get("/v1/changes", { after }),
    await gateway.get("/v1/events", {}, { "last-event-id": after }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([400, 400]);
  for (const reply of replies) expect(await reply.json()).toMatchObject({ code: "BAD_CURSOR" });
});

test("a cursor from another Iggy with the same names is refused on both routes", async () => {
  const other = await namesake();
  await send(other, 100);
  await send(kit.feed, 1, 2);
  const after = await cursorOf(other);
  const gateway = await kit.serve();
  expect(labels(await gateway.changes({ after }))).toBe("BAD_CURSOR");
  expect((await gateway.get("/v1/events", { after })).status).toBe(400);
});

test("it is refused by a feed that is older and shorter, and was written meanwhile", async () => {
  const other = await namesake();
  await send(kit.feed, 1);
  await send(other, 100, 101, 102);
  await send(kit.feed, 2);
  expect(await read(kit.feed, await cursorOf(other))).toBe("BAD_CURSOR");
});

test("it is refused by an idle older feed whose gateway was watching meanwhile", async () => {
  const other = await namesake();
  await send(kit.feed, 1, 2);
  const gateway = await kit.serve();
  await send(other, 100);
  expect(labels(await gateway.changes({ after: await cursorOf(other) }))).toBe("BAD_CURSOR");
});

test("a cursor without its feed's name is refused where an older message has its offset", async () => {
  const other = await namesake();
  await send(kit.feed, 1, 2);
  await send(other, 100);
  expect(await read(kit.feed, withoutFeed(await cursorOf(other)))).toBe("BAD_CURSOR");
});

test("a backup from before a wipe gives a later cursor a gap and every record", async () => {
  const restored = await namesake();
  await send(restored, 1, 2, 3);
  await send(kit.feed, 100);
  const after = await cursorOf(kit.feed);
  await nextMillisecond();
  await send(restored, 4);
  expect(await read(restored, after)).toEqual(["gap", 1, 2, 3, 4]);
});

test("a feed that could be this one after a wipe gives a gap, and the cursor's marks drop nothing", async () => {
  const other = await namesake();
  await send(other, 100);
  const after = await cursorOf(other);
  await nextMillisecond();
  await send(kit.feed, 1, 2);
  expect(await read(kit.feed, after)).toEqual(["gap", 1, 2]);
});

test("a cursor without its feed's name that is past the end gives a gap and every record", async () => {
  const other = await namesake();
  await send(kit.feed, 1);
  await send(other, 100, 101, 102);
  expect(await read(kit.feed, withoutFeed(await cursorOf(other)))).toEqual(["gap", 1]);
});

test("a cursor that names only the message ahead of it goes on from there", async () => {
  await send(kit.feed, 1, 2);
  const { seen, ...cursor } = readCursor(await cursorOf(kit.feed));
  const [places] = cursor.partitions;
  places.records = { next: 1, stamp: 0, nextStamp: places.records.stamp, marks: [] };
  expect(await read(kit.feed, cursorText(cursor))).toEqual([2]);
});

test("a wipe that leaves fewer partitions is a gap", async () => {
  const wide = await feedOn(kit.iggy, { partitions: 3 });
  await wide.store.records.append(2, [headed(record(1))]);
  const after = await cursorOf(wide);
  await wide.store.records.delete();
  expect(await read(wide, after)).toEqual(["gap"]);
});

test("a cursor that a stream gave after a wipe is still this feed's", async () => {
  await send(kit.feed, 1);
  const gateway = await kit.serve();
  const reply = await gateway.get("/v1/events");
  await kit.feed.store.records.delete();
  await send(kit.feed, 2);
  let text = "";
  for await (const chunk of reply.body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (text.includes('"lsn":2}')) break;
  }
  await send(kit.feed, 3);
  expect(await read(kit.feed, /id: (.*)\ndata: .*"lsn":2}/.exec(text)[1])).toEqual([3]);
});

test("a trim that ends at the cursor, inside one batch, is no gap and no refusal", async () => {
  await using iggy = await startIggy({ standIn: "0.9" });
  const feed = await feedOn(iggy);
  await send(feed, 1, 2, 3);
  const gateway = await kit.serve(feed.config);
  const { cursor } = await gateway.changes({ from: "start", limit: 2 });
  iggy.standIn.trim(feed.config.stream ?? "kova", feed.config.topic, 2);
  expect([await read(feed, cursor), await read(feed, withoutFeed(cursor))]).toEqual([[3], [3]]);
});

test("a cursor whose own tail is lost goes on after what is left, and is not sent back to the start", async () => {
  await send(kit.feed, 1, 2);
  const cursor = readCursor(await cursorOf(kit.feed));
  Object.assign(cursor.partitions[0].records, { next: 5, stamp: Date.now() });
  await nextMillisecond();
  await send(kit.feed, 2, 3);
  expect((await read(kit.feed, cursorText(cursor))).filter((label) => label !== "gap")).toEqual([3]);
});
