#include "pg/client/connection.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "portability/instr_time.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "pg/client/launcher.h"

/*
 * The first request of a conversation can safely be repeated. That is needed when the engine has stopped
 * since the last call, or is about to make way for a new build.
 */
#define MAX_LOST_CONNECTIONS 8
#define OLD_ENGINE_RETRY_MS 50
#define MAX_OLD_ENGINE_RETRIES 200

#define RECEIVE_BYTES 32768

struct Connection
{
	int socket;
	int slots_file; /* open until it has been sent */
	uint8 *slots;
	size_t slot_bytes;
	uint64 generation;
	StringInfoData inbox;
	StringInfoData outbox;
	int page_start; /* of the last frame in the outbox */
	instr_time waited;
	MemoryContextCallback cleanup;
};

static int idle_socket = -1;

void
reject_reply(void)
{
	ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("the gputrace engine sent a malformed reply"));
}

const uint8 *
payload_bytes(Payload *payload, size_t size)
{
	EXPECT_OF_ENGINE(size <= payload->size);
	payload->at += size;
	payload->size -= size;
	return payload->at - size;
}

const uint8 *
payload_key(Payload *payload)
{
	size_t size = key_check(payload->at, payload->size);

	EXPECT_OF_ENGINE(size > 0);
	return payload_bytes(payload, size);
}

static void
close_file(int *file)
{
	if (*file < 0)
		return;
	close(*file);
	ReleaseExternalFD();
	*file = -1;
}

/* Registers a new file descriptor with PostgreSQL, which limits their number. Raises an error if it is -1. */
static int
counted(int file, const char *what)
{
	if (file >= 0 && AcquireExternalFD())
		return file;

	int error = errno;

	if (file >= 0)
		close(file);
	errno = error;
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
			errmsg("could not make %s for the gputrace engine: %m", what));
}

static void
close_connection(void *argument)
{
	Connection *connection = argument;

	close_file(&connection->socket);
	close_file(&connection->slots_file);
	if (connection->slots)
		munmap(connection->slots, SLOT_COUNT * connection->slot_bytes);
	connection->slots = NULL;
}

void
connection_drop(Connection *connection)
{
	close_connection(connection);
}

void
connection_release(Connection *connection)
{
	/*
	 * Unread bytes can only be the start of an error report. A socket that has some is not kept, because its
	 * next user would read only the end of that report.
	 */
	if (idle_socket < 0 && connection->inbox.cursor == connection->inbox.len)
	{
		idle_socket = connection->socket;
		connection->socket = -1;
	}
	close_connection(connection);
}

static void
make_slots(Connection *connection)
{
	size_t size = SLOT_COUNT * connection->slot_bytes;
	void *slots = MAP_FAILED;

	connection->slots_file =
		counted(memfd_create("gputrace", MFD_CLOEXEC | MFD_ALLOW_SEALING), "shared memory");
	if (ftruncate(connection->slots_file, (off_t) size) == 0 &&
		fcntl(connection->slots_file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, connection->slots_file, 0);
	if (slots == MAP_FAILED)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg("could not map shared memory for the gputrace engine: %m"));
	connection->slots = slots;
}

/*
 * Allocates the pages now, when failure is only an error. If the kernel refused a page at its first use, the
 * backend would die of SIGBUS, and the whole cluster would restart.
 */
static void
reserve_slots(Connection *connection)
{
	while (fallocate(connection->slots_file, 0, 0, (off_t) (SLOT_COUNT * connection->slot_bytes)) != 0 &&
		   errno != EOPNOTSUPP)
	{
		if (errno != EINTR)
			ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
					errmsg("could not reserve shared memory for the gputrace engine: %m"));
		CHECK_FOR_INTERRUPTS();
	}
}

/* The slots are made on first use, so that a job over resident chunks pays nothing for them. */
uint8 *
connection_slot(Connection *connection, unsigned slot)
{
	if (!connection->slots)
	{
		make_slots(connection);
		reserve_slots(connection);
	}
	return connection->slots + slot * connection->slot_bytes;
}

uint64
connection_generation(const Connection *connection)
{
	return connection->generation;
}

double
connection_waited_ms(const Connection *connection)
{
	return INSTR_TIME_GET_MILLISEC(connection->waited);
}

/* Call this after a send or receive has failed. If errno allows another try, it waits and returns true. */
static bool
wait_for(Connection *connection, int event)
{
	instr_time start;
	instr_time end;

	if (errno != EAGAIN && errno != EINTR)
		return false;
	INSTR_TIME_SET_CURRENT(start);
	(void) WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | event, connection->socket, -1,
							 PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_ACCUM_DIFF(connection->waited, end, start);
	return true;
}

