#include "cli/render/rows.h"

#include <math.h>
#include <stdlib.h>

#include "ingest/json/json_walk.h"

const char *
row_text(Row row, const char *column)
{
	int number = PQfnumber(row.result, column);

	return number < 0 || PQgetisnull(row.result, row.index, number)
			   ? NULL
			   : PQgetvalue(row.result, row.index, number);
}

double
row_number(Row row, const char *column)
{
	const char *text = row_text(row, column);

	return text != NULL ? strtod(text, NULL) : NAN;
}

bool
row_is(Row row, const char *column, const char *value)
{
	const char *text = row_text(row, column);

	return text != NULL && value != NULL ? strcmp(text, value) == 0 : text == value;
}

void
row_visit_objects(Row row, const char *column, bool (*visit)(void *context, const JsonValue *object),
				  void *context)
{
	if (row_text(row, column) == NULL)
		return;

	Failure ignored = {0}; /* the text of a jsonb value is valid */
	Stream *stream = stream_from_text(text_of(row_text(row, column)), &ignored);

	json_walk(&(JsonWalk){.shape = &(JsonShape){.finish = visit}, .context = context}, stream);
	stream_close(stream);
}

double
member_number(const JsonValue *object, const char *key)
{
	Text text = json_member_text(object, key);
	g_autofree char *digits = g_strndup(text.data, text.length);

	return g_ascii_strtod(digits, NULL);
}

bool
extension_open(Extension *extension, PGconn *connection, Failure *failure)
{
	*extension = (Extension){.connection = connection};

	g_autoptr(PGresult) result =
		connection_query(connection,
						 "SELECT extnamespace::pg_catalog.regnamespace, extversion FROM "
						 "pg_catalog.pg_extension WHERE extname = 'gputrace'",
						 0, NULL, failure);

	if (PQntuples(result) == 1)
	{
		extension->schema = g_strdup(PQgetvalue(result, 0, 0));
		extension->has_calls = !row_is((Row){result, 0}, "extversion", "0.1.0");
	}
	else if (result != NULL)
	{
		failure_set_cause(failure, "database \"%s\" does not have the extension", PQdb(connection));
		failure_set_hint(failure, "Have a superuser run: CREATE EXTENSION gputrace");
	}
	return extension->schema != NULL;
}

PGresult *
extension_query(const Extension *extension, const char *sql, int count, const char *const *parameters,
				Failure *failure)
{
	g_autoptr(GString) query = g_string_new(sql);

	g_string_replace(query, "@", extension->schema, 0);
	return connection_query(extension->connection, query->str, count, parameters, failure);
}
