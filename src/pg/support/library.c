#include "pg/support/library.h"

#include <dlfcn.h>
#include <link.h>

/* The linker's default, a SHA-1, has 20 bytes. */
#define MAX_BUILD_ID_BYTES 32
#define BUILD_PREFIX GPUTRACE_VERSION ", build "

static char build[sizeof(BUILD_PREFIX) + (size_t) 2 * MAX_BUILD_ID_BYTES];

static Dl_info
loaded_library(void)
{
	Dl_info library;

	/* Any address within the library will do. */
	if (dladdr(build, &library) == 0)
		elog(ERROR, "could not find the file that gputrace was loaded from");
	return library;
}

const char *
library_path(void)
{
	return loaded_library().dli_fname;
}

char *
library_folder(void)
{
	char *folder = pstrdup(library_path());

	get_parent_directory(folder);
	return folder;
}

/*
 * The worker gets the whole path, because it has none of this session's settings, dynamic_library_path among
 * them. Before version 17 there is room for only 95 bytes, so it has to search for a library with a longer
 * one.
 */
const char *
library_name(size_t capacity)
{
	if (strlen(library_path()) < capacity)
		return library_path();
	return strcmp(library_folder(), pkglib_path) == 0 ? "$libdir/gputrace" : "gputrace";
}

/* An ELF note is a header, a name and a value, each of the last two padded to the segment's alignment. */
static bool
describe_build(const char *notes, size_t size, size_t alignment)
{
	for (size_t at = 0; at < size;)
	{
		const ElfW(Nhdr) *note = (const void *) (notes + at);
		size_t value_at = TYPEALIGN(alignment, at + sizeof(*note) + note->n_namesz);

		if (note->n_type == NT_GNU_BUILD_ID && strcmp((const char *) (note + 1), ELF_NOTE_GNU) == 0)
		{
			strlcpy(build, BUILD_PREFIX, sizeof(build));
			hex_encode(notes + value_at, Min(note->n_descsz, MAX_BUILD_ID_BYTES), build + strlen(build));
			return true;
		}
		at = TYPEALIGN(alignment, value_at + note->n_descsz);
	}
	return false;
}

/* The id is read from memory, because the file may by now be that of another build. */
const char *
library_build(void)
{
	if (build[0] != '\0')
		return build;

	const char *base = loaded_library().dli_fbase;
	const ElfW(Ehdr) *header = (const void *) base;
	const ElfW(Phdr) *segments = (const void *) (base + header->e_phoff);

	for (int i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_NOTE &&
			describe_build(base + segments[i].p_vaddr, segments[i].p_memsz, Max(segments[i].p_align, 4)))
			return build;
	elog(ERROR, "the gputrace library was linked without a build id");
}

void
library_require_build(const char *leaders_build)
{
	if (strcmp(leaders_build, library_build()) != 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this connection and its parallel workers have different builds of gputrace"),
				errdetail("The connection has loaded %s, and a worker %s.", leaders_build, library_build()),
				errhint("A new build of gputrace is installed. Connect again to use it."));
}
