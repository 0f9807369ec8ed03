"""Sends with the Python SDK over the transport that is named (http or grpc), as the OTEL_* variables say.
The transport "console" prints them to standard error instead.

"spans" sends those of 400 traces that a sampler of 1 in 4 keeps, and prints the rows that they must give.
"others" sends one batch of logs and one of metrics.
"""

import json
import sys
from datetime import datetime, timezone
from importlib import import_module

from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace._sampling_experimental import composable_traceid_ratio_based, composite_sampler
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter
from opentelemetry.trace import SpanKind, StatusCode

transport, what = sys.argv[1:]
resource = {"service.name": "café"}


def exporters(name):
    return import_module(f"opentelemetry.exporter.otlp.proto.{transport}.{name}_exporter")


def send_spans():
    provider = TracerProvider(composite_sampler(composable_traceid_ratio_based(0.25)), Resource(resource))
    exporter = ConsoleSpanExporter(out=sys.stderr) if transport == "console" else exporters("trace").OTLPSpanExporter()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    for n in range(400):
        seconds, attributes = 1_790_000_000 + n, {"whole": -n, "real": n + 0.5, "list": ["a", "b"]}
        span = provider.get_tracer("test").start_span(f"GET /{n}", kind=SpanKind.SERVER, start_time=seconds * 10**9)
        span.set_attributes(attributes)  # this sampler drops those that are given at the start
        span.set_status(StatusCode.ERROR if n % 3 == 0 else StatusCode.OK)
        span.end(seconds * 10**9 + n * 250_000)
        context = span.get_span_context()
        if context.trace_flags.sampled:
            print(json.dumps({
                "trace_id": f"{context.trace_id:032x}", "span_id": f"{context.span_id:016x}", "service": "café",
                "operation": f"GET /{n}", "kind": "server", "duration": n / 4, "is_error": n % 3 == 0,
                "start_time": datetime.fromtimestamp(seconds, timezone.utc).isoformat(),
                "attributes": resource | attributes, "sample_weight": 4}))
    provider.shutdown()


def send_others():
    logs = LoggerProvider()
    logs.add_log_record_processor(SimpleLogRecordProcessor(exporters("_log").OTLPLogExporter()))
    logs.get_logger("test").emit(body="hello")
    logs.shutdown()
    metrics = MeterProvider([PeriodicExportingMetricReader(exporters("metric").OTLPMetricExporter())])
    metrics.get_meter("test").create_counter("calls").add(1)
    metrics.shutdown()


{"spans": send_spans, "others": send_others}[what]()
