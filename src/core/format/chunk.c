#include "core/format/chunk.h"

_Static_assert(sizeof(ChunkHeader) == 88, "the header is a stored format");

#define MAX_NARROW_GROUPS 0x8000u

ChunkSections
chunk_sections(const ChunkHeader *header)
{
	size_t spans = header->span_count;
	ChunkSections at;

	at.keys = sizeof(ChunkHeader);
	at.durations = at.keys + header->keys_size;
	at.groups = at.durations + spans * sizeof(uint32_t);
	at.times = at.groups + spans * header->group_width;
	at.id_offsets = at.times + spans * header->time_width;
	at.ids = at.id_offsets + (header->id_stride ? 0 : (spans + 1) * sizeof(uint32_t));
	at.extras = at.ids + header->ids_size;
	at.end = at.extras + header->extras_size;
	return at;
}

static void
plan_times(ChunkHeader *header, const ChunkContent *content)
{
	header->first_start = header->last_start = header->time_base = TIME_NULL;
	for (uint32_t row = 0; row < content->span_count; row++)
		chunk_cover_time(header, content->times[row]);
	if (header->first_start == TIME_PAST)
		header->time_width = sizeof(int64_t);
	else if (header->first_start != TIME_NULL)
	{
		header->time_base = header->first_start - 1;
		header->time_width =
			(uint8_t) uint_width((uint64_t) header->last_start - (uint64_t) header->time_base);
	}
}

/* Records of one size let a span's ids be fetched in one read, so pad them unless offsets would be smaller.
 */
static void
plan_ids(ChunkHeader *header, const ChunkContent *content)
{
	size_t spans = content->span_count;
	size_t longest = 0;

	/* Any stride leaves the offsets out. */
	header->id_stride = !content->ids;
	if (!content->ids)
		return;
	for (size_t row = 0; row < spans; row++)
		if (content->id_offsets[row + 1] - content->id_offsets[row] > longest)
			longest = content->id_offsets[row + 1] - content->id_offsets[row];
	header->ids_size = content->id_offsets[spans];
	if (longest * spans <= header->ids_size + spans * sizeof(uint32_t))
	{
		header->id_stride = (uint32_t) longest;
		header->ids_size = (uint32_t) (longest * spans);
	}
}

ChunkHeader
chunk_plan(const ChunkContent *content)
{
	ChunkHeader header = {
		.magic = CHUNK_MAGIC,
		.version = CHUNK_VERSION,
		.group_width = content->group_count <= MAX_NARROW_GROUPS ? sizeof(uint16_t) : sizeof(uint32_t),
		.span_count = content->span_count,
		.group_count = content->group_count,
	};

	for (uint32_t group = 0; group < content->group_count; group++)
		header.keys_size += (uint32_t) key_size(content->keys[group]);
	plan_times(&header, content);
	plan_ids(&header, content);
	return header;
}

static void
write_ids(uint8_t *to, const ChunkHeader *header, const ChunkContent *content)
{
	ChunkSections at = chunk_sections(header);
	const uint32_t *offsets = content->id_offsets;

	if (header->id_stride == 0)
	{
		memcpy(to + at.id_offsets, offsets, at.ids - at.id_offsets);
		memcpy(to + at.ids, content->ids, header->ids_size);
		return;
	}
	memset(to + at.ids, 0, header->ids_size);
	for (size_t row = 0; row < header->span_count; row++)
		memcpy(to + at.ids + row * header->id_stride, content->ids + offsets[row],
			   offsets[row + 1] - offsets[row]);
}

void
chunk_write(uint8_t *to, const ChunkHeader *header, const ChunkContent *content)
{
	ChunkSections at = chunk_sections(header);
	uint8_t *key = to + at.keys;

	memcpy(to, header, sizeof(*header));
	for (uint32_t group = 0; group < header->group_count; group++)
	{
		memcpy(key, content->keys[group], key_size(content->keys[group]));
		key += key_size(content->keys[group]);
	}
	memcpy(to + at.durations, content->durations, at.groups - at.durations);
	for (size_t row = 0; row < header->span_count; row++)
	{
		uint32_t group = content->groups[row];
		int64_t time = content->times[row];

		if (header->group_width == sizeof(uint16_t))
			group |= (group & GROUP_ERROR) >> 16;
		store_uint(to + at.groups + row * header->group_width, group, header->group_width);
		store_uint(to + at.times + row * header->time_width,
				   time == TIME_NULL ? 0 : (uint64_t) time - (uint64_t) header->time_base,
				   header->time_width);
	}
	if (content->ids)
		write_ids(to, header, content);
}

const uint8_t *
chunk_id_record(const uint8_t *bytes, const ChunkHeader *header, uint32_t row, const uint8_t **record_end)
{
	ChunkSections at = chunk_sections(header);
	size_t start = (size_t) row * header->id_stride;
	size_t end = start + header->id_stride;

	if (header->id_stride == 0)
	{
		start = load_u32(bytes + at.id_offsets + row * sizeof(uint32_t));
		end = load_u32(bytes + at.id_offsets + (row + 1) * sizeof(uint32_t));
	}
	if (start > end || end > header->ids_size)
		return NULL;
	*record_end = bytes + at.ids + end;
	return bytes + at.ids + start;
}

size_t
chunk_listed_trace(const ChunkHeader *header, const uint8_t *record, uint32_t *room)
{
	uint32_t place = load_u32(record + 1);

	if (place > header->extras_size)
		place = header->extras_size;
	*room =
		header->extras_size - place < MAX_LISTED_ID_BYTES ? header->extras_size - place : MAX_LISTED_ID_BYTES;
	return chunk_sections(header).extras + place;
}

static bool
suits_version(const ChunkHeader *header)
{
	if (header->version == 1)
		return (header->flags & ~CHUNK_HAS_NULL_TIMES) == 0 && header->extras_size == 0;
	return (header->flags & ~(CHUNK_HAS_NULL_TIMES | CHUNK_HAS_SPAN_IDS | CHUNK_HAS_PARENT_IDS)) == 0 &&
		   header->extras_size >= sizeof(uint32_t);
}

const char *
chunk_check_header(const ChunkHeader *header, size_t size)
{
	if (header->magic != CHUNK_MAGIC)
		return "It does not start as a chunk does.";
	if (header->version < 1 || header->version > CHUNK_VERSION)
		return "Its format version is not one that this release reads.";
	if (header->span_count == 0 || header->span_count > MAX_CHUNK_SPANS || header->group_count == 0 ||
		header->group_count > header->span_count || header->time_width > sizeof(int64_t) ||
		(header->group_width != sizeof(uint16_t) && header->group_width != sizeof(uint32_t)) ||
		!suits_version(header) ||
		(header->id_stride != 0 && (uint64_t) header->id_stride * header->span_count != header->ids_size))
		return "Its header is malformed.";
	if (size > MAX_CHUNK_BYTES)
		return "It is larger than 256 MB.";
	return chunk_sections(header).end == size ? NULL : "Its size is not the one that its header gives.";
}
