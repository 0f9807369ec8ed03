/*
 * The libFuzzer target for the engine's protocol. It plays two backends against real sessions on the cpu
 * executor. An input is a list of steps, each a request made of its next bytes; one kind is a frame of any
 * type and content.
 *
 * Besides the sanitizers' checks, it aborts if a reply is malformed, or if the engine holds any memory once
 * the backends have gone and its caches are emptied.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/support/memory.h"
#include "engine/server/session.h"

#include "input.h"
#include "traces.h"

#define MAX_STEPS 64
#define MAX_ITEMS 8

typedef struct Backend
{
	bool is_connected;
	int socket;
	pthread_t session;
	uint64_t generation;
	uint64_t missing; /* chunks whose traces its job lacked */
	uint64_t uploaded;
	int slots_file;
	size_t slot_bytes;
} Backend;

static const Settings settings = {.memory_limit = MIN_MEMORY_LIMIT_MB * MEBIBYTE, .cpu_threads = 2};
static const Owner owner = {1, 1, 1};
static uint8_t buffer[MAX_PAYLOAD_BYTES];

static void *
serve(void *socket)
{
	session_serve((int) (intptr_t) socket);
	return NULL;
}

static void
connect_backend(Backend *backend)
{
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	*backend = (Backend){.is_connected = true, .socket = ends[0], .slots_file = -1};
	REQUIRE(pthread_create(&backend->session, NULL, serve, (void *) (intptr_t) ends[1]) == 0);
}

static void
hang_up(Backend *backend)
{
	if (!backend->is_connected)
		return;
	close(backend->socket);
	close(backend->slots_file);
	pthread_join(backend->session, NULL);
	backend->is_connected = false;
}

/* libFuzzer's timer interrupts a wait. */
static void
receive(const Backend *backend, void *into, size_t size)
{
	for (size_t done = 0; done < size;)
	{
		ssize_t received = recv(backend->socket, (uint8_t *) into + done, size - done, 0);

		REQUIRE(received > 0 || (received < 0 && errno == EINTR));
		done += (size_t) MAX(received, 0);
	}
}

static void
await_reply(Backend *backend, MessageType request)
{
	Frame frame;

	if (request == REQUEST_BEGIN)
		backend->missing = backend->uploaded = 0;
	do
	{
		receive(backend, &frame, sizeof(frame));
		REQUIRE(frame.version == PROTOCOL_VERSION && frame.type >= REPLY_DONE &&
				frame.size <= MAX_PAYLOAD_BYTES);
		receive(backend, buffer, frame.size);
		backend->missing += frame.type == RESULT_MISSING ? frame.size / sizeof(uint32_t) : 0;
	} while (frame.type > REPLY_ERROR);
	backend->generation = request == REQUEST_FINISH ? 0 : frame.generation;
	if (frame.type == REPLY_ERROR)
		hang_up(backend);
}

static void
request(Backend *backend, MessageType type, const void *payload, size_t size)
{
	Frame frame = {PROTOCOL_VERSION, (uint16_t) type, (uint32_t) size, backend->generation};
	struct iovec parts[] = {{&frame, sizeof(frame)}, {(void *) payload, size}};
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};

	if ((type == REQUEST_BLOCK || type == REQUEST_TRACES || type == REQUEST_COLUMN) &&
		backend->slots_file >= 0)
	{
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
		*(struct cmsghdr *) control = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
		memcpy(control + CMSG_LEN(0), &backend->slots_file, sizeof(int));
	}
	REQUIRE(sendmsg(backend->socket, &message, MSG_NOSIGNAL) == (ssize_t) (sizeof(frame) + size));
	if (type != REQUEST_BASELINE && type != REQUEST_CURRENT && type != REQUEST_BOUNDS &&
		type != REQUEST_KEYS && type != REQUEST_QUESTION)
		await_reply(backend, type);
}

