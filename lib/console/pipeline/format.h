/* GStreamer pipelines: our plugin's files, other tracers' logs, and GStreamer's graph dumps. */
#pragma once

#include "formats/format.h"

extern const struct format gstreamer_format;
