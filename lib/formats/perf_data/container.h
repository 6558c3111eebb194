/*
 * The two shapes of perf.data, as one stream of records. In a pipe's shape everything is a record.
 * A file's shape has its events in front of the records and its features behind them; here they all
 * come first. Compressed records are unpacked.
 */
#pragma once

#include "formats/perf_data/records.h"
#include "io/input.h"

struct perf_visitor {
	void *context;
	/* A struct perf_event_attr of any size, and the ids by which records refer to it. */
	struct error *(*event)(void *context, struct perf_cursor attr, struct perf_cursor ids);
	struct error *(*feature)(void *context, uint64_t feature, struct perf_cursor bytes);
	/* Its bytes last for this call only. */
	struct error *(*record)(void *context, struct perf_record *record);
};

bool perf_data_sniff(const char *head, size_t length);

/* A file that ends early is no error if its events are whole; *@cut_off is then set. The visitor's
 * errors are passed on as they are. */
MUST_CHECK struct error *perf_data_visit(struct input *input, const struct perf_visitor *visitor,
					 bool *cut_off);
