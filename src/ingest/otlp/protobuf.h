/*
 * Steps through the fields of a protobuf message in memory, with nanopb's wire decoder. Nothing is
 * copied, and the caller decides how deep to go. protobuf-c's decoders recurse without a limit, so a
 * small file of nested attributes would overflow the stack.
 */
#ifndef GPUTRACE_INGEST_PROTOBUF_H
#define GPUTRACE_INGEST_PROTOBUF_H

#if __has_include(<nanopb/pb_decode.h>)
#include <nanopb/pb_decode.h>
#include <nanopb/pb_encode.h>
#else
#include <pb_decode.h>
#include <pb_encode.h>
#endif

#include "ingest/base/text.h"

/* A field's number and wire type as one value, to switch on. */
#define TAG(number, wire_type) ((uint64_t) (number) << 3 | (uint64_t) (wire_type))
#define TAG_BYTES(number) TAG(number, PB_WT_STRING)
#define TAG_VARINT(number) TAG(number, PB_WT_VARINT)
#define TAG_FIXED64(number) TAG(number, PB_WT_64BIT)
#define TAG_NUMBER(tag) ((tag) >> 3)

/* The most that a tag and a number take. */
#define PROTOBUF_HEAD_BYTES 16

typedef struct ProtobufField
{
	uint64_t tag;
	uint64_t number; /* a scalar's value, or the length of the bytes */
	Text bytes;
} ProtobufField;

/* The first fault met by any call that was given it. Once there is one, no more fields are returned. */
typedef struct ProtobufFault
{
	const char *problem;
	const char *at;
} ProtobufFault;

/* Takes the next field off the message. False at its end, or at a fault. */
bool protobuf_next(Text *message, ProtobufField *field, ProtobufFault *fault);

/* Likewise, but leaves a field's bytes on the message, which need not hold them yet. */
bool protobuf_next_head(Text *message, ProtobufField *field, ProtobufFault *fault);

/* The last field with the tag; zero and empty if there is none. */
ProtobufField protobuf_find(Text message, uint64_t tag, ProtobufFault *fault);

/* These append a field. */
void protobuf_write_number(Buffer *to, uint32_t field_number, uint64_t value);
void protobuf_write_bytes(Buffer *to, uint32_t field_number, Text bytes);

#endif
