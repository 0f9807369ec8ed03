#include "pg/client/trace_sender.h"

#include "pg/support/settings.h"

#include "core/analysis/traits.h"
#include "core/format/chunk_extras.h"

#define PART_BYTES SLOT_BYTES(true)

/* The fixed sections, two lists of keys, and the values and codes of each key. */
#define MAX_SENT_SECTIONS (7 + 2 * MAX_CHUNK_ATTRIBUTES)

/* One chunk on its way: in a store, or else in memory. */
typedef struct Sending
{
	Connection *connection;
	bool sends_all_keys;
	ChunkStore *store;
	const StoredChunk *chunk;
	const uint8 *bytes;
	ChunkHeader header;

	ExtraSection sections[MAX_SENT_SECTIONS]; /* with their offsets in the chunk */
	uint32 section_count;
	TracesPart part; /* the one that is being filled */
	bool awaits_reply;
} Sending;

static void
copy_out(const Sending *sending, size_t offset, size_t size, void *into)
{
	if (sending->bytes)
		memcpy(into, sending->bytes + offset, size);
	else
		chunk_store_copy(sending->store, sending->chunk, offset, size, into);
}

static uint8 *
fetch(const Sending *sending, size_t offset, size_t size)
{
	uint8 *bytes = palloc(size);

	copy_out(sending, offset, size, bytes);
	return bytes;
}

static const uint8 *
fetch_directory(const Sending *sending)
{
	size_t offset = chunk_sections(&sending->header).extras;
	uint32 count;

	copy_out(sending, offset, sizeof(count), &count);
	if (count > MAX_EXTRA_SECTIONS)
		reject_chunk("Its directory is malformed.");
	return fetch(sending, offset, DIRECTORY_BYTES(count));
}

static void
choose_section(Sending *sending, const uint8 *directory, ExtraType type, uint32 key, uint32 sent_key)
{
	ExtraSection *section = &sending->sections[sending->section_count];

	if (sending->section_count < MAX_SENT_SECTIONS && directory_find(directory, type, key, section))
	{
		section->key = (uint16) sent_key;
		sending->section_count++;
	}
}

static void
choose_sections(Sending *sending)
{
	const uint8 *directory = fetch_directory(sending);
	ExtraSection kept;

	for (ExtraType type = EXTRA_PARENTS; type <= EXTRA_TRACE_IDS; type++)
		choose_section(sending, directory, type, 0, 0);
	if (sending->sends_all_keys)
	{
		choose_section(sending, directory, EXTRA_KEPT_KEYS, 0, 0);
		choose_section(sending, directory, EXTRA_LEFT_OUT_KEYS, 0, 0);
	}
	if (!directory_find(directory, EXTRA_KEPT_KEYS, 0, &kept))
		return;

	TextList keys = {fetch(sending, kept.offset, kept.size), kept.count};

	if (!text_list_is_valid(keys, kept.size))
		reject_chunk("Its attributes are malformed.");
	for (uint32 key = 0; key < keys.count; key++)
	{
		int sent_key = sending->sends_all_keys ? (int) key : trait_key_number(text_list_at(keys, key));

		if (sent_key < 0)
			continue;
		choose_section(sending, directory, EXTRA_VALUES, key, (uint32) sent_key);
		choose_section(sending, directory, EXTRA_CODES, key, (uint32) sent_key);
	}
}

/* Each part is filled while the engine copies the one before. */
static void
send_part(Sending *sending)
{
	if (sending->awaits_reply)
		connection_await(sending->connection, (Listener){0});
	connection_send(sending->connection, REQUEST_TRACES, &sending->part, sizeof(sending->part));
	sending->awaits_reply = true;
	sending->part.slot = (sending->part.slot + 1) % SLOT_COUNT;
	sending->part.size = 0;
}

/* The bytes are the chunk's from the offset on, unless some are given. */
static void
append(Sending *sending, const uint8 *bytes, size_t offset, size_t size)
{
	for (size_t end = offset + size, step; offset < end; offset += step)
	{
		if (sending->part.size == PART_BYTES)
			send_part(sending);

		uint8 *room = connection_slot(sending->connection, sending->part.slot) + sending->part.size;

		step = Min(end - offset, PART_BYTES - sending->part.size);
		if (bytes)
			memcpy(room, bytes + offset, step);
		else
			copy_out(sending, offset, step, room);
		sending->part.size += (uint32) step;
	}
}

static void
upload(Sending *sending)
{
	size_t columns_end = chunk_sections(&sending->header).id_offsets;
	uint8 directory[DIRECTORY_BYTES(MAX_SENT_SECTIONS)];

	choose_sections(sending);
	store_u32(directory, sending->section_count);
	sending->part.total_size = columns_end + DIRECTORY_BYTES(sending->section_count);
	for (uint32 i = 0; i < sending->section_count; i++)
	{
		ExtraSection moved = sending->sections[i];

		moved.offset = (uint32) sending->part.total_size;
		memcpy(directory + DIRECTORY_BYTES(i), &moved, sizeof(moved));
		sending->part.total_size += moved.size;
	}
	append(sending, NULL, 0, columns_end);
	append(sending, directory, 0, DIRECTORY_BYTES(sending->section_count));
	for (uint32 i = 0; i < sending->section_count; i++)
		append(sending, NULL, sending->sections[i].offset, sending->sections[i].size);
	send_part(sending);
	connection_await(sending->connection, (Listener){0});
}

void
send_traces(Connection *connection, const uint8 *chunk, size_t size, bool sends_all_keys)
{
	Sending sending = {.connection = connection, .sends_all_keys = sends_all_keys, .bytes = chunk};

	memcpy(&sending.header, chunk, sizeof(sending.header));
	Assert(chunk_sections(&sending.header).end == size);
	upload(&sending);
}

void
send_missing_traces(Connection *connection, ChunkStore *store, const StoredChunk *chunk, uint64 missing,
					bool sends_all_keys)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace upload", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	upload(&(Sending){.connection = connection,
					  .sends_all_keys = sends_all_keys,
					  .store = store,
					  .chunk = chunk,
					  .header = chunk->header,
					  .part.missing = missing});
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

Connection *
attach_for_traces(AttachRequest request)
{
	Payload reply;

	return connection_open(REQUEST_ATTACH, &request, sizeof(request), SLOT_BYTES(true), &reply);
}

JobAddress
job_address(const Job *job)
{
	return (JobAddress){{.generation = connection_generation(job->connection), .leader = current_owner()},
						job->connection};
}

Connection *
job_address_connect(const JobAddress *address)
{
	return address->attach.leader.pid == (uint32) MyProcPid ? address->connection
															: attach_for_traces(address->attach);
}
