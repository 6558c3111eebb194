/* The one recording that all our tracers in a process share, and the states of its pipelines. */
#pragma once

#include <gst/gst.h>

/* Adds a tracer of GST_TRACERS. The first that is valid carries the hooks. */
void session_join(GstTracer *tracer, const char *name, const char *params);
void session_leave(GstTracer *tracer);
