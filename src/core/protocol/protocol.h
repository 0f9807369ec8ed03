/*
 * What a backend and the engine say to each other. Neither trusts a size or an index from the other.
 *
 * A message is a Frame and its payload. The engine answers a request with any number of result messages and
 * then REPLY_DONE, or with REPLY_ERROR, after which the connection is of no more use. Closing the connection
 * that began a job drops the job.
 *
 * REQUEST_BEGIN may end with the ChunkNames of all the job's chunks. Unless the engine lacks the baseline, it
 * then goes on as if REQUEST_CHUNKS had followed and, if it has them all, REQUEST_FINISH, and replies to
 * each. So a backend whose input is all resident sends one message.
 *
 * Spans do not go through the socket, but through a sealed memfd with two slots, so that the backend fills
 * one block of spans while the engine takes the other. It comes with a request within the job, at the latest
 * with the first that refers to a slot. A job whose input is all resident has none.
 */
#ifndef GPUTRACE_PROTOCOL_H
#define GPUTRACE_PROTOCOL_H

#include "core/format/chunk.h"
#include "core/format/sketch.h"
#include "core/protocol/breakdown_layout.h"
#include "core/protocol/encodings.h"
#include "core/protocol/mask_layout.h"
#include "core/protocol/profile_layout.h"
#include "core/protocol/stages.h"
#include "core/verdict/sensitivity.h"

/*
 * Raise it in each release that changes what the two sides exchange, so that they can tell which is older.
 * Builds of one version are told apart by SHARED_HEADERS_DIGEST, which the Makefile takes of src/core's
 * headers.
 */
#define PROTOCOL_VERSION 7

/* The descriptors that the engine starts with. */
#define ENGINE_LISTENER_FD 3
#define ENGINE_LIFELINE_FD 4

/* Lists are sent in pages, each ending with the item that takes it past PAGE_BYTES. */
#define PAGE_BYTES ((size_t) 128 * 1024)
#define MAX_PAYLOAD_BYTES ((size_t) 1024 * 1024)

#define BLOCK_SPANS 65536u

/* A slot has room for a block's durations, then its groups, then its times. */
#define SLOT_GROUPS_OFFSET ((size_t) BLOCK_SPANS * 4)
#define SLOT_TIMES_OFFSET ((size_t) BLOCK_SPANS * 8)
#define SLOT_BYTES(with_times) ((size_t) BLOCK_SPANS * ((with_times) ? 16 : 8))
#define SLOT_COUNT 2

#define MAX_CPU_THREADS 1024
#define MAX_CHUNKS_PER_REQUEST 8192
#define MAX_NAME_BYTES 256
#define MAX_MESSAGE_BYTES 512
#define BASELINE_DIGEST_BYTES 16

typedef enum MessageType
{
	REQUEST_BEGIN,    /* JobRequest -> the same */
	REQUEST_ATTACH,   /* AttachRequest -> JobRequest, for a worker that adds spans to its leader's job */
	REQUEST_BASELINE, /* GroupRecords, each followed by its key; not answered */
	REQUEST_CURRENT,  /* the same, for the other side of a comparison */
	REQUEST_BOUNDS,   /* a histogram's, as uint32_t; not answered */
	REQUEST_READY,    /* -> Progress, once the engine has the lists above, which must precede any block */
	REQUEST_KEYS,     /* keys, which extend the dictionary that blocks refer to; not answered */
	REQUEST_BLOCK,    /* BlockRequest -> Progress */
	REQUEST_CHUNKS,   /* ChunkNames -> Progress */
	REQUEST_TRACES,   /* TracesPart -> Progress */
	REQUEST_MASKS,    /* MasksRequest -> Progress; see masks.h */
	REQUEST_COLUMN,   /* TracesPart, of a column that a mask needs -> Progress */
	REQUEST_QUESTION, /* the next bytes of a question, see questions.h; not answered */
	REQUEST_ANSWER,   /* to that question -> Progress */
	REQUEST_FINISH,   /* -> JobResult, then the key of its example of a problem, if it has one */
	REQUEST_DEVICES,  /* Settings -> DeviceReports */
	REQUEST_STATUS,   /* Settings -> StatusReport */
	REQUEST_JOBS,     /* Settings -> JobReports */

	REPLY_DONE,
	REPLY_ERROR, /* ErrorReport */

	RESULT_MARKS,       /* uint32_t, for each span of the last block or chunk */
	RESULT_CANDIDATES,  /* Candidates, by index */
	RESULT_AGGREGATES,  /* AggregateRows, each followed by its key and its sketch */
	RESULT_COMPARISONS, /* ComparisonRows, each followed by its key */
	RESULT_TIMELINE,    /* TimelineRows, each followed by its key */
	RESULT_HISTOGRAM,   /* uint64_t, for each bin */
	RESULT_PROFILES,    /* ProfilePieces, each followed by its key in UTF-8 and its bytes */
	RESULT_CENSUS,      /* CensusCounts and the key of its first invalid span, for each Window in turn */
	RESULT_VERDICTS,    /* VerdictRows, in order */
	RESULT_ANSWER,      /* the next bytes of an answer */
	RESULT_MISSING, /* uint32_t: the places among the last names of the chunks whose traces must be uploaded
					 */
	RESULT_INVALID_WEIGHTS /* uint64_t: how many spans have one, followed by the key of some such span */
} MessageType;

