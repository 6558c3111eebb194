/* harvest -tool gpuvis: traces the host OS while its guest replays, then opens the viewer. */
#pragma once

#include "experiment/plan.h"

MUST_CHECK struct error *gpuvis_run(struct config *config, const struct plan_options *options);
