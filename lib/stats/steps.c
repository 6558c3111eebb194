#include "stats/steps.h"

#include "base/mem.h"
#include "stats/distributions.h"
#include "stats/ranks.h"
#include "stats/robust.h"

#include <math.h>
#include <string.h>

#define WINDOW (2 * STEPS_LEAST_VALUES - 1)
#define TAME_DEVIATIONS 4
#define ODD_DEVIATIONS 5
#define UPPER_QUARTILE_OF_JUMPS 1.6268 /* of |a - b|, for two standard normal values */
#define NINE_IN_TEN 1.28	       /* a normal quantile */
#define FINEST_NOISE 1e-6
#define MOST_CORRELATION 0.6
#define ALPHA_SHARE 0.5 /* the rest is room for noise that is not normal */
/* Over the count, this caps the level: the longer a series, the more spells of weather it holds. */
#define MOST_ALPHA_BY_COUNT 0.2
#define INTERVAL_ALPHA 0.05
#define MOST_RANKED 500 /* on each side of a cut: the rank test takes memory by the square */

/* These are sums of squares, in variances. The first gives 95% (Siegmund, 1988). */
#define PLACE_REACH 7.35
#define SLIDE_LEAD 5
#define SLIDE_CREDIT_PER_CUT 10
#define LEAST_SLIDE 10
#define SLIDE_WIDENING 2 /* of its interval, as its ends are fitted too */
#define MOST_RAMP_PLACES 48

struct cut_search {
	const double *raw, *tamed;
	size_t count;
	double noise, least_noise, alpha;
	struct running_sums {
		double values, squares, moments; /* the last: of each value times its index */
	} * sums;
	size_t *cuts; /* where each stretch begins, and then the count */
	size_t stretches;
};

void level_changes_deinit(struct level_changes *changes)
{
	free(changes->items);
	free(changes->tamed);
	free(changes->is_odd);
}

/* From the jumps between neighbours, of which a step or an odd value moves only one or two. */
static double noise_of(struct observations series)
{
	if (series.count < 2)
		return 0;
	size_t count = series.count - 1;
	AUTO_FREE double *jumps = xcalloc(count, sizeof(*jumps));
	for (size_t i = 0; i < count; i++)
		jumps[i] = fabs(series.values[i + 1] - series.values[i]);
	median_sorting(jumps, count);
	return jumps[(count - 1) * 3 / 4] / UPPER_QUARTILE_OF_JUMPS;
}

static void tame(struct observations series, double noise, struct level_changes *changes)
{
	changes->tamed = xcalloc(series.count + 1, sizeof(*changes->tamed));
	changes->is_odd = xcalloc(series.count + 1, sizeof(*changes->is_odd));
	for (size_t i = 0; i < series.count; i++) {
		double value = series.values[i], middle = value, window[WINDOW];
		if (series.count >= WINDOW) {
			size_t first = MIN(i - MIN(i, WINDOW / 2), series.count - WINDOW);
			memcpy(window, series.values + first, sizeof(window));
			middle = median_sorting(window, WINDOW);
		}
		double reach = TAME_DEVIATIONS * noise;
		changes->tamed[i] = fmax(middle - reach, fmin(value, middle + reach));
		changes->is_odd[i] = fabs(value - middle) > ODD_DEVIATIONS * noise;
	}
}

static double mean_of(const struct cut_search *search, size_t begin, size_t end)
{
	return search->tamed[0] +
	       (search->sums[end].values - search->sums[begin].values) / (double)(end - begin);
}

/* The sum of squares around the mean. */
static double misfit(const struct cut_search *search, size_t begin, size_t end)
{
	double sum = search->sums[end].values - search->sums[begin].values;
	return search->sums[end].squares - search->sums[begin].squares -
	       sum * sum / (double)(end - begin);
}

/* The partition with the least misfit, at a price for each cut that lets too many through. */
static void propose_cuts(struct cut_search *search)
{
	size_t count = search->count;
	double price = 2 * log((double)count) * search->noise * search->noise;
	AUTO_FREE double *least = xcalloc(count + 1, sizeof(*least));
	AUTO_FREE size_t *previous = xcalloc(count + 1, sizeof(*previous));
	for (size_t end = STEPS_LEAST_VALUES; end <= count; end++) {
		least[end] = misfit(search, 0, end);
		for (size_t cut = STEPS_LEAST_VALUES; cut + STEPS_LEAST_VALUES <= end; cut++) {
			double cost = least[cut] + price + misfit(search, cut, end);
			if (cost < least[end]) {
				least[end] = cost;
				previous[end] = cut;
			}
		}
	}
	for (size_t end = count; end; end = previous[end])
		search->stretches++;
	for (size_t end = count, i = search->stretches; end; end = previous[end])
		search->cuts[i--] = end;
}

