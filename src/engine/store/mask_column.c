#include "engine/store/mask_column.h"

static bool
is_valid(ColumnHeader header, const uint8_t *rest, size_t size, size_t span_count)
{
	size_t numbers_size = span_count * header.width;

	return header.width <= sizeof(int64_t) && __builtin_popcount(header.width) == 1 && numbers_size <= size &&
		   (header.width >= sizeof(uint32_t) || header.value_count >> (8 * header.width) == 0) &&
		   text_list_is_valid((TextList){rest + numbers_size, header.value_count}, size - numbers_size);
}

/* Kernels read the numbers of 32 spans at a time, also at the column's end. */
static bool
upload_numbers(Executor *executor, MaskColumn *column, const uint8_t *numbers)
{
	size_t size = (size_t) column->span_count * column->width;
	size_t padded = ((size_t) column->span_count + 31) / 32 * 32 * column->width;
	Commands commands = {.executor = executor};
	Mirror mirror = {0};
	bool is_done = mirror_reserve(executor, &mirror, padded);

	if (is_done)
	{
		memcpy(mirror.host, numbers, size);
		memset((uint8_t *) mirror.host + size, 0, padded - size);
		commands_upload(&commands, &mirror, padded);
		is_done = commands_run(&commands);
	}
	column->numbers = mirror.device;
	buffer_free(&mirror.staging);
	commands_free(&commands);
	return is_done;
}

MaskColumn *
mask_column_create(Executor *executor, const uint8_t *bytes, size_t size, uint32_t span_count)
{
	ColumnHeader header = {0};

	memcpy(&header, bytes, MIN(size, sizeof(header)));
	if (size < sizeof(header) || !is_valid(header, bytes + sizeof(header), size - sizeof(header), span_count))
	{
		(void) FAIL(ERROR_PROTOCOL, "a column for a mask is malformed");
		return NULL;
	}

	size_t values_at = sizeof(header) + (size_t) span_count * header.width;
	size_t host_bytes = sizeof(MaskColumn) + size - values_at;
	MaskColumn *column = memory_allocate(host_bytes);

	if (!column)
		return NULL;
	*column =
		(MaskColumn){.span_count = span_count,
					 .width = header.width,
					 .values = {memcpy(column + 1, bytes + values_at, size - values_at), header.value_count},
					 .host_bytes = host_bytes};
	if (upload_numbers(executor, column, bytes + sizeof(header)))
		return column;
	mask_column_free(column);
	return NULL;
}

void
mask_column_free(void *column)
{
	buffer_free(&((MaskColumn *) column)->numbers);
	memory_free(column);
}

uint32_t
mask_column_code(const MaskColumn *column, Text value)
{
	for (uint32_t low = 0, high = column->values.count; low < high;)
	{
		uint32_t middle = low + (high - low) / 2;
		int order = text_compare(text_list_at(column->values, middle), value);

		if (order == 0)
			return middle + 1;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}
