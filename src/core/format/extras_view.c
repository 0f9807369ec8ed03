#include "core/format/extras_view.h"

_Static_assert(sizeof(ExtraSection) == 16, "the directory is a stored format");

/* One section on its way into a view. Each function below refuses it if its place there is taken. */
typedef struct Found
{
	ExtraSection section;
	const uint8_t *bytes;
	size_t span_count;
} Found;

static bool
take_column(const Found *found, NumberColumn *column, unsigned least_width, unsigned most_width)
{
	const ExtraSection *section = &found->section;

	if (column->bytes || section->width < least_width || section->width > most_width || section->count != 0 ||
		section->size != found->span_count * section->width)
		return false;
	*column = (NumberColumn){found->bytes, section->width};
	return true;
}

static bool
take_list(const Found *found, TextList *list)
{
	if (list->bytes || found->section.width != 0)
		return false;
	*list = (TextList){found->bytes, found->section.count};
	return text_list_is_valid(*list, found->section.size);
}

static bool
take_mark(const Found *found, bool *mark)
{
	if (*mark)
		return false;
	*mark = true;
	return take_column(found, &(NumberColumn){0}, 0, 0);
}

static bool
take_section(ExtrasView *view, const Found *found)
{
	uint32_t type = found->section.type;
	uint32_t key = found->section.key;

	if (type < EXTRA_PARENTS || type >= EXTRA_TYPE_END)
		return true;
	if (key >= (type == EXTRA_VALUES || type == EXTRA_CODES ? MAX_CHUNK_ATTRIBUTES : 1))
		return false;
	switch (type)
	{
		case EXTRA_PARENTS:
			return take_column(found, &view->parents, 1, sizeof(uint32_t));
		case EXTRA_FLAGS:
			return take_column(found, &view->flags, 1, 1);
		case EXTRA_WEIGHTS:
			return take_column(found, &view->weights, sizeof(uint32_t), sizeof(uint32_t));
		case EXTRA_TRACE_NUMBERS:
			return take_column(found, &view->trace_numbers, 1, sizeof(uint32_t));
		case EXTRA_TRACE_IDS:
			return take_list(found, &view->trace_ids);
		case EXTRA_KEPT_KEYS:
			return take_list(found, &view->kept_keys);
		case EXTRA_LEFT_OUT_KEYS:
			return take_list(found, &view->left_out_keys);
		case EXTRA_VALUES:
			return take_list(found, &view->values[key]);
		case EXTRA_CODES:
			return take_column(found, &view->codes[key], 1, sizeof(uint32_t));
		default:
			return take_mark(found, &view->has_unnamed_keys);
	}
}

static const char *
check_presence(const ExtrasView *view)
{
	if (!view->parents.bytes || !view->flags.bytes || !view->trace_numbers.bytes || !view->trace_ids.bytes)
		return "It lacks one of its sections.";
	if (view->kept_keys.count > MAX_CHUNK_ATTRIBUTES)
		return "It keeps more than 64 attributes.";
	for (uint32_t key = 0; key < MAX_CHUNK_ATTRIBUTES; key++)
	{
		bool is_kept = key < view->kept_keys.count;

		if ((view->values[key].bytes != NULL) != is_kept || (view->codes[key].bytes != NULL) != is_kept)
			return "Its attributes' sections are not those of its keys.";
	}
	return NULL;
}

const char *
extras_view_open(ExtrasView *view, const uint8_t *chunk, const ChunkHeader *header)
{
	*view = (ExtrasView){.has_unnamed_keys = header->version == 1};
	if (header->version == 1)
		return NULL;

	ChunkSections at = chunk_sections(header);
	uint32_t count = load_u32(chunk + at.extras);
	size_t offset = at.extras + DIRECTORY_BYTES(count);

	if (count > MAX_EXTRA_SECTIONS || offset > at.end)
		return "Its directory is malformed.";
	for (uint32_t i = 0; i < count; i++)
	{
		Found found = {.bytes = chunk + offset, .span_count = header->span_count};

		memcpy(&found.section, chunk + at.extras + DIRECTORY_BYTES(i), sizeof(found.section));
		if (found.section.offset != offset || found.section.size > at.end - offset)
			return "Its directory is malformed.";
		if (!take_section(view, &found))
			return "One of its sections is malformed.";
		offset += found.section.size;
	}
	return offset == at.end ? check_presence(view) : "Its directory is malformed.";
}

bool
chunk_ids(const uint8_t *chunk, const ChunkHeader *header, const ExtrasView *view, uint32_t row,
		  SpanIds *into)
{
	const uint8_t *end;
	const uint8_t *at = chunk_id_record(chunk, header, row, &end);
	Text listed = {0};

	if (at && ids_list_trace(at, end))
		listed.data = (const char *) chunk + chunk_listed_trace(header, at, &listed.length);
	at = at ? ids_decode_own(at, end, listed, into) : NULL;
	if (at && at < end && *at == ID_OF_LINKED_PARENT)
	{
		uint32_t parent = chunk_parent(number_column_at(view->parents, row), row);

		at = parent < header->span_count ? chunk_id_record(chunk, header, parent, &end) : NULL;
		at = at ? id_skip(at, end) : NULL;
	}
	return at && id_decode(at, end, into, ID_PARENT);
}
