#include "core/format/ids.h"

/* The first byte of an id. Where a tag is a range, the distance into it gives the size of what follows. */
enum
{
	TAG_NULL = 0,
	TAG_DECIMAL = 1,  /* 1 to 8 bytes */
	TAG_NEGATIVE = 9, /* 8 bytes */
	TAG_UUID = 10,
	TAG_LONG_TEXT = 11,               /* a four-byte length, then the text */
	TAG_LINKED = ID_OF_LINKED_PARENT, /* no id by itself, so malformed here */
	TAG_LISTED = ID_OF_LISTED_TRACE,  /* nor is this, but it can be skipped */
	TAG_LOWER_HEX = 16,               /* 1 to 32 bytes, as are the next two */
	TAG_BYTEA_HEX = 48,
	TAG_UPPER_HEX = 80,
	TAG_UNUSED = 112,
	TAG_TEXT = 128 /* 0 to 127 bytes */
};

#define MAX_HEX_BYTES 32
#define UUID_BYTES 16
#define UUID_LENGTH 36
#define MAX_DECIMAL_DIGITS 19

static const uint8_t uuid_part_bytes[] = {4, 2, 2, 2, 6};
static const char lower_digits[] = "0123456789abcdef";
static const char upper_digits[] = "0123456789ABCDEF";

/* A hex digit's value, with a bit for each letter case that it belongs to. */
#define LOWER 0x10
#define UPPER 0x20
static const uint8_t hex_digits[256] = {
	['0'] = 0x30, 0x31, 0x32, 0x33, 0x34, 0x35,         0x36, 0x37, 0x38, 0x39, ['A'] = 0x2A,
	0x2B,         0x2C, 0x2D, 0x2E, 0x2F, ['a'] = 0x1A, 0x1B, 0x1C, 0x1D, 0x1E, 0x1F,
};

/* Returns the letter cases that all of the digits fit: 0 if they are not hex. */
static unsigned
pack_hex(uint8_t *to, const char *digits, size_t bytes)
{
	unsigned cases = LOWER | UPPER;

	for (size_t i = 0; i < bytes; i++)
	{
		unsigned high = hex_digits[(uint8_t) digits[2 * i]];
		unsigned low = hex_digits[(uint8_t) digits[2 * i + 1]];

		cases &= high & low;
		to[i] = (uint8_t) (high << 4 | (low & 0x0F));
	}
	return cases;
}

static uint8_t *
encode_hex(uint8_t *to, Text id)
{
	size_t prefix = id.length > 2 && id.data[0] == '\\' && id.data[1] == 'x' ? 2 : 0;
	size_t bytes = (id.length - prefix) / 2;

	if (id.length % 2 != 0 || bytes == 0 || bytes > MAX_HEX_BYTES)
		return NULL;

	unsigned cases = pack_hex(to + 1, id.data + prefix, bytes);

	if (cases & LOWER)
		*to = (uint8_t) ((prefix ? TAG_BYTEA_HEX : TAG_LOWER_HEX) + bytes - 1);
	else if (cases && !prefix)
		*to = (uint8_t) (TAG_UPPER_HEX + bytes - 1);
	else
		return NULL;
	return to + 1 + bytes;
}

static uint8_t *
encode_uuid(uint8_t *to, Text id)
{
	const char *from = id.data;

	if (id.length != UUID_LENGTH)
		return NULL;
	*to++ = TAG_UUID;
	for (size_t part = 0; part < sizeof(uuid_part_bytes); part++)
	{
		size_t bytes = uuid_part_bytes[part];

		if ((part > 0 && *from++ != '-') || !(pack_hex(to, from, bytes) & LOWER))
			return NULL;
		from += 2 * bytes;
		to += bytes;
	}
	return to;
}

static uint8_t *
encode_decimal(uint8_t *to, Text id)
{
	uint32_t sign = id.length > 0 && id.data[0] == '-';
	uint32_t digits = id.length - sign;
	uint64_t value = 0;

	/* Short negative numbers are smaller as text, and leading zeroes would not come back. */
	if (digits <= (sign ? 8 : 0) || digits > MAX_DECIMAL_DIGITS || id.data[sign] == '0')
		return NULL;
	for (uint32_t i = sign; i < id.length; i++)
	{
		if (id.data[i] < '0' || id.data[i] > '9')
			return NULL;
		value = value * 10 + (uint64_t) (id.data[i] - '0');
	}

	unsigned width = sign ? 8 : uint_width(value);

	*to = (uint8_t) (sign ? TAG_NEGATIVE : TAG_DECIMAL + width - 1);
	store_uint(to + 1, value, width);
	return to + 1 + width;
}

