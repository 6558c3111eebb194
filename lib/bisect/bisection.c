#include "bisect/bisection.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "verdict/primary.h"

#include <inttypes.h>

/* One crash may be the workload's bad luck. */
#define LEAST_FAILURES_TO_SKIP 2
#define FAILURES_IN_A_ROW_TO_SKIP 3
#define LEFT_OUT_OF_QUESTION 0.025 /* at each end */

struct bisection *bisection_create(const struct manifest *manifest, const char *dir,
				   const char *source)
{
	struct bisection *bisection = xcalloc(1, sizeof(*bisection));
	*bisection = (struct bisection){ manifest, dir, source, .name = source };
	return bisection;
}

static void forget_lines(struct bisection *bisection)
{
	for (size_t i = 0; i < bisection->line_count; i++) {
		struct searched_line *line = bisection->lines[i];
		search_state_deinit(&line->state);
		free(line->search.commits);
		free(line->search.rounds);
		free(line->search.trials);
		free(line->trial_indexes);
		free(line);
	}
	free(TAKE(bisection->lines));
	bisection->line_count = 0;
	bisection->current = bisection->outer = bisection->unclear = NULL;
	bisection->unlisted_merge = NULL;
}

void bisection_destroy(struct bisection *bisection)
{
	if (!bisection)
		return;
	forget_lines(bisection);
	free(bisection->runs);
	names_deinit(&bisection->checks);
	free(bisection->check_results);
	arena_deinit(&bisection->arena);
	free(bisection);
}

/* The first run that succeeds settles it, as a verdict would. */
static struct error *choose_metric(struct bisection *bisection, const struct runs *runs)
{
	const char *chosen = text_or(bisection->manifest->metric, NULL);
	const struct run_group *group = runs->workloads->groups;
	TRY(primary_check(runs, chosen));
	CLEANUP(metric_list_deinit) struct metric_list list = { 0 };
	struct metric metric = primary_of(&list, runs, runs->workloads, chosen);
	if (!metric.name)
		return NULL;
	metric.name = arena_strdup(&bisection->arena, metric.name);
	metric.unit = arena_strdup(&bisection->arena, metric.unit);
	metric.step = metric_step(&metric, group->runs->timer_step_ns);
	bisection->metric = metric;
	return NULL;
}

static struct error *read_run(struct bisection *bisection, const struct run_record *record,
			      struct bisected_run *run)
{
	CLEANUP(runs_deinit) struct runs runs = { 0 };
	runs_add_side(&runs, record->side);
	struct run_group *group = runs_workload(&runs, record->source)->groups;
	struct record_place place = { bisection->manifest, bisection->dir };
	AUTO(error) *err = run_record_is_ok(record)
				   ? group_add_record(&runs, group, &place, record)
				   : error_new("%s", text_or(record->error, record->status));
	TRY(interrupt_check());
	if (!err && !bisection->metric.name)
		TRY(choose_metric(bisection, &runs));
	const char *name = bisection->metric.name;
	const struct metric *value = err || !name ? NULL : run_find_metric(group->runs, name);
	run->value = value ? value->value : NAN;
	if (err)
		run->failure =
			arena_strndup(&bisection->arena, err->message, strcspn(err->message, "\n"));
	else if (!value)
		run->failure =
			arena_printf(&bisection->arena, "it has no %s", text_or(name, "metric"));
	return NULL;
}

static struct error *read_new_runs(struct bisection *bisection)
{
	const struct manifest *manifest = bisection->manifest;
	for (; bisection->records_read < manifest->run_count; bisection->records_read++) {
		const struct run_record *record = &manifest->runs[bisection->records_read];
		/* Without an attempt, the workload never reached the board. */
		if (strcmp(record->source, bisection->source) || !record->attempts)
			continue;
		struct bisected_run run = { bisection->records_read };
		TRY(read_run(bisection, record, &run));
		*ARRAY_PUSH(bisection->runs, bisection->run_count) = run;
		bisection->name = record->workload;
		bisection->last_round = MAX(bisection->last_round, record->round);
	}
	return NULL;
}

