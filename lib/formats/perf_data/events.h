/* The events of a recording. Each says which fields its records have. */
#pragma once

#include "base/names.h"
#include "formats/perf_data/records.h"
#include "symbols/naming.h"

struct sampled_event {
	struct perf_event_attr attr;
	char name[64]; /* without modifiers */
	int64_t samples;
};

/* A zeroed struct has none. */
struct sampled_events {
	struct sampled_event *items;
	size_t count;
	struct names ids;
	uint32_t *owners; /* for each id, its event */
	size_t id_count, ids_given;
};

void sampled_events_deinit(struct sampled_events *events);

MUST_CHECK struct error *sampled_events_add(struct sampled_events *events, struct perf_cursor attr,
					    struct perf_cursor ids);
/* Takes the names that perf has given them, from FEATURE_EVENTS or RECORD_EVENT_UPDATE. */
void sampled_events_describe(struct sampled_events *events, struct perf_cursor feature);
void sampled_events_update(struct sampled_events *events, struct perf_cursor record);

/* Whether its periods are nanoseconds. */
bool sampled_event_is_clock(const struct sampled_event *event);

/* The event of a record of the kernel; NULL if there is none, or a sample names an unknown one. */
struct sampled_event *perf_record_event(const struct sampled_events *events,
					const struct perf_record *record);
/* 0 if it has none. */
uint64_t perf_record_time(const struct sampled_event *event, const struct perf_record *record);

/* @sample points into the record, whose cursor is overrun if it is too short. */
void perf_sample_parse(const struct sampled_event *event, struct perf_record *record,
		       struct raw_sample *sample);
