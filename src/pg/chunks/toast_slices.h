/*
 * Fetches parts of uncompressed values that lie in TOAST tables. PostgreSQL opens the table and its index
 * anew for each, which takes longer than the fetch; this keeps one scan open for as long as the table stays
 * the same.
 */
#ifndef GPUTRACE_TOAST_SLICES_H
#define GPUTRACE_TOAST_SLICES_H

#include "pg/support/pg.h"

typedef struct ToastSlices ToastSlices;

/* It lives in the current context, and must be closed unless there is an error. */
ToastSlices *toast_slices_open(void);
void toast_slices_close(ToastSlices *slices);

/* The value may be in any form. False if it lacks some of those bytes. */
bool toast_slices_copy(ToastSlices *slices, struct varlena *value, size_t offset, size_t size, void *into);

/* Whether a slice of the value costs as much as all that comes before it. */
bool toast_is_compressed(struct varlena *value);

#endif
