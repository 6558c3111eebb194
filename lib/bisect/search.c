#include "bisect/search.h"

#include "base/mem.h"

#include <math.h>
#include <string.h>

#define SURE_ENOUGH 0.9 /* to build */
#define SURE_OF_NO_REST 0.94
#define SURE_FOR_TRIAL 0.8  /* which decides by itself */
#define LIKELY_NO_REST 0.75 /* suffices once all rounds are spent */
#define ALL_BUT_CERTAIN 0.99
#define DOUBTED 0.1
#define LEAST_ROUNDS 3 /* of a build or a trial, so that one spike decides nothing */
#define LEAST_BUILDS_IN_SLIDE 5
#define MAX_SKIPS_IN_GAP 6 /* after which only the edges of a broken stretch are sought */
#define NO_COMMIT SIZE_MAX

void search_state_deinit(struct search_state *state)
{
	free(TAKE(state->probabilities));
	free(TAKE(state->levels));
}

static bool is_in_trial(const struct trial *trial, const struct paired_round *round)
{
	return round->round >= trial->first_round &&
	       round->round < trial->first_round + trial->rounds;
}

struct judgement trial_judge(const struct search *search, const struct trial *trial)
{
	AUTO_FREE double *a = xcalloc(search->round_count + 1, sizeof(*a));
	AUTO_FREE double *b = xcalloc(search->round_count + 1, sizeof(*b));
	size_t count = 0;
	for (size_t i = 0; i < search->round_count; i++) {
		if (!is_in_trial(trial, &search->rounds[i]))
			continue;
		a[count] = search->rounds[i].value_a;
		b[count++] = search->rounds[i].value_b;
	}
	struct judging_rules rules = search->rules;
	rules.same_within_pct = trial->same_within_pct;
	rules.look_level = looks_judging(search->looks, trial->rounds)->level;
	return judge((struct observations){ a, count }, (struct observations){ b, count }, rules);
}

static bool is_at_look(const struct search *search, const struct trial *trial)
{
	const struct planned_look *look = looks_next(search->looks, trial->rounds);
	return !look || look->round == trial->rounds;
}

static bool is_decided(const struct search *search, const struct trial *trial)
{
	if (!is_at_look(search, trial))
		return false;
	struct judgement judgement = trial_judge(search, trial);
	return trial->rounds >= looks_last_round(search->looks) ||
	       judgement_is_final(&judgement, NAN);
}

static bool is_built(const struct search *search, size_t commit)
{
	return search->commits[commit].state == COMMIT_BUILT;
}

static void move(struct search_state *state, enum search_move kind, size_t a, size_t b)
{
	state->move = kind;
	state->a = a;
	state->b = b;
}

static void answer(struct search_state *state, enum search_answer what)
{
	state->move = MOVE_NONE;
	state->answer = what;
}

static void go_on_with(struct search_state *state, const struct trial *trial, bool ends)
{
	move(state, ends ? MOVE_END_TRIAL : MOVE_MEASURE, trial->before, trial->after);
}

/* The middle of the longest stretch between @low and @high that has not been tried, or none. */
static size_t choose_commit(const struct search *search, size_t low, size_t high)
{
	size_t skips = 0, best = NO_COMMIT, longest = 0;
	for (size_t i = low + 1; i < high; i++)
		skips += search->commits[i].state != COMMIT_UNBUILT;
	for (size_t from = low, to = low + 1; to <= high; to++) {
		if (to < high && search->commits[to].state == COMMIT_UNBUILT)
			continue;
		if (to - from - 1 > longest &&
		    (skips < MAX_SKIPS_IN_GAP || from == low || to == high)) {
			longest = to - from - 1;
			best = (from + to) / 2;
		}
		from = to;
	}
	return best;
}

static const struct trial *last_trial_of(const struct search *search, size_t before, size_t after)
{
	for (size_t i = search->trial_count; i-- > 1;)
		if (search->trials[i].before == before && search->trials[i].after == after)
			return &search->trials[i];
	return NULL;
}

static void spread_over(struct search_state *state, size_t low, size_t high, double probability)
{
	for (size_t i = low + 1; i <= high; i++)
		state->probabilities[i] = fmin(probability, 1) / (double)(high - low);
}

