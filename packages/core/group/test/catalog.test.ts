import { expect, test } from "vitest";
import { Catalog, eventsOf, stateOf } from "../src/letters/catalog.ts";
import { planRedrive } from "../src/letters/redrive-plan.ts";

const letter = (offset, number, failedAtMs = number) => ({ letter: { message: [offset, 5], number, failedAtMs } });
const asked = (after, first, ...offsets) => ({
  note: { asked: { after, first, messages: offsets.map((offset) => [offset, 5]) } },
});

function catalogOf(...log) {
  const catalog = new Catalog();
  const events = log.flatMap((each, offset) => eventsOf({ ...each, start: offset, last: { offset }, bytes: 1 }));
  for (const event of events) catalog.apply(event);
  return catalog;
}
const statesIn = ({ entries }, standing) => entries.map((entry) => stateOf(entry, { below: 0, ...standing }));

test("a letter that is stored again after its redrive does not wait again", () => {
  const catalog = catalogOf(letter(7, 0), asked(0, 100, 7), letter(7, 1, 0));
  expect(statesIn(catalog, { from: 101, until: 101 })).toEqual(["redriven"]);
});

test("a redrive that never reached the checkpoint is not carried out with a later one", () => {
  const catalog = catalogOf(letter(7, 0), letter(8, 1), asked(0, 100, 7), asked(0, 200, 8));
  expect(statesIn(catalog, { from: 0, until: 201 })).toEqual(["waiting", "asked"]);
});

test("a place among tickets that the log has lost is told from one that it knows", () => {
  const catalog = catalogOf(letter(7, 0), letter(8, 1), asked(0, 100, 7), asked(101, 300, 8));
  const known = [0, 101, 201, 301, 401].map((from) => catalog.knowsTicketsBefore(from));
  expect(known).toEqual([true, true, false, true, false]);
});

test("`below` never passes a letter that is yet to be redriven, or that waits", () => {
  const { entries } = catalogOf(...[0, 1, 2, 3].map((at) => letter(at, at)), asked(0, 100, 1), asked(101, 200, 0, 3));
  const { bounds } = planRedrive(entries, { from: 0, until: 202, below: 0 }, { below: 0, highest: 0 });
  expect([...bounds]).toEqual([
    [101, { below: 0, highest: 2 }],
    [201, { below: 2, highest: 2 }],
    [202, { below: 2, highest: 4 }],
  ]);
});
