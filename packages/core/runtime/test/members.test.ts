import { expect, test } from "vitest";
import { clusterAsMember, haveNoCommonMember } from "../src/members.ts";

const [production, staging] = ["1", "2"].map(clusterAsMember);

test.each([
  [["a", "b"], ["b", "c"], false],
  [["a"], ["b"], true],
  [[], ["b"], false],
  [[production, "a"], [staging, "a"], true],
  [[production], [production, "a"], false],
  [["a"], [production, "a"], false],
])("%j and %j are different servers: %s", (one, other, expected) => {
  expect(haveNoCommonMember(one, other)).toBe(expected);
});
