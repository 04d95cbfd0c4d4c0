/** Puts mistakes into the copy engine, one at a time, to show that the simulator's rules notice. */
import { test, vi } from "vitest";
import * as engine from "../../../packages/core/copy/src/engine.ts";
import { COPIED_BANK } from "../src/plan.ts";
import { expectCaught } from "./search.ts";

/** `change` gets each step, and gives the steps to perform instead. */
function inSteps(change) {
  const { decide } = engine;
  return () =>
    vi.spyOn(engine, "decide").mockImplementation((...args) => {
      const decision = decide(...args);
      return { ...decision, steps: decision.steps.flatMap(change) };
    });
}

const REPLACING = ["drop a collection", "rename another collection over one", "delay a reply", "kill a listener"];

const MISTAKES = [
  {
    name: "changes go straight to the table during its reload",
    make: inSteps((step) => (step.do === "stage" ? [{ ...step, do: "write" }, step] : [step])),
    rule: /readers never see part of a transaction/,
    // So that changes fall within a reload.
    writesPerSecond: 40,
    seed: 34,
  },
  {
    name: "a merge keeps the rows whose documents are gone",
    make: inSteps((step) => (step.do === "seal" ? [] : [step])),
    rule: /once settled, the tables equal the collections/,
    seed: 2,
  },
  {
    name: "what a load has staged outlasts it",
    seed: 7,
    make: inSteps((step) => (step.do === "forget" ? [] : [step])),
    rule: /verify's verdict is true/,
  },
  {
    name: "a new field gets no column",
    make: inSteps((step) => [step.do === "shape" ? { ...step, documents: [{ _id: 0, n: 0, balance: 0 }] } : step]),
    rule: /G13/,
  },
];

test.for(MISTAKES)("a rule is broken when $name", ({ make, rule, seed, writesPerSecond = 6 }) =>
  expectCaught({ make, seed, rule, only: REPLACING, bank: COPIED_BANK, plan: { writesPerSecond } }),
);