static const struct run_record *record_of(const struct bisection *bisection, size_t run)
{
	return &bisection->manifest->runs[bisection->runs[run].record];
}

const char *bisection_skip_reason(struct bisection *bisection, const char *hash)
{
	const struct build_record *build =
		bisection_find_build(bisection->manifest->bisection, hash);
	if (build && build->error)
		return build->error;
	size_t runs = 0, failures = 0, in_a_row = 0;
	const char *failure = NULL;
	for (size_t i = 0; i < bisection->run_count; i++) {
		if (!text_after(hash, record_of(bisection, i)->side))
			continue;
		runs++;
		failures += bisection->runs[i].failure != NULL;
		in_a_row = bisection->runs[i].failure ? in_a_row + 1 : 0;
		failure = bisection->runs[i].failure ?: failure;
	}
	if (in_a_row < FAILURES_IN_A_ROW_TO_SKIP &&
	    (failures < LEAST_FAILURES_TO_SKIP || 2 * failures <= runs))
		return NULL;
	return arena_printf(&bisection->arena, "%zu of its %zu runs failed (%s)", failures, runs,
			    failure);
}

struct error *trial_verdict(const struct bisection *bisection, const struct trial_record *trial,
			    struct verdict **out)
{
	struct verdict_options options = { .scope.trial = trial };
	return verdict_reach(bisection->dir, NULL, &options, out);
}

/* Returns where the result of the check @key is kept. It is negative until that has been made. */
static int *check_result(struct bisection *bisection, const char *key)
{
	size_t count = bisection->checks.count;
	uint32_t id = names_intern(&bisection->checks, key, strlen(key));
	if (id == count)
		*ARRAY_PUSH(bisection->check_results, count) = -1;
	return &bisection->check_results[id];
}

static enum picture_match compare_pictures(void *context, size_t a, size_t b)
{
	const struct searched_line *line = context;
	struct trial_record without_rounds = { (char *)line->bisection->source,
					       .before = line->record->commits[a].hash,
					       .after = line->record->commits[b].hash,
					       .first_round = INT32_MAX };
	AUTO_FREE char *key = xasprintf("%s %s", without_rounds.before, without_rounds.after);
	int *result = check_result(line->bisection, key);
	if (*result >= 0)
		return *result;
	AUTO(verdict) *verdict = NULL;
	AUTO(error) *err = trial_verdict(line->bisection, &without_rounds, &verdict);
	*result = PICTURES_UNKNOWN;
	for (size_t i = 0; !err && i < verdict->picture_count; i++)
		if (!verdict->pictures[i].unchecked)
			*result = MAX(*result, verdict->pictures[i].differs ? PICTURES_DIFFER
									    : PICTURES_ALIKE);
	return *result;
}

const struct trial_record *line_trial(const struct searched_line *line, size_t trial)
{
	return &line->bisection->manifest->bisection->trials[line->trial_indexes[trial]];
}

/* The first round shows most of what makes ends incomparable, and the last the rest. */
static struct error *check_ends(struct searched_line *line)
{
	const struct trial *ends = line->search.trials;
	if (!line->search.round_count || !ends || (ends->is_open && ends->rounds > 1))
		return NULL;
	AUTO_FREE char *key = xasprintf("%zu %" PRId64, line->index, ends->rounds);
	int *result = check_result(line->bisection, key);
	if (*result < 0) {
		AUTO(verdict) *verdict = NULL;
		TRY(trial_verdict(line->bisection, line_trial(line, 0), &verdict));
		const struct metric_comparison *primary = verdict->comparisons;
		*result = comparison_is_hopeless(primary) || (primary->unlike && ends->rounds > 1);
	}
	line->search.is_incomparable = *result;
	return NULL;
}

