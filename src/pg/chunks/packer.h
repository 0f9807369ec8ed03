/* The sink that packs spans into chunks. Each record that it puts in the outlet is one chunk's bytes. */
#ifndef GPUTRACE_PACKER_H
#define GPUTRACE_PACKER_H

#include "pg/source/reader.h"

SpanSink *packer_create(Outlet *outlet);

#endif
