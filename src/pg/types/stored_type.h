/*
 * What the extension's types share. Each is a run of bytes that is checked on the way in and trusted after;
 * its text is \x and hex, and its binary form is the bytes.
 */
#ifndef GPUTRACE_STORED_TYPE_H
#define GPUTRACE_STORED_TYPE_H

#include "pg/support/pg.h"

typedef struct StoredType
{
	const char *name;
	size_t version_offset; /* of the byte that gives the format version, the same in every version */
	int newest_version;
	const char *(*check)(const uint8 *bytes, size_t size); /* NULL, or a sentence on what is wrong */
} StoredType;

Datum stored_type_in(const StoredType *type, const char *text);
Datum stored_type_receive(const StoredType *type, StringInfo message);

/*
 * Input is not the only way in: a standby, pg_upgrade or a downgraded package can bring a value that a later
 * release wrote. So whoever reads a value calls this first, with at least its bytes up to the version.
 */
void stored_type_check_version(const StoredType *type, const uint8 *bytes, size_t size);

/* For what only damage on disk could bring about. */
void __attribute__((noreturn)) stored_type_reject(const StoredType *type, const char *fault);

/* Defines name_type, name_in() and name_recv(). One output function, gputrace_bytes_out(), serves every type.
 */
#define STORED_TYPE(name, version_offset, newest_version, check)                                             \
	const StoredType name##_type = {#name, version_offset, newest_version, check};                           \
	PG_FUNCTION_INFO_V1(name##_in);                                                                          \
	Datum name##_in(PG_FUNCTION_ARGS)                                                                        \
	{                                                                                                        \
		return stored_type_in(&name##_type, PG_GETARG_CSTRING(0));                                           \
	}                                                                                                        \
	PG_FUNCTION_INFO_V1(name##_recv);                                                                        \
	Datum name##_recv(PG_FUNCTION_ARGS)                                                                      \
	{                                                                                                        \
		return stored_type_receive(&name##_type, (StringInfo) PG_GETARG_POINTER(0));                         \
	}                                                                                                        \
	extern int no_such_variable

/*
 * Text within a stored value is UTF-8, so that the value means the same in every database. These convert,
 * and allocate only if they must. A database in SQL_ASCII has bytes of no known encoding, and keeps them.
 */
bool stored_text_is_native(void);
Text stored_text_from_server(Text text);
Text stored_text_to_server(Text text);
const uint8 *stored_key_from_server(const uint8 *key);
const uint8 *stored_key_to_server(const uint8 *key);
bool stored_text_is_valid(Text text);

#endif
