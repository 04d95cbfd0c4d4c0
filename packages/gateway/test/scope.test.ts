import { isDeepStrictEqual } from "node:util";
import { RecordKeys, Scope } from "@kova-feed/condition";
import { seededRandom } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { Audience } from "../src/reading/audience.ts";
import { Filter } from "../src/reading/filter.ts";
import { apply, dice, randomBearer, randomHistory, recordOf, seenBy, viewOf } from "./scope-model.ts";

const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);

/** Gives the function from an event to the texts that the bearer gets. A record must be found by the index too. */
function receiverFor({ scope, when }) {
  const filter = new Filter({ when: when && JSON.stringify(when) }, new Scope(scope));
  const audience = new Audience();
  audience.add(filter, filter.interests);
  return ({ write, notice, json = write && JSON.stringify(recordOf(write)) }) => {
    const record = json && JSON.parse(json);
    if (record && [...audience.of(record.ns, new RecordKeys(record))].length === 0) return [];
    const item = record ? { kind: "record", record, json } : { kind: "notice", notice };
    return filter.givenFor({ item }).map((given) => given.json);
  };
}

/** The same history, but for what lies outside the scope. */
function otherHistory(history, bearer, { chance, document, names }) {
  const other = (ns, image) => {
    const rule = bearer.ruleFor(ns);
    if (!image) return image;
    for (let tries = 0; tries < 20; tries++) {
      const changed = document(
        image._id,
        image,
        names.filter(() => chance(0.3)),
      );
      const isUntested =
        !rule ||
        !seenBy(bearer, ns, image) ||
        rule.reads.every((name) => isDeepStrictEqual(changed[name], image[name]));
      if (isUntested && JSON.stringify(seenBy(bearer, ns, changed)) === JSON.stringify(seenBy(bearer, ns, image)))
        return changed;
    }
    return image;
  };
  const elsewhere = (ns) => (ns === undefined || !ns.includes(".") || bearer.ruleFor(ns) ? ns : "secret.plans");
  return history.flatMap(({ write, notice, data }) => {
    if (notice)
      return { notice: { ...notice, ns: elsewhere(notice.ns), to: elsewhere(notice.to), count: 1, message: "" } };
    const { ns, before, after } = write;
    const isOutside = !seenBy(bearer, ns, before) && !seenBy(bearer, ns, after);
    const stored = data.get(`${ns} ${write.id}`);
    const unseen = stored ? [{ write: { ...write, lost: undefined, before: stored, after: other(ns, stored) } }] : [];
    const own = { write: { ...write, before: other(ns, before), after: other(ns, after) } };
    return [...(isOutside && !write.lost && chance(0.5) ? [] : [own]), ...unseen];
  });
}

test("G14: changing anything outside a scope changes nothing that its bearer receives", () => {
  let received = 0;
  for (const seed of SEEDS) {
    const random = dice(seededRandom(`outside ${seed}`));
    const bearer = randomBearer(random, { withWhen: true });
    const history = randomHistory(random, 100);
    const texts = history.flatMap(receiverFor(bearer));
    expect(otherHistory(history, bearer, random).flatMap(receiverFor(bearer)), `seed ${seed}`).toEqual(texts);
    received += texts.length;
  }
  expect(received).toBeGreaterThan(1_000);
});

test("G14: each record is the one that the plain model gives", () => {
  for (const seed of SEEDS) {
    const random = dice(seededRandom(`model ${seed}`));
    const bearer = randomBearer(random, { withWhen: true });
    const receive = receiverFor(bearer);
    for (const { write } of randomHistory(random, 100).filter(({ write }) => write && !write.lost)) {
      const { ns, before, after } = write;
      const seen = { before: seenBy(bearer, ns, before), after: seenBy(bearer, ns, after) };
      const { context, ...record } = recordOf({ ...write, ...seen });
      const isSent = !isDeepStrictEqual(seen.before, seen.after) && bearer.wants(record);
      expect(receive({ write }).map(JSON.parse), `seed ${seed}`).toEqual(isSent ? [record] : []);
    }
  }
});

test("G14: a client that applies what it gets has exactly the documents in its scope", () => {
  for (const seed of SEEDS) {
    const random = dice(seededRandom(`applied ${seed}`));
    const bearer = randomBearer(random, { withWhen: false });
    const receive = receiverFor(bearer);
    const view = new Map();
    for (const event of randomHistory(random, 100)) {
      const expected = viewOf(bearer, event.data);
      for (const text of receive(event)) apply(view, JSON.parse(text), () => expected);
      if (!isDeepStrictEqual(view, expected)) expect(view, `seed ${seed}`).toEqual(expected);
    }
  }
});

const adas = receiverFor({ scope: { "shop.orders": { where: { user: "ada" }, fields: ["2", "1", "n.m"] } } });

test("a change that cannot be decided gives a gap that names only the collection", () => {
  const write = { ns: "shop.orders", id: "bob's", before: {}, after: { user: "bob" }, lsn: 9, lost: "before" };
  expect(adas({ write })).toEqual(['{"kind":"gap","ns":"shop.orders","lsn":0}']);
  expect(adas({ write: { ...write, ns: "shop.salaries" } })).toEqual([]);
});

test("what is kept of a record keeps its spelling and order, and a field that is added later is withheld", () => {
  const after = '{ "_id": 1, "user": "ada", "2": 1.0, "1": -0.0, "n.m": "no", "n": [[{"m": "],\\""}], 5] }';
  expect(
    adas({
      json: `{ "op": "insert", "ns": "shop.orders", "id": 1, "before": {},\n"after": ${after}, "lsn": 4, "x": 1 }`,
    }),
  ).toEqual([
    '{"op":"insert","ns":"shop.orders","id":1,"before":{},"after":{"_id":1,"2":1.0,"1":-0.0,"n":[[{"m":"],\\""}]]},"lsn":4}',
  ]);
});

test("a change for one user finds few of 1,000 clients, though all test the same status first", () => {
  const audience = new Audience();
  for (let user = 0; user < 1_000; user++)
    audience.add(user, new Scope({ "shop.orders": { where: { status: "open", user } } }).rules);
  const found = () => [
    ...audience.of("shop.orders", new RecordKeys({ before: {}, after: { status: "open", user: 7 } })),
  ];
  expect(found()).toEqual([0, 7]);
  audience.remove(7);
  expect(found()).toEqual([0]);
});
