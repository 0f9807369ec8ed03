#include "pg/functions/narrowing.h"

/* Left out, such a column would be reported as missing, where the query says that permission is denied. */
static bool
is_needed(const Source *source, const SourceColumn *column)
{
	const SourceColumn *const *known = source->known;

	if (source->kind == SOURCE_PACKED)
		return column == known[COLUMN_CHUNK];
	return column == known[COLUMN_START_TIME] || column == known[COLUMN_OPERATION] ||
		   column == known[COLUMN_IS_ERROR] ||
		   (column == known[COLUMN_DURATION] && !source_has(source, COLUMN_END_TIME));
}

/* Every column that the role can read stays, so that the result can be narrowed further by any of them. */
void
append_columns(StringInfo query, const Source *source, const SourceColumn *except)
{
	const char *joint = "SELECT ";
	ListCell *cell;

	foreach (cell, source->columns)
	{
		const SourceColumn *column = lfirst(cell);

		if (column == except || (!column->is_readable && !is_needed(source, column)))
			continue;
		appendStringInfo(query, "%s%s AS %s", joint, column->reference, quote_identifier(column->name));
		joint = ", ";
	}
}