/* Empties the outbox, and passes the slots on if they are new. False if the engine has gone. */
static bool
flush(Connection *connection)
{
	int file = connection->slots_file;
	struct iovec rest = {connection->outbox.data, (size_t) connection->outbox.len};
	union
	{
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {.bytes = {0}};
	struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1, .msg_control = &control};

	control.header = (struct cmsghdr){
		.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
	memcpy(control.bytes + CMSG_LEN(0), &file, sizeof(file));
	message.msg_controllen = file >= 0 ? sizeof(control) : 0;
	connection->outbox.len = 0;
	while (rest.iov_len > 0)
	{
		ssize_t sent = sendmsg(connection->socket, &message, MSG_NOSIGNAL);

		if (sent < 0 && !wait_for(connection, WL_SOCKET_WRITEABLE))
			return false;
		if (sent > 0)
		{
			rest = (struct iovec){(char *) rest.iov_base + sent, rest.iov_len - (size_t) sent};
			message.msg_controllen = 0;
			close_file(&connection->slots_file);
		}
	}
	return true;
}

static bool
fill_inbox(Connection *connection, size_t size)
{
	StringInfo inbox = &connection->inbox;

	if ((size_t) (inbox->len - inbox->cursor) >= size)
		return true;
	memmove(inbox->data, inbox->data + inbox->cursor, inbox->len - inbox->cursor);
	inbox->len -= inbox->cursor;
	inbox->cursor = 0;
	enlargeStringInfo(inbox, (int) Max(size, RECEIVE_BYTES));
	while ((size_t) inbox->len < size)
	{
		ssize_t received =
			recv(connection->socket, inbox->data + inbox->len, inbox->maxlen - inbox->len - 1, 0);

		if (received == 0 || (received < 0 && !wait_for(connection, WL_SOCKET_READABLE)))
			return false;
		inbox->len += (int) Max(received, 0);
	}
	return true;
}

/* False if the engine has gone. */
static bool
receive(Connection *connection, Frame *frame, Payload *payload)
{
	CHECK_FOR_INTERRUPTS();
	if (!fill_inbox(connection, sizeof(*frame)))
		return false;
	memcpy(frame, connection->inbox.data + connection->inbox.cursor, sizeof(*frame));
	EXPECT_OF_ENGINE(frame->size <= MAX_PAYLOAD_BYTES);
	if (!fill_inbox(connection, sizeof(*frame) + frame->size))
		return false;
	*payload =
		(Payload){(uint8 *) connection->inbox.data + connection->inbox.cursor + sizeof(*frame), frame->size};
	connection->inbox.cursor += (int) (sizeof(*frame) + frame->size);
	return true;
}

static void __attribute__((noreturn)) raise_loss(void)
{
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("lost the connection to the gputrace engine"),
			errdetail("The engine stopped before it had answered."),
			errhint("The next call starts a new one. The server's log says how this one ended."));
}

static ErrorReport
report_in(Payload payload)
{
	ErrorReport report;

	PAYLOAD_TAKE(&payload, &report);
	report.message[sizeof(report.message) - 1] = '\0';
	return report;
}

static void __attribute__((noreturn)) raise_report(ErrorReport report)
{
	/* Where there is no summary, the engine's own words are the message. */
	static const struct
	{
		int code;
		const char *summary;
		const char *hint;
	} kinds[] = {
		[ERROR_PROTOCOL] = {ERRCODE_PROTOCOL_VIOLATION, NULL, NULL},
		[ERROR_OLD_ENGINE] = {ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, NULL,
							  "Try again when the engine's running jobs have ended."},
		[ERROR_OLD_BACKEND] = {ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, NULL,
							   "A new build of gputrace is installed. Connect again to use it, or restart "
							   "the server if it preloads gputrace."},
		[ERROR_NO_DEVICE] = {ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "there is no usable Vulkan device",
							 "See gputrace_devices(), or SET gputrace.executor = cpu."},
		[ERROR_DEVICE_FAILED] = {ERRCODE_SYSTEM_ERROR, NULL, "Try again, or SET gputrace.executor = cpu."},
		[ERROR_MEMORY_LIMIT] = {ERRCODE_CONFIGURATION_LIMIT_EXCEEDED,
								"the gputrace engine has reached its memory limit",
								"Raise gputrace.memory_limit, or analyse fewer groups at a time."},
		[ERROR_OUT_OF_MEMORY] = {ERRCODE_OUT_OF_MEMORY, "the gputrace engine is out of memory",
								 "Lower gputrace.memory_limit to what the machine can give."},
		[ERROR_LIMIT_EXCEEDED] = {ERRCODE_PROGRAM_LIMIT_EXCEEDED, NULL, NULL},
		[ERROR_NO_JOB] = {ERRCODE_CONNECTION_FAILURE, "lost the connection to the gputrace engine", NULL},
		[ERROR_CANCELLED] = {ERRCODE_CONNECTION_FAILURE, "lost the connection to the gputrace engine", NULL},
	};

	EXPECT_OF_ENGINE(report.kind < lengthof(kinds));

	const char *summary = kinds[report.kind].summary;
	const char *hint = kinds[report.kind].hint;

	ereport(ERROR, errcode(kinds[report.kind].code), errmsg("%s", summary ? summary : report.message),
			summary ? errdetail("%s", report.message) : 0, hint ? errhint("%s", hint) : 0);
}

