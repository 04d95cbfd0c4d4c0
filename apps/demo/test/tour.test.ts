import { fileURLToPath } from "node:url";
import { Child } from "@kova-feed/testkit";
import { expect, test } from "vitest";

const built = (name) => new Child([fileURLToPath(new URL(`../dist/${name}.js`, import.meta.url))]);

test("the tour says which Iggy it got, and shows the change, the listener, and nothing of the abort", async () => {
  await using tour = built("tour");
  expect(await tour.ended).toBe(0);
  expect(tour.stdout).toMatch(/real Iggy|STAND-IN/);
  const records = tour.lines
    .filter((line) => line.includes("record: "))
    .map((line) => JSON.parse(line.slice(line.indexOf("{"))));
  expect(records.map(({ op, before, after }) => [op, before.qty, after.qty])).toEqual([
    ["insert", undefined, 1],
    ["update", 1, 2],
    ["delete", 2, undefined],
  ]);
  expect(tour.stdout).toContain("restocking");
});

test("the playground serves its sample orders", async () => {
  await using playground = built("playground");
  await playground.prints("Command");
  const url = /Page +(\S+)/.exec(playground.stdout)[1];
  const { items } = await (await fetch(`${url}/v1/changes?from=start&wait=60`)).json();
  await playground.stop();
  expect(items[0]).toMatchObject({ op: "insert", ns: "shop.orders" });
});
