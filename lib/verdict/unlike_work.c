/* Where the sides differ in more than was intended, a verdict compares unlike things. */
#include "verdict/runs.h"

#include "base/text.h"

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
		      bool may_differ)
{
	if (!trait.value)
		return;
	struct trait_values *seen = find_trait(group, trait.name);
	if (!seen) {
		seen = ARRAY_PUSH(group->traits, group->trait_count);
		*seen = (struct trait_values){ arena_strdup(&runs->arena, trait.name), may_differ };
	}
	if (!strlist_has(&seen->values, trait.value)) {
		strlist_add(&seen->values, trait.value);
		strlist_sort(&seen->values);
	}
}

/* The flags of all passes, in any order. Paths and the environment are each side's own. */
void group_note_flags(struct runs *runs, struct run_group *group, const char *command)
{
	STRLIST(words);
	STRLIST(flags);
	strlist_split(&words, command, " \t\n'\"");
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i], *next = text_or(words.items[i + 1], "");
		double number;
		if (*word != '-')
			continue;
		AUTO_FREE char *flag = strchr(word, '/') ? xstrndup(word, strcspn(word, "=/"))
				       : text_to_double(next, &number)
					       ? xasprintf("%s %s", word, next)
					       : xstrdup(word);
		if (!strlist_has(&flags, flag))
			strlist_add(&flags, flag);
	}
	strlist_sort(&flags);
	AUTO_FREE char *text = strlist_join(&flags, " ");
	group_note_trait(runs, group, (struct trait){ "replay flags", text_or(text, "none") },
			 false);
}

static const char *values_text(struct runs *runs, const struct strlist *values)
{
	STRBUF(text);
	for (size_t i = 0; i < MIN(values->count, MAX_VALUES); i++)
		strbuf_addf(&text, "%s%s", i ? " or " : "", values->items[i]);
	if (values->count > MAX_VALUES)
		strbuf_addf(&text, " or %zu others", values->count - MAX_VALUES);
	return arena_strdup(&runs->arena, strbuf_text(&text));
}

static void check_trait(struct runs *runs, const struct compared_workload *workload, size_t side,
			const struct trait_values *trait)
{
	const struct trait_values *base =
		find_trait(&workload->groups[runs->baseline], trait->name);
	const char *values = values_text(runs, &trait->values);
	if (trait->values.count > 1)
		strlist_addf(&runs->warnings, "the runs of %s differ in %s: %s",
			     runs_group_name(runs, workload, side), trait->name, values);
	if (!base || trait->may_differ)
		return;
	const char *base_values = values_text(runs, &base->values);
	if (strcmp(values, base_values))
		strlist_addf(&runs->warnings, "%s%sthe sides differ in %s: %s on %s, but %s on %s",
			     workload->name, *workload->name ? ": " : "", trait->name, base_values,
			     runs->sides.items[runs->baseline], values, runs->sides.items[side]);
}

void runs_warn_of_differences(struct runs *runs)
{
	for (size_t i = 0; i < runs->workload_count; i++) {
		const struct compared_workload *workload = &runs->workloads[i];
		for (size_t side = 0; side < runs->sides.count; side++) {
			const struct run_group *group = &workload->groups[side];
			for (size_t trait = 0; trait < group->trait_count; trait++)
				check_trait(runs, workload, side, &group->traits[trait]);
		}
	}
}
