/* Probes a board for the hardware description of results/hardware.h, in one round trip. */
#pragma once

#include "device/probe.h"
#include "io/jsonfile.h"

/* What the workload runs with, since that decides which drivers it gets. */
struct hardware_options {
	const struct strlist *env; /* NAME=value; may be NULL */
	const char *assignments;   /* more of them, as a shell line starts with; may be NULL */
	const char *replayer;	   /* a name or a path; may be NULL */
};

MUST_CHECK struct error *hardware_describe(const struct probe_site *site,
					   const struct hardware_options *options,
					   struct json_object **out);
