/* Histograms start afresh with every write, and are added up here. */
#include "formats/mediapipe/file.h"

#include "base/text.h"

#define MAX_US (SPAN_MAX_NS / NS_PER_US)

void calculators_destroy(struct calculators *calculators)
{
	if (!calculators)
		return;
	for (size_t i = 0; i < calculators->histogram_count; i++)
		free(calculators->histograms[i].counts);
	free(calculators->histograms);
	free(calculators->setups);
	free(calculators->calls);
	free(calculators);
}

static bool add_counts(struct calculator_histogram *sum, const Mp__Histogram *more)
{
	if (more->total < -MAX_US || more->total > MAX_US || more->n_count != sum->count ||
	    more->interval_size_usec * NS_PER_US != sum->interval_ns ||
	    __builtin_add_overflow(sum->total_ns, more->total * NS_PER_US, &sum->total_ns))
		return false;
	for (size_t i = 0; i < sum->count; i++) {
		if (more->count[i] < 0 ||
		    more->count[i] > SPAN_MAX_NS / (int64_t)sum->count - sum->counts[i])
			return false;
		sum->counts[i] += more->count[i];
	}
	return true;
}

static struct error *add_histogram(struct profile_keys *keys, struct span_builder *builder,
				   uint32_t calculator, const char *measure,
				   const Mp__Histogram *histogram)
{
	if (!histogram || !histogram->n_count)
		return NULL;
	struct calculators *all = builder->trace->calculators;
	const uint32_t key[] = { calculator, builder_name(builder, measure) };
	uint32_t index = names_intern(&keys->histograms, (const char *)key, sizeof(key));
	bool plausible = histogram->interval_size_usec > 0 &&
			 histogram->interval_size_usec <= MAX_US / (int64_t)histogram->n_count;
	if (plausible && index == all->histogram_count)
		*ARRAY_PUSH(all->histograms, all->histogram_count) = (struct calculator_histogram){
			.calculator = calculator,
			.measure = key[1],
			.interval_ns = histogram->interval_size_usec * NS_PER_US,
			.counts = xcalloc(histogram->n_count, sizeof(int64_t)),
			.count = histogram->n_count,
		};
	if (plausible && add_counts(&all->histograms[index], histogram))
		return NULL;
	return error_new("the histograms of %s for %s cannot be added up: their buckets differ, or "
			 "are damaged",
			 measure, names_text(&builder->trace->names, calculator));
}

static void add_setup(struct profile_keys *keys, struct calculators *all, uint32_t calculator,
		      const Mp__Profile *profile)
{
	uint32_t index = names_intern(&keys->setups, (const char *)&calculator, sizeof(calculator));
	if (index == all->setup_count)
		*ARRAY_PUSH(all->setups, all->setup_count) =
			(struct calculator_setup){ calculator, -1, -1 };
	if (profile->has_open_runtime && (uint64_t)profile->open_runtime <= MAX_US)
		all->setups[index].open_ns = profile->open_runtime * NS_PER_US;
	if (profile->has_close_runtime && (uint64_t)profile->close_runtime <= MAX_US)
		all->setups[index].close_ns = profile->close_runtime * NS_PER_US;
}

struct error *mediapipe_add_profiles(const struct mediapipe_file *file, struct profile_keys *keys,
				     struct span_builder *builder)
{
	for (size_t i = 0; i < file->profile_count; i++) {
		const Mp__Profile *profile = file->profiles[i];
		uint32_t name = builder_name(builder, text_or(profile->name, ""));
		add_setup(keys, builder->trace->calculators, name, profile);
		TRY(add_histogram(keys, builder, name, "process_runtime",
				  profile->process_runtime));
		TRY(add_histogram(keys, builder, name, "process_input_latency",
				  profile->process_input_latency));
		TRY(add_histogram(keys, builder, name, "process_output_latency",
				  profile->process_output_latency));
		for (size_t j = 0; j < profile->n_input_stream_profiles; j++) {
			const Mp__StreamProfile *stream = profile->input_stream_profiles[j];
			AUTO_FREE char *measure =
				xasprintf("latency:%s", text_or(stream->name, ""));
			TRY(add_histogram(keys, builder, name, measure, stream->latency));
		}
	}
	return NULL;
}
