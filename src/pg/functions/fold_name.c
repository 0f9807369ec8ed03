/* gputrace_fold_name. */
#include "pg/support/call.h"

#include "core/base/names.h"

PG_FUNCTION_INFO_V1(gputrace_fold_name);
Datum
gputrace_fold_name(PG_FUNCTION_ARGS)
{
	call_check_arguments(fcinfo, 1);

	const text *given = PG_GETARG_TEXT_PP(0);
	Text name = {VARDATA_ANY(given), VARSIZE_ANY_EXHDR(given)};
	Text folded = name_fold(MemoryContextAllocHuge(CurrentMemoryContext, FOLDED_BYTES(name.length)), name);

	if (folded.length > MaxAllocSize - VARHDRSZ)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the folded name would be longer than 1 GB"));
	PG_RETURN_TEXT_P(cstring_to_text_with_len(folded.data, (int) folded.length));
}
