/* A pipeline's elements, the busiest first, on stderr: while it runs, and at its end. */
#pragma once

#include "base/error.h"

/* For a struct watch on the plugin's live file. */
void gstreamer_show_live(void *progress, const char *text);

/* What analyze says of @path, if that is the capture of a pipeline. */
MUST_CHECK struct error *gstreamer_show_ranking(const char *path);
