/* The stage that sends each group's profile to the backend. */
#include "engine/stages/profile.h"

/* A profile can be longer than a message, so it goes in pieces. */
static bool
send_profile(Connection *connection, const uint8_t *key, ProfileBytes profile)
{
	for (size_t sent = 0; sent < profile.size; sent += PAGE_BYTES)
	{
		ProfilePiece piece = {(uint32_t) profile.size, (uint32_t) sent,
							  (uint32_t) MIN(profile.size - sent, PAGE_BYTES)};
		uint8_t *room =
			connection_result(connection, RESULT_PROFILES, sizeof(piece) + key_size(key) + piece.size);

		if (!room)
			return false;
		memcpy(room, &piece, sizeof(piece));
		memcpy(room + sizeof(piece), key, key_size(key));
		memcpy(room + sizeof(piece) + key_size(key), profile.bytes + sent, piece.size);
		if (!connection_drain(connection))
			return false;
	}
	return true;
}

static bool
profile_rows_finish(Job *job, void *state)
{
	const ProfileSums *sums = profile_sums_of(job);

	(void) state;
	for (const Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
		for (uint32_t i = 0; i < share->keys.count; i++)
			if (!send_profile(job->connection, share->keys.keys[i], share->finished[i].stored))
				return false;
	return true;
}

const StageType profile_rows_stage = {
	.after = STAGE(PROFILE),
	.finish = profile_rows_finish,
};
