// Writes spans into the current folder with the SDK's serialisers, and prints the rows that each file must give.
import { writeFileSync } from "node:fs";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { batches, ended, madeLines } from "./spans.mjs";

function withLength(message) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(message.length);
  return [length, message];
}

const json = (spans) => JsonTraceSerializer.serializeRequest(spans);
const protobuf = (spans) => ProtobufTraceSerializer.serializeRequest(spans);

writeFileSync("request.json", json(ended));
writeFileSync("request.pb", protobuf(ended));
writeFileSync("batches.jsonl", Buffer.concat(batches.flatMap((batch) => [json(batch), Buffer.from("\n")])));
writeFileSync("batches.pb", Buffer.concat(batches.flatMap((batch) => withLength(protobuf(batch)))));
process.stdout.write(madeLines);
