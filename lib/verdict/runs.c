#include "verdict/runs.h"

#include "base/text.h"
#include "io/jsonfile.h"
#include "verdict/metrics.h"

#include <inttypes.h>
#include <math.h>

#define MAX_CAPTURE_WARNINGS 10

static void group_deinit(struct run_group *group)
{
	for (size_t i = 0; i < group->run_count; i++) {
		free(group->runs[i].metrics);
		strlist_deinit(&group->runs[i].flags);
	}
	for (size_t i = 0; i < group->sum_count; i++) {
		breakdown_deinit(&group->sums[i].total);
		names_deinit(&group->sums[i].index);
		free(group->sums[i].run_ns);
	}
	for (size_t i = 0; i < group->trait_count; i++)
		strlist_deinit(&group->traits[i].values);
	sampled_runs_deinit(&group->sampled);
	free(group->runs);
	free(group->sums);
	free(group->pictures);
	free(group->traits);
}

void runs_deinit(struct runs *runs)
{
	for (size_t i = 0; i < runs->workload_count; i++) {
		for (size_t side = 0; side < runs->sides.count; side++)
			group_deinit(&runs->workloads[i].groups[side]);
	}
	free(runs->workloads);
	names_deinit(&runs->workload_keys);
	for (size_t side = 0; side < runs->sides.count; side++)
		json_object_put(runs->origins[side].hardware);
	free(runs->origins);
	strlist_deinit(&runs->sides);
	strlist_deinit(&runs->warnings);
	arena_deinit(&runs->arena);
}

void runs_add_side(struct runs *runs, const char *name)
{
	size_t count = runs->sides.count;
	(void)ARRAY_PUSH(runs->origins, count);
	strlist_add(&runs->sides, name);
}

