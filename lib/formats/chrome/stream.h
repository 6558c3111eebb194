/* The events of a Chrome trace, one at a time and in bounded memory, however it is laid out. */
#pragma once

#include "formats/chrome/scan.h"
#include "io/input.h"

#define CHROME_MAX_EVENT_BYTES (16 << 20)

enum chrome_key {
	KEY_PH,
	KEY_TS,
	KEY_PID,
	KEY_TID,
	KEY_NAME,
	KEY_CAT,
	KEY_DUR,
	KEY_ARGS,
	KEY_ID,
	KEY_ID2,
	KEY_SCOPE,
	KEY_BP,
	KEY_BIND_ID,
	KEY_FLOW_IN,
	KEY_FLOW_OUT,
	CHROME_KEYS,
};

struct chrome_record {
	uint32_t found; /* a bit for each key */
	struct token tokens[CHROME_KEYS];
};

static inline const struct token *record_get(const struct chrome_record *record,
					     enum chrome_key key)
{
	static const struct token absent;
	return record->found >> key & 1 ? &record->tokens[key] : &absent;
}

/* What a file holds besides the events that were taken. */
struct chrome_rest {
	bool cut_off; /* it ends where a whole one cannot; a bare array needs no bracket */
	bool has_windows_events; /* "systemTraceEvents" is an object or an array */
	int64_t malformed_events, samples;
	struct error *first_fault; /* of those events, without the file's name; the caller's */
};

/* The kernel text is that of "systemTraceEvents", and need not be read to its end. */
MUST_CHECK struct error *
chrome_stream(struct input *input,
	      struct error *(*take)(void *context, const struct chrome_record *),
	      struct error *(*take_kernel_text)(void *context, struct input *text), void *context,
	      struct chrome_rest *rest);
