#include "measures/spans/totals.h"

#include "base/parallel.h"
#include "measures/spans/chains.h"
#include "measures/summarise.h"

struct buckets {
	struct span_total *totals;
	size_t *ends; /* of each name's durations */
	int64_t *durations_ns;
};

static void measure_bucket(void *context, size_t name)
{
	const struct buckets *buckets = context;
	struct duration_stats *times = &buckets->totals[name].times;
	*times = duration_stats_of(buckets->durations_ns + buckets->ends[name] - times->count,
				   times->count);
}

static inline bool is_counted(const struct view *view, const struct span *span, bool async,
			      const bool *wanted)
{
	return (async ? span->kind == SPAN_ASYNC : span_is_work(span)) &&
	       window_has(view->window, span->start_ns) && (!wanted || wanted[span->track]);
}

struct span_total *span_totals(const struct view *view, bool async, const bool *wanted)
{
	const struct span_trace *trace = view->spans;
	struct span_total *totals = xcalloc(trace->names.count + 1, sizeof(*totals));
	for (size_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		if (is_counted(view, span, async, wanted)) {
			totals[span->name].times.count++;
			totals[span->name].self_ns += span->self_ns;
		}
	}
	AUTO_FREE size_t *ends = xcalloc(trace->names.count + 1, sizeof(*ends));
	for (size_t name = 0; name < trace->names.count; name++)
		ends[name + 1] = ends[name] + totals[name].times.count;
	if (!ends[trace->names.count])
		return totals;
	AUTO_FREE int64_t *durations_ns = xcalloc(ends[trace->names.count], sizeof(*durations_ns));
	for (size_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		if (is_counted(view, span, async, wanted))
			durations_ns[ends[span->name]++] = span_duration(span);
	}
	parallel_for(trace->names.count, measure_bucket,
		     &(struct buckets){ totals, ends, durations_ns });
	return totals;
}

void span_breakdown(const struct view *view, struct breakdown *breakdown)
{
	const struct span_trace *trace = view->spans;
	AUTO_FREE bool *wanted = xcalloc(trace->track_count + 1, sizeof(*wanted));
	for (size_t i = 0; i < trace->track_count; i++)
		wanted[i] = !trace->tracks[i].is_summary;
	AUTO_FREE struct span_total *totals = span_totals(view, false, wanted);
	*breakdown = (struct breakdown){ .kind = "span", .clock = "wall", .runs = 1 };
	for (uint32_t name = 0; name < trace->names.count; name++) {
		if (!totals[name].times.count)
			continue;
		struct name_total *total =
			breakdown_add(breakdown, names_text(&trace->names, name));
		total->count = totals[name].times.count;
		total->total_ns = totals[name].self_ns;
	}
}

static void summarise_chains(const struct view *view, struct run_summary *run)
{
	CHAINS(chains);
	AUTO(error) *err = chains_find(view, NULL, &chains);
	if (err)
		return;
	struct duration_stats latency = chains_stats(&chains, ALL_CHANNELS, LATENCY_END_TO_END);
	if (latency.count) {
		run_summary_add_time(run, "end_to_end_p50_ns", latency.p50_ns);
		run_summary_add_time(run, "end_to_end_p99_ns", latency.p99_ns);
	}
	run_summary_add_loss(run, (struct loss){ "broken_chains", chains.broken, true });
}

void span_summarise(const struct view *view, struct summary *summary)
{
	const struct span_trace *trace = view->spans;
	struct run_summary *run = summary->runs;
	summarise_chains(view, run);
	struct breakdown *breakdown = ARRAY_PUSH(run->breakdowns, run->breakdown_count);
	span_breakdown(view, breakdown);
	int64_t total_ns = 0;
	for (size_t i = 0; i < breakdown->count; i++)
		total_ns += breakdown->names[i].total_ns;
	if (breakdown->count)
		run_summary_add_time(run, "span_total_ns", total_ns);
	for (enum leftover kind = 0; kind < LEFTOVERS; kind++)
		run_summary_add_loss(
			run, (struct loss){ leftover_names[kind].key, trace->leftovers[kind],
					    kind != LEFT_LOST && kind != LEFT_INVALID &&
						    kind != LEFT_MALFORMED });
}
