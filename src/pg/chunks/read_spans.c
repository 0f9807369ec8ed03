#include "pg/chunks/read_spans.h"

#include "pg/chunks/unpacker.h"
#include "pg/source/reader.h"

void
read_spans_in_order(const Source *source, ColumnSet columns, SpanSink *sink)
{
	if (source->kind == SOURCE_PACKED)
	{
		unpack_source(source, columns, sink);
		sink->finish(sink);
	}
	else
		read_rows_in_order(source, columns, sink);
}

void
read_spans(const Source *source, ColumnSet columns, SpanSink *sink, SinkSpec spec, RecordSink *output)
{
	if (source->kind == SOURCE_PACKED)
		read_spans_in_order(source, columns, sink);
	else
		read_rows(source, columns, sink, spec, output);
}
