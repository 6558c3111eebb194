/* What follows only from all of a plugin's file, and what its first version recorded wrongly. */
#pragma once

#include "model/pipeline.h"

/* After pipeline_finish(). */
MUST_CHECK struct error *plugin_records_correct(struct pipeline *pipeline);
