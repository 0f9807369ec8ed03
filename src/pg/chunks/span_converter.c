#include "pg/chunks/span_converter.h"

#include "pg/types/stored_type.h"

SpanConverter
span_converter(SpanPurpose purpose)
{
	return (SpanConverter){
		purpose, purpose != FOR_OWN_TIME && !stored_text_is_native(), {.context = CurrentMemoryContext}};
}

static inline Text
converted(const SpanConverter *converter, Text text)
{
	return converter->converts_text ? stored_text_from_server(text) : text;
}

ChunkSpan
span_convert(SpanConverter *converter, const Span *span)
{
	AttributeList *attributes = &converter->attributes;

	if (converter->purpose == FOR_PROFILES)
		attribute_list_read_traits(attributes, span->attributes);
	else if (converter->purpose != FOR_OWN_TIME)
		attribute_list_read(attributes, span->attributes);
	return (ChunkSpan){.ids = {converted(converter, span->ids[ID_TRACE]),
							   converted(converter, span->ids[ID_SPAN]),
							   converted(converter, span->ids[ID_PARENT])},
					   .service = converted(converter, span->service),
					   .operation = converted(converter, span->operation),
					   .start_time = span->start_time,
					   .duration = span->duration,
					   .weight = span->weight,
					   .kind = span->kind,
					   .is_error = span->is_error,
					   .is_uncounted = span->is_uncounted,
					   .attribute_count = attributes->count,
					   .attributes = attributes->items};
}