static void move_to_best_place(struct cut_search *search, size_t index)
{
	if (!index || index >= search->stretches)
		return;
	size_t begin = search->cuts[index - 1], end = search->cuts[index + 1];
	double least = INFINITY;
	for (size_t cut = begin + STEPS_LEAST_VALUES; cut + STEPS_LEAST_VALUES <= end; cut++) {
		double cost = misfit(search, begin, cut) + misfit(search, cut, end);
		if (cost < least) {
			least = cost;
			search->cuts[index] = cut;
		}
	}
}

/* By how much the variance of a mean grows, as values follow their neighbours within stretches. */
static double inflation_of(const struct cut_search *search)
{
	double products = 0, squares = 0;
	for (size_t i = 0; i < search->stretches; i++) {
		size_t begin = search->cuts[i], end = search->cuts[i + 1];
		double mean = mean_of(search, begin, end);
		for (size_t at = begin + 1; at < end; at++)
			products += (search->tamed[at] - mean) * (search->tamed[at - 1] - mean);
		squares += misfit(search, begin, end);
	}
	double count = (double)search->count;
	if (squares <= count * FINEST_NOISE * FINEST_NOISE)
		return 1;
	double correlation = products / squares + (double)search->stretches / count / 2;
	correlation = fmax(0, fmin(correlation, MOST_CORRELATION));
	return (1 + correlation) / (1 - correlation);
}

/* The values on the two sides of a cut. */
struct flanks {
	size_t begin, cut, end;
};

static struct flanks flanks_of(const struct cut_search *search, size_t index)
{
	return (struct flanks){ search->cuts[index - 1], search->cuts[index],
				search->cuts[index + 1] };
}

static double freedom_of(struct flanks flanks)
{
	return (double)(flanks.end - flanks.begin - 2);
}

static double variance_of(const struct cut_search *search, struct flanks flanks)
{
	double squares =
		misfit(search, flanks.begin, flanks.cut) + misfit(search, flanks.cut, flanks.end);
	return fmax(squares / freedom_of(flanks), search->least_noise * search->least_noise);
}

static double rise_of(const struct cut_search *search, struct flanks flanks)
{
	return mean_of(search, flanks.cut, flanks.end) - mean_of(search, flanks.begin, flanks.cut);
}

static double error_of_rise(const struct cut_search *search, struct flanks flanks)
{
	return sqrt(variance_of(search, flanks) * (1 / (double)(flanks.cut - flanks.begin) +
						   1 / (double)(flanks.end - flanks.cut)));
}

static struct shift shift_by_ranks(const struct cut_search *search, struct flanks flanks)
{
	size_t before = MIN(flanks.cut - flanks.begin, MOST_RANKED);
	size_t after = MIN(flanks.end - flanks.cut, MOST_RANKED);
	return rank_sum_shift((struct observations){ search->raw + flanks.cut - before, before },
			      (struct observations){ search->raw + flanks.cut, after },
			      INTERVAL_ALPHA);
}

/* Few values cannot reach a small level by their ranks. Then each must be on its side of the
 * middle, but for one among enough others. */
static bool ranks_agree(const struct cut_search *search, struct flanks flanks)
{
	double rise = rise_of(search, flanks);
	double middle = mean_of(search, flanks.begin, flanks.cut) + rise / 2;
	size_t strays[2] = { 0 };
	for (size_t i = flanks.begin; i < flanks.end; i++)
		strays[i >= flanks.cut] +=
			((search->raw[i] - middle) * rise > 0) != (i >= flanks.cut);
	bool few = flanks.cut - flanks.begin < WINDOW || flanks.end - flanks.cut < WINDOW;
	return strays[0] + strays[1] <= !few ||
	       shift_by_ranks(search, flanks).p <= search->alpha / sqrt((double)search->count);
}

static double level_of_cut(const struct cut_search *search)
{
	size_t places = search->count + 1 - (size_t)2 * STEPS_LEAST_VALUES;
	return search->alpha / (double)places;
}

