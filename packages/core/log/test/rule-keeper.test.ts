import { Redaction } from "@kova-feed/codec";
import { expect, test } from "vitest";
import { RuleKeeper } from "../src/redaction/rule-keeper.ts";

test("a rule whose write was not confirmed is written again, though Iggy serves it", async () => {
  const written = [];
  const register = {
    read: async () => ({ version: "1", value: written.at(-1) }),
    async write(_, value) {
      if (written.push(value) === 1) throw new Error("The reply was lost.");
      return "2";
    },
  };
  const keeper = new RuleKeeper(new Redaction({ "db.users": ["pin"] }));
  await expect(keeper.sync(register)).rejects.toThrow("lost");
  await keeper.sync(register);
  await keeper.sync(register);
  expect(written.map(({ entries }) => entries.map(({ path }) => path))).toEqual([["pin"], ["pin"]]);
});
