import { seededRandom } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { Copy, change, FACTS } from "./harness.ts";

const WITH_SHARD_KEY = { idempotencyKey: "with a shard key" };
const write = (op, before, after) =>
  change(op, (before ?? after)._id, { before: before ?? {}, after: after ?? {}, ...WITH_SHARD_KEY });
const sorted = (documents) => [...documents].map((each) => JSON.stringify(each)).sort();

/** The rows of a copy that has only loaded these documents. */
function loaded(documents) {
  const copy = new Copy({ "a.x": {} });
  copy.start();
  copy.list(["a.x"]);
  copy.pause();
  copy.begin("a.x");
  const hasTwin = (own) => documents.some((each) => each !== own && each._id === own._id);
  copy.batch(
    ...documents.map((after) =>
      change("insert", after._id, { after, snapshot: true, ...(hasTwin(after) && WITH_SHARD_KEY) }),
    ),
  );
  return copy.rows;
}

test.for([1, 2, 3])("G13: under any writes to twins, the rows are those that a load would give (seed %i)", (seed) => {
  const random = seededRandom(String(seed));
  const whole = (below) => Math.floor(random() * below);
  const copy = Copy.following({ "a.x": {} });
  const documents = new Map();
  for (let n = 0; n < 300; ) {
    const batch = Array.from({ length: 1 + whole(5) }, () => {
      const [_id, shard] = [whole(3), whole(3)];
      const before = documents.get(`${_id} ${shard}`);
      const after = before && random() < 0.5 ? undefined : { _id, shard, n: n++ };
      if (after) documents.set(`${_id} ${shard}`, after);
      else documents.delete(`${_id} ${shard}`);
      return write(before ? (after ? "update" : "delete") : "insert", before, after);
    });
    copy.batch(...batch);
    expect(copy.rows).toEqual(loaded([...documents.values()]));
    expect(copy.rows.size).toBe(documents.size);
  }
  expect(copy.report().problem).toBeUndefined();
});

test("1,500 moves from the shards' own relays keep their rows, though each insert comes before its delete", () => {
  const copy = Copy.following({ "a.x": {} });
  const on = (shard) => Array.from({ length: 1_500 }, (_, _id) => ({ _id, shard }));
  copy.batch(...on(0).map((after) => write("insert", undefined, after)));
  copy.batch(...on(1).map((after) => write("insert", undefined, after)));
  copy.batch(...on(0).map((before) => write("delete", before)));
  expect(sorted(copy.rows.values())).toEqual(sorted(on(1)));
});

test("on a cluster, a twin that lacks its shard key is a row of its own too", () => {
  const copy = Copy.following({ "a.x": {} });
  copy.facts = { ...FACTS, relays: [{ deployment: { members: [], shards: [] } }] };
  copy.batch(write("insert", undefined, { _id: 1, shard: 1 }), change("insert", 1));
  expect(sorted(copy.rows.values())).toEqual(sorted([{ _id: 1, shard: 1 }, { _id: 1 }]));
});

test("a change that cannot be told from its twin has the id loaded again", () => {
  const copy = Copy.following({ "a.x": {} });
  copy.batch(write("insert", undefined, { _id: 1, shard: 0 }), write("insert", undefined, { _id: 1, shard: 1 }));
  copy.batch(change("delete", 1, { before: null, ...WITH_SHARD_KEY }));
  expect(copy.orderFor("a.x").form).toEqual({ of: "ids", ids: [1] });
  expect(copy.report().problem).toBeDefined();
});

test("a load brings the twin of a document that was deleted before it", () => {
  const copy = Copy.following({ "a.x": {} });
  copy.notice({ kind: "gap" });
  copy.begin("a.x");
  const steps = copy.batch(
    write("delete", { _id: 1, shard: 0 }),
    change("insert", 1, { after: { _id: 1, shard: 1 }, snapshot: true }),
  );
  expect(steps.at(-1)).toMatchObject({ do: "compare", rows: [{ change: { after: { shard: 1 } } }] });
});
