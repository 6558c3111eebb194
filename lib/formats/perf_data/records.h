/* The records of perf.data, and the cursor through which all of the file is parsed. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* perf's own records, and what the headers of older kernels lack. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPES = 128, /* none is expected from here on */

	MISC_FORK_OF_RUNNING = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_TO_FILTER = 1 << 15,

	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_EVENTS = 12,
	FEATURE_DIRECTORY = 24,
};

/* A read past the end gives zeros, and leaves a mark. */
struct perf_cursor {
	const char *at, *end;
	bool overrun;
};

struct perf_record {
	struct perf_event_header header;
	struct perf_cursor body;
	uint64_t position; /* in the file: of itself, or of the compressed record that ends it */
};

static inline size_t perf_left(const struct perf_cursor *cursor)
{
	return cursor->end - cursor->at;
}

/* Steps over @count things of @size bytes, and returns where they lie; NULL if they do not fit. */
static inline const char *perf_take(struct perf_cursor *cursor, uint64_t count, size_t size)
{
	const char *start = cursor->at;
	uint64_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > perf_left(cursor)) {
		cursor->at = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += bytes;
	return start;
}

static inline void perf_copy(struct perf_cursor *cursor, void *value, size_t size)
{
	const char *bytes = perf_take(cursor, 1, size);
	if (bytes)
		memcpy(value, bytes, size);
	else
		memset(value, 0, size);
}

static inline uint32_t perf_u32(struct perf_cursor *cursor)
{
	uint32_t value;
	perf_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint64_t perf_u64(struct perf_cursor *cursor)
{
	uint64_t value;
	perf_copy(cursor, &value, sizeof(value));
	return value;
}

/* The next @size bytes, as a cursor of their own. */
static inline struct perf_cursor perf_part(struct perf_cursor *cursor, uint64_t size)
{
	const char *start = perf_take(cursor, size, 1);
	return (struct perf_cursor){ start ?: cursor->at, cursor->at, !start };
}

/* The text at the cursor, which stays. */
static inline const char *perf_text(struct perf_cursor *cursor)
{
	if (cursor->at && memchr(cursor->at, 0, perf_left(cursor)))
		return cursor->at;
	cursor->overrun = true;
	return "";
}
