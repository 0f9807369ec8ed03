/* Gives the attributes of a chunk's spans back as jsonb objects, whose values are all strings. */
#ifndef GPUTRACE_UNPACKED_ATTRIBUTES_H
#define GPUTRACE_UNPACKED_ATTRIBUTES_H

#include "pg/source/attributes.h"

#include "core/format/extras_view.h"

typedef struct UnpackedAttributes UnpackedAttributes;

/* The view must last as long as the result, which lies in the current context. */
UnpackedAttributes *unpacked_attributes_open(const ExtrasView *extras);

/* The root of a whole Jsonb, which lasts until the next call. NULL if the span has no attributes. */
const JsonbContainer *unpacked_attributes_at(UnpackedAttributes *attributes, uint32 row);

#endif
