/* The hooks on data and events, which time each element's calls and each pad's pushes.
 */
#pragma once

#include <gst/gst.h>

/* Every hook starts with these. The time is GStreamer's own, whose zero it does not tell. */
#define HOOK GObject *tracer G_GNUC_UNUSED, GstClockTime time G_GNUC_UNUSED

void flow_register_hooks(GstTracer *tracer);
