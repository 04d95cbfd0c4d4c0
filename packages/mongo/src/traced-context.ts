import { encodeContext } from "@kova-feed/codec";
import { isFeedError } from "@kova-feed/protocol";
import { traceparentOf } from "@kova-feed/runtime";
import { isSpanContextValid, trace } from "@opentelemetry/api";

/** Adds the active span as `traceparent`, unless the caller has set that key. `context` must be valid as it is. */
export function withActiveTrace(context: object): object {
  const place = trace.getActiveSpan()?.spanContext();
  if (!place || !isSpanContextValid(place) || "traceparent" in context) return context;
  const traced = { ...context, traceparent: traceparentOf(place) };
  try {
    encodeContext(traced);
    return traced;
  } catch (error) {
    if (!isFeedError(error, "BAD_OPTION")) throw error;
    // A context that only just fits must not fail its transaction once tracing is turned on.
    return context;
  }
}
