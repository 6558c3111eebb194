/* The tracers that look into each buffer: numerator, buffer and detections. */
#pragma once

#include "onboard/gst-plugin/graph.h"

#define DUMP_TRACERS (GSTREC_BUFFERS | GSTREC_DETECTIONS | GSTREC_NUMERATOR)

void dump_buffer(struct traced_pad *pad, GstBuffer *buffer, bool in_shared_list, int64_t now_ns);
