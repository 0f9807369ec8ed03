#include "ingest/chrome/chrome.h"

#include <endian.h>
#include <xxhash.h>

#include "ingest/base/json_writer.h"
#include "ingest/chrome/chrome_slices.h"

typedef struct ChromeTrace
{
	Slices slices;
	Spool details;             /* for each event: pid, name and attributes, packed */
	GHashTable *process_names; /* GBytes, by the hash of the pid */
	uint64_t event_count;
	uint64_t digest; /* of the events, so that two runs' trace ids differ and a file's never do */
	Nanos base_time;
	Buffer end_record;
} ChromeTrace;

static ChromeTrace *
trace_of(JsonReader *reader)
{
	if (reader->chrome == NULL)
	{
		reader->chrome = g_new0(ChromeTrace, 1);
		reader->chrome->slices = slices_create(reader->failure);
		reader->chrome->process_names =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify) g_bytes_unref);
	}
	return reader->chrome;
}

static Text
id_of(const JsonValue *event, const char *key)
{
	return without_zero_fraction(json_member_text(event, key));
}

static uint64_t
hash_with(uint64_t hash, Text text)
{
	return XXH64(text.data, text.length, hash);
}

static void
name_process(ChromeTrace *trace, Text pid, Text name)
{
	uint64_t key = hash_with(0, pid);

	g_hash_table_insert(trace->process_names, g_memdup2(&key, sizeof(key)),
						g_bytes_new(name.data, name.length));
}

static void
place_on_thread(const JsonValue *event, Slice *slice)
{
	slice->track = hash_with(hash_with(0, id_of(event, "pid")), id_of(event, "tid"));
	slice->pairing = slice->track;
}

/*
 * Asynchronous events overlap a thread's work without being part of it, so each id is its own track.
 * An id2.local belongs to its process. By the format an id2.global and a plain id belong to the whole
 * file, but Node.js and others count plain ids from 1 in each process. So an event with a plain id may
 * end in any process, and is nested only among the events of the process in which it began.
 */
static void
place_by_id(const JsonValue *event, Slice *slice)
{
	const JsonValue *id2 = json_member(event, "id2");
	Text pid = id_of(event, "pid");
	Text local = json_member_text(id2, "local");
	Text global = json_member_text(id2, "global");
	const Text parts[] = {json_member_text(event, "cat"), json_member_text(event, "scope"),
						  json_member_text(event, "id"), local, global};

	slice->track = hash_with(0, global.length > 0 ? TEXT("") : pid);
	slice->pairing = hash_with(0, local.length > 0 ? pid : TEXT(""));
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
	{
		slice->track = hash_with(slice->track, parts[i]);
		slice->pairing = hash_with(slice->pairing, parts[i]);
	}
	slice->pairing = hash_with(slice->pairing, json_member_text(event, "name"));
}

static bool
read_times(JsonReader *reader, const JsonValue *event, Slice *slice)
{
	Nanos start;
	Nanos duration = NANOS_UNKNOWN;

	if (!json_member_nanos(event, "ts", POWER_US, &start, reader->failure) ||
		(slice->phase == SLICE_WHOLE &&
		 !json_member_nanos(event, "dur", POWER_US, &duration, reader->failure)))
		return false;
	slice->start = start >= -INT64_MAX && start <= INT64_MAX ? (int64_t) start : SLICE_UNKNOWN;
	if (duration == NANOS_UNKNOWN)
		slice->duration = SLICE_UNKNOWN;
	else
		slice->duration = duration >= 0 && duration <= INT64_MAX ? (int64_t) duration : -1;
	return true;
}

static Text
event_attributes(JsonReader *reader, const JsonValue *event, SlicePhase phase)
{
	static const char *const own_keys[] = {"cat", "pid", "tid"};
	Buffer *to = &reader->attributes;

	to->length = 0;
	if (!reader->wants_attributes)
		return buffer_text(to);
	for (size_t i = 0; phase != SLICE_END && i < G_N_ELEMENTS(own_keys); i++)
	{
		const JsonValue *member = json_member(event, own_keys[i]);

		if (member != NULL)
		{
			json_write_key(to, member->key);
			json_write_value(to, member);
		}
	}
	json_write_members_of(to, json_member(event, "args"));
	return buffer_text(to);
}

static bool
add_slice(JsonReader *reader, const JsonValue *event, SlicePhase phase,
		  void (*place)(const JsonValue *, Slice *))
{
	ChromeTrace *trace = trace_of(reader);
	Text name = json_member_text(event, "name");
	Slice slice = {.number = ++trace->event_count,
				   .details = spool_size(&trace->details),
				   .end_details = NO_DETAILS,
				   .phase = phase};

	place(event, &slice);
	if (!read_times(reader, event, &slice))
		return false;

	const uint64_t facts[] = {htole64(slice.track), htole64((uint64_t) slice.start),
							  htole64((uint64_t) slice.duration)};

	trace->digest = hash_with(XXH64(facts, sizeof(facts), trace->digest), name);
	reader->record.length = 0;
	buffer_pack(&reader->record, event_attributes(reader, event, phase));
	buffer_pack(&reader->record, id_of(event, "pid"));
	buffer_pack(&reader->record, name);
	return spool_add(&trace->details, buffer_text(&reader->record), reader->failure) &&
		   slices_add(&trace->slices, &slice);
}

