#include "pg/types/stored_type.h"

#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"

static void
refuse_if(const char *fault, const StoredType *type, int code)
{
	if (fault)
		ereport(ERROR, errcode(code), errmsg("invalid input for type %s", type->name),
				errdetail("%s", fault));
}

void
stored_type_check_version(const StoredType *type, const uint8 *bytes, size_t size)
{
	if (size <= type->version_offset)
		return;

	int version = bytes[type->version_offset];

	if (version < 1 || version > type->newest_version)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a %s has the unknown format version %d", type->name, version),
			errdetail("gputrace %s reads those up to version %d.", GPUTRACE_VERSION, type->newest_version),
			errhint("If a later release of gputrace wrote it, install that release and reconnect."));
}

void
stored_type_reject(const StoredType *type, const char *fault)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("a stored %s is damaged", type->name),
			errdetail("%s", fault));
}

static Datum
checked(const StoredType *type, bytea *value, size_t size, int code)
{
	SET_VARSIZE(value, VARHDRSZ + size);
	refuse_if(type->check((const uint8 *) VARDATA(value), size), type, code);
	return PointerGetDatum(value);
}

Datum
stored_type_in(const StoredType *type, const char *text)
{
	size_t digits = strncmp(text, "\\x", 2) == 0 ? strspn(text + 2, "0123456789abcdefABCDEF") : 1;

	if (digits % 2 != 0 || text[2 + digits] != '\0')
		refuse_if("It is not \\x followed by pairs of hexadecimal digits.", type,
				  ERRCODE_INVALID_TEXT_REPRESENTATION);

	bytea *value = palloc(VARHDRSZ + digits / 2);

	return checked(type, value, hex_decode(text + 2, digits, VARDATA(value)),
				   ERRCODE_INVALID_TEXT_REPRESENTATION);
}

Datum
stored_type_receive(const StoredType *type, StringInfo message)
{
	int size = message->len - message->cursor;
	bytea *value = palloc((size_t) VARHDRSZ + size);

	pq_copymsgbytes(message, VARDATA(value), size);
	return checked(type, value, size, ERRCODE_INVALID_BINARY_REPRESENTATION);
}

/* Unlike bytea's, this does not follow bytea_output. */
PG_FUNCTION_INFO_V1(gputrace_bytes_out);
Datum
gputrace_bytes_out(PG_FUNCTION_ARGS)
{
	const bytea *value = PG_GETARG_BYTEA_PP(0);
	size_t size = VARSIZE_ANY_EXHDR(value);
	char *text = palloc(2 + 2 * size + 1);

	text[0] = '\\';
	text[1] = 'x';
	text[2 + hex_encode(VARDATA_ANY(value), size, text + 2)] = '\0';
	PG_RETURN_CSTRING(text);
}

bool
stored_text_is_native(void)
{
	return GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
}

static Text
converted(Text text, char *(*convert)(const char *, int, int) )
{
	if (!text.data || stored_text_is_native())
		return text;

	const char *result = convert(text.data, (int) text.length, PG_UTF8);
	size_t length = result == text.data ? text.length : strlen(result);

	if (length > MAX_TEXT_BYTES)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a key or an id has %zu bytes once converted between %s and UTF8, and can have at most %d",
				   length, GetDatabaseEncodingName(), MAX_TEXT_BYTES));
	return (Text){result, (uint32) length};
}

Text
stored_text_from_server(Text text)
{
	return converted(text, pg_server_to_any);
}

Text
stored_text_to_server(Text text)
{
	return converted(text, pg_any_to_server);
}

static const uint8 *
converted_key(const uint8 *key, Text (*convert)(Text text))
{
	if (stored_text_is_native())
		return key;

	Text service = convert(key_service(key));
	Text operation = convert(key_operation(key));
	uint8 *result = palloc((size_t) KEY_HEADER_BYTES + service.length + operation.length);

	key_write(result, service, operation);
	return result;
}

const uint8 *
stored_key_from_server(const uint8 *key)
{
	return converted_key(key, stored_text_from_server);
}

const uint8 *
stored_key_to_server(const uint8 *key)
{
	return converted_key(key, stored_text_to_server);
}

bool
stored_text_is_valid(Text text)
{
	return !text.data || pg_verify_mbstr(GetDatabaseEncoding() == PG_SQL_ASCII ? PG_SQL_ASCII : PG_UTF8,
										 text.data, (int) text.length, true);
}
