// W3C's `traceparent`, by which a record's context names the span that made the write.

/** It has the shape of OpenTelemetry's `SpanContext`. */
export interface TracePlace {
  traceId: string;
  spanId: string;
  traceFlags: number;
}

/** An id of all zeros is not valid. */
const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})$/;

/** Undefined unless the context has a valid one. Any writer can set it, and it ends up in a request's header. */
export function traceIn(context: unknown): TracePlace | undefined {
  const text = (context as { traceparent?: unknown } | null | undefined)?.traceparent;
  const match = typeof text === "string" ? TRACEPARENT.exec(text) : null;
  if (!match) return undefined;
  const [, traceId = "", spanId = "", flags = ""] = match;
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16) };
}

export function traceparentOf({ traceId, spanId, traceFlags }: TracePlace): string {
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`;
}
