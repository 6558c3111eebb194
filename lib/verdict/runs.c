#include "verdict/runs.h"

#include "base/text.h"
#include "io/jsonfile.h"

#include <inttypes.h>
#include <math.h>

#define MAX_CAPTURE_WARNINGS 10

static void group_deinit(struct group *group)
{
	for (size_t i = 0; i < group->run_count; i++) {
		free(group->runs[i].metrics);
		strlist_deinit(&group->runs[i].flags);
	}
	for (size_t i = 0; i < group->tally_count; i++) {
		breakdown_deinit(&group->tallies[i].sum);
		names_deinit(&group->tallies[i].index);
		free(group->tallies[i].run_ns);
	}
	for (size_t i = 0; i < group->trait_count; i++)
		strlist_deinit(&group->traits[i].values);
	free(group->runs);
	free(group->tallies);
	free(group->traits);
}

void runs_deinit(struct runs *runs)
{
	for (size_t i = 0; i < runs->workload_count; i++) {
		for (size_t side = 0; side < runs->sides.count; side++)
			group_deinit(&runs->workloads[i].groups[side]);
	}
	free(runs->workloads);
	for (size_t side = 0; runs->setups && side < runs->sides.count; side++)
		json_object_put(runs->setups[side]);
	free(runs->setups);
	strlist_deinit(&runs->sides);
	strlist_deinit(&runs->warnings);
	arena_deinit(&runs->arena);
}

size_t runs_side_index(const struct runs *runs, const char *name)
{
	size_t index = 0;
	while (index < runs->sides.count && strcmp(runs->sides.items[index], name))
		index++;
	return index;
}

struct workload *runs_workload(struct runs *runs, const char *key)
{
	for (size_t i = 0; i < runs->workload_count; i++) {
		if (!strcmp(runs->workloads[i].key, key))
			return &runs->workloads[i];
	}
	struct workload *workload = ARRAY_PUSH(runs->workloads, runs->workload_count);
	workload->key = workload->name = arena_strdup(&runs->arena, key);
	workload->groups = arena_alloc(&runs->arena, runs->sides.count * sizeof(struct group));
	return workload;
}

const char *runs_group_name(struct runs *runs, const struct workload *workload, size_t side)
{
	return arena_printf(&runs->arena, "%s%s%s", workload->name, *workload->name ? " on " : "",
			    runs->sides.items[side]);
}

struct run *group_add_run(struct group *group, const char *label, int64_t round)
{
	struct run *run = ARRAY_PUSH(group->runs, group->run_count);
	for (; run > group->runs && run[-1].round > round; run--)
		*run = run[-1];
	*run = (struct run){ label, round };
	return run;
}

void group_add_failure(struct runs *runs, struct group *group, const char *why)
{
	if (!group->failed++)
		group->first_failure = arena_strndup(&runs->arena, why, strcspn(why, "\n"));
}

const struct metric *run_find_metric(const struct run *run, const char *name)
{
	for (size_t i = 0; i < run->metric_count; i++) {
		if (!strcmp(run->metrics[i].name, name))
			return &run->metrics[i];
	}
	return NULL;
}

void run_add_metric(struct runs *runs, struct run *run, struct metric metric)
{
	/* A trace gives thousands for its tasks, each of them once. */
	struct metric *kept =
		metric.of_task ? NULL : (struct metric *)run_find_metric(run, metric.name);
	if (!isfinite(metric.value) || (kept && (!kept->perturbed || metric.perturbed)))
		return;
	metric.name = arena_strdup(&runs->arena, metric.name);
	metric.unit = arena_strdup(&runs->arena, metric.unit);
	*(kept ? kept : ARRAY_PUSH(run->metrics, run->metric_count)) = metric;
}

static struct tally *find_tally(struct runs *runs, struct group *group,
				const struct breakdown *like)
{
	for (size_t i = 0; i < group->tally_count; i++) {
		if (breakdowns_match(&group->tallies[i].sum, like))
			return &group->tallies[i];
	}
	struct tally *tally = ARRAY_PUSH(group->tallies, group->tally_count);
	tally->sum.kind = arena_strdup(&runs->arena, like->kind);
	tally->sum.clock = arena_strdup(&runs->arena, like->clock);
	return tally;
}

/* Half the range, so that a sum over names, as causes_find() makes, has room. */
static bool tally_has_room(const struct tally *tally, const struct breakdown *more)
{
	double magnitude_ns = 0;
	for (size_t i = 0; i < tally->sum.count; i++)
		magnitude_ns += fabs((double)tally->sum.names[i].total_ns);
	for (size_t i = 0; i < more->count; i++)
		magnitude_ns += fabs((double)more->names[i].total_ns);
	return magnitude_ns < 0x1p62;
}

static void tally_add(struct tally *tally, const struct breakdown *more)
{
	tally->sum.runs += more->runs;
	tally->sum.omits_short |= more->omits_short;
	int64_t *run_ns = ARRAY_PUSH(tally->run_ns, tally->run_count);
	for (size_t i = 0; i < more->count; i++) {
		const struct name_total *from = &more->names[i];
		uint32_t id = names_intern(&tally->index, from->name, strlen(from->name));
		if (id == tally->sum.count)
			breakdown_add(&tally->sum, from->name);
		struct name_total *total = &tally->sum.names[id];
		total->count += from->count;
		total->untimed += from->untimed;
		total->total_ns += from->total_ns;
		*run_ns += from->total_ns;
		total->count_is_floor |= from->count_is_floor;
	}
}

static void take_losses(struct run *run, const struct run_summary *summary)
{
	for (size_t i = 0; i < summary->loss_count; i++) {
		if (!summary->losses[i].is_routine)
			strlist_addf(&run->flags, "%s: %" PRId64, summary->losses[i].what,
				     summary->losses[i].count);
	}
}

void group_take_summary(struct runs *runs, struct group *group, struct run *run,
			const struct run_summary *summary)
{
	for (size_t i = 0; i < summary->metric_count; i++)
		run_add_metric(runs, run, summary->metrics[i]);
	for (size_t i = 0; i < summary->breakdown_count; i++) {
		struct tally *tally = find_tally(runs, group, &summary->breakdowns[i]);
		if (tally_has_room(tally, &summary->breakdowns[i]))
			tally_add(tally, &summary->breakdowns[i]);
		else
			strlist_add(&run->flags, "left out of the causes: its times are too large");
	}
	for (size_t i = 0; i < summary->trait_count; i++)
		group_note_trait(runs, group, summary->traits[i], false);
	take_losses(run, summary);
}

const char *summary_fault(struct runs *runs, const struct summary *summary, const char *path)
{
	if (summary->warnings.count)
		return summary->warnings.items[summary->warnings.count - 1];
	return arena_printf(&runs->arena, "%s holds no whole run", path);
}

void runs_take_warnings(struct runs *runs, const struct summary *summary)
{
	for (size_t i = 0; i < summary->warnings.count; i++) {
		if (runs->capture_warnings++ < MAX_CAPTURE_WARNINGS)
			strlist_add(&runs->warnings, summary->warnings.items[i]);
		else if (runs->capture_warnings == MAX_CAPTURE_WARNINGS + 1)
			strlist_add(&runs->warnings,
				    "more captures have warnings; open one to see its own");
	}
}
