#include "pg/source/spill.h"

#include <fcntl.h>

struct Spill
{
	RecordSink output;
	MemoryContext context;
	FileSet files;
	BufFile *file;
	FileName name;
};

void
read_exactly(BufFile *file, void *into, size_t size)
{
	if (BufFileRead(file, into, size) != size)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("a temporary file of gputrace's is cut short"));
}

void
spill_replay(FileSet *files, const char *name, RecordSink *output)
{
	if (name[0] == '\0')
		return;

	BufFile *file = BufFileOpenFileSet(files, name, O_RDONLY, false);

	for (size_t size; BufFileRead(file, &size, sizeof(size)) == sizeof(size);)
	{
		void *record = palloc(size);

		read_exactly(file, record, size);
		output->put(output, record, size);
		pfree(record);
		CHECK_FOR_INTERRUPTS();
	}
	BufFileClose(file);
	BufFileDeleteFileSet(files, name, false);
}

static void
write_record(RecordSink *sink, const void *record, size_t size)
{
	Spill *spill = (Spill *) sink;
	MemoryContext caller = MemoryContextSwitchTo(spill->context);

	if (!spill->file)
	{
		spill->name = file_name_create();
		spill->file = BufFileCreateFileSet(&spill->files, spill->name.text);
	}
	BufFileWrite(spill->file, &size, sizeof(size));
	BufFileWrite(spill->file, (void *) record, size);
	MemoryContextSwitchTo(caller);
}

Spill *
spill_create(const FileSet *files)
{
	Spill *spill = palloc(sizeof(*spill));

	*spill = (Spill){.output = {write_record}, .context = CurrentMemoryContext, .files = *files};
	return spill;
}

RecordSink *
spill_sink(Spill *spill)
{
	return &spill->output;
}

FileName
spill_close(Spill *spill)
{
	if (!spill->file)
		return (FileName){{0}};
	BufFileClose(spill->file);
	spill->file = NULL;
	return spill->name;
}
