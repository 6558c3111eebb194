#include "measures/stacks/function_causes.h"

#define LEAST_TESTED_SHARE 0.01
#define LEAST_NAMED_SHARE 0.1 /* of the difference */
/* A smaller rest is no measure for the others. */
#define LEAST_REST_SHARE 0.05
/* What is left beside so much may be interrupts and switches, which grow with any run. */
#define NEARLY_ALL 0.85

static double level_of(const struct function_causes *causes)
{
	return FUNCTION_ALPHA / (double)MAX(causes->tested, 1);
}

static void add_all_rows(struct run_series *series)
{
	for (size_t i = 0; i < series->matching->count; i++)
		run_series_add_row(series, &series->matching->rows[i], 1);
}

static void measure_whole(struct function_causes *causes)
{
	const struct matching *matching = &causes->matching;
	RUN_SERIES(all, matching);
	add_all_rows(&all);
	causes->whole = run_series_shift(&all);
	for (int side = 0; side < 2; side++)
		causes->total[side] = run_series_mean(&all, side);

	causes->elapsed = (struct shift){ NAN, NAN, NAN, NAN };
	if (!matching->sides[0]->sum->facts.elapsed_ns ||
	    !matching->sides[1]->sum->facts.elapsed_ns)
		return;
	RUN_SERIES(elapsed, matching);
	for (size_t run = 0; run < matching->run_count; run++)
		elapsed.values[run] = (double)matching_run(matching, run)->facts.elapsed_ns *
				      matching->scales[run];
	causes->elapsed = run_series_shift(&elapsed);
	if (!causes->question.run_ns)
		causes->question.run_ns = run_series_mean(&elapsed, 0);
}

static void test_rows(struct function_causes *causes)
{
	const struct matching *matching = &causes->matching;
	double runs[] = { (double)matching->sides[0]->count, (double)matching->sides[1]->count };
	double pooled = causes->total[0] * runs[0] + causes->total[1] * runs[1];
	for (size_t i = 0; i < matching->count; i++) {
		const struct function_row *row = &matching->rows[i];
		double own = row->mean[0] * runs[0] + row->mean[1] * runs[1];
		if (own <= 0)
			continue;
		struct function_cause *cause = ARRAY_PUSH(causes->items, causes->count);
		*cause = (struct function_cause){ row,
						  .shift.estimate = row->mean[1] - row->mean[0] };
		if (own >= LEAST_TESTED_SHARE * pooled) {
			RUN_SERIES(series, matching);
			run_series_add_row(&series, row, 1);
			cause->shift = run_series_shift(&series);
			cause->standing = STANDING_NOISE;
			causes->tested++;
		}
		cause->net = cause->shift;
	}
	for (size_t i = 0; i < causes->count; i++) {
		struct function_cause *cause = &causes->items[i];
		cause->significant =
			cause->standing == STANDING_NOISE && cause->shift.p <= level_of(causes);
	}
}

static int rank_of(const struct function_cause *cause)
{
	return cause->standing == STANDING_CAUSE ? 2 : cause->significant;
}

static double size_of(const struct function_cause *cause, int direction)
{
	if (cause->standing == STANDING_CAUSE)
		return fabs(cause->net.estimate);
	return cause->significant ? fabs(cause->shift.estimate) : direction * cause->shift.estimate;
}

static int by_rank(const void *a, const void *b, void *direction)
{
	const struct function_cause *left = a, *right = b;
	if (rank_of(left) != rank_of(right))
		return rank_of(right) - rank_of(left);
	double left_size = size_of(left, *(int *)direction),
	       right_size = size_of(right, *(int *)direction);
	if (left_size != right_size)
		return left_size < right_size ? 1 : -1;
	return strcmp(left->row->name, right->row->name)
		       ?: strcmp(left->row->library, right->row->library);
}

static void sort_items(struct function_causes *causes)
{
	if (causes->count)
		qsort_r(causes->items, causes->count, sizeof(*causes->items), by_rank,
			&causes->question.direction);
}

/* It takes evidence to look for a saving. In equal time one function gains what the others lose,
 * and the gain is what tells. */
