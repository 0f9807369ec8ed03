// Makes 1,000 spans with the OpenTelemetry SDK. madeLines has the rows that they must give, from what was asked of it.
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";

const names = ["GET /cart", 'SELECT "a", \\b\n', "支払い 😀", "x".repeat(3000)];
const kinds = ["internal", "server", "client", "producer", "consumer"];
const statuses = [SpanStatusCode.UNSET, SpanStatusCode.OK, SpanStatusCode.UNSET, SpanStatusCode.ERROR];
export const ended = [];
const made = [];

const collector = { onStart() {}, onEnd: (span) => ended.push(span), async forceFlush() {}, async shutdown() {} };
const services = ["shop", "café", "bank"].map((name) => {
  const attributes = { "service.name": name, "service.version": `${name}-1` };
  const resource = resourceFromAttributes(attributes);
  return { name, attributes, provider: new BasicTracerProvider({ resource, spanProcessors: [collector] }) };
});

function makeSpan(n, parent) {
  const service = services[n % services.length];
  const [name, kind, status] = [names[n % 7 % 4], kinds[n % 11 % 5], statuses[n % 13 % 4]];
  const attributes = { text: `"${n}"`, empty: "", whole: n - 500, real: n + 0.25, flag: n % 2 === 0, list: ["a", "b"] };
  const [seconds, nanos, length] = [1790000000 + n, n * 1000 + 789, n * 100003];
  const span = service.provider.getTracer(`scope ${n % 2}`).startSpan(
    name,
    {
      kind: SpanKind[kind.toUpperCase()],
      startTime: [seconds, nanos],
      attributes,
      links: parent ? [{ context: parent.spanContext(), attributes: { name: "a link" } }] : [],
    },
    parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
  );
  span.recordException(new Error("handled"));
  span.setStatus({ code: status, message: "because" });
  span.end([seconds, nanos + length]);
  made.push({
    trace_id: span.spanContext().traceId,
    span_id: span.spanContext().spanId,
    parent_span_id: parent?.spanContext().spanId,
    service: service.name,
    operation: name,
    kind,
    start_time: new Date(seconds * 1000).toISOString().replace("000Z", `${String(n).padStart(6, "0")}Z`),
    duration: length / 1e6,
    is_error: status === SpanStatusCode.ERROR,
    attributes: {
      ...service.attributes,
      ...attributes,
      "exception.type": "Error",
      "exception.message": "handled",
      ...(status === SpanStatusCode.ERROR && { "otel.status_description": "because" }),
    },
  });
  return span;
}

for (let n = 0, parent; n < 1000; n++) parent = makeSpan(n, n % 5 === 0 ? undefined : parent);

export const batches = [ended.slice(0, 1), ended.slice(1, 400), ended.slice(400)];
export const madeLines = made.map((row) => `${JSON.stringify(row)}\n`).join("");
