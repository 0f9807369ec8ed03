#include "core/base/key.h"

size_t
key_check(const uint8_t *bytes, size_t available)
{
	size_t size = KEY_HEADER_BYTES;

	if (available < size)
		return 0;
	for (size_t part = 0; part < 2; part++)
	{
		uint32_t length = load_u32(bytes + 4 * part);

		if (length == KEY_NULL_LENGTH)
			continue;
		if (length > MAX_TEXT_BYTES)
			return 0;
		size += length;
	}
	return size <= available ? size : 0;
}

int
key_compare(const uint8_t *a, const uint8_t *b)
{
	int order = text_compare(key_service(a), key_service(b));

	return order != 0 ? order : text_compare(key_operation(a), key_operation(b));
}
