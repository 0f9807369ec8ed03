/*
 * Takes off what is wrapped around a trace: gzip, zstd, and the lengths that the OpenTelemetry
 * Collector's file exporter writes before its messages. It calls zlib and libzstd, since libarchive does
 * not verify gzip's checksum.
 */
#ifndef GPUTRACE_INGEST_UNWRAP_H
#define GPUTRACE_INGEST_UNWRAP_H

#include "ingest/input/stream.h"

/* Stacks streams on *stream until its content is bare. The caller closes *stream, also on failure. */
bool stream_unwrap(Stream **stream);

/* These stack one layer, where the compression is declared. The first reads zlib's format too. */
void stream_gunzip(Stream **stream);
void stream_unzstd(Stream **stream);

#endif
