/* A pipeline's elements, the busiest first, on stderr: while it runs, and at its end. */
#pragma once

#include "base/strlist.h"

/* For a struct watch on the plugin's live file. */
void gstreamer_show_live(void *progress, const char *text);

/* What analyze says of each process's pipelines among a run's captures. Empties @paths. */
void gstreamer_show_rankings(struct strlist *paths);
