/*
 * The board as a source of the files that name a recording (symbols/sources.h). They are fetched
 * right after the pass, so before a variant's cleanup, and while no other side runs there.
 */
#pragma once

#include "run/run.h"
#include "symbols/sources.h"

struct board_files {
	const struct run *run;
	int64_t pid; /* of a running process, which may have a root of its own; or 0 */
};

/*
 * Its context is a struct board_files. It goes on after a lost link, unless the board has been
 * restarted or the variant cleaned up, which is an ERROR_LINK.
 */
board_file_fetch board_files_fetch;