static void add_step(const struct search *search, const struct trial *trial, double probability,
		     struct search_state *state)
{
	state->steps[state->step_count++] = (size_t)(trial - search->trials);
	spread_over(state, trial->before, trial->after, probability);
}

static void answer_with_steps(const struct search *search, struct search_state *state)
{
	const struct trial *trial = &search->trials[state->steps[0]];
	answer(state, state->step_count > 1 || state->has_rest ? ANSWER_STEPS
		      : trial->after - trial->before > 1       ? ANSWER_SKIPPED_RANGE
							       : ANSWER_COMMIT);
}

static enum picture_match likeness_of(const struct search *search, size_t a, size_t b)
{
	if (!search->pictures || !search->commits[a].has_run || !search->commits[b].has_run)
		return PICTURES_UNKNOWN;
	return a == b ? PICTURES_ALIKE : search->pictures(search->context, a, b);
}

/* Pictures have no noise, so this is a plain bisection for the first that differs from @start.
 * Returns the commit of the step, once that has had its trial. */
static size_t search_pictures_from(const struct search *search, size_t start,
				   struct search_state *state)
{
	size_t low = start, high = start + 1;
	for (; high + 1 < search->count; high++) {
		enum picture_match likeness = is_built(search, high)
						      ? likeness_of(search, start, high)
						      : PICTURES_UNKNOWN;
		if (likeness == PICTURES_DIFFER)
			break;
		low = likeness == PICTURES_ALIKE ? high : low;
	}
	spread_over(state, low, high, 1);
	for (size_t i = low + 1; i < high; i++) {
		if (is_built(search, i) && !search->commits[i].has_run) {
			move(state, MOVE_MEASURE, low, i);
			return NO_COMMIT;
		}
	}
	size_t commit = choose_commit(search, low, high);
	const struct trial *trial = last_trial_of(search, low, high);
	if (commit != NO_COMMIT) {
		move(state, MOVE_BUILD, commit, commit);
	} else if (likeness_of(search, low, high) != PICTURES_DIFFER) {
		spread_over(state, state->slide_from = start, state->slide_to = high, 1);
		answer(state, ANSWER_SLIDE);
	} else if ((trial ? state->step_count : search->trial_count) >= SEARCH_MAX_TRIALS) {
		answer(state, ANSWER_STEPS);
	} else if (!trial) {
		move(state, MOVE_BEGIN_TRIAL, low, high);
	} else {
		add_step(search, trial, 1, state);
		return high;
	}
	return NO_COMMIT;
}

static void search_pictures(const struct search *search, struct search_state *state)
{
	state->rest = 1;
	state->has_rest = true;
	for (size_t start = 0; likeness_of(search, start, search->count - 1) == PICTURES_DIFFER;)
		if ((start = search_pictures_from(search, start, state)) == NO_COMMIT)
			return;
	state->rest = 0;
	state->has_rest = false;
	answer_with_steps(search, state);
}

/* The builds of a line, and what their rounds say. */
struct line_survey {
	struct shape_data data;
	size_t rounds_of[SHAPES_MAX_BUILDS];
	size_t rounds_outside_trials;
	struct shape_odds odds;
};

static void survey_deinit(struct line_survey *survey)
{
	free(survey->data.differences);
}

static size_t build_of(const struct shape_data *data, size_t commit)
{
	size_t build = 0;
	while (build < data->count && data->commits[build] != commit)
		build++;
	return build;
}

static void list_builds(const struct search *search, struct shape_data *data)
{
	for (size_t commit = 0; commit < search->count; commit++) {
		bool has_room = data->count + 1 < SHAPES_MAX_BUILDS || commit + 1 == search->count;
		if (!is_built(search, commit) || !has_room)
			continue;
		uint32_t products = search->commits[commit].products;
		size_t twin = 0;
		while (twin < data->count &&
		       (!products || search->commits[data->commits[twin]].products != products))
			twin++;
		data->twin_of[data->count] = twin;
		data->commits[data->count++] = commit;
	}
}

