/* One MediaPipe file, unpacked, and the two steps that add it to a trace. */
#pragma once

#include "base/clock.h"
#include "mediapipe.pb-c.h"
#include "model/calculators.h"
#include "model/span_builder/builder.h"

struct mediapipe_file {
	Mp__Trace **traces;
	size_t trace_count;
	Mp__Profile **profiles;
	size_t profile_count;
	struct arena arena;
};

/* The number of an event's type, such as PROCESS. */
bool mediapipe_find_type(const char *name, size_t length, uint64_t *type);

void mediapipe_add_records(const struct mediapipe_file *file, struct span_builder *builder);

/* @keys numbers the histograms and setups, from file to file. */
struct profile_keys {
	struct names histograms, setups;
};
MUST_CHECK struct error *mediapipe_add_profiles(const struct mediapipe_file *file,
						struct profile_keys *keys,
						struct span_builder *builder);