static bool known_to_differ(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

bool runs_differ_in_time(const struct runs *runs, size_t side)
{
	const char *a = runs->origins[runs->baseline].experiment;
	const char *b = runs->origins[side].experiment;
	return !runs->paired && (!a || !b || strcmp(a, b) != 0);
}

/* Two experiments may call one board by two names. */
bool runs_differ_in_board(const struct runs *runs, size_t side)
{
	const struct side_origin *a = &runs->origins[runs->baseline], *b = &runs->origins[side];
	bool by_address_alone = runs_differ_in_time(runs, side) && a->board && b->board;
	return known_to_differ(a->board, b->board) ||
	       (!by_address_alone && known_to_differ(a->device, b->device));
}

size_t runs_side_index(const struct runs *runs, const char *name)
{
	size_t index = 0;
	while (index < runs->sides.count && strcmp(runs->sides.items[index], name))
		index++;
	return index;
}

struct compared_workload *runs_workload(struct runs *runs, const char *key)
{
	uint32_t id = names_intern(&runs->workload_keys, key, strlen(key));
	if (id < runs->workload_count)
		return &runs->workloads[id];
	struct compared_workload *workload = ARRAY_PUSH(runs->workloads, runs->workload_count);
	workload->key = workload->name = arena_strdup(&runs->arena, key);
	workload->groups = arena_alloc(&runs->arena, runs->sides.count * sizeof(struct run_group));
	return workload;
}

const char *runs_group_name(struct runs *runs, const struct compared_workload *workload,
			    size_t side)
{
	return arena_printf(&runs->arena, "%s%s%s", workload->name, *workload->name ? " on " : "",
			    runs->sides.items[side]);
}

struct measured_run *group_add_run(struct run_group *group, const char *label, int64_t round)
{
	struct measured_run *run = ARRAY_PUSH(group->runs, group->run_count);
	for (; run > group->runs && run[-1].round > round; run--)
		*run = run[-1];
	*run = (struct measured_run){ label, round };
	return run;
}

void group_add_failure(struct runs *runs, struct run_group *group, const char *why,
		       bool by_workload)
{
	if (!group->failed++ || (by_workload && !group->failed_by_workload))
		group->failure = arena_strndup(&runs->arena, why, strcspn(why, "\n"));
	group->failed_by_workload |= by_workload;
}

const struct metric *run_find_metric(const struct measured_run *run, const char *name)
{
	for (size_t i = 0; i < run->metric_count; i++) {
		if (!strcmp(run->metrics[i].name, name))
			return &run->metrics[i];
	}
	return NULL;
}

void run_add_metric(struct runs *runs, struct measured_run *run, struct metric metric)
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

static struct breakdown_sum *find_sum(struct runs *runs, struct run_group *group,
				      const struct breakdown *like)
{
	for (size_t i = 0; i < group->sum_count; i++) {
		if (breakdowns_match(&group->sums[i].total, like))
			return &group->sums[i];
	}
	struct breakdown_sum *sum = ARRAY_PUSH(group->sums, group->sum_count);
	sum->total.kind = arena_strdup(&runs->arena, like->kind);
	sum->total.clock = arena_strdup(&runs->arena, like->clock);
	return sum;
}

/* Half the range, so that a sum over names, as causes_find() makes, has room. */
static bool sum_has_room(const struct breakdown_sum *sum, const struct breakdown *more)
{
	double magnitude_ns = 0;
	for (size_t i = 0; i < sum->total.count; i++)
		magnitude_ns += fabs((double)sum->total.names[i].total_ns);
	for (size_t i = 0; i < more->count; i++)
		magnitude_ns += fabs((double)more->names[i].total_ns);
	return magnitude_ns < 0x1p62;
}

static void add_to_sum(struct breakdown_sum *sum, const struct breakdown *more)
{
	sum->total.runs += more->runs;
	sum->total.omits_short |= more->omits_short;
	int64_t *run_ns = ARRAY_PUSH(sum->run_ns, sum->run_count);
	for (size_t i = 0; i < more->count; i++) {
		const struct name_total *from = &more->names[i];
		uint32_t id = names_intern(&sum->index, from->name, strlen(from->name));
		if (id == sum->total.count)
			breakdown_add(&sum->total, from->name);
		struct name_total *total = &sum->total.names[id];
		total->count += from->count;
		total->untimed += from->untimed;
		total->total_ns += from->total_ns;
		*run_ns += from->total_ns;
		total->count_is_floor |= from->count_is_floor;
	}
}

static void take_losses(struct measured_run *run, const struct run_summary *summary)
{
	for (size_t i = 0; i < summary->loss_count; i++) {
		const struct loss *loss = &summary->losses[i];
		if (loss->is_routine)
			continue;
		AUTO_FREE char *what = key_in_words(loss->what, strlen(loss->what));
		strlist_addf(&run->flags, "%s: %" PRId64, what, loss->count);
	}
}

static void take_stacks(struct run_group *group, struct measured_run *run,
			const struct stacks *stacks)
{
	AUTO(error) *err = sampled_runs_add(&group->sampled, stacks);
	if (err)
		strlist_addf(&run->flags, "left out of the causes: %s", err->message);
	else
		run->sampled = group->sampled.count;
}

void group_take_summary(struct runs *runs, struct run_group *group, struct measured_run *run,
			const struct run_summary *summary)
{
	for (size_t i = 0; i < summary->metric_count; i++)
		run_add_metric(runs, run, summary->metrics[i]);
	for (size_t i = 0; i < summary->breakdown_count; i++) {
		struct breakdown_sum *sum = find_sum(runs, group, &summary->breakdowns[i]);
		if (sum_has_room(sum, &summary->breakdowns[i]))
			add_to_sum(sum, &summary->breakdowns[i]);
		else
			strlist_add(&run->flags, "left out of the causes: its times are too large");
	}
	for (size_t i = 0; i < summary->trait_count; i++)
		group_note_trait(runs, group, summary->traits[i], TRAIT_OF_WORK);
	if (summary->stacks && !run->sampled)
		take_stacks(group, run, summary->stacks);
	if (!run->logged_frames)
		run->logged_frames = summary->logged_frames;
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
