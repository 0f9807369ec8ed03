#include "pg/source/spill.h"

#include <fcntl.h>

struct Spills
{
	MemoryContext context;
	MemoryContextCallback cleanup;
	FileSet files;
	List *names;
	bool may_have_files;
};

struct Spill
{
	RecordSink output;
	MemoryContext context;
	FileSet files;
	BufFile *file;
	const char *name;
};

static void
remove_files(void *argument)
{
	Spills *spills = argument;

	if (spills->may_have_files)
		FileSetDeleteAll(&spills->files);
}

Spills *
spills_begin(FileSet *for_workers)
{
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "gputrace spills", ALLOCSET_SMALL_SIZES);
	Spills *spills = MemoryContextAlloc(context, sizeof(*spills));

	*spills = (Spills){.context = context, .cleanup = {remove_files, spills}, .may_have_files = true};
	FileSetInit(&spills->files);
	MemoryContextRegisterResetCallback(context, &spills->cleanup);
	*for_workers = spills->files;
	return spills;
}

void
spills_add(Spills *spills, const char *name)
{
	MemoryContext caller = MemoryContextSwitchTo(spills->context);

	if (name[0] != '\0')
		spills->names = lappend(spills->names, pstrdup(name));
	MemoryContextSwitchTo(caller);
}

void
read_exactly(BufFile *file, void *into, size_t size)
{
	if (BufFileRead(file, into, size) != size)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("a temporary file of gputrace's is cut short"));
}

static void
replay(BufFile *file, RecordSink *output)
{
	for (size_t size; BufFileRead(file, &size, sizeof(size)) == sizeof(size);)
	{
		void *record = palloc(size);

		read_exactly(file, record, size);
		output->put(output, record, size);
		pfree(record);
		CHECK_FOR_INTERRUPTS();
	}
}

void
spills_end(Spills *spills, RecordSink *output)
{
	ListCell *name;

	foreach (name, spills->names)
	{
		BufFile *file = BufFileOpenFileSet(&spills->files, lfirst(name), O_RDONLY, false);

		replay(file, output);
		BufFileClose(file);
		BufFileDeleteFileSet(&spills->files, lfirst(name), false);
	}
	spills->may_have_files = spills->names != NIL;
	MemoryContextDelete(spills->context);
}

static void
write_record(RecordSink *sink, const void *record, size_t size)
{
	static unsigned file_count;
	Spill *spill = (Spill *) sink;
	MemoryContext caller = MemoryContextSwitchTo(spill->context);

	if (!spill->file)
	{
		spill->name = psprintf("%d-%u", MyProcPid, file_count++);
		spill->file = BufFileCreateFileSet(&spill->files, spill->name);
	}
	BufFileWrite(spill->file, &size, sizeof(size));
	BufFileWrite(spill->file, (void *) record, size);
	MemoryContextSwitchTo(caller);
}

Spill *
spill_create(const FileSet *files)
{
	Spill *spill = palloc(sizeof(*spill));

	*spill = (Spill){.output = {write_record}, .context = CurrentMemoryContext, .files = *files, .name = ""};
	return spill;
}

RecordSink *
spill_sink(Spill *spill)
{
	return &spill->output;
}

const char *
spill_close(Spill *spill)
{
	if (spill->file)
		BufFileClose(spill->file);
	spill->file = NULL;
	return spill->name;
}
