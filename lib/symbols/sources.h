/*
 * Where the files that name addresses come from. They are asked for one by one, as samples and
 * unwinding reach them, so only what was hit is fetched. In order: the user's directories, the
 * cache, this machine (if it has that very build), the board.
 *
 * The cache is a .build-id tree in ~/.cache/boardprof/binaries, and may be deleted at any time.
 */
#pragma once

#include "base/strlist.h"
#include "io/output.h"

#include <stdint.h>

/* Asked for in place of a path: the image of the board's vdso. */
#define BOARD_VDSO "[vdso]"
#define BOARD_KALLSYMS "/proc/kallsyms"

/*
 * Writes the board's file at @path to @output, or its first @limit bytes unless that is 0. If there
 * is none, or it may not be read, writes nothing, which is no error. An error ends the reading.
 *
 * @path is that of a binary, a debug file, a /tmp/perf-PID.map, or one of the two above. It comes
 * from the recording or from a binary, so it may hold any bytes.
 */
typedef struct error *board_file_fetch(void *context, const char *path, uint64_t limit,
				       struct output *output);

struct symbol_sources {
	/* Each is searched as a board's root, as a .build-id tree, and for loose files. May be
	 * NULL. */
	const struct strlist *dirs;
	/* Optional. Whoever gives it vouches that the board is as it was during the recording: its
	 * files then also serve where the recording has no build-id. */
	board_file_fetch *fetch;
	void *context;
};

/* Fails if one does not exist. */
MUST_CHECK struct error *symbol_dirs_check(const struct strlist *dirs);

/* The user's directories for recordings that are opened as captures. Call before any is. */
void symbol_dirs_set(const struct strlist *dirs);
const struct strlist *symbol_dirs(void);
