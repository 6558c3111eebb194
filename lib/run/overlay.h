/* Mesa's overlay layer, as a log of each frame of a Vulkan program. */
#pragma once

#include "run/run.h"

/* Adds the shell function has_overlay_layer. */
void overlay_add_probe(struct strbuf *script);

/* Adds to the run's env what makes it write to @path, and show nothing. */
void overlay_enable(struct run *run, const char *path);
