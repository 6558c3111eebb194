/*
 * The GPU and display events that are understood. A job has up to three, which share a key: it is
 * submitted, handed to a ring, and done. Adding a driver takes a row for each in gpu_events.c, and
 * one in measures/sched/gpu_drivers.c.
 */
#pragma once

#include "base/names.h"
#include "model/gpu_event.h"

#include <stddef.h>

enum gpu_slot {
	GPU_RING_NAME,
	GPU_DEVICE_NAME,
	GPU_TEXT_SLOTS,
	GPU_KEY = GPU_TEXT_SLOTS,
	GPU_SUBKEY,
	GPU_DETAIL,
	GPU_RING_NUMBER,
	GPU_RING_SUBNUMBER,
	GPU_DEVICE_NUMBER,
	GPU_SLOTS
};

struct gpu_field {
	const char *name;  /* in a trace.dat; NULL if the event has nothing for the slot */
	const char *label; /* in text, if that differs */
	bool after_colon;  /* text has "label=FIRST:SECOND" */
	bool hexadecimal;
	bool optional;			   /* some kernels lack it */
	const struct gpu_field *otherwise; /* how later kernels print it */
};

struct gpu_kind {
	const char *name;
	enum gpu_role role;
	enum gpu_source source;
	enum gpu_key_kind key_kind;
	struct gpu_field fields[GPU_SLOTS];
	const char *ring_prefix; /* of rings that have numbers */
};

/* NULL if the event is none of them. */
const struct gpu_kind *gpu_kind_find(const char *name, size_t length);

/* What a reader found in an event. A zeroed struct has nothing. */
struct gpu_values {
	uint64_t numbers[GPU_SLOTS];
	struct gpu_text {
		const char *at; /* it may end early, in a NUL */
		size_t length;
	} texts[GPU_TEXT_SLOTS];
};

/* All of the event but its time and task. Rings and devices are added to @names. */
struct gpu_event gpu_event_from(const struct gpu_kind *kind, const struct gpu_values *values,
				struct names *names);
