/* Follows each thread and CPU through the recorded events, to give the trace its timelines. */
#pragma once

#include "formats/ftrace/recorder.h"

MUST_CHECK struct error *tracker_build(struct recorder *recorder);
