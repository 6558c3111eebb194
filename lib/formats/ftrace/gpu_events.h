/*
 * The GPU and display events that are understood. A job has up to three, which share a key: it is
 * submitted, handed to a ring, and done. Adding a driver takes a row for each in gpu_events.c.
 */
#pragma once

#include "model/gpu_event.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum gpu_slot {
	GPU_KEY,
	GPU_SUBKEY,
	GPU_RING_NAME,
	GPU_RING_NUMBER,
	GPU_RING_SUBNUMBER,
	GPU_SLOTS
};

struct gpu_field {
	const char *name;  /* in a trace.dat; NULL if the event has nothing for the slot */
	const char *label; /* in text, if that differs */
	bool after_colon;  /* text has "label=FIRST:SECOND" */
	bool hexadecimal;
};

struct gpu_kind {
	const char *name;
	enum gpu_role role;
	enum gpu_family family;
	struct gpu_field fields[GPU_SLOTS];
	const char *ring_prefix; /* of rings that have numbers */
};

/* NULL if the event is none of them. */
const struct gpu_kind *gpu_kind_find(const char *name, size_t length);

/* What a reader found in an event. */
struct gpu_values {
	uint64_t numbers[GPU_SLOTS];
	const char *ring_name;
	size_t ring_name_length;
};
