/* What a run needs to know of one of gfxreconstruct's capture files. */
#pragma once

#include "run/runner.h"

bool gfxr_is_capture(const struct payload *file);

/* Fails if it is cut within a block. The replayer counts frames from 1, and so do the marks. */
MUST_CHECK struct error *gfxr_list_frames(const struct payload *file, struct frame_marks *frames);
