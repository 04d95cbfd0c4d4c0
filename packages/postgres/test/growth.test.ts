import { expect, test } from "vitest";
import { namingsOf } from "../src/copy/blueprint.ts";
import { firstDifference } from "../src/copy/differences.ts";
import { grown, surveyOf } from "../src/copy/growth.ts";
import { snakeCase } from "../src/copy/names.ts";
import { mapperOf } from "../src/copy/rows.ts";

const BLANK = { isAuto: true, columns: [], layout: { name: "t", idType: "open", columns: [], views: [] } };
const FREE = { column: () => false, relation: () => false };

/** The table after each of these batches. */
function after(batches, table = BLANK, taken = FREE) {
  let latest = table;
  for (const documents of batches) latest = { ...latest, ...grown(latest, surveyOf(latest, documents), taken) };
  return latest;
}
const columnsOf = ({ layout }) => layout.columns.map(({ name, type }) => `${name} ${type}`);
const nameOf = ({ layout }, path) => layout.columns.find((column) => column.path.join() === path).name;
const rowOf = (table, document) => JSON.parse(mapperOf(table).columnsRowOf("", document, { misfits: new Map() }));

test.each([
  ["placedAt", "placed_at"],
  ["address.zipCode", "address_zip_code"],
  ["userID", "user_id"],
  ["imageURLs", "image_urls"],
  ["HTTPStatus", "http_status"],
  ["__v", "v"],
  ["First Name", "first_name"],
  ["größeInCm", "größe_in_cm"],
  ["%", "field"],
])("%s is %s in snake case", (path, name) => {
  expect(snakeCase(path.split("."))).toBe(name);
});

test("each field of the document and of its direct subdocuments gets a column of its type", () => {
  const document = {
    _id: "a",
    total: { $numberDecimal: "9.99" },
    placedAt: { $date: "2026-01-31T09:00:00Z" },
    paid: true,
    customer: { $oid: "a".repeat(24) },
    note: null,
    address: { zipCode: "1", geo: { lat: 1 } },
    tags: ["x"],
    photo: { $binary: { base64: "AA==", subType: "00" } },
    far: { $date: { $numberLong: "-9000000000000000000" } },
  };
  expect(columnsOf(after([[document]]))).toEqual([
    "total numeric",
    "placed_at timestamptz",
    "paid boolean",
    "customer text",
    "address_zip_code text",
    "address_geo jsonb",
    "tags jsonb",
    "photo jsonb",
    "far jsonb",
  ]);
});

test("the commonest type has the plain name, and any other a column of its own", () => {
  const table = after([
    [{ price: "free" }, { price: 1 }, { price: { $numberLong: "9007199254740993" } }],
    [{ price: true }],
  ]);
  expect(columnsOf(table)).toEqual(["price numeric", "price__text text", "price__boolean boolean"]);
  expect(rowOf(table, { price: "free" })).toMatchObject({ price__text: "free" });
  expect(rowOf(table, { price: "free" }).price).toBeUndefined();
});

test("names that collide are told apart the same way, in whatever order the fields come", () => {
  const one = after([[{ zipCode: 1, zip: { code: 1 }, zip_code: 1 }]]);
  const other = after([[{ zip_code: 1 }, { zip: { code: 1 } }, { zipCode: 1 }]]);
  const later = after([[{ zip_code: 1 }], [{ zip: { code: 1 } }], [{ zipCode: 1 }]]);
  expect(nameOf(one, "zip_code")).toBe("zip_code");
  expect(new Set(columnsOf(one)).size).toBe(3);
  for (const path of ["zipCode", "zip,code"]) {
    expect(nameOf(other, path)).toBe(nameOf(one, path));
    expect(nameOf(later, path)).toBe(nameOf(one, path));
  }
});

test("a field takes no column of ours, of PostgreSQL's or of the user's, and a long name is cut", () => {
  const long = "é".repeat(40);
  const document = { id: 1, xmin: 1, mine: 1, [`${long}a`]: 1, [`${long}b`]: 1 };
  const { layout } = after([[document]], BLANK, { ...FREE, column: (name) => name === "mine" });
  const names = layout.columns.map(({ name }) => name);
  expect(names.slice(0, 3)).toEqual(["id_", "xmin_", expect.stringMatching(/^mine_[\da-f]{4}$/)]);
  expect(new Set(names).size).toBe(5);
  expect(Math.max(...names.map((name) => Buffer.byteLength(name)))).toBeLessThanOrEqual(63);
});

test("past 200 fields the rest gets no column, but a known field still gets one for another type", () => {
  const byUser = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`user${n}`, n]));
  const full = after([[{ byUser, status: 1 }]]);
  expect(full.isFull).toBe(true);
  expect(columnsOf(full)).toHaveLength(200);
  expect(columnsOf(full)).toContain("status numeric");
  expect(columnsOf(after([[{ status: "a", other: 1 }]], full)).slice(200)).toEqual(["status__text text"]);
});

test("a declared column stands for its field, and one that was declared goes on", () => {
  const total = { name: "total", path: ["total"], type: "integer" };
  const declared = { ...BLANK, columns: [{ ...total, path: "total" }], layout: { ...BLANK.layout, columns: [total] } };
  expect(columnsOf(after([[{ total: 1.5 }]], declared))).toEqual(["total integer"]);
  const undeclared = after([[{ total: 1 }, { total: 1.5 }]], { ...declared, columns: [] });
  expect(columnsOf(undeclared)).toEqual(["total integer", "total__numeric numeric"]);
  expect(rowOf(undeclared, { total: 1 })).toMatchObject({ total: "1" });
});

test("an array of subdocuments gets a view, whose columns are only ever added", () => {
  const { layout } = after([
    [{ tags: ["a"], lines: [{ qty: 1, position: 1 }] }],
    [{ lines: [{ sku: "a", qty: "b" }] }],
  ]);
  expect(layout.views.map(({ name }) => name)).toEqual(["t__lines"]);
  expect(layout.views[0].columns.map(({ name }) => name)).toEqual(["qty", "position_", "sku", "qty__text"]);
});

test.each([
  [[1, { $numberLong: "9007199254740993" }], "numeric"],
  [[1, "a"], "text"],
])("the first ids %j make id %s for good", (ids, idType) => {
  expect(after([ids.map((_id) => ({ _id })), [{ _id: "b" }], [{ _id: 2 }]]).layout.idType).toBe(idType);
});

test("the tables of a wildcard are told apart from each other, from histories and from ours", () => {
  const collections = ["a.users", "b.users", "a.users_history", "a.kova_feed_copies"];
  const tables = new Map(collections.map((ns) => [ns, { ns, hasHistory: true, work: {} }]));
  const names = namingsOf({ sections: new Map() }, tables, collections).map(
    ({ name, history }) => `${name} ${history}`,
  );
  expect(names).toEqual([
    "users users_history",
    "b_users b_users_history",
    "a_users_history a_users_history_history",
    "a_kova_feed_copies a_kova_feed_copies_history",
  ]);
});

test("a difference is named by its path, through arrays but not into a BSON value", () => {
  const order = (at) => ({ lines: [{ qty: 1 }, { at: { $date: at } }] });
  expect(firstDifference(order("a"), order("b"))).toEqual({
    path: "lines.1.at",
    expected: '{"$date":"a"}',
    found: '{"$date":"b"}',
  });
  expect(firstDifference(order("a"), order("a"))).toBeUndefined();
});
