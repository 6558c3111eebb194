/* Finding the files of a binary, in the order that sources.h gives. */
#pragma once

#include "symbols/binaries.h"

/* Sets the ELF files of @binary; of the kernel or of generated code, adds the symbols. To find
 * nothing is no error. */
MUST_CHECK struct error *binary_find_files(struct binaries *binaries, struct binary *binary);

/* The ELF files below the user's directories, by build-id. */
struct loose_binaries;
MUST_CHECK struct error *loose_binaries_index(const struct strlist *dirs,
					      struct loose_binaries **out);
void loose_binaries_destroy(struct loose_binaries *loose);
void loose_binaries_find(const struct loose_binaries *loose, const struct build_id *id,
			 struct strlist *paths);

/* Whether this machine runs the very kernel that was recorded. */
bool runs_recorded_kernel(const struct binaries *binaries);
bool is_recorded_host(const struct recorded_machine *machine);
/* Whether the file at @binary's path here seems to be the one that was mapped, unchanged. */
bool is_recorded_inode(const struct binary *binary, const struct recorded_machine *machine);
/* The vdso of this process; NULL if it has none. */
const void *own_vdso(size_t *size);
