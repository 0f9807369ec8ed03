#include "cli/load/weight_column.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>

/* In the order of WeightType. */
#define TYPE_NAMES "real|double precision|numeric|smallint|integer|bigint"

/* A numeric's digits count to 10,000. Five hold the greatest weight, 2^56, and one more follows the point. */
#define NUMERIC_BASE 10000
#define NUMERIC_WHOLE_DIGITS 5

/* COPY gives no default to a column that it names, so the default is worked out here. */
static bool
read_default(PGconn *connection, const char *expression, const char *type, WeightColumn *column,
			 Failure *failure)
{
	g_autofree char *sql = g_strdup_printf("SELECT (%s)::%s", expression, type);
	g_autoptr(PGresult) result = PQexecParams(connection, sql, 0, NULL, NULL, NULL, NULL, 1);

	if (PQresultStatus(result) != PGRES_TUPLES_OK)
		return connection_fail(connection, result, failure);
	column->default_length = (size_t) PQgetlength(result, 0, 0);
	if (column->default_length <= WEIGHT_BYTES)
		memcpy(column->default_value, PQgetvalue(result, 0, 0), column->default_length);
	else
		column->type = WEIGHT_ABSENT;
	return true;
}

bool
weight_column_look_up(PGconn *connection, const char *table, WeightColumn *column, Failure *failure)
{
	g_autoptr(PGresult) found =
		connection_query(connection,
						 "SELECT coalesce(nullif(typbasetype, 0), atttypid)::regtype, "
						 "       coalesce(pg_get_expr(adbin, adrelid), pg_get_expr(typdefaultbin, 0)) "
						 "FROM pg_attribute JOIN pg_type t ON t.oid = atttypid "
						 "LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum "
						 "WHERE attrelid = $1::regclass AND attname = 'sample_weight' AND attgenerated = '' "
						 "AND attidentity = '' AND has_column_privilege(attrelid, attnum, 'INSERT')",
						 1, &table, failure);

	*column = (WeightColumn){WEIGHT_ABSENT};
	if (PQntuples(found) == 0)
		return found != NULL;

	const char *type = PQgetvalue(found, 0, 0);

	column->type = (WeightType) (text_position_in(text_of(type), TYPE_NAMES) + 1);
	return column->type == WEIGHT_ABSENT || PQgetisnull(found, 0, 1) ||
		   read_default(connection, PQgetvalue(found, 0, 1), type, column, failure);
}

static Text
low_bytes(uint64_t word, size_t count, char *room)
{
	word = htobe64(word);
	memcpy(room, &word, sizeof(word));
	return (Text){room + sizeof(word) - count, count};
}

static Text
numeric_value(double weight, char *room)
{
	/* The count of digits, the power of the first, the sign, and the decimals shown; then the digits. */
	uint16_t words[4 + NUMERIC_WHOLE_DIGITS + 1] = {htobe16(NUMERIC_WHOLE_DIGITS + 1),
													htobe16(NUMERIC_WHOLE_DIGITS - 1), 0, htobe16(4)};
	unsigned __int128 rest = (unsigned __int128) round(weight * NUMERIC_BASE);

	for (size_t i = G_N_ELEMENTS(words) - 1; rest > 0; rest /= NUMERIC_BASE)
		words[i--] = htobe16((uint16_t) (rest % NUMERIC_BASE));
	return (Text){memcpy(room, words, sizeof(words)), sizeof(words)};
}

Text
weight_column_value(const WeightColumn *column, double weight, char room[WEIGHT_BYTES])
{
	union
	{
		float real;
		uint32_t real_bits;
		double precise;
		uint64_t precise_bits;
	} number;

	if (weight == 0)
		return (Text){column->default_value, column->default_length};
	switch (column->type)
	{
		case WEIGHT_REAL:
			number.real = (float) weight;
			return low_bytes(number.real_bits, sizeof(float), room);
		case WEIGHT_DOUBLE:
			number.precise = weight;
			return low_bytes(number.precise_bits, sizeof(double), room);
		case WEIGHT_NUMERIC:
			return numeric_value(weight, room);
		case WEIGHT_SMALLINT:
			return low_bytes((uint64_t) fmin(round(weight), INT16_MAX), sizeof(int16_t), room);
		case WEIGHT_INTEGER:
			return low_bytes((uint64_t) fmin(round(weight), INT32_MAX), sizeof(int32_t), room);
		default:
			return low_bytes((uint64_t) round(weight), sizeof(int64_t), room);
	}
}
