/* Where the sides differ in more than was intended, a verdict would compare unlike things. */
#include "verdict/runs.h"

#include "base/text.h"
#include "verdict/metrics.h"

#define MAX_VALUES 3

static struct trait_values *find_trait(const struct run_group *group, const char *name)
{
	for (size_t i = 0; i < group->trait_count; i++) {
		if (!strcmp(group->traits[i].name, name))
			return &group->traits[i];
	}
	return NULL;
}

void group_note_trait(struct runs *runs, struct run_group *group, struct trait trait,
		      enum trait_kind kind)
{
	if (!trait.value)
		return;
	struct trait_values *seen = find_trait(group, trait.name);
	if (!seen) {
		seen = ARRAY_PUSH(group->traits, group->trait_count);
		*seen = (struct trait_values){ arena_strdup(&runs->arena, trait.name), kind };
	}
	if (seen->values.count <= MAX_VALUES && !strlist_has(&seen->values, trait.value)) {
		strlist_add(&seen->values, trait.value);
		strlist_sort(&seen->values);
	}
}

static char *values_text(const struct strlist *values)
{
	STRBUF(text);
	for (size_t i = 0; i < values->count; i++)
		strbuf_addf(&text, "%s%s", i ? " or " : "",
			    i < MAX_VALUES ? values->items[i] : "others");
	return xstrdup(strbuf_text(&text));
}

/* Where a timer ends the runs, how far they got is their result. */
static bool may_vary(const struct runs *runs, const struct compared_workload *workload, size_t side,
		     const struct trait_values *trait)
{
	return !strcmp(trait->name, FRAME_COUNT_TRAIT) &&
	       (workload->groups[side].untimed || workload->groups[runs->baseline].untimed);
}

/* How @side's runs differ among themselves, or NULL. */
static const char *differ_within(struct runs *runs, const struct compared_workload *workload,
				 size_t side, const struct trait_values *trait)
{
	if (trait->values.count < 2 || may_vary(runs, workload, side, trait))
		return NULL;
	AUTO_FREE char *values = values_text(&trait->values);
	return arena_printf(&runs->arena, "the runs of %s differ in %s: %s",
			    runs_group_name(runs, workload, side), trait->name, values);
}

/* How they differ from the baseline's, or NULL. */
static const char *differ_between(struct runs *runs, const struct compared_workload *workload,
				  size_t side, const struct trait_values *trait)
{
	const struct trait_values *base =
		find_trait(&workload->groups[runs->baseline], trait->name);
	if (!base || trait->kind == TRAIT_OF_SIDE || may_vary(runs, workload, side, trait))
		return NULL;
	AUTO_FREE char *of_base = values_text(&base->values), *values = values_text(&trait->values);
	if (!strcmp(values, of_base))
		return NULL;
	return arena_printf(&runs->arena, "the sides differ in %s: %s on %s, but %s on %s",
			    trait->name, of_base, runs->sides.items[runs->baseline], values,
			    runs->sides.items[side]);
}

static const char *find_unlike(struct runs *runs, const struct compared_workload *workload,
			       size_t side, bool profiled)
{
	const struct run_group *group = &workload->groups[side];
	const char *found = NULL;
	for (size_t i = 0; i < group->trait_count && !found; i++) {
		const struct trait_values *trait = &group->traits[i];
		if (trait->kind == TRAIT_OF_NAME ||
		    (trait->kind == TRAIT_OF_PROFILING && !profiled))
			continue;
		found = differ_within(runs, workload, side, trait);
		if (!found)
			found = differ_between(runs, workload, side, trait);
	}
	return found;
}

const char *runs_unlike_work(struct runs *runs, const struct compared_workload *workload,
			     size_t side, bool profiled)
{
	const char *found = find_unlike(runs, workload, runs->baseline, profiled);
	return found ? found : find_unlike(runs, workload, side, profiled);
}

static void warn_of_group(struct runs *runs, const struct compared_workload *workload, size_t side)
{
	const struct run_group *group = &workload->groups[side];
	for (size_t i = 0; i < group->trait_count; i++) {
		const char *within = differ_within(runs, workload, side, &group->traits[i]);
		const char *between = differ_between(runs, workload, side, &group->traits[i]);
		if (within)
			strlist_add(&runs->warnings, within);
		if (between)
			strlist_addf(&runs->warnings, "%s%s%s", workload->name,
				     *workload->name ? ": " : "", between);
	}
}

void runs_warn_of_differences(struct runs *runs)
{
	for (size_t i = 0; i < runs->workload_count; i++) {
		for (size_t side = 0; side < runs->sides.count; side++)
			warn_of_group(runs, &runs->workloads[i], side);
	}
}

static bool is_absent(const struct run_group *group)
{
	return !group->planned && !group->run_count && !group->failed;
}

/* Without a hash, its name is all that tells one trace from another. */
static bool can_be_told_apart(const struct run_group *a, const struct run_group *b)
{
	return (find_trait(a, TRACE_HASH_TRAIT) && find_trait(b, TRACE_HASH_TRAIT)) ||
	       (!find_trait(a, FRAME_COUNT_TRAIT) && !find_trait(b, FRAME_COUNT_TRAIT));
}

void runs_join_lone_workloads(struct runs *runs, bool no_check)
{
	if (runs->workload_count != 2)
		return;
	/* A directory is read before a file, whichever side it is. */
	bool swapped = is_absent(&runs->workloads[0].groups[0]);
	struct compared_workload *a = &runs->workloads[swapped], *b = &runs->workloads[!swapped];
	if (!is_absent(&a->groups[1]) || !is_absent(&b->groups[0]) ||
	    !(no_check || can_be_told_apart(&a->groups[0], &b->groups[1])))
		return;
	a->groups[1] = b->groups[1];
	a->name = *a->name && *b->name ? arena_printf(&runs->arena, "%s and %s", a->name, b->name)
				       : text_or(a->name, b->name);
	runs->workloads[0] = *a;
	runs->workload_count = 1;
}