static void list_differences(const struct search *search, struct line_survey *survey)
{
	struct shape_data *data = &survey->data;
	data->differences = xcalloc(search->round_count + 1, sizeof(*data->differences));
	for (size_t i = 0; i < search->round_count; i++) {
		const struct paired_round *round = &search->rounds[i];
		bool in_trial = false;
		for (size_t j = 0; j < search->trial_count; j++)
			in_trial |= is_in_trial(&search->trials[j], round);
		survey->rounds_outside_trials += !in_trial;
		double half_step = search->rules.step_a / 2;
		struct build_difference each = { build_of(data, round->a), build_of(data, round->b),
						 log(round->value_b ?: half_step) -
							 log(round->value_a ?: half_step) };
		if (each.a == data->count || each.b == data->count)
			continue;
		survey->rounds_of[data->twin_of[each.a]]++;
		survey->rounds_of[data->twin_of[each.b]]++;
		if (isfinite(each.value))
			data->differences[data->difference_count++] = each;
	}
}

/* The gap of a trial; none, if one of its commits has been skipped since. */
static size_t gap_of(const struct shape_data *data, const struct trial *trial)
{
	size_t gap = build_of(data, trial->before);
	return gap + 1 < data->count && data->commits[gap + 1] == trial->after ? gap : NO_COMMIT;
}

static bool bears_out_step(const struct search *search, const struct trial *trial)
{
	if (!trial || trial->is_open || !is_at_look(search, trial))
		return false;
	return outcome_is_change(trial_judge(search, trial).outcome);
}

/* A trial that all other rounds speak against was a fluke, or found a minor step. */
static void find_steps(const struct search *search, struct shape_data *data,
		       struct search_state *state)
{
	const struct trial *trials[SHAPES_MAX_BUILDS] = { 0 };
	for (size_t gap = 0; gap + 1 < data->count; gap++) {
		trials[gap] = last_trial_of(search, data->commits[gap], data->commits[gap + 1]);
		data->has_step[gap] = bears_out_step(search, trials[gap]);
	}
	for (size_t gap = 0; gap + 1 < data->count; gap++) {
		if (!data->has_step[gap])
			continue;
		data->has_step[gap] = false;
		struct shape_odds odds;
		shapes_weigh(data, NO_COMMIT, &odds);
		data->has_step[gap] =
			odds.any_step[gap] >= SURE_ENOUGH && state->step_count < SEARCH_MAX_TRIALS;
		if (data->has_step[gap])
			add_step(search, trials[gap], odds.any_step[gap], state);
	}
}

static size_t find_new_build(const struct line_survey *survey)
{
	for (size_t build = 0; build < survey->data.count; build++)
		if (survey->rounds_of[survey->data.twin_of[build]] < LEAST_ROUNDS)
			return build;
	return NO_COMMIT;
}

static void take_odds(const struct line_survey *survey, struct search_state *state)
{
	const struct shape_data *data = &survey->data;
	const struct shape_odds *odds = &survey->odds;
	for (size_t build = 0; build < data->count; build++) {
		if (survey->rounds_of[data->twin_of[build]])
			state->levels[data->commits[build]] = odds->levels[build];
		if (build + 1 < data->count && !data->has_step[build])
			spread_over(state, data->commits[build], data->commits[build + 1],
				    odds->any_step[build] + odds->slide_share[build]);
	}
	state->rest = 1 - odds->none;
	state->has_rest = odds->none < SURE_OF_NO_REST;
	state->slide_from = data->commits[odds->slide_from];
	state->slide_to = data->commits[odds->slide_to];
}

/* With few builds in it, a slide cannot be told from two steps. Returns whether it has a move. */
static bool look_into_slide(const struct search *search, const struct line_survey *survey,
			    struct search_state *state)
{
	const struct shape_odds *odds = &survey->odds;
	size_t commit = choose_commit(search, state->slide_from, state->slide_to);
	if (odds->slide_to - odds->slide_from <= LEAST_BUILDS_IN_SLIDE && commit != NO_COMMIT &&
	    survey->data.count < SHAPES_MAX_BUILDS)
		move(state, MOVE_BUILD, commit, commit);
	else if (odds->slide >= ALL_BUT_CERTAIN)
		answer(state, ANSWER_SLIDE);
	else
		return false;
	return true;
}

