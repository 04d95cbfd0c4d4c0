import { fileURLToPath } from "node:url";
import { Child } from "@kova-feed/testkit";
import { expect, test } from "vitest";

const built = (name, ...args) => new Child([fileURLToPath(new URL(`../dist/${name}.js`, import.meta.url)), ...args]);

test.each([
  ["whichever PostgreSQL there is", []],
  ["PGlite", ["--embedded"]],
])("the tour shows the change, the listener, nothing of the abort, and the copy in %s", async (_, args) => {
  await using tour = built("tour", ...args);
  expect(await tour.ended, tour.stderr).toBe(0);
  expect(tour.stdout).toMatch(/real Iggy|STAND-IN/);
  const records = tour.lines
    .filter((line) => line.includes("record: "))
    .map((line) => JSON.parse(line.slice(line.indexOf("{"))));
  expect(records.map(({ op, before, after }) => [op, before.qty, after.qty])).toEqual([
    ["insert", undefined, 1],
    ["update", 1, 2],
    ["update", 2, 2],
    ["update", 2, 2],
  ]);
  expect(tour.stdout).toContain("restocking");
  expect(tour.stdout).toContain("the copy is right");
  expect(tour.lines.at(-1)).toContain('{"id":"674a1c","sku":"kettle","qty":2,"status":"shipped"}');
});

test("the playground serves its sample orders", async () => {
  await using playground = built("playground");
  await playground.prints("Command");
  const url = /Page +(\S+)/.exec(playground.stdout)[1];
  const { items } = await (await fetch(`${url}/v1/changes?from=start&wait=60`)).json();
  await playground.stop();
  expect(items[0]).toMatchObject({ op: "insert", ns: "shop.orders" });
});
