// With the real OpenTelemetry SDK, as an application would set it up.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { createServer } from "node:http";
import { startGateway } from "@kova-feed/gateway";
import { listen } from "@kova-feed/listener";
import { annotate } from "@kova-feed/mongo";
import { memoryLogger, startRedis, until } from "@kova-feed/testkit";
import { owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { watch } from "@kova-feed/watcher";
import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { expect, onTestFinished, test } from "vitest";

const kit = relayKit();
const logger = memoryLogger();
const WRITE = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
const record = (id, more) => ({ op: "insert", ns: "db.c", id, before: {}, after: { _id: id }, lsn: id, ...more });
const joined = async (group, more) => owned(await listen({ config: kit.feed.config, group, logger, ...more }));

function registerTracing() {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => {
    for (const api of [trace, context, propagation]) api.disable();
  });
  const all = () => exporter.getFinishedSpans();
  const named = (name) => until(`the span ${name} has ended`, () => all().find((span) => span.name === name));
  return { tracer: trace.getTracer("shop"), all, named };
}

async function serverOf(handle) {
  const server = createServer(async (request, response) => {
    await handle(request);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

async function webhookRequests() {
  const requests = [];
  const url = await serverOf(async (request) => {
    requests.push({ headers: request.headers, body: JSON.parse(Buffer.concat(await request.toArray())) });
  });
  const webhook = [{ name: "partner", url: `${url}/s3cret`, secret: "A".repeat(32) }];
  owned(await startGateway({ config: { ...kit.feed.config, http: { address: "127.0.0.1:0" }, webhook }, logger }));
  return requests;
}

const parentOf = (span) => span.parentSpanContext?.spanId;
const idOf = (span) => span.spanContext().spanId;

test("one trace goes from a web request, through the write, to a listener, a watcher and a webhook", async () => {
  await publishing(kit.config());
  const onChange = () => trace.getTracer("shop").startSpan("send mail").end();
  await joined("mail", { onChange });
  await joined("index", { onBatch() {} });
  const { url: redis } = owned(await startRedis());
  owned(await watch({ group: "cache", database: kit.db, redis, onChange() {}, logger }));
  const requests = await webhookRequests();
  const spans = registerTracing();
  const shop = await serverOf(() =>
    spans.tracer.startActiveSpan("POST /orders", { kind: SpanKind.SERVER }, async (span) => {
      await kit.transaction(async ({ session }) => {
        await annotate(kit.db, session, { actor: "s3cret" });
        await kit.orders.insertOne({ _id: "s3cret", card: "s3cret" }, { session });
      });
      span.end();
    }),
  );
  await fetch(shop, { method: "POST" });

  const web = await spans.named("POST /orders");
  const { traceId } = web.spanContext();
  for (const [child, parent] of [
    ["process mail", "POST /orders"],
    ["send mail", "process mail"],
    ["process cache", "POST /orders"],
    ["process webhook-partner", "POST /orders"],
    ["POST partner", "process webhook-partner"],
  ]) {
    const span = await spans.named(child);
    expect(span.spanContext().traceId, child).toBe(traceId);
    expect(parentOf(span), child).toBe(idOf(await spans.named(parent)));
  }
  expect((await spans.named("process index")).links).toMatchObject([{ context: { traceId, spanId: idOf(web) } }]);
  expect(requests[0].headers.traceparent).toBe(`00-${traceId}-${idOf(await spans.named("POST partner"))}-01`);
  expect(requests[0].body).not.toHaveProperty("context");
  expect(JSON.stringify(spans.all().map(({ attributes, events }) => [attributes, events]))).not.toContain("s3cret");
});

test("a change with no trace begins its own, and a failed span does not quote the error", async () => {
  const spans = registerTracing();
  const onChange = () => Promise.reject(new TypeError("s3cret"));
  await spans.tracer.startActiveSpan("start-up", () => joined("g", { attempts: 1, onChange }));
  await kit.feed.send(record(1));
  const span = await spans.named("process g");
  expect(parentOf(span)).toBeUndefined();
  expect(span.status).toEqual({ code: SpanStatusCode.ERROR });
  expect(span.attributes).toMatchObject({ "error.type": "TypeError", "kova_feed.ns": "db.c", "kova_feed.lsn": 1 });
  expect(span.events).toEqual([]);
});

test("an instrumented HTTP client adds no second traceparent to a webhook's request", async () => {
  const requests = await webhookRequests();
  registerTracing();
  const instrument = ({ request }) => {
    if (request.path !== "/s3cret") return;
    propagation.inject(context.active(), request, { set: (_, key, value) => request.addHeader(key, value) });
  };
  subscribe("undici:request:create", instrument);
  onTestFinished(() => unsubscribe("undici:request:create", instrument));
  await kit.feed.send(record(1, { context: { traceparent: WRITE } }));
  await expect.poll(() => requests[0]?.headers.traceparent).toMatch(/^00-a{32}-[\da-f]{16}-01$/);
});

test("with no SDK a webhook passes a valid traceparent on, and no other", async () => {
  const requests = await webhookRequests();
  const given = [WRITE, `${WRITE}\r\nx: y`, `00-${"0".repeat(32)}-${"b".repeat(16)}-01`, 5];
  await kit.feed.send(...given.map((traceparent, index) => record(index + 1, { context: { traceparent } })));
  const sent = () => requests.map(({ headers }) => headers.traceparent);
  await expect.poll(sent).toEqual([WRITE, undefined, undefined, undefined]);
});

test("annotate keeps the caller's own traceparent, and a context that has no room for one", async () => {
  await publishing(kit.config());
  const { tracer } = registerTracing();
  const contexts = [{ traceparent: WRITE }, { note: "x".repeat(4_080) }];
  for (const given of contexts) {
    await tracer.startActiveSpan("request", () =>
      kit.transaction(async ({ session }) => {
        await annotate(kit.db, session, given);
        await kit.orders.insertOne({}, { session });
      }),
    );
  }
  expect((await kit.published()).map((each) => each.context)).toEqual(contexts);
});

test("a group's counters and histograms reach a meter that is registered after it has started", async () => {
  const onChange = ({ id }) => id === 3 && Promise.reject(new Error("No."));
  const listener = await joined("g", { attempts: 2, onChange, onNotice() {} });
  await kit.feed.send(record(1));
  await until("the first is handled", () => listener.status().handled === 1);
  const reader = new (class extends MetricReader {
    async onForceFlush() {}
    async onShutdown() {}
  })();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() => metrics.disable());
  await kit.feed.store.notices.append(0, [{ payload: Buffer.from('{"kind":"gap","lsn":1,"offsets":[1]}') }]);
  await kit.feed.send(record(2), record(3));
  const values = async () => {
    const all = (await reader.collect()).resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    const entries = all.map(({ descriptor, dataPoints: [{ attributes, value }] }) => [
      `${descriptor.name} ${attributes.name}`,
      value.count ?? value,
    ]);
    return Object.fromEntries(entries);
  };
  await expect.poll(values).toEqual({
    "kova_feed.group.handled g": 1,
    "kova_feed.group.retried g": 1,
    "kova_feed.group.given_up g": 1,
    "kova_feed.group.gaps g": 1,
    "kova_feed.group.commit_to_handled g": 1,
    // One call of onNotice, one that succeeded and two that failed.
    "kova_feed.group.handler_duration g": 4,
  });
});