static int find_direction(const struct function_causes *causes)
{
	if (causes->matching.work == WORK_UNKNOWN || causes->whole.estimate >= 0)
		return 1;
	double rises = 0, falls = 0;
	for (size_t i = 0; i < causes->count; i++) {
		double delta = causes->items[i].significant ? causes->items[i].shift.estimate : 0;
		rises += fmax(delta, 0);
		falls += fmax(-delta, 0);
	}
	if (rises > falls && !matching_has_repeats(&causes->matching))
		return 1;
	return causes->whole.p <= FUNCTION_ALPHA || falls > 2 * rises ? -1 : 1;
}

/* Against the faster side's time, and infinite for what only the slower one ran. */
static double growth_of(const struct function_cause *cause)
{
	double base = fmin(cause->row->mean[0], cause->row->mean[1]);
	return base > 0 ? fabs(cause->net.estimate) / base : INFINITY;
}

static int by_growth(const void *a, const void *b)
{
	double left = growth_of(*(struct function_cause *const *)a);
	double right = growth_of(*(struct function_cause *const *)b);
	return (left < right) - (left > right);
}

/* Whether @cause changed otherwise than the @rest, which it is no part of. With @others before it
 * that takes evidence: else all functions would stand out from none. */
static bool stands_out(const struct function_causes *causes, const struct function_cause *cause,
		       const struct run_series *rest, bool others)
{
	int direction = causes->question.direction;
	struct shift of_rest = directed(run_series_shift(rest), direction);
	double means[] = { run_series_mean(rest, 0), run_series_mean(rest, 1) };
	double base = means[direction < 0];
	if (base <= LEAST_REST_SHARE * causes->total[direction < 0])
		return !others;
	if (of_rest.low <= 0)
		return !others || of_rest.high / base < growth_of(cause);

	RUN_SERIES(excess, &causes->matching);
	run_series_add_row(&excess, cause->row, 1);
	run_series_add(&excess, rest,
		       -(cause->row->mean[0] + cause->row->mean[1]) / (means[0] + means[1]));
	struct shift of_excess = directed(run_series_shift(&excess), direction);
	return growth_of(cause) >= 2 * of_rest.estimate / base && of_excess.estimate > 0 &&
	       of_excess.p <= level_of(causes);
}

/* The causes are the most of those that grew fastest which stand out from all the rest. */
static void find_alike(struct function_causes *causes)
{
	AUTO_FREE struct function_cause **order = xcalloc(causes->tested + 1, sizeof(*order));
	RUN_SERIES(rest, &causes->matching);
	add_all_rows(&rest);
	size_t count = 0, standing_out = 0;
	for (size_t i = 0; i < causes->count; i++) {
		if (causes->items[i].standing == STANDING_CAUSE)
			order[count++] = &causes->items[i];
		else if (causes->items[i].standing == STANDING_MOVED)
			run_series_add_row(&rest, causes->items[i].row, -1);
	}
	qsort(order, count, sizeof(*order), by_growth);
	for (size_t i = 0; i < count; i++) {
		run_series_add_row(&rest, order[i]->row, -1);
		if (stands_out(causes, order[i], &rest, i > 0))
			standing_out = i + 1;
	}
	int faster = causes->question.direction < 0;
	for (size_t i = standing_out; i < count; i++) {
		if (order[i]->row->mean[faster] < NEARLY_ALL * causes->total[faster])
			order[i]->standing = STANDING_ALIKE;
	}
}

static bool grew_unscaled(const struct function_causes *causes, const struct function_row *row)
{
	RUN_SERIES(series, &causes->matching);
	run_series_add_row(&series, row, 1);
	for (size_t run = 0; run < causes->matching.run_count; run++)
		series.values[run] /= causes->matching.scales[run];
	return directed(run_series_shift(&series), causes->question.direction).low > 0;
}

/* What is done once a run, such as starting, seems to grow when it is shared among less work. It
 * takes no more of the run, though, while a true cause does, unless it is all there is. */
static void find_fixed_costs(struct function_causes *causes)
{
	bool any_grew = false;
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < causes->count; i++) {
			struct function_cause *cause = &causes->items[i];
			if (cause->standing != STANDING_CAUSE)
				continue;
			if (grew_unscaled(causes, cause->row))
				any_grew = true;
			else if (pass && any_grew)
				cause->standing = STANDING_ALIKE;
		}
	}
}

