// Collections that appear without images while the relay is away.
import { feedStatus } from "@kova-feed/group";
import { until } from "@kova-feed/testkit";
import { brief, IMAGES, publishing, relayKit } from "@kova-feed/testkit/kit";
import { expect, onTestFinished, test } from "vitest";

const kit = relayKit();
const warnings = async () => (await feedStatus(kit.feed.store)).relays[0].warnings;
const snapshots = async () => (await kit.feed.records()).filter(({ snapshot }) => snapshot);

/** The relay has run before. While it is stopped, the documents are inserted and all but the first are updated. */
async function writtenWhileAway(images, ids, first) {
  await (await publishing(kit.config({ images }))).stop();
  await first?.();
  const bare = kit.db.collection("bare");
  await bare.insertMany(ids.map((_id) => ({ _id, n: 0 })));
  await bare.updateMany({ _id: { $ne: ids[0] } }, { $set: { n: 1 } });
  return bare;
}

test('under "require" a later start goes on, and status names the collection until it keeps images', async () => {
  await writtenWhileAway("require", [1]);
  await publishing(kit.config());
  expect(brief(await kit.published())).toEqual(["insert 1"]);
  await expect
    .poll(warnings)
    .toMatchObject([{ code: "IMAGES_OFF", reason: expect.stringContaining(`${kit.name}.bare`) }]);
  await kit.db.command({ collMod: "bare", ...IMAGES });
  await expect.poll(warnings).toEqual([]);
});

test('under "enable" the documents that lacked an image, and no others, follow as snapshots', async () => {
  // The images of a new collection would be read from snapshots.
  await kit.db.createCollection("bare");
  const bare = await writtenWhileAway("enable", ["untouched", 1, "1", { a: 1 }, "deleted"], () =>
    kit.db.command({ collMod: "bare", changeStreamPreAndPostImages: { enabled: false } }),
  );
  await bare.deleteOne({ _id: "deleted" });
  await publishing(kit.config({ images: "enable" }));
  await expect.poll(snapshots).toMatchObject([1, "1", { a: 1 }].map((id) => ({ id, after: { n: 1 } })));
});

const failPoint = (mode) =>
  kit.mongo.client.db("admin").command({
    configureFailPoint: "failCommand",
    mode,
    data: { failCommands: ["find"], namespace: `${kit.name}.bare`, errorCode: 262 },
  });

test("where they are too many to list the whole collection follows, also across a change of relay", async () => {
  const ids = Array.from({ length: 3_000 }, (_, index) => index);
  await kit.db.createCollection("bare");
  await writtenWhileAway("enable", ids, () =>
    kit.db.command({ collMod: "bare", changeStreamPreAndPostImages: { enabled: false } }),
  );
  await failPoint("alwaysOn");
  onTestFinished(() => failPoint("off"));
  const first = await publishing(kit.config({ images: "enable" }));
  const owed = async () => (await kit.feed.store.relay("rs0").lease.read()).value.checkpoint.owedSnapshots;
  await until("the whole collection is owed", async () => (await owed())?.some((each) => !each.ids));
  await first.stop();
  await failPoint("off");
  await publishing(kit.config({ images: "enable" }));
  await expect
    .poll(async () => new Set((await snapshots()).map(({ id }) => id)).size, { interval: 250 })
    .toBe(ids.length);
});

test("snapshots that MongoDB will not give at present make the relay unhealthy, until it does", async () => {
  await writtenWhileAway("enable", [0, 1]);
  await failPoint("alwaysOn");
  onTestFinished(() => failPoint("off"));
  const relay = await publishing(kit.config({ images: "enable" }));
  await expect.poll(() => relay.status().problem?.reason).toContain(`snapshots of ${kit.name}.bare are held up`);
  await failPoint("off");
  await expect.poll(snapshots).toMatchObject([{ id: 1 }]);
});

test('G4: under "enable" an $out that follows another to the same new collection does not fail', async () => {
  await kit.orders.insertMany([{ _id: 1 }, { _id: 2 }]);
  await publishing(kit.config({ images: "enable" }));
  const slowly = {
    $match: { $expr: { $function: { body: "function () { sleep(700); return true }", args: [], lang: "js" } } },
  };
  for (const stages of [[], [slowly]]) await kit.orders.aggregate([...stages, { $out: "report" }]).toArray();
  const imagesOfReport = async () => (await kit.db.listCollections({ name: "report" }).next()).options;
  await expect.poll(imagesOfReport).toMatchObject(IMAGES);
});