typedef struct Frame
{
	uint16_t version;
	uint16_t type;
	uint32_t size;
	uint64_t generation; /* the job's; outside one, the headers' digest in a request, and 0 in a reply */
} Frame;

typedef enum ErrorKind
{
	ERROR_PROTOCOL,
	ERROR_OLD_ENGINE, /* these two numbers and ErrorReport are the same in every version */
	ERROR_OLD_BACKEND,
	ERROR_NO_DEVICE,
	ERROR_DEVICE_FAILED,
	ERROR_MEMORY_LIMIT,
	ERROR_OUT_OF_MEMORY,
	ERROR_LIMIT_EXCEEDED,
	ERROR_NO_JOB,
	ERROR_CANCELLED
} ErrorKind;

typedef struct ErrorReport
{
	uint32_t kind;
	char message[MAX_MESSAGE_BYTES];
} ErrorReport;

typedef enum ExecutorChoice
{
	EXECUTOR_AUTO,
	EXECUTOR_VULKAN,
	EXECUTOR_CPU
} ExecutorChoice;

/* The server-wide settings, which come with each request. Zero or empty means the default. */
typedef struct Settings
{
	uint64_t memory_limit;
	uint32_t cpu_threads;
	uint32_t padding;
	char device[MAX_NAME_BYTES];
} Settings;

typedef struct ScorePolicy
{
	Weights weights;
	float deviation_floor;
	uint32_t two_sided;
	int64_t min_baseline_count;
} ScorePolicy;

typedef struct ComparePolicy
{
	Weights weights;
	float mean_floor;
	uint32_t padding;
} ComparePolicy;

typedef struct Owner
{
	uint32_t pid;
	uint32_t database;
	uint32_t role;
} Owner;

typedef struct JobRequest
{
	Settings settings;
	Owner owner;
	uint32_t kind; /* a JobKind, which the engine only reports */
	StageSet stages;
	uint32_t executor;
	uint32_t max_rows_per_pass;
	uint32_t max_upload_spans; /* set by the engine: the most that one upload of traces should have */
	ScorePolicy scoring;
	ComparePolicy comparing;
	uint8_t baseline_digest[BASELINE_DIGEST_BYTES]; /* of its rows, if the job scores chunks */
	uint32_t took_names;   /* set by the engine: it goes on with the ChunkNames that came with the request */
	uint32_t has_baseline; /* set by the engine: that baseline is resident, and must not be sent */
	uint64_t top;          /* UINT64_MAX for all */
	int64_t bucket_width;
	Sensitivity sensitivity;
	uint64_t held_generation; /* of the job whose profiles are to be judged */
	uint8_t is_packed;
	uint8_t is_parallel;
	uint8_t slots_have_times;
	uint8_t wants_sketches;
	uint8_t may_reuse;
	uint8_t measure;             /* of profiles */
	uint8_t wants_first_version; /* without that part, a profile may only be compared with one of version 2 */
	uint8_t padding;
} JobRequest;

typedef struct AttachRequest
{
	uint64_t generation;
	Owner leader;
	uint32_t padding;
} AttachRequest;

/* A group's statistics. SQL's NULL is sent as NaN for a float, and as a negative number for the count. */
typedef struct GroupRecord
{
	int64_t count;
	float mean;
	float stddev;
	float error_rate;
	uint32_t nulls; /* which of them were NULL, only so that results can show it */
} GroupRecord;

#define NULL_COUNT 1u
#define NULL_MEAN 2u
#define NULL_STDDEV 4u
#define NULL_ERROR_RATE 8u

/* Describes the block of spans that a backend has put in a slot. Its columns are encoded as a chunk's are. */
typedef struct BlockRequest
{
	int64_t time_base;
	uint32_t span_count;
	uint8_t slot;
	uint8_t group_width;
	uint8_t time_width;
	uint8_t padding;
} BlockRequest;

/*
 * Describes the next bytes of some whole traces, which a backend has put in a slot. Together they are a chunk
 * up to its ids, then a directory, and then the sections that profiles need. Those of attributes have the
 * numbers of traits.h as their keys; for explaining, all go, as the chunk has them.
 */
typedef struct TracesPart
{
	uint64_t total_size;
	uint32_t size;
	uint32_t slot;
	uint64_t missing; /* which of the job's RESULT_MISSING they are, from 1; or 0 for a transient chunk */
} TracesPart;

/* A profile's pieces come in order. */
typedef struct ProfilePiece
{
	uint32_t total_size;
	uint32_t offset;
	uint32_t size;
} ProfilePiece;

