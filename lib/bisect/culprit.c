#include "bisect/culprit.h"

#include "base/path.h"
#include "base/text.h"
#include "results/shards.h"
#include "stats/robust.h"

#define SHOWN_SUSPECTS 10
#define LEFT_UNLISTED 0.005 /* of the probability */

static const char *const answer_keys[] = {
	[ANSWER_UNFINISHED] = "unfinished",
	[ANSWER_END_SKIPPED] = "end_skipped",
	[ANSWER_ENDS_IDENTICAL] = "ends_identical",
	[ANSWER_ENDS_SAME] = "ends_same",
	[ANSWER_ENDS_UNCLEAR] = "ends_inconclusive",
	[ANSWER_ENDS_FLUKE] = "ends_inconclusive",
	[ANSWER_COMMIT] = "commit",
	[ANSWER_SKIPPED_RANGE] = "range",
	[ANSWER_NOISY_RANGE] = "range",
	[ANSWER_STEPS] = "steps",
	[ANSWER_SLIDE] = "slide",
	[ANSWER_SPREAD] = "steps_or_slide",
};

static const struct table_column suspect_columns[] = {
	{ "workload", .audience = FOR_PROGRAMS },
	{ "commit", "commit" },
	{ "probability_pct", "probability", UNIT_PERCENT },
	{ "change_pct", "change", UNIT_PERCENT, .plus = true, .missing = "" },
	{ "low_pct", "low", UNIT_PERCENT, .plus = true, .missing = "" },
	{ "high_pct", "high", UNIT_PERCENT, .plus = true, .missing = "" },
	{ "subject", "subject" },
	{ 0 },
};
static const struct table_schema suspects = { "culprit", suspect_columns, FOR_PROGRAMS };
static const struct table_schema shown_suspects = { "culprit", suspect_columns, FOR_PEOPLE };

static const struct table_column answer_columns[] = {
	{ "workload" },
	{ "answer" },
	{ "found", .unit = UNIT_BOOL },
	{ "by_pictures", .unit = UNIT_BOOL },
	{ "metric" },
	{ "builds", .unit = UNIT_COUNT },
	{ "runs", .unit = UNIT_COUNT },
	{ "share_pct", .unit = UNIT_PERCENT },
	{ "rest_low_pct", .unit = UNIT_PERCENT },
	{ "rest_high_pct", .unit = UNIT_PERCENT },
	{ 0 },
};
static const struct table_schema answers = { "bisection", answer_columns, FOR_PROGRAMS };