bool
chrome_take_event(void *reader, const JsonValue *event)
{
	ChromeTrace *trace = trace_of(reader);
	Text phase = json_member_text(event, "ph");

	switch (phase.length == 1 ? phase.data[0] : '\0')
	{
		case 'X':
			return add_slice(reader, event, SLICE_WHOLE, place_on_thread);
		case 'B':
			return add_slice(reader, event, SLICE_BEGIN, place_on_thread);
		case 'E':
			return add_slice(reader, event, SLICE_END, place_on_thread);
		case 'b':
			return add_slice(reader, event, SLICE_BEGIN, place_by_id);
		case 'e':
			return add_slice(reader, event, SLICE_END, place_by_id);
		case 'S':
		case 'F':
			((JsonReader *) reader)->reading->oddities[ODD_LEGACY_EVENT]++;
			return true;
		case 'M':
			if (text_is(json_member_text(event, "name"), "process_name"))
				name_process(trace, id_of(event, "pid"),
							 json_member_text(json_member(event, "args"), "name"));
			return true;
		default:
			return true; /* instants, counters, flows and samples take no time */
	}
}

/* PyTorch counts its times from a base, which it writes after the events. */
bool
chrome_take_document(JsonReader *reader, const JsonValue *document)
{
	Nanos base;

	if (!json_member_nanos(document, "baseTimeNanoseconds", POWER_NS, &base, reader->failure))
		return false;
	if (base != NANOS_UNKNOWN)
		trace_of(reader)->base_time = base;
	return true;
}

static bool
read_details(JsonReader *reader, const Slice *slice, Span *span)
{
	ChromeTrace *trace = reader->chrome;
	uint64_t offset = slice->details;

	if (!spool_read(&trace->details, &offset, &reader->record, reader->failure))
		return false;

	Text record = buffer_text(&reader->record);

	/* An end event's arguments win over its begin's, as a span's attributes do over its resource's. */
	span->resource_attributes = text_unpack(&record);
	span->service = text_unpack(&record);
	span->operation = text_unpack(&record);
	if (slice->end_details == NO_DETAILS || !reader->wants_attributes)
		return true;
	offset = slice->end_details;
	if (!spool_read(&trace->details, &offset, &trace->end_record, reader->failure))
		return false;
	record = buffer_text(&trace->end_record);
	span->attributes = text_unpack(&record);
	return true;
}

static bool
emit_slice(void *context, const Slice *slice, uint64_t parent, uint64_t root)
{
	JsonReader *reader = context;
	const ChromeTrace *trace = reader->chrome;
	const uint64_t ids[] = {htobe64(trace->digest), htobe64(root), htobe64(slice->number), htobe64(parent)};
	char digits[2 * sizeof(ids)];
	Text all_ids = hex_encode((Text){(const char *) ids, sizeof(ids)}, digits);
	Span span = {
		.trace_id = {all_ids.data, 2 * TRACE_ID_BYTES},
		.span_id = {all_ids.data + 2 * TRACE_ID_BYTES, 2 * SPAN_ID_BYTES},
		.parent_span_id = text_after(all_ids, 2 * (TRACE_ID_BYTES + SPAN_ID_BYTES)),
		.start = slice->start != SLICE_UNKNOWN ? trace->base_time + slice->start : NANOS_UNKNOWN,
		.duration = slice->duration != SLICE_UNKNOWN ? slice->duration : NANOS_UNKNOWN,
	};

	if (!read_details(reader, slice, &span))
		return false;

	GBytes *name = g_hash_table_lookup(trace->process_names, &(uint64_t){hash_with(0, span.service)});

	if (name != NULL && g_bytes_get_size(name) > 0)
		span.service.data = g_bytes_get_data(name, &span.service.length);
	else if (reader->reading->options->service == NULL && span.service.length > 0 &&
			 is_digit(span.service.data[0]))
		reader->reading->oddities[ODD_PID_AS_SERVICE]++;
	return reading_emit(reader->reading, span);
}

bool
chrome_emit_spans(JsonReader *reader)
{
	if (reader->chrome == NULL)
		return true;

	bool ok = slices_drain(&reader->chrome->slices, emit_slice, reader);

	reader->reading->oddities[ODD_SURPLUS_END] += reader->chrome->slices.surplus_ends;
	return ok;
}

void
chrome_free(ChromeTrace *trace)
{
	if (trace == NULL)
		return;
	slices_free(&trace->slices);
	spool_free(&trace->details);
	g_hash_table_unref(trace->process_names);
	buffer_free(&trace->end_record);
	g_free(trace);
}

static const JsonRule event_rules[] = {CHROME_RULES, RULES_END};
const JsonShape chrome_event_shape = {event_rules, "a trace event", chrome_take_event};
