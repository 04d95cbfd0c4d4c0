// The span of one request of a webhook. It has no URL, which may hold a secret.

import { applicationTracer, contextAfter, markFailed } from "@kova-feed/delivery";
import { type TracePlace, traceparentOf } from "@kova-feed/runtime";
import { context, createContextKey, isSpanContextValid, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";

/** The SDK's own key. Without it, an instrumented undici would record the URL, and add a second `traceparent`. */
const SUPPRESS_TRACING = createContextKey("OpenTelemetry SDK Context Key SUPPRESS_TRACING");

/** `send` is given the request's `traceparent`. With no SDK that is the write's own, so the receiver still joins its trace. */
export async function requestInSpan<Answer extends { status: number; isSuccess: boolean }>(
  webhook: string,
  ofWrite: TracePlace | undefined,
  send: (traceparent: string | undefined) => Promise<Answer>,
): Promise<Answer> {
  const tracer = applicationTracer();
  if (!tracer) return send(ofWrite && traceparentOf(ofWrite));
  // The handler's span is active, unless the SDK has no context manager.
  const parent = trace.getActiveSpan() ? context.active() : contextAfter(ofWrite);
  const attributes = { "http.request.method": "POST", "kova_feed.webhook": webhook };
  const span = tracer.startSpan(`POST ${webhook}`, { kind: SpanKind.CLIENT, attributes }, parent);
  const place = isSpanContextValid(span.spanContext()) ? span.spanContext() : ofWrite;
  try {
    const answer = await context.with(parent.setValue(SUPPRESS_TRACING, true), () =>
      send(place && traceparentOf(place)),
    );
    span.setAttribute("http.response.status_code", answer.status);
    if (!answer.isSuccess) span.setStatus({ code: SpanStatusCode.ERROR });
    return answer;
  } catch (error) {
    markFailed(span, error);
    throw error;
  } finally {
    span.end();
  }
}
