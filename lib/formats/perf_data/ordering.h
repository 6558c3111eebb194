/*
 * Puts records in the order of their times. Each CPU has a ring of its own, and a round copies one
 * ring after the other, so a sample may stand before the map that it needs. Nothing in a round is
 * older than what stood two rounds before it, so only two need be held.
 */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "formats/perf_data/records.h"

/* Zeroed but for the first two, it is empty. */
struct record_queue {
	struct error *(*deliver)(void *context, struct perf_record *record, uint32_t event);
	void *context;

	struct strbuf bytes, spare;
	struct queued_record *items;
	size_t count, capacity;
	size_t changes; /* how many are no samples */
	size_t round_start;
	uint64_t settled, latest; /* times: the latest of earlier rounds, and of all */
};

void record_queue_deinit(struct record_queue *queue);

MUST_CHECK struct error *record_queue_add(struct record_queue *queue,
					  const struct perf_record *record, uint32_t event,
					  uint64_t time);
MUST_CHECK struct error *record_queue_end_round(struct record_queue *queue);
MUST_CHECK struct error *record_queue_finish(struct record_queue *queue);
