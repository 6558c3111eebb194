/* The file that a workload wrote. */
#pragma once

/*
 * Prints its "size", its "last" line and the KiB "free" beside it. A small one follows whole, as
 * "content" lines in hex, which saves fetching it.
 */
void result_describe(const char *path);