/* Of the cuts that do not hold, the one with the least support; 0 if all hold. */
static size_t weakest_cut(const struct cut_search *search)
{
	double widening = sqrt(inflation_of(search)), most_p = level_of_cut(search);
	size_t weakest = 0;
	for (size_t i = 1; i < search->stretches; i++) {
		struct flanks flanks = flanks_of(search, i);
		double t = fabs(rise_of(search, flanks)) / error_of_rise(search, flanks) / widening;
		double p = 2 * student_tail(t, freedom_of(flanks));
		if (p > most_p) {
			most_p = p;
			weakest = i;
		}
	}
	for (size_t i = 1; i < search->stretches && !weakest; i++) {
		if (!ranks_agree(search, flanks_of(search, i)))
			weakest = i;
	}
	return weakest;
}

static void prune_cuts(struct cut_search *search)
{
	for (size_t index; (index = weakest_cut(search));) {
		memmove(&search->cuts[index], &search->cuts[index + 1],
			(search->stretches-- - index) * sizeof(*search->cuts));
		move_to_best_place(search, index - 1);
		move_to_best_place(search, index);
	}
}

/* Level up to @from, straight from there to @to, and level again. */
struct ramp {
	size_t from, to;
	double misfit, rise;
	double leverage; /* the variance of the values over that of the rise */
};

static struct ramp fit_ramp(const struct cut_search *search, size_t begin, size_t end, size_t from,
			    size_t to)
{
	const struct running_sums *sums = search->sums;
	double length = (double)(to - from), after = (double)(end - to),
	       all = (double)(end - begin);
	double heights = (length - 1) / 2 + after;
	double squares = (length - 1) * (2 * length - 1) / (6 * length) + after;
	double products = (sums[to].moments - sums[from].moments -
			   (double)from * (sums[to].values - sums[from].values)) /
				  length +
			  sums[end].values - sums[to].values;
	double leverage = squares - heights * heights / all;
	double rise =
		(products - heights * (sums[end].values - sums[begin].values) / all) / leverage;
	return (struct ramp){ from, to, misfit(search, begin, end) - rise * rise * leverage, rise,
			      leverage };
}

static struct ramp best_ramp(const struct cut_search *search, size_t begin, size_t end)
{
	size_t least = MIN(LEAST_SLIDE, end - begin - 1);
	size_t stride = 1 + (end - begin) / MOST_RAMP_PLACES;
	struct ramp best = { .misfit = INFINITY };
	for (size_t from = begin; from + least < end; from += stride) {
		for (size_t to = end - 1; to >= from + least; to -= MIN(stride, to)) {
			struct ramp ramp = fit_ramp(search, begin, end, from, to);
			if (ramp.misfit < best.misfit)
				best = ramp;
		}
	}
	return best;
}

static struct shift with_interval(double estimate, double error, double freedom)
{
	double reach = error * student_quantile(INTERVAL_ALPHA / 2, freedom);
	return (struct shift){ estimate, estimate - reach, estimate + reach, NAN };
}

/* The most cuts from @first on that are one slide; perhaps none. */
static size_t take_slide(const struct cut_search *search, size_t first, struct level_change *slide)
{
	size_t begin = search->cuts[first - 1], taken = 0;
	double stepped = misfit(search, begin, search->cuts[first]);
	bool rises = rise_of(search, flanks_of(search, first)) > 0;
	for (size_t last = first; last < search->stretches; last++) {
		struct flanks flanks = flanks_of(search, last);
		if ((rise_of(search, flanks) > 0) != rises)
			break;
		stepped += misfit(search, flanks.cut, flanks.end);
		struct ramp ramp = best_ramp(search, begin, flanks.end);
		double freedom = (double)(flanks.end - begin - 4);
		double variance = fmax(fmin(ramp.misfit, stepped) / freedom,
				       search->least_noise * search->least_noise);
		double credit = SLIDE_CREDIT_PER_CUT * (double)(last - first) - SLIDE_LEAD;
		if (ramp.misfit >= stepped + credit * variance)
			continue;
		taken = last - first + 1;
		double error = SLIDE_WIDENING *
			       sqrt(fmax(ramp.misfit / freedom, variance) / ramp.leverage);
		*slide = (struct level_change){ ramp.to, ramp.from + 1, ramp.to, true,
						with_interval(ramp.rise, error, freedom) };
	}
	return taken;
}

/* What it costs to take value @index as one of the level before, and not of the one after. */
static double cost_of_before(const struct cut_search *search, size_t index, double before,
			     double after, double variance)
{
	double value = search->raw[index], most = TAME_DEVIATIONS * TAME_DEVIATIONS;
	return fmin((value - before) * (value - before) / variance, most) -
	       fmin((value - after) * (value - after) / variance, most);
}

