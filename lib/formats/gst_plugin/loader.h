/* The state of reading a plugin's files: read.c goes through them, and records.c takes each record.
 */
#pragma once

#include "formats/tracer_file/reader.h"
#include "model/pipeline.h"
#include "onboard/gst-plugin/records.h"

#define UNNAMED "(undeclared)"

/* The plugin's ids to what they stand for, which is made when an id is first met. */
struct id_map {
	struct names ids;
	void **items;
	size_t count;
};

struct late_link {
	struct pad *src, *sink;
	int64_t at_ns;
};

struct drop_totals {
	int64_t before_window, greatest;
};

struct plugin_loader {
	struct pipeline *pipeline;
	struct tracer_reader *reader;
	const struct tracer_record *record;
	struct id_map elements, pads, routes, threads, cpus, cpu_waits, workers;
	signed char *kinds; /* by type: an enum gstrec_kind, or GSTREC_KINDS */
	size_t kind_count;
	struct late_link *links; /* a pad's element may be declared after its link */
	size_t link_count;
	int64_t counts[GSTREC_KINDS];
	struct drop_totals *dropped; /* by element */
	size_t dropped_count;
	int64_t window_ns; /* when it began, if the file is a window on a process; or 0 */
	uint64_t file_count;
	bool lacks_files; /* of its rotated set, before the last that was read */
	enum tracer_ending ending;
};

/* Puts the loader's record into its pipeline. */
MUST_CHECK struct error *plugin_loader_add_record(struct plugin_loader *loader);

/* A thread's waits for a CPU, which the pipeline owns. */
struct series *plugin_loader_cpu_waits(struct plugin_loader *loader, uint64_t tid);

const char *plugin_record_type(enum gstrec_kind kind);
