#include "pg/support/call.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "funcapi.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

Run last_run;

static void
end_call(const Call *call)
{
	if (call->run.job_count > 0)
	{
		last_run = call->run;
		last_run.role = GetUserId();
	}
	if (call->omissions.len > 0)
		ereport(WARNING, errcode(ERRCODE_WARNING),
				errmsg("%s met data that it could not use", get_func_name(call->fcinfo->flinfo->fn_oid)),
				errdetail("%s", call->omissions.data));
}

static void __attribute__((noreturn)) refuse_declaration(FunctionCallInfo fcinfo, bool library_is_older)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the gputrace library is %s than the extension's function %s",
				   library_is_older ? "older" : "newer", get_func_name(fcinfo->flinfo->fn_oid)),
			errdetail("This connection has loaded the library of version %s.", GPUTRACE_VERSION),
			library_is_older
				? errhint("Install the release that the extension was updated to, and reconnect.")
				: errhint("Run ALTER EXTENSION gputrace UPDATE."));
}

void
call_check_arguments(FunctionCallInfo fcinfo, int argument_count)
{
	if (fcinfo->nargs > argument_count)
		refuse_declaration(fcinfo, true);
}

Datum
call_run(FunctionCallInfo fcinfo, int argument_count, void (*body)(Call *call))
{
	MemoryContext caller = CurrentMemoryContext;

	call_check_arguments(fcinfo, argument_count);

	/*
	 * Looking the result's columns up again would leave garbage in the query's memory, which under LATERAL
	 * adds up over every call. The executor has them already.
	 */
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);

	MemoryContext context = AllocSetContextCreate(caller, "gputrace call", ALLOCSET_DEFAULT_SIZES);

	PG_TRY();
	{
		MemoryContextSwitchTo(context);

		Call *call = palloc0(sizeof(*call));

		call->fcinfo = fcinfo;
		call->context = context;
		call->row_context = AllocSetContextCreate(context, "gputrace row", ALLOCSET_DEFAULT_SIZES);
		initStringInfo(&call->omissions);
		body(call);
		end_call(call);
	}
	PG_FINALLY();
	{
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(context);
	}
	PG_END_TRY();
	return (Datum) 0;
}

const char *
call_argument_name(const Call *call, int argument)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->fcinfo->flinfo->fn_oid));
	Oid *types;
	char **names;
	char *modes;

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", call->fcinfo->flinfo->fn_oid);
	get_func_arg_info(function, &types, &names, &modes);
	ReleaseSysCache(function);
	return names[argument];
}

Datum
call_argument(const Call *call, int argument)
{
	if (argument >= call->fcinfo->nargs)
		refuse_declaration(call->fcinfo, false);
	if (call->fcinfo->args[argument].isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not be NULL", call_argument_name(call, argument)));
	return call->fcinfo->args[argument].value;
}

/* PostgreSQL 15 does not export get_extension_schema(). */
static Oid
extension_schema(void)
{
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("gputrace"));

	SysScanDesc scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &key);
	HeapTuple tuple = systable_getnext(scan);
	Oid schema = HeapTupleIsValid(tuple) ? ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace : InvalidOid;

	systable_endscan(scan);
	table_close(extensions, AccessShareLock);
	return schema;
}

Oid
call_type(const Call *call, const char *name)
{
	Oid schema = get_func_namespace(call->fcinfo->flinfo->fn_oid);

	if (strcmp(get_namespace_name(schema), "gputrace_internal") == 0)
		schema = extension_schema();
	return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name), ObjectIdGetDatum(schema));
}

void
call_omit(Call *call, const char *format, ...)
{
	if (call->omissions.len > 0)
		appendStringInfoChar(&call->omissions, ' ');
	for (int needed = 1; needed > 0;)
	{
		va_list arguments;

		enlargeStringInfo(&call->omissions, needed);
		va_start(arguments, format);
		needed = appendStringInfoVA(&call->omissions, format, arguments);
		va_end(arguments);
	}
}

void
put_bytes(Call *call, const void *bytes, size_t size)
{
	struct varlena *value = NULL;

	/* A row stores it in this form anyway. */
	if (bytes && VARHDRSZ_SHORT + size <= VARATT_SHORT_MAX)
	{
		value = (struct varlena *) call->short_values[call->column];
		SET_VARSIZE_SHORT(value, VARHDRSZ_SHORT + size);
		memcpy(VARDATA_SHORT(value), bytes, size);
	}
	else if (bytes)
	{
		value = MemoryContextAlloc(call->row_context, VARHDRSZ + size);
		SET_VARSIZE(value, VARHDRSZ + size);
		memcpy(VARDATA(value), bytes, size);
	}
	put_datum(call, PointerGetDatum(value), value == NULL);
}

void
put_row(Call *call)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) call->fcinfo->resultinfo;

	/* A newer library may have more columns to give than the installed function declares, but never fewer. */
	if (call->column < result->setDesc->natts)
		refuse_declaration(call->fcinfo, true);
	tuplestore_putvalues(result->setResult, result->setDesc, call->values, call->nulls);
	call->column = 0;
	MemoryContextReset(call->row_context);
	CHECK_FOR_INTERRUPTS();
}