static bool is_minor(const struct function_causes *causes, const struct function_cause *cause)
{
	int direction = causes->question.direction;
	struct shift net = directed(cause->net, direction);
	double at_least = directed(causes->whole, direction).low;
	if (causes->account != ACCOUNT_IN_STEP)
		at_least = fmax(at_least, directed(causes->question.added, direction).low);
	return causes->difference > 0 && (net.high < LEAST_NAMED_SHARE * causes->difference ||
					  net.estimate < LEAST_NAMED_SHARE * at_least);
}

static void name_causes(struct function_causes *causes)
{
	int direction = causes->question.direction;
	for (size_t i = 0; i < causes->count && causes->items[i].significant; i++)
		causes->items[i].standing = causes->items[i].shift.estimate * direction > 0
						    ? STANDING_CAUSE
						    : STANDING_OPPOSITE;
	function_causes_find_trades(causes);
	find_alike(causes);
	if (causes->matching.work == WORK_FRAMES || causes->matching.work == WORK_RATE)
		find_fixed_costs(causes);
	function_causes_find_spinning(causes);
	for (size_t i = 0; i < causes->count; i++) {
		struct function_cause *cause = &causes->items[i];
		if (cause->standing == STANDING_CAUSE && is_minor(causes, cause))
			cause->standing = STANDING_MINOR;
		if (cause->standing != STANDING_CAUSE)
			continue;
		if (causes->question.matching.by == BY_FUNCTION)
			function_cause_find_caller(causes, cause);
		causes->named++;
	}
}

/* For the largest change that may be noise. */
static void advise_runs(struct function_causes *causes)
{
	for (size_t i = 0; i < causes->count; i++) {
		const struct function_cause *cause = &causes->items[i];
		if (cause->standing == STANDING_ALIKE || cause->standing == STANDING_CAUSE)
			return;
		if (cause->standing != STANDING_NOISE ||
		    cause->shift.estimate * causes->question.direction <= 0)
			continue;
		RUN_SERIES(series, &causes->matching);
		run_series_add_row(&series, cause->row, 1);
		causes->runs_to_settle = run_series_runs_to_settle(&series, level_of(causes));
		return;
	}
	causes->runs_to_settle = INFINITY;
}

static struct error *check_sides(const struct sampled_runs *const sides[2],
				 const char *const labels[2])
{
	for (int side = 0; side < 2; side++) {
		if (!sides[side]->count || !sides[side]->sum->weight)
			return error_new("%s has no samples of stacks", labels[side]);
	}
	if (stack_weights_match(&sides[0]->sum->facts, &sides[1]->sum->facts))
		return NULL;
	AUTO_FREE char *of_a = stack_weights_name(&sides[0]->sum->facts);
	AUTO_FREE char *of_b = stack_weights_name(&sides[1]->sum->facts);
	return error_new("the stacks of %s have %s, and those of %s %s; record both in one way",
			 labels[0], of_a, labels[1], of_b);
}

struct error *function_causes_find(const struct sampled_runs *a, const struct sampled_runs *b,
				   const struct cause_question *question,
				   struct function_causes **out)
{
	TRY(check_sides((const struct sampled_runs *const[]){ a, b }, question->matching.labels));
	struct function_causes *causes = *out = xcalloc(1, sizeof(*causes));
	causes->matching = matching_of(a, b, &question->matching);
	causes->question = *question;
	causes->question.matching.rates[0] = causes->question.matching.rates[1] = NULL;
	measure_whole(causes);
	test_rows(causes);
	if (!question->direction)
		causes->question.direction = find_direction(causes);
	sort_items(causes);
	function_causes_account(causes);
	name_causes(causes);
	sort_items(causes);
	advise_runs(causes);
	return NULL;
}

void function_causes_destroy(struct function_causes *causes)
{
	if (!causes)
		return;
	matching_deinit(&causes->matching);
	free(causes->items);
	free(causes);
}

double function_causes_share(const struct function_causes *causes)
{
	double sum = 0;
	for (size_t i = 0; i < causes->named; i++)
		sum += fabs(causes->items[i].net.estimate);
	return causes->difference > 0 ? sum / causes->difference : causes->named > 0;
}

const struct function_row *function_causes_main(const struct function_causes *causes)
{
	bool has_one = causes->named && matching_has_repeats(&causes->matching) &&
		       causes->difference > 0 && causes->account != ACCOUNT_SHORT &&
		       !causes->items->may_spin &&
		       fabs(causes->items->net.estimate) > causes->difference / 2;
	return has_one ? causes->items->row : NULL;
}
