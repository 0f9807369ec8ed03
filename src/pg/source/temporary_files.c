/*
 * Removing a file takes time by its size, and cannot be interrupted. So a large set is left to a background
 * worker, and a cancelled call returns at once however much it has written.
 */
#include "pg/source/temporary_files.h"

#include <sys/stat.h>

#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/fd.h"

#include "pg/support/library.h"

/* Removing this much takes some tens of milliseconds. */
#define MAX_BYTES_REMOVED_AT_ONCE ((uint64) 128 * 1024 * 1024)

typedef struct TemporaryFiles
{
	FileSet set;
	MemoryContext context;
	MemoryContextCallback cleanup;
} TemporaryFiles;

/* PostgreSQL has no function that lists a set, so this knows how it names the set's folders. */
static uint64
measure_files(const FileSet *set)
{
	uint64 bytes = 0;

	for (int i = 0; i < set->ntablespaces; i++)
	{
		char folder[MAXPGPATH];
		struct stat status;

		TempTablespacePath(folder, set->tablespaces[i]);
		snprintf(folder + strlen(folder), sizeof(folder) - strlen(folder), "/pgsql_tmp%lu.%u.fileset",
				 (unsigned long) set->creator_pid, set->number);

		DIR *listing = opendir(folder);

		for (const struct dirent *entry; listing && (entry = readdir(listing));)
			if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
				bytes += (uint64) status.st_size;
		if (listing)
			closedir(listing);
	}
	return bytes;
}

PGDLLEXPORT void gputrace_sweeper_main(Datum unused);

/* It belongs to no database, so the backend has counted the files in that database's statistics. */
void
gputrace_sweeper_main(Datum unused)
{
	FileSet set;

	memcpy(&set, MyBgworkerEntry->bgw_extra, sizeof(set));
	pgstat_track_counts = false;
	FileSetDeleteAll(&set);
}

/* False if no background worker is free. */
static bool
start_sweeper(const FileSet *set)
{
	BackgroundWorker worker = {.bgw_name = "gputrace sweeper",
							   .bgw_type = "gputrace sweeper",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS,
							   .bgw_start_time = BgWorkerStart_PostmasterStart,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_function_name = "gputrace_sweeper_main"};

	StaticAssertStmt(sizeof(*set) <= sizeof(worker.bgw_extra), "a set fits a worker's argument");
	memcpy(worker.bgw_extra, set, sizeof(*set));
	strlcpy(worker.bgw_library_name, library_name(sizeof(worker.bgw_library_name)),
			sizeof(worker.bgw_library_name));
	return RegisterDynamicBackgroundWorker(&worker, NULL);
}

static void
remove_files(void *set)
{
	uint64 bytes = measure_files(set);

	HOLD_INTERRUPTS();
	if (bytes > MAX_BYTES_REMOVED_AT_ONCE && start_sweeper(set))
		pgstat_report_tempfile(bytes);
	else
		FileSetDeleteAll(set);
	RESUME_INTERRUPTS();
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
