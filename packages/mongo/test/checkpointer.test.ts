import { expect, test } from "vitest";
import { Checkpointer } from "../src/relay/checkpointer.ts";

test("the third session in a row that gets nothing done reports it, until one does", () => {
  const after = ({ checkpoint }) => new Checkpointer(checkpoint, { touch() {} });
  const second = after(after({ checkpoint: { place: { through: "0" } } }));
  const third = after(second);
  expect([second.problem, third.problem]).toMatchObject([undefined, { code: "FLAPPING" }]);
  third.progressed();
  expect([third.problem, after(third).problem]).toEqual([undefined, undefined]);
});
