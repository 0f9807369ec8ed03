#include "engine/support/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define HUNG_UP(error) FAIL(ERROR_CANCELLED, "Its socket failed (error %d).", error)

Connection
connection_open(int socket)
{
	return (Connection){.socket = socket, .received_file = -1};
}

static void
close_received_file(Connection *connection)
{
	if (connection->received_file >= 0)
		close(connection->received_file);
	connection->received_file = -1;
}

void
connection_rest(Connection *connection)
{
	if (connection->slots)
		munmap((void *) connection->slots, SLOT_COUNT * connection->slot_bytes);
	if (connection->slot_bytes > 0)
	{
		budget_refund(&host_budget, SLOT_COUNT * connection->slot_bytes);
		account_subtract(connection->slots_account, &host_budget, SLOT_COUNT * connection->slot_bytes);
	}
	connection->slots = NULL;
	connection->slot_bytes = 0;
	connection->generation = 0;
	connection->open_frame = 0;
	close_received_file(connection);
	vector_free(&connection->payload);
	vector_free(&connection->output);
}

void
connection_close(Connection *connection)
{
	connection_rest(connection);
	close(connection->socket);
}

static bool
receive_bytes(Connection *connection, void *into, size_t size)
{
	for (struct iovec rest = {into, size}; rest.iov_len > 0;)
	{
		_Alignas(struct cmsghdr) char control[CMSG_LEN(sizeof(int))];
		struct msghdr message = {
			.msg_iov = &rest, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof(control)};
		ssize_t received = recvmsg(connection->socket, &message, MSG_CMSG_CLOEXEC);

		if (received < 0 && errno == EINTR)
			continue;
		if (received <= 0)
			return HUNG_UP(received < 0 ? errno : 0);

		const struct cmsghdr *header = CMSG_FIRSTHDR(&message);

		if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == sizeof(control))
		{
			close_received_file(connection);
			memcpy(&connection->received_file, CMSG_DATA(header), sizeof(int));
		}
		rest.iov_base = (uint8_t *) rest.iov_base + received;
		rest.iov_len -= (size_t) received;
	}
	return true;
}

/* An upgrade unlinks the program that this process runs. If there has been none, the backend is the old one.
 */
static bool
refuse_other_build(void)
{
	struct stat program;
	bool is_replaced = stat("/proc/self/exe", &program) == 0 && program.st_nlink == 0;

	return FAIL(is_replaced ? ERROR_OLD_ENGINE : ERROR_OLD_BACKEND,
				"the engine and the backend are different builds of gputrace");
}

bool
connection_receive(Connection *connection)
{
	const Frame *request = &connection->request;

	close_received_file(connection);
	if (!receive_bytes(connection, &connection->request, sizeof(Frame)))
		return false;
	if (request->version != PROTOCOL_VERSION)
		return FAIL(request->version > PROTOCOL_VERSION ? ERROR_OLD_ENGINE : ERROR_OLD_BACKEND,
					"the engine speaks version %d of the protocol, and the backend version %d",
					PROTOCOL_VERSION, request->version);
	if (connection->generation == 0 && request->generation != strtoull(SHARED_HEADERS_DIGEST, NULL, 16))
		return refuse_other_build();
	if (request->size > MAX_PAYLOAD_BYTES ||
		(connection->generation != 0 && request->generation != connection->generation))
		return FAIL(ERROR_PROTOCOL, "a request is too large, or belongs to another job");
	connection->payload.count = 0;
	return vector_extend(&connection->payload, request->size, 1) &&
		   receive_bytes(connection, connection->payload.items, request->size);
}

bool
connection_reserve_slots(Connection *connection, bool with_times)
{
	size_t size = SLOT_COUNT * SLOT_BYTES(with_times);

	if (!budget_charge(&host_budget, size))
		return false;
	connection->slot_bytes = SLOT_BYTES(with_times);
	connection->slots_account = working_for;
	account_add(working_for, &host_budget, size);
	return true;
}