static const struct table_column build_columns[] = {
	{ "workload", .audience = FOR_PROGRAMS },
	{ "merge", .audience = FOR_PROGRAMS },
	{ "place", "place", UNIT_COUNT },
	{ "commit", .audience = FOR_PROGRAMS },
	{ "side", "commit" },
	{ "runs", "runs", UNIT_COUNT },
	{ "change_pct", "against the first", UNIT_PERCENT, .plus = true, .missing = "" },
	{ "subject", "subject" },
	{ "skipped", "skipped, as", .missing = "" },
	{ "log", .audience = FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema builds = { "builds", build_columns };

bool bisection_lies_in(const char *dir)
{
	AUTO(manifest) *manifest = NULL;
	error_destroy(manifest_read(dir, &manifest));
	return manifest && manifest->bisection;
}

static struct error *reach_verdicts(struct culprit *culprit)
{
	const struct bisection *bisection = culprit->bisection;
	const struct searched_line *line = bisection->current;
	for (size_t i = 0; i < line->state.step_count; i++)
		TRY(trial_verdict(bisection, line_trial(line, line->state.steps[i]),
				  &culprit->verdicts[i]));
	if (!line->state.step_count && line->search.trial_count && line->search.round_count)
		TRY(trial_verdict(bisection, line_trial(line, 0), culprit->verdicts));
	if (line->state.answer != ANSWER_COMMIT || bisection->unclear || bisection->unlisted_merge)
		return NULL;
	const struct metric_comparison *primary = culprit->verdicts[0]->comparisons;
	culprit->is_found = line->state.by_pictures ? primary->other_pictures != NULL
						    : outcome_is_change(primary->outcome);
	return NULL;
}

struct error *culprits_read(const char *dir, struct culprits **out)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	TRY(shards_read(dir, &shards));
	if (!shards.items->manifest->bisection || shards.count > 1)
		return error_new("%s is not the result of harvest -bisect", dir);
	AUTO(culprits) *culprits = xcalloc(1, sizeof(*culprits));
	culprits->dir = TAKE(shards.items->dir);
	culprits->manifest = TAKE(shards.items->manifest);
	const struct strlist *sources = &culprits->manifest->sources;
	for (size_t i = 0; i < sources->count; i++) {
		struct culprit *culprit = ARRAY_PUSH(culprits->items, culprits->count);
		culprit->bisection =
			bisection_create(culprits->manifest, culprits->dir, sources->items[i]);
		TRY(bisection_update(culprit->bisection));
		TRY(reach_verdicts(culprit));
	}
	*out = TAKE(culprits);
	return NULL;
}

void culprits_destroy(struct culprits *culprits)
{
	if (!culprits)
		return;
	for (size_t i = 0; i < culprits->count; i++) {
		for (size_t step = 0; step < SEARCH_MAX_TRIALS; step++)
			verdict_destroy(culprits->items[i].verdicts[step]);
		bisection_destroy(culprits->items[i].bisection);
	}
	free(culprits->items);
	manifest_destroy(culprits->manifest);
	free(culprits->dir);
	free(culprits);
}

static enum search_answer answer_of(const struct culprit *culprit)
{
	const struct bisection *bisection = culprit->bisection;
	if (bisection->unlisted_merge)
		return ANSWER_UNFINISHED;
	enum search_answer answer = bisection->current->state.answer;
	return answer == ANSWER_COMMIT && !culprit->is_found ? ANSWER_NOISY_RANGE : answer;
}

static bool blames_nobody(enum search_answer answer)
{
	return answer > ANSWER_UNFINISHED && answer < ANSWER_COMMIT;
}

enum exit_status culprits_status(const struct culprits *culprits)
{
	size_t found = 0, open = 0;
	for (size_t i = 0; i < culprits->count; i++) {
		enum search_answer answer = answer_of(&culprits->items[i]);
		if (answer == ANSWER_UNFINISHED || answer == ANSWER_END_SKIPPED)
			return STATUS_FAILURE;
		found += answer == ANSWER_COMMIT;
		open += answer != ANSWER_COMMIT && !blames_nobody(answer);
	}
	return found && !open ? STATUS_OK : STATUS_INCONCLUSIVE;
}

struct suspect {
	size_t commit;
	double probability;
	const struct judgement *judgement; /* of the trial of its step, or NULL */
};

static int likeliest_first(const void *a, const void *b)
{
	const struct suspect *left = a, *right = b;
	if (left->probability != right->probability)
		return left->probability < right->probability ? 1 : -1;
	return (left->commit > right->commit) - (left->commit < right->commit);
}

/* The commits of the steps, and those that may hold the rest of the change. */
static size_t list_suspects(const struct culprit *culprit, struct suspect *list)
{
	const struct searched_line *line = culprit->bisection->current;
	const struct search_state *state = &line->state;
	double left = 0;
	for (size_t i = 1; i < line->search.count; i++) {
		list[i - 1] = (struct suspect){ i, state->probabilities[i] };
		for (size_t step = 0; step < state->step_count && culprit->verdicts[step]; step++) {
			const struct trial *trial = trial_of_step(line, step);
			if (i > trial->before && i <= trial->after)
				list[i - 1].judgement =
					&culprit->verdicts[step]->comparisons->judgement;
		}
		left += list[i - 1].judgement ? 0 : list[i - 1].probability;
	}
	qsort(list, line->search.count - 1, sizeof(*list), likeliest_first);
	double unlisted = state->has_rest ? LEFT_UNLISTED * left : INFINITY;
	size_t count = 0;
	for (size_t i = 0; i + 1 < line->search.count; i++) {
		if (!list[i].judgement && (left <= unlisted || !list[i].probability))
			continue;
		left -= list[i].judgement ? 0 : list[i].probability;
		list[count++] = list[i];
	}
	return count;
}

static void add_suspect(struct table *table, const struct bisection *bisection,
			const struct suspect *suspect)
{
	const struct commit_record *commit = &bisection->current->record->commits[suspect->commit];
	const struct judgement *judgement =
		bisection->current->state.by_pictures ? NULL : suspect->judgement;
	struct commit_name name = commit_name(commit->hash);
	TABLE_ADD(table, cell_text(bisection->name),
		  cell_text(table->schema.audience == FOR_PEOPLE ? name.text : commit->hash),
		  cell_real(100 * suspect->probability),
		  cell_real(judgement ? judgement->change_pct : NAN),
		  cell_real(judgement ? judgement->low_pct : NAN),
		  cell_real(judgement ? judgement->high_pct : NAN), cell_text(commit->subject));
}

static void add_suspects(const struct culprit *culprit, bool full, struct report *report)
{
	const struct bisection *bisection = culprit->bisection;
	struct table *all = report_table(report, &suspects);
	if (!bisection->current->state.probabilities || blames_nobody(answer_of(culprit)))
		return;
	AUTO_FREE struct suspect *list = xcalloc(bisection->current->search.count, sizeof(*list));
	size_t count = list_suspects(culprit, list);
	for (size_t i = 0; i < count; i++)
		add_suspect(all, bisection, &list[i]);
	if (count < 2 || (answer_of(culprit) == ANSWER_SLIDE && !full))
		return;
	struct table *shown = report_table(report, &shown_suspects);
	for (size_t i = 0; i < MIN(count, SHOWN_SUSPECTS); i++)
		add_suspect(shown, bisection, &list[i]);
	if (count > SHOWN_SUSPECTS)
		table_set_title(shown, "The likeliest %d of %zu commits", SHOWN_SUSPECTS, count);
}

/* The values of a commit's runs. The caller frees them. */
static struct observations values_of(const struct bisection *bisection, const char *hash)
{
	double *values = xcalloc(bisection->run_count + 1, sizeof(*values));
	size_t count = 0;
	for (const struct bisected_run *run = bisection->runs;
	     run < bisection->runs + bisection->run_count; run++)
		if (!run->failure && text_after(hash, bisection->manifest->runs[run->record].side))
			values[count++] = run->value;
	return (struct observations){ values, count };
}

static void add_builds(const struct searched_line *line, bool only_skipped, enum audience audience,
		       struct report *report)
{
	struct bisection *bisection = line->bisection;
	struct table *table = report_table(report, &builds);
	table->schema.audience = audience;
	table_set_title(table, "%s%s%s", only_skipped ? "Skipped commits" : "Builds",
			line->record->merge ? " on the branch of " : "",
			commit_name(text_or(line->record->merge, "")).text);
	size_t skipped = 0;
	for (size_t i = 0; i < line->search.count; i++) {
		enum build_state state = line->search.commits[i].state;
		if (state == COMMIT_UNBUILT || (only_skipped && state != COMMIT_SKIPPED))
			continue;
		skipped += state == COMMIT_SKIPPED;
		const struct commit_record *commit = &line->record->commits[i];
		struct observations values = values_of(bisection, commit->hash);
		free((void *)values.values);
		struct commit_name name = commit_name(commit->hash);
		TABLE_ADD(
			table, cell_text(bisection->name), cell_text(line->record->merge),
			cell_int((int64_t)i), cell_text(commit->hash), cell_text(name.text),
			cell_int((int64_t)values.count),
			cell_real(line->state.levels ? log_to_pct(line->state.levels[i]) : NAN),
			cell_text(commit->subject),
			cell_text(bisection_skip_reason(bisection, commit->hash)),
			cell_text(bisection_find_build(bisection->manifest->bisection, commit->hash)
					  ->log));
	}
	if (only_skipped && !skipped)
		table->schema.audience = FOR_NOBODY;
	for (struct table_column *column = table->columns;
	     column < table->columns + table->column_count && audience == FOR_PEOPLE; column++)
		if (only_skipped
			    ? !strcmp(column->key, "runs") || !strcmp(column->key, "change_pct")
			    : !skipped && !strcmp(column->key, "skipped"))
			column->audience = FOR_PROGRAMS;
}

static void plot_runs(const struct searched_line *line, struct report *report)
{
	const struct bisection *bisection = line->bisection;
	if (!line->search.round_count)
		return;
	AUTO_FREE char *label = metric_label(&bisection->metric);
	AUTO_FREE char *along =
		xasprintf("commits after %s", commit_name(line->record->commits->hash).text);
	struct plot *plot =
		report_plot(report, "Every run", (struct plot_axis){ along, UNIT_COUNT },
			    (struct plot_axis){ label, metric_unit(&bisection->metric) });
	struct plot_series *dots = plot_add_series(plot, "runs", MARK_DOT, COLOR_BLUE);
	struct plot_series *levels =
		line->state.levels && !line->state.by_pictures
			? plot_add_series(plot, "from pairs, without drift", MARK_CROSS, COLOR_RED)
			: NULL;
	double first_median = NAN;
	for (size_t i = 0; i < line->search.count; i++) {
		if (line->search.commits[i].state == COMMIT_UNBUILT)
			continue;
		struct observations values = values_of(bisection, line->record->commits[i].hash);
		for (size_t run = 0; run < values.count; run++)
			plot_add_point(dots, (double)i, values.values[run]);
		first_median = i ? first_median : median_of(values);
		free((void *)values.values);
		if (levels)
			plot_add_point(levels, (double)i,
				       first_median * exp(line->state.levels[i]));
	}
	for (size_t i = 0; i < line->state.step_count; i++) {
		size_t commit = trial_of_step(line, i)->after;
		struct commit_name name = commit_name(line->record->commits[commit].hash);
		plot_add_rule(plot, (struct plot_rule){ name.text, true, (double)commit });
	}
}

static void add_culprit(const struct culprits *culprits, const struct culprit *culprit, bool full,
			struct report *report)
{
	const struct bisection *bisection = culprit->bisection;
	culprit_add_findings(culprit, culprits->count > 1, report);
	/* One verdict is given whole. Of several, the findings do. */
	bool is_alone = culprits->count == 1 && !culprit->verdicts[1];
	AUTO(report) *verdicts = report_create();
	for (size_t i = 0; i < SEARCH_MAX_TRIALS && culprit->verdicts[i]; i++) {
		if (is_alone)
			verdict_report(culprit->verdicts[i], full, verdicts);
		else
			verdict_add_findings(culprit->verdicts[i], verdicts);
	}
	report_take(report, verdicts, ITEM_BIT(ITEM_FINDING));
	culprit_add_ends(culprit, report);
	add_suspects(culprit, full, report);
	for (size_t i = 0; i < bisection->line_count; i++) {
		if (full)
			plot_runs(bisection->lines[i], report);
		add_builds(bisection->lines[i], !full, FOR_PEOPLE, report);
		add_builds(bisection->lines[i], false, FOR_PROGRAMS, report);
	}
	report_take(report, verdicts, ITEMS_ALL);
	struct change_parts parts = { .steps.estimate = NAN, .rest = { NAN, NAN, NAN } };
	bisection_parts(bisection, &parts);
	TABLE_ADD(report_table(report, &answers), cell_text(bisection->name),
		  cell_text(answer_keys[answer_of(culprit)]), cell_bool(culprit->is_found),
		  cell_bool(bisection->current->state.by_pictures),
		  cell_text(bisection->metric.name),
		  cell_int((int64_t)culprits->manifest->bisection->build_count),
		  cell_int((int64_t)bisection->run_count), cell_real(parts_share_pct(parts)),
		  cell_real(log_to_pct(parts.rest.low)), cell_real(log_to_pct(parts.rest.high)));
}

void culprits_report(const struct culprits *culprits, bool full, struct report *report)
{
	for (size_t i = 0; i < culprits->count; i++) {
		if (full && culprits->count > 1)
			report_heading(report, "%s", culprits->items[i].bisection->name);
		add_culprit(culprits, &culprits->items[i], full, report);
	}
	const struct bisection_record *record = culprits->manifest->bisection;
	report_note(report, "Bisecting %s, of %zu commit%s, took %zu builds and %zu runs.",
		    record->range, record->lines->count - 1, record->lines->count == 2 ? "" : "s",
		    record->build_count, culprits->manifest->run_count);
}

struct report *culprits_page(const struct culprits *culprits, bool full)
{
	AUTO_FREE char *title = xasprintf("Bisection of %s", culprits->manifest->bisection->range);
	struct report *page = report_create();
	report_set_title(page, title, NULL);
	culprits_report(culprits, full, page);
	return page;
}