/* A chunk's spans with earliest <= start_time <= latest, or all of them if earliest is TIME_NULL. */
typedef struct ChunkName
{
	uint8_t digest[CHUNK_DIGEST_BYTES];
	int64_t earliest;
	int64_t latest;
	uint32_t span_count;  /* of the whole chunk, whatever the two times leave out */
	uint32_t group_count; /* only guides the choice of a key space */
} ChunkName;

typedef struct Progress
{
	/* Of the chunks last named, how many the engine has. The backend uploads the next, if there is one. A job
	 * that takes whole traces lists those that it lacks instead. */
	uint32_t chunks_taken;
	uint32_t padding;
} Progress;

/* A span that is, or may yet turn out to be, among those to return. */
typedef struct Candidate
{
	uint64_t rank;
	uint32_t duration;
	uint32_t group;    /* the engine's number for it, with GROUP_ERROR */
	uint32_t baseline; /* its place among the baseline's groups, or UINT32_MAX */
	uint32_t chunk;    /* its chunk's place among all that the job named */
	uint32_t row;      /* in that chunk, or in the block just sent */
	uint32_t padding;
} Candidate;

typedef struct AggregateRow
{
	uint64_t count;
	uint64_t invalid_count;
	double mean;
	double stddev;
	double error_rate;
	double percentiles[USUAL_PERCENTILES]; /* if there is a sketch */
	uint32_t sketch_size;
	uint32_t padding;
} AggregateRow;

typedef enum Presence
{
	PRESENCE_NEW = 1,
	PRESENCE_GONE = 2,
	PRESENCE_BOTH = 3
} Presence;

/* A comparison's marks use these in place of scoring's first two flags. */
#define FLAG_INVALID_CURRENT_GROUP 1u
#define FLAG_INVALID_BASELINE_GROUP 2u

typedef struct ComparisonRow
{
	GroupRecord current;
	GroupRecord baseline;
	Comparison comparison;
	GroupScore spans;
	uint32_t presence;
	uint32_t group; /* as in a Candidate */
} ComparisonRow;

typedef struct TimelineRow
{
	int64_t bucket_start;
	uint64_t span_count;
	uint64_t invalid_count;
	uint64_t error_count;
	uint64_t anomaly_count;
	double duration_mean; /* NaN if no duration is valid */
	uint32_t max_score;
	uint32_t padding;
} TimelineRow;

/* The totals of the marks of all of a job's spans, or of all its groups. */
typedef struct Outcome
{
	uint64_t count;
	uint64_t above_threshold;
	uint64_t problems[FLAG_COUNT];
	uint64_t best_rank;
	uint64_t first_problem;
	uint32_t flags;
	uint32_t padding;
} Outcome;

typedef struct JobResult
{
	Outcome spans;
	Outcome groups;
	uint64_t span_count;
	uint64_t passes;
	uint64_t chunks_uploaded;
	uint64_t chunks_resident;
	double engine_ms;
	uint32_t has_services;
	uint32_t executor;
	char device[MAX_NAME_BYTES];
} JobResult;

typedef struct DeviceReport
{
	uint64_t memory;
	uint32_t executor;
	uint32_t is_usable;
	char name[MAX_NAME_BYTES];
	char kind[16];
	char driver[MAX_NAME_BYTES];
	char problem[MAX_MESSAGE_BYTES];
} DeviceReport;

typedef struct StatusReport
{
	uint64_t pid;
	uint64_t host_memory;
	uint64_t host_memory_limit;
	uint64_t device_memory;
	uint64_t device_memory_limit;
	uint64_t resident_chunks;
	uint64_t resident_bytes;
	uint64_t cache_hits;
	uint64_t cache_misses;
	uint64_t cache_evictions;
	uint64_t jobs;
	uint64_t connections;
	uint64_t restarts;
} StatusReport;

typedef enum JobPhase
{
	PHASE_READING,
	PHASE_COMPUTING,
	PHASE_RETURNING
} JobPhase;

typedef struct JobReport
{
	uint64_t generation;
	uint64_t spans_read;
	uint64_t spans_done;
	uint64_t passes;
	double elapsed_ms;
	Owner owner;
	uint32_t kind;
	uint32_t phase;
	uint32_t executor;
} JobReport;

/* A histogram's bounds must precede its chunks, and whole traces come in another way. */
static inline bool
may_begin_with_names(const JobRequest *request)
{
	return request->is_packed && !(request->stages & (STAGE(HISTOGRAM) | STAGES_TAKING_TRACES));
}

static inline GroupRecord
group_record_of(const AggregateRow *row)
{
	return (GroupRecord){(int64_t) row->count, (float) row->mean, (float) row->stddev,
						 (float) row->error_rate,
						 row->count == 0 ? NULL_MEAN | NULL_STDDEV | NULL_ERROR_RATE : 0};
}

static inline bool
chunk_name_covers(const ChunkName *name, int64_t time)
{
	return name->earliest == TIME_NULL ||
		   (time != TIME_NULL && time >= name->earliest && time <= name->latest);
}

#endif
