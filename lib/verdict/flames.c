#include "verdict/flames.h"

#include "measures/stacks/flames.h"
#include "report/compose.h"

static bool is_chosen(const struct flame_choice *choice, const char *workload, const char *side)
{
	return (!choice->side || !strcmp(choice->side, side)) &&
	       (!choice->wants || choice->wants(choice->context, workload));
}

size_t verdict_add_flames(const struct verdict *verdict, const struct flame_choice *choice,
			  struct report *report)
{
	size_t count = 0;
	for (int worse = 1; worse >= 0; worse--) {
		FOR_EACH_COMPARISON(comparison, verdict) {
			const char *name = comparison->workload->name;
			const char *side = verdict_side(verdict, comparison->side);
			if (!comparison->functions ||
			    (comparison->outcome == OUTCOME_WORSE) != worse ||
			    !is_chosen(choice, name, side) || count++ >= choice->limit)
				continue;
			AUTO_FREE char *title =
				xasprintf("%s%s%s against %s", name, *name ? ": " : "", side,
					  verdict_baseline(verdict));
			report_flame(report, flame_of_causes(comparison->functions, title));
		}
	}
	return count;
}

size_t runs_add_flames(const struct runs *runs, const struct flame_choice *choice,
		       struct report *report)
{
	size_t count = 0;
	for (size_t i = 0; i < runs->workload_count; i++) {
		const char *name = runs->workloads[i].name;
		for (size_t side = 0; side < runs->sides.count; side++) {
			const struct sampled_runs *sampled =
				&runs->workloads[i].groups[side].sampled;
			if (!sampled->count || !sampled->sum->weight ||
			    !is_chosen(choice, name, runs->sides.items[side]) ||
			    count++ >= choice->limit)
				continue;
			AUTO_FREE char *title = xasprintf("%s%s%s", name, *name ? ": " : "",
							  runs->sides.items[side]);
			report_flame(report, flame_of_stacks(sampled->sum, sampled->count, title));
		}
	}
	return count;
}

void verdict_page_add_flames(const struct verdict *verdict, struct report *page)
{
	AUTO(report) *section = report_create();
	report_heading(section, "Flame graph");
	size_t count =
		verdict_add_flames(verdict, &(struct flame_choice){ .limit = MAX_FLAMES }, section);
	if (count > MAX_FLAMES)
		report_note(section,
			    "%zu more are left out; the command flame of analyze draws any.",
			    count - MAX_FLAMES);
	if (count)
		report_put_first(page, section);
}

bool verdict_has_flames(const struct verdict *verdict)
{
	return verdict_add_flames(verdict, &(struct flame_choice){ 0 }, NULL);
}
