/*
 * A label is a few fields of text in one run of bytes. A field is a zero byte if it is NULL, and else a 1,
 * its text and a zero byte. So labels that start with the same fields sort next to each other.
 */
#ifndef GPUTRACE_LABEL_H
#define GPUTRACE_LABEL_H

#include "core/base/key.h"

#define FIELD_OVERHEAD_BYTES 2

/* The field has no zero byte. Returns the end. */
static inline uint8_t *
label_append(uint8_t *to, Text field)
{
	if (field.data)
	{
		*to++ = 1;
		text_copy(to, field);
		to += field.length;
	}
	*to++ = 0;
	return to;
}

/* The label's first fields, or all of it if it has no more. */
static inline Text
label_prefix(Text label, int fields)
{
	uint32_t length = 0;

	for (; fields > 0 && length < label.length; fields--)
	{
		const char *start = label.data + length;

		/* Most fields are NULL, and worth no call. */
		const char *end = *start == 0 ? start : memchr(start, 0, label.length - length);

		length = end ? (uint32_t) (end + 1 - label.data) : label.length;
	}
	return (Text){label.data, length};
}

/* What is left of the label without them. */
static inline Text
label_suffix(Text label, int fields)
{
	uint32_t length = label_prefix(label, fields).length;

	return (Text){label.data + length, label.length - length};
}

static inline bool
label_starts_with(Text label, Text prefix)
{
	return label.length >= prefix.length &&
		   (prefix.length == 0 || memcmp(label.data, prefix.data, prefix.length) == 0);
}

/* NULL too if the label has fewer fields. */
static inline Text
label_field(Text label, int number)
{
	Text field = label.data ? label_prefix(label_suffix(label, number), 1) : label;

	return field.length < FIELD_OVERHEAD_BYTES ? (Text){0}
											   : (Text){field.data + 1, field.length - FIELD_OVERHEAD_BYTES};
}

#endif
