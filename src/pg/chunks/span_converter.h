/* Gives a source's span the form that a chunk builder takes. */
#ifndef GPUTRACE_SPAN_CONVERTER_H
#define GPUTRACE_SPAN_CONVERTER_H

#include "pg/source/columns.h"

#include "core/packing/chunk_builder.h"

typedef enum SpanPurpose
{
	FOR_PACKING,
	FOR_EXPLAINING,
	FOR_PROFILES, /* keeps only the attributes that traits come from */
	FOR_OWN_TIME  /* keeps no attributes, and leaves text in the database's encoding */
} SpanPurpose;

typedef struct SpanConverter
{
	SpanPurpose purpose;
	bool converts_text;
	AttributeList attributes;
} SpanConverter;

/* It allocates in the context that is current now. */
SpanConverter span_converter(SpanPurpose purpose);

/* The result lasts until the next span, and may point into the current context. */
ChunkSpan span_convert(SpanConverter *converter, const Span *span);

#endif
