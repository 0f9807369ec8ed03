/* Lets a computation in core split its work among the engine's threads. A backend has only the one. */
#ifndef GPUTRACE_CREW_H
#define GPUTRACE_CREW_H

#include "core/base/host.h"

/* Each part has a host of its own, whose memory lasts as long as that of the computation's host. */
typedef void (*CrewWork)(void *context, uint32_t part, const Host *host);

typedef struct Crew
{
	void (*run)(struct Crew *crew, CrewWork work, void *context); /* returns when every part is done */
	uint32_t parts;
} Crew;

/* These accept NULL, for a single part that uses the given host. */
static inline uint32_t
crew_parts(const Crew *crew)
{
	return crew ? crew->parts : 1;
}

static inline void
crew_run(Crew *crew, CrewWork work, void *context, const Host *host)
{
	if (crew)
		crew->run(crew, work, context);
	else
		work(context, 0, host);
}

/* The first of so many items that a part takes; the part after the last gives their end. */
static inline uint32_t
crew_share(const Crew *crew, uint32_t part, uint32_t count)
{
	return (uint32_t) ((uint64_t) count * part / crew_parts(crew));
}

#endif
