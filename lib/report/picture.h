/* Plots as files. */
#pragma once

#include "base/error.h"
#include "report/plot.h"

/* Writes SVG or PNG, by the ending of @path, whole or not at all. */
MUST_CHECK struct error *picture_save(const struct plot *plot, const char *path);

/* Opens @path in a viewer without waiting, if there is a display and a viewer. */
void picture_show(const char *path);
