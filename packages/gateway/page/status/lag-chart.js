import { duration } from "../text.js";
import { html } from "../view.js";

/** So that a lag of one second does not look like a mountain. */
const LEAST_TOP_SECONDS = 10;

/** @param {{ lags: import("./status.js").Lag[] }} props At least one, oldest first. */
export function LagChart({ lags }) {
  const top = Math.max(LEAST_TOP_SECONDS, ...lags.map(({ seconds }) => seconds));
  const startMs = lags[0].atMs;
  const spanMs = lags[lags.length - 1].atMs - startMs;
  const points = lags.map(({ atMs, seconds }) => `${(atMs - startMs) / (spanMs || 1)},${1 - seconds / top}`);
  const span = duration(spanMs / 1000);
  return html`<figure class="chart" role="img" aria-label=${`Lag in the last ${span}, on a scale of 0 to ${duration(top)}`}>
    <div class="scale"><span>${duration(top)}</span><span>0</span></div>
    <svg viewBox="0 0 1 1" preserveAspectRatio="none"><polyline points=${points.join(" ")} /></svg>
    <figcaption>lag, last ${span}</figcaption>
  </figure>`;
}