static void list_commits(struct searched_line *line)
{
	const struct bisection_record *record = line->bisection->manifest->bisection;
	struct search *search = &line->search;
	search->count = line->record->count;
	search->commits = xcalloc(search->count, sizeof(*search->commits));
	CLEANUP(names_deinit) struct names digests = { 0 };
	for (const struct build_record *build = record->builds;
	     build < record->builds + record->build_count; build++) {
		size_t place = line_find_commit(line->record, build->commit);
		if (place == search->count)
			continue;
		struct searched_commit *commit = &search->commits[place];
		commit->state = bisection_skip_reason(line->bisection, build->commit)
					? COMMIT_SKIPPED
					: COMMIT_BUILT;
		if (build->sha256)
			commit->products =
				1 + names_intern(&digests, build->sha256, strlen(build->sha256));
	}
}

static void list_rounds(struct searched_line *line)
{
	const struct bisection *bisection = line->bisection;
	struct search *search = &line->search;
	AUTO_FREE size_t *places = xcalloc(bisection->run_count + 1, sizeof(*places));
	for (size_t i = 0; i < bisection->run_count; i++) {
		const struct run_record *record = record_of(bisection, i);
		places[i] = bisection->runs[i].failure
				    ? search->count
				    : line_find_commit(line->record, record->side);
		if (places[i] == search->count)
			continue;
		search->commits[places[i]].has_run = true;
		for (size_t j = 0; j < i; j++) {
			if (places[j] == search->count ||
			    record_of(bisection, j)->round != record->round)
				continue;
			size_t a = places[j] < places[i] ? j : i, b = i + j - a;
			*ARRAY_PUSH(search->rounds, search->round_count) =
				(struct paired_round){ record->round, places[a], places[b],
						       bisection->runs[a].value,
						       bisection->runs[b].value };
		}
	}
}

static void list_trials(struct searched_line *line)
{
	const struct manifest *manifest = line->bisection->manifest;
	const struct bisection_record *record = manifest->bisection;
	struct search *search = &line->search;
	for (size_t i = 0; i < record->trial_count; i++) {
		const struct trial_record *trial = &record->trials[i];
		if ((size_t)trial->line != line->index ||
		    strcmp(trial->source, line->bisection->source))
			continue;
		size_t count = search->trial_count;
		*ARRAY_PUSH(line->trial_indexes, count) = i;
		*ARRAY_PUSH(search->trials, search->trial_count) = (struct trial){
			line_find_commit(line->record, trial->before),
			line_find_commit(line->record, trial->after),
			trial->first_round,
			manifest_trial_rounds(manifest, trial),
			trial->same_within_pct,
			!trial->last_round,
		};
	}
}

/* @outer is the line whose one step is the merge of this one, or NULL. */
static struct error *search_line(struct bisection *bisection, size_t index,
				 const struct searched_line *outer, struct searched_line **out)
{
	const struct manifest *manifest = bisection->manifest;
	struct searched_line *line = xcalloc(1, sizeof(*line));
	*out = *ARRAY_PUSH(bisection->lines, bisection->line_count) = line;
	*line = (struct searched_line){ index, &manifest->bisection->lines[index],
					.bisection = bisection };
	struct search *search = &line->search;
	search->looks = &manifest->bisection->looks;
	search->rules = (struct judging_rules){
		.paired = true,
		.higher_is_better = bisection->metric.higher_is_better,
		.comparisons = manifest->sources.count,
		.same_within_pct = manifest->same_within_pct ?: VERDICT_SAME_WITHIN_PCT,
		.step_a = bisection->metric.step,
		.step_b = bisection->metric.step,
		.shares_noise = true,
	};
	search->context = line;
	search->only_pictures = outer && outer->state.by_pictures;
	if (manifest->picture_count && !manifest->no_check && (!outer || search->only_pictures))
		search->pictures = compare_pictures;
	if (outer && !search->only_pictures) {
		const struct trial *merge = trial_of_step(outer, 0);
		search->merge_change = pct_to_log(trial_judge(&outer->search, merge).change_pct);
		search->rules.same_within_pct = merge->same_within_pct;
	}
	list_commits(line);
	list_rounds(line);
	list_trials(line);
	TRY(check_ends(line));
	search_advance(search, &line->state);
	return interrupt_check();
}