static void place_step(const struct cut_search *search, struct flanks flanks,
		       struct level_change *step)
{
	double before = mean_of(search, flanks.begin, flanks.cut);
	double after = mean_of(search, flanks.cut, flanks.end);
	double variance = variance_of(search, flanks), least = INFINITY;
	AUTO_FREE double *costs = xcalloc(flanks.end, sizeof(*costs));
	for (size_t at = flanks.begin + 1; at < flanks.end; at++) {
		costs[at] = costs[at - 1] + cost_of_before(search, at - 1, before, after, variance);
		if (costs[at] < least) {
			least = costs[at];
			step->at = at;
		}
	}
	step->earliest = step->latest = step->at;
	for (size_t at = flanks.begin + 1; at < flanks.end; at++) {
		if (costs[at] > least + PLACE_REACH)
			continue;
		step->earliest = MIN(step->earliest, at);
		step->latest = MAX(step->latest, at);
	}
}

/* The flanks of a step end where a slide begins, as far as they can. */
static void measure_step(const struct cut_search *search, struct flanks flanks,
			 const struct level_changes *changes, struct level_change *step)
{
	if (step > changes->items && step[-1].is_slide)
		flanks.begin = MAX(flanks.begin, MIN(step[-1].at, flanks.cut - STEPS_LEAST_VALUES));
	if (step + 1 < changes->items + changes->count && step[1].is_slide)
		flanks.end =
			MIN(flanks.end, MAX(step[1].earliest, flanks.cut + STEPS_LEAST_VALUES));
	place_step(search, flanks, step);
	double error = error_of_rise(search, flanks) * sqrt(inflation_of(search));
	step->size = with_interval(rise_of(search, flanks), error, freedom_of(flanks));
}

static void describe_cuts(const struct cut_search *search, struct level_changes *changes)
{
	AUTO_FREE size_t *cut_of = xcalloc(search->stretches, sizeof(*cut_of));
	for (size_t i = 1; i < search->stretches;) {
		cut_of[changes->count] = i;
		struct level_change *change = ARRAY_PUSH(changes->items, changes->count);
		size_t taken = take_slide(search, i, change);
		i += MAX(taken, 1);
	}
	for (size_t i = 0; i < changes->count; i++) {
		if (!changes->items[i].is_slide)
			measure_step(search, flanks_of(search, cut_of[i]), changes,
				     &changes->items[i]);
	}
}

static void describe_noise(const struct cut_search *search, struct level_changes *changes)
{
	double squares = 0, count = (double)search->count;
	for (size_t i = 0; i < search->stretches; i++)
		squares += misfit(search, search->cuts[i], search->cuts[i + 1]);
	changes->noise = sqrt(fmax(squares, 0) / (count - (double)search->stretches));
	double t = student_quantile(level_of_cut(search) / 2, count - 2) + NINE_IN_TEN;
	changes->least_step = t * fmax(changes->noise, search->least_noise) * 2 / sqrt(count);
}

struct level_changes steps_find(struct observations series, double least_noise, double alpha)
{
	struct level_changes changes = { .noise = NAN, .least_step = NAN };
	least_noise = fmax(least_noise, FINEST_NOISE);
	double noise = fmax(noise_of(series), least_noise);
	tame(series, noise, &changes);
	if (series.count < (size_t)2 * STEPS_LEAST_VALUES)
		return changes;

	AUTO_FREE struct running_sums *sums = xcalloc(series.count + 1, sizeof(*sums));
	AUTO_FREE size_t *cuts = xcalloc(series.count + 1, sizeof(*cuts));
	for (size_t i = 0; i < series.count; i++) {
		double value = changes.tamed[i] - changes.tamed[0];
		sums[i + 1] = (struct running_sums){ sums[i].values + value,
						     sums[i].squares + value * value,
						     sums[i].moments + value * (double)i };
	}
	alpha = fmin(alpha * ALPHA_SHARE, MOST_ALPHA_BY_COUNT / (double)series.count);
	struct cut_search search = { series.values, changes.tamed, series.count, noise,
				     least_noise,   alpha,	   sums,	 cuts };
	propose_cuts(&search);
	prune_cuts(&search);
	describe_cuts(&search, &changes);
	describe_noise(&search, &changes);
	return changes;
}
