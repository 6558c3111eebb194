#include "measures/gl/call_totals.h"

#include "base/parallel.h"

/* The replayer's default --min-cpu-time. A profile does not record it, but shows it: the shortest
 * call lies just above. */
#define DEFAULT_FLOOR_NS 1000
/* A name whose shortest call is longer than this is taken to have lost none. */
#define NEAR_FLOOR_NS (10 * DEFAULT_FLOOR_NS)

struct call_totalling {
	const struct view *view;
	size_t parts;
	struct call_total *calls[MAX_PARTS];
};

static void total_part(void *context, size_t part)
{
	struct call_totalling *job = context;
	/* A copy, so that the compiler knows that the sums cannot change where the columns lie. */
	const struct apitrace_profile copy = *job->view->profile, *profile = &copy;
	struct call_total *calls = xcalloc(profile->names.count + 1, sizeof(*calls));
	size_t end = view_part_begin(job->view, part + 1, job->parts);
	for (size_t row = view_part_begin(job->view, part, job->parts); row < end; row++) {
		struct call_total *call = &calls[apitrace_name_id(profile, row)];
		call->count++;
		if (apitrace_has_cpu(profile, row))
			clock_total_add(&call->clocks[CPU], apitrace_cpu_ns(profile, row));
		if (apitrace_has_gpu(profile, row))
			clock_total_add(&call->clocks[GPU], apitrace_gpu_ns(profile, row));
	}
	job->calls[part] = calls;
}

void call_total_merge(struct call_total *total, const struct call_total *more)
{
	total->count += more->count;
	for (enum clock clock = CPU; clock < CLOCKS; clock++) {
		struct clock_total *to = &total->clocks[clock];
		const struct clock_total *from = &more->clocks[clock];
		if (!from->samples)
			continue;
		to->min_ns = to->samples ? MIN(to->min_ns, from->min_ns) : from->min_ns;
		to->max_ns = to->samples ? MAX(to->max_ns, from->max_ns) : from->max_ns;
		to->samples += from->samples;
		to->total_ns += from->total_ns;
	}
}

void call_totals_sum(struct call_totals *totals)
{
	totals->all = (struct call_total){ 0 };
	for (size_t id = 0; id < totals->count; id++)
		call_total_merge(&totals->all, &totals->calls[id]);
}

struct call_totals call_totals_of(const struct view *view)
{
	struct call_totalling job = { view, view_parts(view) };
	parallel_for(job.parts, total_part, &job);
	const struct names *names = &view->profile->names;
	struct call_totals totals = { names, job.calls[0], names->count };
	for (size_t part = 1; part < job.parts; part++) {
		for (size_t id = 0; id < totals.count; id++)
			call_total_merge(&totals.calls[id], &job.calls[part][id]);
		free(job.calls[part]);
	}
	call_totals_sum(&totals);
	return totals;
}

void call_totals_deinit(struct call_totals *totals)
{
	free(totals->calls);
}

/* Whether the replayer seems to have left out short calls, as --pcpu does by default. */
static bool call_totals_omit_short(const struct call_totals *totals)
{
	int64_t shortest_ns = totals->all.clocks[CPU].min_ns;
	return shortest_ns >= DEFAULT_FLOOR_NS && shortest_ns < DEFAULT_FLOOR_NS * 3 / 2;
}

struct breakdown call_totals_breakdown(const struct call_totals *totals, enum clock clock)
{
	struct breakdown breakdown = { "call", clock_keys[clock], 1,
				       call_totals_omit_short(totals) };
	for (uint32_t id = 0; id < totals->count; id++) {
		const struct clock_total *clocks = totals->calls[id].clocks;
		if (!clocks[clock].samples)
			continue;
		struct name_total *total = breakdown_add(&breakdown, names_text(totals->names, id));
		total->count = totals->calls[id].count;
		total->untimed = total->count - clocks[clock].samples;
		total->total_ns = clocks[clock].total_ns;
		total->count_is_floor = breakdown.omits_short && clocks[CPU].min_ns < NEAR_FLOOR_NS;
	}
	return breakdown;
}

struct squaring {
	const struct view *view;
	const bool *chosen;
	enum clock clock;
	double mean_ns;
	size_t parts;
	double sums[MAX_PARTS];
};

static void square_part(void *context, size_t part)
{
	struct squaring *job = context;
	const struct apitrace_profile *profile = job->view->profile;
	double sum = 0;
	size_t end = view_part_begin(job->view, part + 1, job->parts);
	for (size_t row = view_part_begin(job->view, part, job->parts); row < end; row++) {
		if (job->chosen[apitrace_name_id(profile, row)] &&
		    row_has_clock(profile, row, job->clock)) {
			double distance = (double)row_ns(profile, row, job->clock) - job->mean_ns;
			sum += distance * distance;
		}
	}
	job->sums[part] = sum;
}

double calls_squared_error(const struct view *view, const bool *chosen, enum clock clock,
			   double mean_ns)
{
	/* As many parts on every machine, so that the rounding is the same. */
	struct squaring job = { view, chosen, clock, mean_ns, MAX_PARTS };
	parallel_for(job.parts, square_part, &job);
	double sum = 0;
	for (size_t part = 0; part < job.parts; part++)
		sum += job.sums[part];
	return sum;
}
