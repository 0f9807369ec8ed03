// A service to try gputrace with, and its own customers. While the current folder has a file named "slow", its query
// is slow in one region. getting-started.md says how to run it.
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT_CONTEXT, SpanKind, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';

// The exporter reads OTEL_EXPORTER_OTLP_ENDPOINT.
const tracer = new BasicTracerProvider({
  resource: resourceFromAttributes({ 'service.name': 'shop' }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(), { scheduledDelayMillis: 250 })],
}).getTracer('shop');

const server = createServer(async (request, response) => {
  const { region, plan } = request.headers;
  const page = tracer.startSpan('GET /cart', { kind: SpanKind.SERVER, attributes: { region, plan } });
  const query = tracer.startSpan('SELECT items', { kind: SpanKind.CLIENT }, trace.setSpan(ROOT_CONTEXT, page));

  await sleep(10 + 10 * Math.random() + (region === 'eu' && existsSync('slow') ? 300 : 0));
  query.end();
  response.end('[]');
  page.end();
});

const oneOf = (...values) => values[Math.floor(Math.random() * values.length)];

server.listen(0, '127.0.0.1', () => {
  const url = `http://127.0.0.1:${server.address().port}/cart`;

  console.log(`The shop is open at ${url}`);
  setInterval(() => {
    const headers = { region: oneOf('eu', 'us', 'asia'), plan: oneOf('free', 'paid') };

    fetch(url, { headers }).then((response) => response.text()).catch(console.error);
  }, 20);
});