/* The odds lean on the belief that second steps are rare. This goes by the rounds alone. */
static bool leaves_much(struct change_parts parts)
{
	return parts.rest.low * parts.rest.high > 0 &&
	       fabs(parts.rest.estimate) > MINOR_SHARE * fabs(parts.whole.estimate);
}

/* Steps that turned out minor are left out, unless all are. */
static void answer_with_major_steps(const struct search *search, struct shape_data *data,
				    struct search_state *state)
{
	size_t count = 0;
	for (size_t i = 0; i < state->step_count; i++) {
		struct judgement step = trial_judge(search, &search->trials[state->steps[i]]);
		if (fabs(pct_to_log(step.change_pct)) >= MINOR_SHARE * fabs(data->change))
			state->steps[count++] = state->steps[i];
	}
	state->has_rest |= !count;
	state->step_count = count ?: state->step_count;
	memset(data->has_step, false, sizeof(data->has_step));
	for (size_t i = 0; i < state->step_count; i++)
		data->has_step[gap_of(data, &search->trials[state->steps[i]])] = true;
	state->parts = shapes_divide(data);
	state->has_rest |= leaves_much(state->parts);
	answer_with_steps(search, state);
}

static void give_up(const struct search *search, struct line_survey *survey,
		    struct search_state *state)
{
	const struct shape_odds *odds = &survey->odds;
	state->has_rest = !state->step_count || odds->none < LIKELY_NO_REST;
	if (state->step_count)
		answer_with_major_steps(search, &survey->data, state);
	else if (odds->none >= 0.5)
		answer(state, ANSWER_ENDS_FLUKE);
	else
		answer(state, odds->slide >= SURE_ENOUGH		     ? ANSWER_SLIDE
			      : odds->slide + odds->two_steps >= SURE_ENOUGH ? ANSWER_SPREAD
									     : ANSWER_NOISY_RANGE);
}

/* Returns whether the likeliest gap is sure enough for a move. */
static bool look_into_gap(const struct search *search, struct line_survey *survey,
			  struct search_state *state)
{
	const struct shape_odds *odds = &survey->odds;
	size_t gap = 0;
	for (size_t i = 1; i + 1 < survey->data.count; i++)
		gap = odds->first_step[i] > odds->first_step[gap] ? i : gap;
	size_t low = survey->data.commits[gap], high = survey->data.commits[gap + 1];
	size_t commit = choose_commit(search, low, high);
	if (odds->first_step[gap] < SURE_ENOUGH * (1 - odds->slide) || odds->slide >= SURE_ENOUGH)
		return false;
	if (commit != NO_COMMIT && survey->data.count < SHAPES_MAX_BUILDS) {
		move(state, MOVE_BUILD, commit, commit);
		return true;
	}
	if (odds->first_step[gap] < SURE_FOR_TRIAL)
		return false;
	const struct trial *earlier = last_trial_of(search, low, high);
	if (bears_out_step(search, earlier))
		return false;
	if (commit != NO_COMMIT || search->trial_count >= SEARCH_MAX_TRIALS ||
	    (earlier && is_decided(search, earlier)))
		give_up(search, survey, state);
	else
		move(state, MOVE_BEGIN_TRIAL, low, high);
	return true;
}

static void search_steps(const struct search *search, const struct judgement *ends,
			 struct search_state *state)
{
	CLEANUP(survey_deinit) struct line_survey survey = { 0 };
	struct shape_data *data = &survey.data;
	const struct shape_odds *odds = &survey.odds;
	data->change = pct_to_log(ends->change_pct);
	data->least_noise = search->rules.step_a / fmax(ends->median_a, ends->median_b) / 2;
	list_builds(search, data);
	list_differences(search, &survey);
	find_steps(search, data, state);
	size_t new_build = find_new_build(&survey);
	shapes_weigh(data, new_build, &survey.odds);
	take_odds(&survey, state);
	state->same_within_pct =
		fmin(search->rules.same_within_pct, MINOR_SHARE * fabs(ends->change_pct));

