#include "cli/load/files.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static InputFile *
add_file(FileList *list, const char *name, const struct stat *status)
{
	list->files = g_renew(InputFile, list->files, list->count + 1);
	list->files[list->count] = (InputFile){.name = g_strdup(name)};
	list->bytes += S_ISREG(status->st_mode) ? (uint64_t) status->st_size : 0;
	list->has_pipe |= !S_ISREG(status->st_mode);
	return &list->files[list->count++];
}

static bool
fail_to_open(Failure *failure, const char *name, int error)
{
	failure_set_file(failure, name);
	return fail(failure, "could not open: %s", strerror(error));
}

static int
compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool
add_entry(FileList *list, FTS *tree, FTSENT *entry, Failure *failure)
{
	if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.')
		fts_set(tree, entry, FTS_SKIP);
	else if (entry->fts_info == FTS_F)
		add_file(list, entry->fts_path, entry->fts_statp)->is_from_folder = true;
	else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
		return fail_to_open(failure, entry->fts_path, entry->fts_errno);
	return true;
}

static bool
add_folder(FileList *list, const char *path, Failure *failure)
{
	size_t before = list->count;
	FTS *tree = fts_open((char *const[]){(char *) path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
	bool ok = true;
	FTSENT *entry;

	if (tree == NULL)
		return fail_to_open(failure, path, errno);
	while (ok && (entry = fts_read(tree)) != NULL)
		ok = add_entry(list, tree, entry, failure);
	fts_close(tree);
	if (!ok || list->count > before)
		return ok;
	failure_set_file(failure, path);
	return fail(failure, "holds no trace: the folder has no files");
}

bool
file_list_add(FileList *list, const char *path, Failure *failure)
{
	bool is_standard_input = strcmp(path, "-") == 0;
	const char *name = is_standard_input ? "standard input" : path;
	struct stat status;

	if ((is_standard_input ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
		return fail_to_open(failure, name, errno);
	if (S_ISDIR(status.st_mode) && !is_standard_input)
		return add_folder(list, path, failure);
	add_file(list, name, &status)->is_standard_input = is_standard_input;
	return true;
}

void
file_list_free(FileList *list)
{
	for (size_t i = 0; i < list->count; i++)
		g_free(list->files[i].name);
	g_free(list->files);
	*list = (FileList){0};
}