static bool
map_slots(Connection *connection)
{
	size_t size = SLOT_COUNT * connection->slot_bytes;
	int seals = fcntl(connection->received_file, F_GET_SEALS);
	struct stat status;

	/* Reading past the end of a file that had shrunk would kill the engine. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(connection->received_file, &status) != 0 ||
		(size_t) status.st_size != size)
		return FAIL(ERROR_PROTOCOL, "the job's shared memory did not arrive, or is not sealed at its size");

	void *slots = mmap(NULL, size, PROT_READ, MAP_SHARED, connection->received_file, 0);

	if (slots == MAP_FAILED)
		return FAIL(ERROR_OUT_OF_MEMORY, "The engine could not map a job's shared memory (error %d).", errno);
	connection->slots = slots;
	return true;
}

bool
connection_take_slots(Connection *connection)
{
	MessageType type = connection->request.type;
	bool needs_slots = type == REQUEST_BLOCK || type == REQUEST_TRACES || type == REQUEST_COLUMN;

	return connection->slots || (connection->received_file < 0 && !needs_slots) || map_slots(connection);
}

static bool
send_bytes(const Connection *connection, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;)
	{
		ssize_t sent = send(connection->socket, (const uint8_t *) bytes + done, size - done, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR)
		{
			int error = errno;

			/* Whatever came next, the report of this too, would be taken for the rest of a result. */
			shutdown(connection->socket, SHUT_RDWR);
			return HUNG_UP(error);
		}
		done += (size_t) MAX(sent, 0);
	}
	return true;
}

bool
connection_send(Connection *connection)
{
	size_t size = connection->output.count;

	connection->output.count = 0;
	connection->open_frame = 0;
	return send_bytes(connection, connection->output.items, size);
}

void *
connection_result(Connection *connection, MessageType type, size_t size)
{
	Vector *output = &connection->output;
	Frame frame = {0};

	if (connection->open_frame != 0)
		memcpy(&frame, (uint8_t *) output->items + connection->open_frame - 1, sizeof(frame));
	if (connection->open_frame == 0 || frame.type != type || frame.size >= PAGE_BYTES)
	{
		frame = (Frame){PROTOCOL_VERSION, (uint16_t) type, 0, connection->generation};
		connection->open_frame = output->count + 1;
		if (!vector_extend(output, sizeof(frame), 1))
			return NULL;
	}

	void *item = vector_extend(output, size, 1);

	frame.size += (uint32_t) size;
	memcpy((uint8_t *) output->items + connection->open_frame - 1, &frame, sizeof(frame));
	return item;
}

bool
connection_keyed_result(Connection *connection, MessageType type, const void *row, size_t size,
						const uint8_t *key)
{
	uint8_t *item = connection_result(connection, type, size + key_size(key));

	if (!item)
		return false;
	memcpy(item, row, size);
	memcpy(item + size, key, key_size(key));
	return connection_drain(connection);
}

bool
connection_drain(Connection *connection)
{
	return connection->output.count < PAGE_BYTES || connection_send(connection);
}

bool
connection_reply(Connection *connection, const void *payload, size_t size)
{
	void *room = connection_result(connection, REPLY_DONE, size);

	if (room && size > 0)
		memcpy(room, payload, size);
	return room && connection_send(connection);
}

void
connection_reply_failure(Connection *connection)
{
	ErrorReport report = *last_failure();
	Frame frame = {PROTOCOL_VERSION, REPLY_ERROR, sizeof(report), connection->generation};
	char ignored[4096];

	connection_rest(connection);
	if (!send_bytes(connection, &frame, sizeof(frame)) || !send_bytes(connection, &report, sizeof(report)))
		return;

	/* The backend may be sending still, and would take a closed socket for a dead engine. */
	shutdown(connection->socket, SHUT_WR);
	while (recv(connection->socket, ignored, sizeof(ignored), 0) > 0)
		;
}

bool
connection_is_abandoned(const Connection *connection)
{
	struct pollfd watched = {.fd = connection->socket, .events = POLLRDHUP};

	return poll(&watched, 1, 0) > 0;
}