	const struct trial *trial = &search->trials[search->trial_count - 1];
	if (trial->is_open) {
		size_t gap = gap_of(data, trial);
		go_on_with(
			state, trial,
			gap == NO_COMMIT || is_decided(search, trial) ||
				(trial->rounds >= LEAST_ROUNDS && odds->any_step[gap] < DOUBTED));
		return;
	}
	move(state, MOVE_MEASURE, data->commits[odds->best_a], data->commits[odds->best_b]);
	if (new_build != NO_COMMIT)
		return;
	if (state->step_count && !state->has_rest)
		state->has_rest = leaves_much(shapes_divide(data));
	if (state->step_count && !state->has_rest)
		answer_with_major_steps(search, data, state);
	else if (!state->has_rest)
		answer(state, ANSWER_ENDS_FLUKE);
	else if ((int64_t)survey.rounds_outside_trials >=
		 SEARCH_ROUNDS_FACTOR * looks_last_round(search->looks))
		give_up(search, &survey, state);
	else if (odds->slide < SURE_ENOUGH || !look_into_slide(search, &survey, state))
		look_into_gap(search, &survey, state);
}

static bool branch_is_innocent(const struct search *search, const struct judgement *ends)
{
	double half_pct = log_to_pct(search->merge_change / 2);
	return search->merge_change > 0 ? ends->high_pct < half_pct
					: search->merge_change < 0 && ends->low_pct > half_pct;
}

/* Returns whether they are built, and can be told apart. */
static bool have_ends(const struct search *search, struct search_state *state)
{
	size_t last = search->count - 1;
	const struct searched_commit *good = search->commits, *bad = &search->commits[last];
	bool is_skipped = good->state == COMMIT_SKIPPED || bad->state == COMMIT_SKIPPED;
	if (is_skipped && search->trial_count && search->trials[search->trial_count - 1].is_open)
		move(state, MOVE_END_TRIAL, 0, last);
	else if (is_skipped)
		answer(state, ANSWER_END_SKIPPED);
	else if (last && good->state == COMMIT_UNBUILT)
		move(state, MOVE_BUILD, 0, 0);
	else if (last && bad->state == COMMIT_UNBUILT)
		move(state, MOVE_BUILD, last, last);
	else if (!last || (good->products && good->products == bad->products))
		answer(state, ANSWER_ENDS_IDENTICAL);
	else if (!search->trial_count)
		move(state, MOVE_BEGIN_TRIAL, 0, last);
	else
		return true;
	return false;
}

void search_advance(const struct search *search, struct search_state *state)
{
	*state = (struct search_state){ .same_within_pct = search->rules.same_within_pct };
	if (!have_ends(search, state))
		return;
	const struct trial *first = search->trials, *last = first + search->trial_count - 1;
	enum picture_match likeness = likeness_of(search, 0, search->count - 1);
	state->by_pictures = likeness == PICTURES_DIFFER || search->only_pictures;
	if (state->by_pictures && last->is_open) {
		go_on_with(state, last, last->rounds > 0);
		return;
	}
	struct judgement ends = trial_judge(search, first);
	bool is_innocent = is_at_look(search, first) && branch_is_innocent(search, &ends);
	if (first->is_open) {
		go_on_with(state, first,
			   search->is_incomparable || ends.not_positive || is_innocent ||
				   is_decided(search, first));
	} else if (state->by_pictures && likeness != PICTURES_DIFFER) {
		answer(state, likeness == PICTURES_ALIKE ? ANSWER_ENDS_SAME : ANSWER_ENDS_UNCLEAR);
	} else if (!state->by_pictures &&
		   (search->is_incomparable || is_innocent || !outcome_is_change(ends.outcome))) {
		bool is_same =
			is_innocent || (ends.outcome == OUTCOME_SAME && !search->merge_change);
		answer(state, is_same && !search->is_incomparable ? ANSWER_ENDS_SAME
								  : ANSWER_ENDS_UNCLEAR);
	} else {
		state->probabilities = xcalloc(search->count, sizeof(*state->probabilities));
		state->levels = xcalloc(search->count, sizeof(*state->levels));
		for (size_t i = 0; i < search->count; i++)
			state->levels[i] = NAN;
		if (state->by_pictures)
			search_pictures(search, state);
		else
			search_steps(search, &ends, state);
	}
}
