// The feed's troubles in a few words, for the warning at the top. The cards have the rest.
import { workersIn } from "./status.js";

/** More names than this would fill a phone's screen. */
const MOST_NAMED = 2;

/** @param {import("./status.js").Report} report A load holds nothing up, though its copy is not right yet. */
export const stateOf = ({ state, problem, progress, load }) =>
  state === "running" && (progress || load || problem?.code === "LOADING") ? "loading" : state;

/** @param {import("./status.js").Feed} feed */
export function troublesIn(feed) {
  const workers = workersIn(feed).filter(({ report }) => !report.healthy && stateOf(report) !== "loading");
  const nodes = (feed.nodes ?? []).filter(({ role }) => role === "down");
  const troubles = [
    ...workers.map(({ role, report }) => ({ noun: role, name: report.name, state: report.state })),
    ...nodes.map(({ address }) => ({ noun: "Iggy node", name: address, state: "down" })),
  ];
  const sentences = troubles.map(({ noun, name, state }) => {
    const alike = troubles.filter((other) => other.noun === noun && other.state === state).length;
    return alike > MOST_NAMED ? `${alike} ${noun}s are ${state}.` : `The ${noun} ${name} is ${state}.`;
  });
  return [feed.problem?.reason ?? "", ...new Set(sentences)].join(" ").trim();
}
