#include "pg/source/temporary_files.h"

typedef struct TemporaryFiles
{
	FileSet set;
	MemoryContext context;
	MemoryContextCallback cleanup;
} TemporaryFiles;

static void
remove_files(void *argument)
{
	FileSetDeleteAll(argument);
}

FileSet *
temporary_files_create(void)
{
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "gputrace temporary files", ALLOCSET_SMALL_SIZES);
	TemporaryFiles *files = MemoryContextAlloc(context, sizeof(*files));

	*files = (TemporaryFiles){.context = context, .cleanup = {remove_files, files}};
	FileSetInit(&files->set);
	MemoryContextRegisterResetCallback(context, &files->cleanup);
	return &files->set;
}

void
temporary_files_remove(FileSet *files)
{
	MemoryContextDelete(((TemporaryFiles *) files)->context);
}

FileName
file_name_create(void)
{
	static unsigned count;
	FileName name = {{0}};

	snprintf(name.text, sizeof(name.text), "%d-%u", MyProcPid, count++);
	return name;
}
