// Sends spans with the exporter that is named (http, proto or grpc), as the OTEL_* variables say.
// It prints the rows that they must give, and fails if the SDK reports a batch as lost.
import { batches, madeLines } from "./spans.mjs";

const { OTLPTraceExporter } = await import(`@opentelemetry/exporter-trace-otlp-${process.argv[2]}`);
const exporter = new OTLPTraceExporter();

for (const { error } of await Promise.all(batches.map((batch) => new Promise((done) => exporter.export(batch, done)))))
  if (error) throw error;
await exporter.shutdown();
process.stdout.write(madeLines);
