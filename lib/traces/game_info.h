/* The two JSON files of a game archive, given as they were saved. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

/* From game_info.json: "<game>-<gameid>", fit to be a file name. */
MUST_CHECK struct error *game_info_stem(const struct strbuf *game_info, char **stem);

/* Checks the trace at @path against the MD5 in trace_info.json, if that gives one. */
MUST_CHECK struct error *game_info_verify(const struct strbuf *trace_info, const char *path);
