/**
 * The span of one call of a handler. It holds no value of a document: neither the id, which may be an email address, nor an
 * error's message, which may quote anything.
 */

import type { PlacedNotice } from "@kova-feed/protocol";
import { type TracePlace, traceIn } from "@kova-feed/runtime";
import {
  type Attributes,
  type Context,
  context,
  type Link,
  ProxyTracer,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import type { Change } from "../change.ts";

export const SCOPE = "kova-feed";
/** As many as the SDK keeps by default. */
const MAX_LINKS = 128;

/** What a handler is called with. */
export type Subject =
  | { kind: "change"; change: Change<unknown>; attempt: number }
  | { kind: "batch"; changes: readonly Change<unknown>[]; attempt: number }
  | { kind: "notice"; notice: PlacedNotice; attempt: number };

/** Undefined until the application registers an SDK. Till then the API gives a proxy, whose spans cost time and go nowhere. */
export function applicationTracer(): Tracer | undefined {
  const tracer = trace.getTracer(SCOPE);
  return tracer instanceof ProxyTracer ? undefined : tracer;
}

/** It never builds on the active context, which is that of whatever request happened to start the listener. */
export function contextAfter(place: TracePlace | undefined): Context {
  return place ? trace.setSpanContext(ROOT_CONTEXT, { ...place, isRemote: true }) : ROOT_CONTEXT;
}

export function markFailed(span: Span, error: unknown): void {
  span.setAttribute("error.type", error instanceof Error ? error.constructor.name : "_OTHER");
  span.setStatus({ code: SpanStatusCode.ERROR });
}

/** The span is active during the call, so that the handler's own spans are its children. */
export async function callInSpan(tracer: Tracer, group: string, subject: Subject, call: () => unknown): Promise<void> {
  const parent = contextAfter(subject.kind === "change" ? traceIn(subject.change.context) : undefined);
  const links = subject.kind === "batch" ? linksTo(subject.changes) : [];
  const attributes = {
    "messaging.system": "kova-feed",
    "messaging.operation.name": "process",
    "messaging.operation.type": "process",
    "messaging.consumer.group.name": group,
    "kova_feed.attempt": subject.attempt,
    ...attributesOf(subject),
  };
  const span = tracer.startSpan(`process ${group}`.trim(), { kind: SpanKind.CONSUMER, attributes, links }, parent);
  try {
    await context.with(trace.setSpan(parent, span), call);
  } catch (error) {
    markFailed(span, error);
    throw error;
  } finally {
    span.end();
  }
}

function attributesOf(subject: Subject): Attributes {
  switch (subject.kind) {
    case "change": {
      const { ns, op, lsn } = subject.change;
      return { "kova_feed.ns": ns, "kova_feed.op": op, "kova_feed.lsn": lsn };
    }
    case "batch":
      return { "messaging.batch.message_count": subject.changes.length };
    case "notice":
      return { "kova_feed.notice": subject.notice.kind, "kova_feed.ns": subject.notice.ns };
  }
}

/** One for each span that wrote, however many of its changes the batch has. */
function linksTo(changes: readonly Change<unknown>[]): Link[] {
  const links = new Map<string, Link>();
  for (const change of changes) {
    const place = traceIn(change.context);
    if (place) links.set(place.traceId + place.spanId, { context: { ...place, isRemote: true } });
    if (links.size === MAX_LINKS) break;
  }
  return [...links.values()];
}
