#include "verdict/primary.h"

#include "base/text.h"
#include "results/manifest.h"
#include "verdict/metrics.h"

#define MAX_LISTED_METRICS 12

void metric_list_deinit(struct metric_list *list)
{
	free(list->items);
	names_deinit(&list->index);
}

/* A manifest of version 1 cannot say that more is better, so any run that does is believed. */
static void add_metric(struct metric_list *list, const struct metric *metric)
{
	uint32_t id = names_intern(&list->index, metric->name, strlen(metric->name));
	if (id == list->count)
		*ARRAY_PUSH(list->items, list->count) = *metric;
	list->items[id].higher_is_better |= metric->higher_is_better;
}

static void metric_list_add(struct metric_list *list, const struct runs *runs,
			    const struct compared_workload *workload)
{
	for (size_t side = 0; side < runs->sides.count; side++) {
		const struct run_group *group = &workload->groups[side];
		for (size_t run = 0; run < group->run_count; run++) {
			for (size_t i = 0; i < group->runs[run].metric_count; i++) {
				const struct metric *metric = &group->runs[run].metrics[i];
				add_metric(list, metric);
			}
		}
	}
}

static struct metric primary_choose(const struct metric_list *list, const char *chosen,
				    bool untimed)
{
	bool timed = !chosen && list->count && !strcmp(list->items[0].name, ELAPSED_METRIC);
	for (size_t i = 0; timed && i < list->count; i++) {
		if (list->items[i].outranks_elapsed)
			return list->items[i];
	}
	for (size_t i = 0; !chosen && untimed && i < list->count; i++) {
		if (metric_tells_of_work(&list->items[i]))
			return list->items[i];
	}
	for (size_t i = 0; i < list->count; i++) {
		const struct metric *metric = &list->items[i];
		if (chosen ? !strcmp(metric->name, chosen)
			   : !metric->of_task && !metric->last_resort)
			return *metric;
	}
	for (size_t i = 0; !chosen && i < list->count; i++) {
		if (list->items[i].last_resort)
			return list->items[i];
	}
	return (struct metric){ .name = chosen, .unit = "" };
}

struct metric primary_of(struct metric_list *list, const struct runs *runs,
			 const struct compared_workload *workload, const char *chosen)
{
	metric_list_add(list, runs, workload);
	bool untimed = false;
	for (size_t side = 0; side < runs->sides.count; side++)
		untimed |= workload->groups[side].untimed != NULL;
	return primary_choose(list, chosen, untimed);
}

static const char *task_of(const struct metric *metric)
{
	return metric->of_task ? strchr(metric->name, ':') + 1 : NULL;
}

bool primary_goes_with(const struct metric *primary, const struct metric *metric)
{
	return metric->name != primary->name && !metric->last_resort &&
	       (!metric->of_task ||
		(primary->of_task && !strcmp(task_of(metric), task_of(primary))));
}

/* Fails if all metrics belong to tasks and none is @chosen, or if that lacks a known task. */
static struct error *check_task(const struct metric_list *list, const char *chosen)
{
	const char *statistic = chosen ? chosen : PRIMARY_TASK_STATISTIC;
	size_t length = strcspn(statistic, ":");
	const char *task = statistic[length] ? statistic + length + 1 : NULL;
	struct suggestion near = { .word = task };
	STRLIST(tasks);
	bool has_others = false;
	for (const struct metric *metric = list->items; metric < list->items + list->count;
	     metric++) {
		has_others |= !metric->of_task;
		if (!metric->of_task || strncmp(metric->name, statistic, length) ||
		    metric->name[length] != ':')
			continue;
		if (task)
			suggestion_offer(&near, task_of(metric));
		if (tasks.count <= MAX_LISTED_METRICS)
			strlist_add(&tasks,
				    tasks.count < MAX_LISTED_METRICS ? task_of(metric) : "...");
	}
	if (chosen ? !tasks.count : has_others || !list->count)
		return NULL;
	AUTO_FREE char *known = strlist_join(&tasks, ", ");
	if (!task)
		return error_of(
			ERROR_USAGE,
			"a verdict on kernel traces is about one task: name it, as in "
			"\"verdict task=NAME\"; %s%s",
			tasks.count ? "there are "
				    : "none has wakeups, so add metric=runtime_p99_ns or the like",
			known);
	return error_new("no run has the %.*s of a task named \"%s\"; %s%s%s", (int)length,
			 statistic, task, near.best ? "did you mean " : "there are ",
			 text_or(near.best, known), near.best ? "?" : "");
}

struct error *primary_check(const struct runs *runs, const char *chosen)
{
	CLEANUP(metric_list_deinit) struct metric_list list = { 0 };
	for (size_t i = 0; i < runs->workload_count; i++)
		metric_list_add(&list, runs, &runs->workloads[i]);
	uint32_t id;
	if (chosen && names_find(&list.index, chosen, strlen(chosen), &id))
		return NULL;
	TRY(check_task(&list, chosen));
	if (!chosen)
		return NULL;
	struct suggestion near = { .word = chosen };
	STRBUF(known);
	for (size_t i = 0; i < list.count; i++) {
		suggestion_offer(&near, list.items[i].name);
		if (i <= MAX_LISTED_METRICS)
			strbuf_addf(&known, "%s%s", i ? ", " : "",
				    i < MAX_LISTED_METRICS ? list.items[i].name : "...");
	}
	if (near.best)
		return error_new("no run has the metric \"%s\"; did you mean %s?", chosen,
				 near.best);
	return list.count ? error_new("no run has the metric \"%s\"; they have %s", chosen,
				      strbuf_text(&known))
			  : NULL;
}
