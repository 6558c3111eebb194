#include "console/gl/commands.h"

#include "base/clock.h"
#include "base/log.h"
#include "measures/pattern.h"

#include <string.h>

#define DEFAULT_FLOOR_NS (10 * NS_PER_US)

const char *const statistic_keys[STATISTICS] = { "mean", "max", "total", "median" };

const struct command_option option_sort = {
	.name = "s",
	.type = OPTION_CHOICE,
	.argument = "KEY",
	.help = "total, mean, p50, max, count or name; for one clock byCPU or byGPU, then Total, Avg, Median or Max",
	.choices = CHOICES("byCPUAvg", "byCPUMax", "byCPUTotal", "byCPUMedian", "byGPUAvg",
			   "byGPUMax", "byGPUTotal", "byGPUMedian", "mean", "max", "total", "p50",
			   "count", "name"),
};
const struct command_option option_call_filter = {
	.name = "f",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only calls with a match in their name",
};
const struct command_option option_gpu_floor = {
	.name = "gt",
	.type = OPTION_DURATION,
	.argument = "TIME",
	.help = "least GPU time, in ns or as 2ms (default 10000)",
};
const struct command_option option_cpu_floor = {
	.name = "ct",
	.type = OPTION_DURATION,
	.argument = "TIME",
	.help = "least CPU time, in ns or as 2ms (default 10000)",
};

struct error *check_calls(const struct view *view)
{
	if (view->profile->facts.rows)
		return NULL;
	return error_new("%s lists no calls; try %s, or replay with --pcpu or --pgpu", view->label,
			 has_only_runs(view->profile) ? "show-prof" : "frame-stats");
}

struct error *query_names(const struct query *query, const struct view *view, bool **chosen)
{
	const struct names *names = &view->profile->names;
	const struct argument *filter = query_argument(query, &option_call_filter);
	*chosen = xcalloc(names->count + 1, sizeof(**chosen));
	bool any = false;
	for (uint32_t id = 0; id < names->count; id++) {
		(*chosen)[id] = query_matches(query, &option_call_filter, names_text(names, id));
		any |= (*chosen)[id];
	}
	if (any || !filter)
		return NULL;
	return error_new("no call in %s matches \"%s\"; show-calls lists the names", view->label,
			 filter->text);
}

struct call_order query_sort(const struct query *query, const struct view *view,
			     enum statistic statistic)
{
	enum clock clock = !view->profile->has_cpu && view->profile->has_gpu ? GPU : CPU;
	int64_t choice = query_integer(query, &option_sort, clock * STATISTICS + statistic);
	struct call_order key = { clock, statistic };
	/* The choices: each statistic on each clock, each on the usual clock, then the other
	 * orders. */
	int64_t group = choice / STATISTICS;
	if (group <= CLOCKS)
		key = (struct call_order){ group < CLOCKS ? group : clock, choice % STATISTICS };
	else
		key.order = BY_COUNT + choice % STATISTICS;
	if (key.clock != clock && view->profile->facts.rows &&
	    !profile_has_clock(view->profile, key.clock))
		log_warning("%s has no %s times to sort by", view->label, clock_titles[key.clock]);
	return key;
}

static bool has_time(const struct apitrace_profile *profile, enum clock clock)
{
	for (size_t row = 0; profile_has_clock(profile, clock) && row < profile->facts.rows;
	     row++) {
		if (row_ns(profile, row, clock))
			return true;
	}
	return false;
}

struct floors query_floors(const struct query *query, const struct view *view)
{
	struct floors floors;
	for (enum clock clock = CPU; clock < CLOCKS; clock++)
		floors.ns[clock] =
			query_integer(query, clock == CPU ? &option_cpu_floor : &option_gpu_floor,
				      has_time(view->profile, clock) ? DEFAULT_FLOOR_NS : 0);
	return floors;
}

void floors_add_hint(struct floors floors, struct report *report)
{
	if (floors.ns[CPU] > 0 || floors.ns[GPU] > 0)
		report_warning(report,
			       "no call reaches both gt=%" PRId64 " and ct=%" PRId64
			       "; gt=0 ct=0 shows all",
			       floors.ns[GPU], floors.ns[CPU]);
}

struct cell cell_statistic(const struct clock_total *total, enum statistic statistic)
{
	if (statistic == AVERAGE || !total->samples)
		return cell_real(clock_total_mean(total));
	return cell_int(statistic == TOTAL     ? total->total_ns
			: statistic == MAXIMUM ? total->max_ns
					       : total->median_ns);
}

struct cell cell_share_of(struct cell part, int64_t whole)
{
	return part.kind == CELL_INTEGER ? cell_share(part.integer, whole) : cell_none();
}