/* The merge that a line's answer names, or NULL. */
static const char *named_merge(const struct searched_line *line)
{
	if (line->state.answer != ANSWER_COMMIT)
		return NULL;
	const struct commit_record *commit = &line->record->commits[trial_of_step(line, 0)->after];
	return commit->is_merge ? commit->hash : NULL;
}

/* Makes the first branch current that has a move to make, or is guilty. */
static struct error *enter_merge(struct bisection *bisection, const char *merge)
{
	const struct bisection_record *record = bisection->manifest->bisection;
	const struct searched_line *outer = bisection->current;
	size_t branches = 0, new_commits = 0;
	for (size_t i = outer->index + 1; i < record->line_count; i++) {
		if (strcmp(text_or(record->lines[i].merge, ""), merge))
			continue;
		branches++;
		new_commits += record->lines[i].count - 1;
		struct searched_line *branch;
		TRY(search_line(bisection, i, outer, &branch));
		enum search_answer answer = branch->state.answer;
		if (answer == ANSWER_END_SKIPPED || answer == ANSWER_ENDS_UNCLEAR ||
		    answer == ANSWER_ENDS_FLUKE) {
			bisection->unclear = branch;
		} else if (answer != ANSWER_ENDS_SAME && answer != ANSWER_ENDS_IDENTICAL) {
			bisection->unclear = NULL;
			bisection->outer = outer;
			bisection->current = branch;
			return NULL;
		}
	}
	bisection->unlisted_merge = branches ? NULL : merge;
	/* It only brought into a branch what the outer line had already, and that was innocent. */
	if (branches && !new_commits && bisection->outer)
		bisection->current = TAKE(bisection->outer);
	return NULL;
}

struct error *bisection_update(struct bisection *bisection)
{
	forget_lines(bisection);
	TRY(read_new_runs(bisection));
	struct searched_line *first;
	TRY(search_line(bisection, 0, NULL, &first));
	bisection->current = first;
	for (const struct searched_line *line = first; named_merge(line);
	     line = bisection->current) {
		TRY(enter_merge(bisection, named_merge(line)));
		if (bisection->current->index <= line->index)
			break;
	}
	return NULL;
}

void line_in_question(const struct searched_line *line, size_t *first, size_t *last)
{
	*first = MIN(1, line->search.count - 1);
	*last = line->search.count - 1;
	if (!line->state.probabilities)
		return;
	AUTO_FREE double *open = xcalloc(line->search.count, sizeof(*open));
	double sum = 0, below = 0, above = 0;
	for (size_t i = 0; i < line->search.count; i++) {
		open[i] = line->state.probabilities[i];
		for (size_t j = 0; j < line->state.step_count; j++) {
			const struct trial *step = trial_of_step(line, j);
			open[i] *= i <= step->before || i > step->after;
		}
		sum += open[i];
	}
	while (*first < *last && (below += open[*first]) < LEFT_OUT_OF_QUESTION * sum)
		++*first;
	while (*last > *first && (above += open[*last]) < LEFT_OUT_OF_QUESTION * sum)
		--*last;
}

bool bisection_parts(const struct bisection *bisection, struct change_parts *parts)
{
	const struct search_state *state = &bisection->current->state;
	if (!state->step_count || state->by_pictures || state->move != MOVE_NONE ||
	    bisection->unlisted_merge)
		return false;
	*parts = state->parts;
	if (bisection->current == bisection->lines[0])
		return true;
	/* A branch has rounds of its own. */
	struct shift whole = parts->whole = bisection->lines[0]->state.parts.whole;
	double rest = whole.estimate - parts->steps.estimate;
	double reach = hypot(whole.high - whole.low, parts->steps.high - parts->steps.low) / 2;
	parts->rest = (struct shift){ rest, rest - reach, rest + reach, NAN };
	return true;
}

const struct trial_record *bisection_deciding_trial(const struct bisection *bisection)
{
	const struct searched_line *line = bisection->current;
	if (!line->search.trial_count)
		return NULL;
	return line_trial(line, line->state.step_count == 1 ? line->state.steps[0] : 0);
}