uint8_t *
id_encode_verbatim(uint8_t *to, Text id)
{
	if (!id.data)
	{
		*to = TAG_NULL;
		return to + 1;
	}
	if (id.length <= UINT8_MAX - TAG_TEXT)
		*to++ = (uint8_t) (TAG_TEXT + id.length);
	else
	{
		*to = TAG_LONG_TEXT;
		store_u32(to + 1, id.length);
		to += ID_OVERHEAD_BYTES;
	}
	text_copy(to, id);
	return to + id.length;
}

uint8_t *
id_encode(uint8_t *to, Text id)
{
	uint8_t *end = encode_hex(to, id);

	if (!end)
		end = encode_uuid(to, id);
	if (!end)
		end = encode_decimal(to, id);
	return end ? end : id_encode_verbatim(to, id);
}

static char *
spell_hex(char *to, const uint8_t *bytes, size_t size, const char *digits)
{
	for (size_t i = 0; i < size; i++)
	{
		*to++ = digits[bytes[i] >> 4];
		*to++ = digits[bytes[i] & 0x0F];
	}
	return to;
}

static char *
spell_decimal(char *to, uint64_t value)
{
	size_t digits = 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		digits++;
	for (size_t i = digits; i > 0; i--, value /= 10)
		to[i - 1] = (char) ('0' + value % 10);
	return to + digits;
}

/* Returns the end of the text. */
static char *
spell(char *to, unsigned tag, const uint8_t *bytes, size_t size)
{
	if (tag >= TAG_UPPER_HEX)
		return spell_hex(to, bytes, size, upper_digits);
	if (tag >= TAG_BYTEA_HEX)
	{
		*to++ = '\\';
		*to++ = 'x';
	}
	if (tag >= TAG_LOWER_HEX)
		return spell_hex(to, bytes, size, lower_digits);
	if (tag == TAG_NEGATIVE)
		*to++ = '-';
	if (tag != TAG_UUID)
		return spell_decimal(to, load_uint(bytes, (unsigned) size));
	for (size_t part = 0; part < sizeof(uuid_part_bytes); part++)
	{
		if (part > 0)
			*to++ = '-';
		to = spell_hex(to, bytes, uuid_part_bytes[part], lower_digits);
		bytes += uuid_part_bytes[part];
	}
	return to;
}

/* The bytes that follow a tag, or SIZE_MAX if it is none. */
static size_t
payload_size(unsigned tag)
{
	if (tag >= TAG_TEXT)
		return tag - TAG_TEXT;
	if (tag >= TAG_LOWER_HEX && tag < TAG_UNUSED)
		return (tag - TAG_LOWER_HEX) % MAX_HEX_BYTES + 1;
	if (tag < TAG_NEGATIVE)
		return tag;
	if (tag == TAG_NEGATIVE)
		return sizeof(uint64_t);
	if (tag == TAG_UUID)
		return UUID_BYTES;
	return tag == TAG_LONG_TEXT || tag == TAG_LISTED ? sizeof(uint32_t) : SIZE_MAX;
}

const uint8_t *
id_skip(const uint8_t *at, const uint8_t *end)
{
	if (at == end)
		return NULL;

	unsigned tag = *at++;
	size_t length = payload_size(tag);

	if (tag == TAG_LONG_TEXT && length <= (size_t) (end - at))
	{
		length = load_u32(at);
		at += sizeof(uint32_t);
	}
	return length > MAX_TEXT_BYTES || length > (size_t) (end - at) ? NULL : at + length;
}

const uint8_t *
id_decode_to(const uint8_t *at, const uint8_t *end, Text *id, char *spelt)
{
	end = id_skip(at, end);
	if (!end || *at == TAG_LISTED)
		return NULL;

	unsigned tag = *at;

	at += tag == TAG_LONG_TEXT ? ID_OVERHEAD_BYTES : 1;

	size_t length = (size_t) (end - at);

	if (tag == TAG_NULL)
		*id = (Text){NULL, 0};
	else if (tag == TAG_LONG_TEXT || tag >= TAG_TEXT)
		*id = (Text){(const char *) at, (uint32_t) length};
	else
		*id = (Text){spelt, (uint32_t) (spell(spelt, tag, at, length) - spelt)};
	return end;
}

const uint8_t *
ids_decode_own(const uint8_t *record, const uint8_t *end, Text listed, SpanIds *into)
{
	const uint8_t *trace = (const uint8_t *) listed.data;

	if (!trace)
		record = id_decode(record, end, into, ID_TRACE);
	else
		record = id_decode(trace, trace + listed.length, into, ID_TRACE) ? record + LISTED_TRACE_BYTES : NULL;
	return record ? id_decode(record, end, into, ID_SPAN) : NULL;
}