static void
add_frame(Connection *connection, MessageType type, const void *payload, size_t size)
{
	Frame frame = {PROTOCOL_VERSION, (uint16) type, (uint32) size, connection->generation};

	connection->page_start = connection->outbox.len;
	appendBinaryStringInfo(&connection->outbox, (const char *) &frame, sizeof(frame));
	if (size > 0)
		appendBinaryStringInfo(&connection->outbox, payload, (int) size);
}

void
connection_flush(Connection *connection)
{
	if (!flush(connection))
		raise_loss();
}

void
connection_send(Connection *connection, MessageType type, const void *payload, size_t size)
{
	add_frame(connection, type, payload, size);
	connection_flush(connection);
}

void
connection_send_item(Connection *connection, MessageType type, const void *head, size_t head_size,
					 const uint8 *key)
{
	Frame frame = {0};

	if (connection->outbox.len > 0)
		memcpy(&frame, connection->outbox.data + connection->page_start, sizeof(frame));
	if (connection->outbox.len == 0 || frame.type != type)
	{
		add_frame(connection, type, NULL, 0);
		memcpy(&frame, connection->outbox.data + connection->page_start, sizeof(frame));
	}
	if (head_size > 0)
		appendBinaryStringInfo(&connection->outbox, head, (int) head_size);
	appendBinaryStringInfo(&connection->outbox, (const char *) key, (int) key_size(key));
	frame.size += (uint32) (head_size + key_size(key));
	memcpy(connection->outbox.data + connection->page_start, &frame, sizeof(frame));
	if ((size_t) connection->outbox.len < PAGE_BYTES)
		return;
	CHECK_FOR_INTERRUPTS();
	connection_flush(connection);
}

Payload
connection_await(Connection *connection, Listener listener)
{
	Frame frame;
	Payload payload;

	while (receive(connection, &frame, &payload))
	{
		if (frame.type == REPLY_ERROR)
			raise_report(report_in(payload));
		EXPECT_OF_ENGINE(frame.generation == connection->generation);
		if (frame.type == REPLY_DONE)
			return payload;
		EXPECT_OF_ENGINE(listener.on_result);
		while (payload.size > 0)
			listener.on_result(listener.context, frame.type, &payload);
	}
	raise_loss();
}

static void
connect_afresh(Connection *connection)
{
	close_file(&connection->socket);
	resetStringInfo(&connection->inbox);
	connection->socket = idle_socket;
	idle_socket = -1;
	if (connection->socket >= 0)
		return;
	connection->socket = counted(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "a socket");
	engine_connect(connection->socket);
}

Connection *
connection_open(MessageType type, const void *request, size_t size, size_t slot_bytes, Payload *reply)
{
	Connection *connection = palloc(sizeof(*connection));
	Frame frame;

	*connection = (Connection){
		.socket = -1, .slots_file = -1, .slot_bytes = slot_bytes, .cleanup = {close_connection, connection}};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &connection->cleanup);
	initStringInfo(&connection->inbox);
	initStringInfo(&connection->outbox);

	/* Until the engine has given the job a number, that field shows it what this library was built from. */
	connection->generation = strtoull(SHARED_HEADERS_DIGEST, NULL, 16);
	for (int losses = 0, retries = 0;;)
	{
		connect_afresh(connection);
		add_frame(connection, type, request, size);
		if (!flush(connection) || !receive(connection, &frame, reply) ||
			(frame.type == REPLY_ERROR && report_in(*reply).kind == ERROR_CANCELLED))
		{
			if (++losses == MAX_LOST_CONNECTIONS)
				raise_loss();
		}
		else if (frame.type == REPLY_DONE)
			break;
		else if (report_in(*reply).kind == ERROR_OLD_ENGINE && ++retries < MAX_OLD_ENGINE_RETRIES)
			sleep_interruptibly(OLD_ENGINE_RETRY_MS);
		else
			raise_report(report_in(*reply));
	}
	connection->generation = frame.generation;
	return connection;
}
