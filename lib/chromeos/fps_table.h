/* The file of -compare-fps, in the layout that ChromiumOS's scripts read. Rows are appended: the
 * baseline, as the reference, against each other side. */
#pragma once

#include "experiment/harvest.h"

struct harvest_output fps_table_output(const char *path);
