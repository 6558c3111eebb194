/*
 * What GST_TRACERS asked for. Every tracer named there adds to the one set of settings, while
 * GStreamer starts and before any hook runs; from then on they are only read.
 */
#pragma once

#include "onboard/gst-plugin/records.h"

#include <gst/gst.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACER_COUNT 13
#define PLUGIN_NAME "boardprof"

/* By the position of their bit in enum gstrec_tracer. */
extern const char *const tracer_names[TRACER_COUNT];

struct plugin_settings {
	unsigned tracers;
	int64_t shortest_period_ns;
};

extern struct plugin_settings settings;

/* @name is PLUGIN_NAME or one of tracer_names. With bad @params, it says so and adds nothing. */
bool settings_add(const char *name, const char *params);

int64_t settings_period_ns(enum gstrec_tracer tracer);

/* The tracers that are on, less those whose filters reject this element. */
unsigned settings_tracers_for(const char *element);
bool settings_has_filter(enum gstrec_tracer tracer);

/* GstShark's folder for its files, or NULL. */
const char *settings_location(void);

#define complain(format, ...) g_printerr(PLUGIN_NAME ": " format "\n", ##__VA_ARGS__)
