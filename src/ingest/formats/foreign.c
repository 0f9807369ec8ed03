#include "ingest/formats/foreign.h"

#include "ingest/base/bounds.h"

#define SEARCHED_BYTES (64 * KIB)
#define MAX_WORDS 3

#define AND_LOAD " | gputrace load -"
#define JQ_TO_CSV(headers, spans, values)                                                                    \
	"jq -r '(\"trace_id,span_id,parent_id," headers "\"), (" spans " | [" values "] | @csv)' FILE" AND_LOAD
#define DATADOG_TO_CSV(headers, key, values)                                                                 \
	JQ_TO_CSV("service,operation,start," headers, ".. | objects | select(.span_id and ." key ")",            \
			  ".trace_id, .span_id, .parent_id, .service, ." key ", " values)
#define DATADOG_ERROR "(.error == 1 or .status == \"error\")"
#define PYARROW_TO_CSV(module, table)                                                                        \
	"python3 -c \"import pyarrow." module " as p; print(p." table                                            \
	".to_pandas().to_csv(index=False))\"" AND_LOAD

static const struct
{
	size_t offset;
	Text magic;
	Foreign foreign;
} magics[] = {
	{0, TEXT_INIT("PK\3\4"), {"it is a zip archive or a workbook; unpack it, or save it as CSV", NULL}},
	{0, TEXT_INIT("\xD0\xCF\x11\xE0"), {"it is a workbook; save it as CSV", NULL}},
	{0, TEXT_INIT("\3757zXZ"), {"it is compressed with xz; pipe it through xz -dc and load \"-\"", NULL}},
	{4, TEXT_INIT("1AY&SY"), {"it is compressed with bzip2; pipe it through bzip2 -dc and load \"-\"", NULL}},
	{257, TEXT_INIT("ustar\0"), {"it is a tar archive; unpack it and load the folder", NULL}},
	{257, TEXT_INIT("ustar  \0"), {"it is a tar archive; unpack it and load the folder", NULL}},
	{0,
	 TEXT_INIT("PAR1\x15"),
	 {"it is a Parquet file; export it as CSV", PYARROW_TO_CSV("parquet", "read_table('FILE')")}},
	{0,
	 TEXT_INIT("ARROW1\0\0"),
	 {"it is an Arrow or Feather file; export it as CSV", PYARROW_TO_CSV("feather", "read_table('FILE')")}},
	{0,
	 TEXT_INIT("\xFF\xFF\xFF\xFF"),
	 {"it is an Arrow stream; export it as CSV", PYARROW_TO_CSV("ipc", "open_stream('FILE').read_all()")}},
	{0,
	 TEXT_INIT("version https://git-lfs"),
	 {"it is a Git LFS pointer; fetch the file with git lfs pull", NULL}},
	{0, TEXT_INIT("HTTP/"), {"it starts with HTTP headers; save the response's body alone", NULL}},
	{0,
	 TEXT_INIT("\0\0\0\0\0\0\0\0"),
	 {"it starts with NUL bytes, as if it was truncated while being written", NULL}},
	{0, TEXT_INIT("<"), {"it is HTML or XML, perhaps a login or error page", NULL}},
};

/* The first whose words are all there is taken. */
static const struct
{
	const char *words[MAX_WORDS];
	Foreign foreign;
} vocabularies[] = {
	{{"\"root_id\"", "\"span_id\":", "\"resource\""},
	 {"it is Datadog's JSON of a trace",
	  DATADOG_TO_CSV("duration_s,error", "resource", ".start, .duration, " DATADOG_ERROR)}},
	{{"\"resource_name\"", "\"span_id\":", "\"start_timestamp\""},
	 {"it is Datadog's JSON from a search for spans",
	  DATADOG_TO_CSV("end,error", "resource_name", ".start_timestamp, .end_timestamp, " DATADOG_ERROR)}},
	{{"\"span_id\":", "\"resource\"", "\"start\""},
	 {"it is Datadog's JSON, as a tracer sends it",
	  DATADOG_TO_CSV("duration_ns,error", "resource", ".start, .duration, " DATADOG_ERROR)}},
	{{"\"spanID\"", "\"operationName\"", "\"startTimeMillis\""},
	 {"it has Jaeger's Elasticsearch documents",
	  "jq '{spans: [.. | objects | select(.spanID and .operationName)]}' FILE" AND_LOAD}},
	{{"\"projectId\"", "\"traceId\"", "\"spanId\":"},
	 {"it is Google Cloud Trace's JSON",
	  JQ_TO_CSV("operation,start,end", ".. | objects | select(.traceId) | .traceId as $trace | .spans[]?",
				"$trace, .spanId, .parentSpanId, .name, .startTime, .endTime")}},
	{{"\"projects/", "\"spanId\":", "\"displayName\""},
	 {"it is Google Cloud Trace's JSON, as an exporter sends it",
	  JQ_TO_CSV("operation,start,end", ".. | objects | select(.displayName)",
				"(.name / \"/\")[3], .spanId, .parentSpanId, .displayName.value, .startTime, .endTime")}},
	{{"|     \"context\": {", "\"trace_id\": \"0x"},
	 {"each line of Python's spans has a prefix; use docker compose logs --no-log-prefix", NULL}},
	{{" traceId: '", " duration: "},
	 {"it is what JavaScript's console exporter prints, which is no JSON; send OTLP to gputrace receive",
	  NULL}},
	{{"LoggingSpanExporter", " [tracer: "},
	 {"it is what Java's console exporter prints, which has no times; set OTEL_TRACES_EXPORTER=logging-otlp",
	  NULL}},
	{{"Activity.TraceId:"},
	 {"it is what .NET's console exporter prints; send OTLP to gputrace receive", NULL}},
	{{"ResourceSpans #0"}, {"it is what the Collector's debug exporter prints; use its file exporter", NULL}},
};

const Foreign *
foreign_by_magic(Text head)
{
	for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
		if (text_starts_with(text_after(head, magics[i].offset), magics[i].magic))
			return &magics[i].foreign;
	return NULL;
}

static bool
has_words(Text head, const char *const *words)
{
	for (size_t i = 0; i < MAX_WORDS && words[i] != NULL; i++)
		if (memmem(head.data, MIN(head.length, SEARCHED_BYTES), words[i], strlen(words[i])) == NULL)
			return false;
	return true;
}

const Foreign *
foreign_by_words(Text head)
{
	for (size_t i = 0; head.length > 0 && i < G_N_ELEMENTS(vocabularies); i++)
		if (has_words(head, vocabularies[i].words))
			return &vocabularies[i].foreign;
	return NULL;
}

bool
foreign_refuse(Reading *reading, const Foreign *foreign)
{
	Failure *failure = reading->failure;

	failure->place[0] = failure->cause[0] = failure->hint[0] = '\0';
	if (foreign->command != NULL)
		failure_set_hint(failure, "Convert it: %s", foreign->command);
	return reading_refuse(reading, foreign->detail);
}