static void
make_slots(Backend *backend, bool with_times)
{
	close(backend->slots_file);
	backend->slot_bytes = SLOT_BYTES(with_times);
	backend->slots_file = memfd_create("slots", MFD_ALLOW_SEALING);
	REQUIRE(ftruncate(backend->slots_file, (off_t) (SLOT_COUNT * backend->slot_bytes)) == 0 &&
			fcntl(backend->slots_file, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
}

static void
begin(Backend *backend, Input *input)
{
	uint8_t flags = take_byte(input);
	JobRequest job = {.settings = settings,
					  .owner = owner,
					  .executor = EXECUTOR_CPU,
					  .is_packed = flags & 1,
					  .is_parallel = flags & 2,
					  .slots_have_times = flags & 4,
					  .wants_sketches = flags & 8,
					  .may_reuse = flags & 16};

	job.kind = take_byte(input) % (JOB_KIND_COUNT + 1);
	if (job.kind < JOB_KIND_COUNT)
		job.stages = job_kinds[job.kind].stages;
	if (job.stages & STAGES_TAKING_TRACES)
	{
		job.measure = take_byte(input) % 4;
		job.wants_first_version = flags & 8;
	}
	/* The engine must refuse or run any set of stages, not only those that a backend names today. */
	if (flags & 128)
		take(input, &job.stages, sizeof(job.stages));
	job.max_rows_per_pass = (uint32_t) take_number(input) - 2;
	job.top = take_number(input) - 1;
	job.bucket_width = (int64_t) (take_number(input) + 1);
	if (flags & 32)
		take(input, &job.scoring, sizeof(job.scoring));
	if (flags & 64)
		take(input, &job.comparing, sizeof(job.comparing));
	make_slots(backend, job.slots_have_times);
	request(backend, REQUEST_BEGIN, &job, sizeof(job));
}

static void
attach(Backend *backend, const Backend *leader)
{
	AttachRequest attachment = {.generation = leader->generation, .leader = owner};

	make_slots(backend, leader->slot_bytes == SLOT_BYTES(true));
	request(backend, REQUEST_ATTACH, &attachment, sizeof(attachment));
}

static void
send_keyed(Backend *backend, Input *input, MessageType type, size_t head_size)
{
	size_t size = 0;

	for (int items = take_byte(input) % MAX_ITEMS; items >= 0; items--)
	{
		take(input, buffer + size, head_size);
		size += head_size + take_key(input, buffer + size + head_size);
	}
	request(backend, type, buffer, size);
}

/* Repeats a pattern. */
static void
fill_column(const Backend *backend, Input *input, size_t offset, size_t size)
{
	Text pattern = take_text(input);

	size = MIN(size, SLOT_BYTES(true));
	for (size_t i = 0; i < size; i++)
		buffer[i] = pattern.length > 0 ? (uint8_t) pattern.data[i % pattern.length] : 0;
	if (backend->slots_file >= 0 && offset + size <= SLOT_COUNT * backend->slot_bytes)
		REQUIRE(pwrite(backend->slots_file, buffer, size, (off_t) offset) == (ssize_t) size);
}

static void
send_block(Backend *backend, Input *input)
{
	BlockRequest block = {0};

	block.span_count = (uint32_t) take_number(input) + 1;
	block.slot = take_byte(input) % (SLOT_COUNT + 1);
	block.group_width = take_byte(input) % 4 + 2;
	block.time_width = take_byte(input) % 10;
	block.time_base = (int64_t) take_number(input);

	size_t slot = block.slot * backend->slot_bytes;
	size_t count = MIN(block.span_count, BLOCK_SPANS);

	fill_column(backend, input, slot, count * sizeof(uint32_t));
	fill_column(backend, input, slot + SLOT_GROUPS_OFFSET, count * block.group_width);
	fill_column(backend, input, slot + SLOT_TIMES_OFFSET, count * block.time_width);
	request(backend, REQUEST_BLOCK, &block, sizeof(block));
}

/* In two parts, if the input says where to cut. */
static void
send_upload(Backend *backend, Input *input, MessageType type, const uint8_t *bytes, size_t size)
{
	uint64_t missing =
		type == REQUEST_TRACES && backend->uploaded < backend->missing ? ++backend->uploaded : 0;
	size_t ends[SLOT_COUNT] = {size - take_byte(input) % size, size};

	for (size_t slot = 0, sent = 0; sent < size && backend->is_connected; sent = ends[slot++])
	{
		TracesPart part = {size, (uint32_t) (ends[slot] - sent), (uint32_t) slot, missing};

		if (backend->slots_file >= 0)
			REQUIRE(pwrite(backend->slots_file, bytes + sent, part.size,
						   (off_t) (slot * backend->slot_bytes)) == (ssize_t) part.size);
		request(backend, type, &part, sizeof(part));
	}
}

/* They have a length of their own, so that a change in them leaves the later steps as they were. */
static void
send_traces(Backend *backend, Input *input)
{
	static uint8_t traces[8192];
	Text own = take_up_to(input, take_number(input));
	size_t size = take_traces(&(Input){(const uint8_t *) own.data, own.length}, traces);

	send_upload(backend, input, REQUEST_TRACES, traces, size);
}

static void
send_column(Backend *backend, Input *input)
{
	Text column = take_text(input);

	if (column.length > 0)
		send_upload(backend, input, REQUEST_COLUMN, (const uint8_t *) column.data, column.length);
}

static void
name_chunks(Backend *backend, Input *input)
{
	ChunkName names[MAX_ITEMS] = {0};
	size_t count = take_byte(input) % MAX_ITEMS + 1;

	for (size_t i = 0; i < count; i++)
	{
		names[i].digest[0] = take_byte(input);
		names[i].span_count = (uint32_t) take_number(input) + 1;
		names[i].earliest = names[i].digest[0] < 128 ? TIME_NULL : (int64_t) take_number(input);
		names[i].latest = names[i].digest[0] < 128 ? TIME_NULL : (int64_t) take_number(input);
	}
	request(backend, REQUEST_CHUNKS, names, count * sizeof(*names));
}

static void
take_step(Backend *backends, Input *input)
{
	uint8_t step = take_byte(input);
	Backend *backend = &backends[step >> 7];
	MessageType type = step & 31;

	if (!backend->is_connected)
		connect_backend(backend);
	if (step & 32)
	{
		Text payload = take_text(input);

		request(backend, type, payload.data, payload.length);
	}
	else if (type == REQUEST_BEGIN)
		begin(backend, input);
	else if (type == REQUEST_ATTACH)
		attach(backend, &backends[1 - (step >> 7)]);
	else if (type == REQUEST_BASELINE || type == REQUEST_CURRENT || type == REQUEST_KEYS)
		send_keyed(backend, input, type, type == REQUEST_KEYS ? 0 : sizeof(GroupRecord));
	else if (type == REQUEST_BLOCK)
		send_block(backend, input);
	else if (type == REQUEST_TRACES)
		send_traces(backend, input);
	else if (type == REQUEST_COLUMN)
		send_column(backend, input);
	else if (type == REQUEST_CHUNKS)
		name_chunks(backend, input);
	else if (type == REQUEST_STATUS || type == REQUEST_JOBS)
		request(backend, type, &settings, sizeof(settings));
	else if (type < REPLY_DONE)
		request(backend, type, NULL, 0);
	else
		hang_up(backend);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Backend backends[2] = {0};
	Input input = {data, size};

	if (host_budget.default_limit == 0)
		sessions_init(0);
	for (int steps = 0; steps < MAX_STEPS && input.left > 0; steps++)
		take_step(backends, &input);
	hang_up(&backends[0]);
	hang_up(&backends[1]);
	while (budget_reclaim(&host_budget))
		;
	REQUIRE(host_budget.used == 0 && host_budget.cached == 0);
	return 0;
}
