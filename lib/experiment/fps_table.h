/* The file of -compare-fps, in the layout that ChromiumOS's scripts read. Rows are appended. */
#pragma once

#include "experiment/store.h"

/* Fails if the file could not be written, so that this shows before the replays and not after. */
MUST_CHECK struct error *fps_table_check(const char *path);

/* Compares the baseline, as the reference, with each other side. */
MUST_CHECK struct error *fps_table_append(const struct store *store, const char *path);
