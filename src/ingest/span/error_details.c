#include "ingest/span/error_details.h"

#include "ingest/base/json_writer.h"

static void
write_unless_empty(Buffer *to, Text key, Text value)
{
	if (value.length == 0)
		return;
	json_write_key(to, key);
	json_write_string(to, value);
}

void
error_details_write(Buffer *attributes, ErrorDetails details)
{
	write_unless_empty(attributes, TEXT(STATUS_MESSAGE_KEY), details.status_message);
	write_unless_empty(attributes, TEXT(EXCEPTION_TYPE_KEY), details.exception_type);

	/* SDKs often copy an exception's message into the status. */
	if (details.status_message.length == 0 || !text_equal(details.exception_message, details.status_message))
		write_unless_empty(attributes, TEXT(EXCEPTION_MESSAGE_KEY), details.exception_message);
}
