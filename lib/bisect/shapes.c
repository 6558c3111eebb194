#include "bisect/shapes.h"

#include "base/mem.h"
#include "stats/distributions.h"
#include "stats/matrix.h"
#include "stats/robust.h"

#include <math.h>
#include <string.h>

/* Shares of the change between the ends. */
#define BUILD_OFFSET 0.08
#define LEAST_NOISE 0.02

#define TWIN_WEIGHT 1e3 /* rounds that a pair of identical builds counts as */
#define SPIKE_DEVIATIONS 3
#define ABSOLUTE_PASSES 6
#define TRIMMING_PASSES 3
#define LEAST_SLIDE_COMMITS 3
#define NEGLIGIBLE 1e-7
#define INTERVAL_DEVIATIONS 2

enum shape_kind {
	NO_STEP,
	ONE_STEP,
	TWO_STEPS,
	SLIDE,
	SHAPE_KINDS
};

/* Before any step is known, and after. */
static const double priors[2][SHAPE_KINDS] = { { 0.02, 0.85, 0.08, 0.05 },
					       { 0.55, 0.37, 0.04, 0.04 } };

struct change_shape {
	enum shape_kind kind;
	size_t first, second; /* gaps with a step; or the first and last of a slide */
	double sizes[2], variances[2];
	double weight; /* at first its logarithm */
};

/* What the data say of some quantities x: the log likelihood is pull x - x precision x / 2. */
struct evidence_form {
	double precision[SHAPES_MAX_BUILDS * SHAPES_MAX_BUILDS];
	double pull[SHAPES_MAX_BUILDS];
};

struct weighing {
	const struct shape_data *data;
	size_t size;
	double step_variance;
	struct evidence_form jumps; /* of each gap; the last row and column are zeros */
	double *response;	    /* of each build's expected level to a jump in each gap */
	struct change_shape *shapes;
	size_t shape_count;
};

static void weighing_deinit(struct weighing *weighing)
{
	free(weighing->response);
	free(weighing->shapes);
}

static void add_difference(struct evidence_form *form, size_t size, struct build_difference each,
			   double weight)
{
	form->precision[each.a * size + each.a] += weight;
	form->precision[each.b * size + each.b] += weight;
	form->precision[each.a * size + each.b] -= weight;
	form->precision[each.b * size + each.a] -= weight;
	form->pull[each.a] -= weight * each.value;
	form->pull[each.b] += weight * each.value;
}

static void sum_differences(const struct shape_data *data, const double *weights, double unit,
			    struct evidence_form *form)
{
	memset(form->precision, 0, data->count * data->count * sizeof(*form->precision));
	memset(form->pull, 0, sizeof(form->pull));
	for (size_t i = 0; i < data->difference_count; i++)
		add_difference(form, data->count, data->differences[i], weights[i] * unit);
	for (size_t i = 0; i < data->count; i++)
		if (data->twin_of[i] != i)
			add_difference(form, data->count,
				       (struct build_difference){ data->twin_of[i], i },
				       TWIN_WEIGHT * unit);
}

/* Differences leave one level free, so the first is held at 0. */
static void sum_anchored(const struct shape_data *data, const double *weights,
			 struct evidence_form *form)
{
	sum_differences(data, weights, 1, form);
	form->precision[0] += 1;
	for (size_t i = 1; i < data->count; i++)
		form->precision[i * data->count + i] += 1e-9; /* it may have no round yet */
}

/* Weighted least squares, with a level for each build. */
static void fit_levels(const struct shape_data *data, const double *weights, double *levels,
		       double *misfits)
{
	struct evidence_form form;
	sum_anchored(data, weights, &form);
	matrix_solve(form.precision, data->count, form.pull, 1);
	memcpy(levels, form.pull, sizeof(form.pull));
	for (size_t i = 0; i < data->difference_count; i++) {
		const struct build_difference *each = &data->differences[i];
		misfits[i] = fabs(each->value - levels[each->b] + levels[each->a]);
	}
}

/*
 * Returns the noise of a difference, and weighs spikes down. The fit starts by least absolute
 * deviations, which passes through one difference for each level that is free.
 */
static double find_noise(const struct shape_data *data, double *weights, double *levels)
{
	size_t count = data->difference_count, free_levels = 0;
	for (size_t i = 1; i < data->count; i++)
		free_levels += data->twin_of[i] == i;
	double least = fmax(data->least_noise, LEAST_NOISE * fabs(data->change));
	AUTO_FREE double *misfits = xcalloc(count + 1, sizeof(*misfits));
	for (int pass = 0; pass < ABSOLUTE_PASSES; pass++) {
		for (size_t i = 0; i < count; i++)
			weights[i] = least / fmax(misfits[i], least);
		fit_levels(data, weights, levels, misfits);
	}
	if (count <= free_levels)
		return fabs(data->change);
	AUTO_FREE double *sorted =
		memcpy(xcalloc(count, sizeof(*sorted)), misfits, count * sizeof(*sorted));
	median_sorting(sorted, count);
	double noise = fmax(sorted[(free_levels + count) / 2] / 0.6745, least), freedom = 1;
	for (int pass = 0; pass < TRIMMING_PASSES; pass++) {
		for (size_t i = 0; i < count; i++) {
			double near = SPIKE_DEVIATIONS * noise / fmax(misfits[i], least);
			weights[i] = fmin(1, near * near * near * near);
		}
		fit_levels(data, weights, levels, misfits);
		double squares = 0, kept = 0;
		for (size_t i = 0; i < count; i++) {
			squares += weights[i] * misfits[i] * misfits[i];
			kept += weights[i];
		}
		freedom = fmax(kept - (double)free_levels, 1);
		noise = fmax(sqrt(squares / freedom), least);
	}
	return noise * sqrt(1 + 2 / freedom); /* for being an estimate */
}

/* The sum of the jumps in the gaps with a step, in those without, or in both. */
static struct shift sum_jumps(const struct shape_data *data, const double *weights, double noise,
			      bool with_step, bool without)
{
	double signs[SHAPES_MAX_BUILDS] = { 0 }, solved[SHAPES_MAX_BUILDS];
	for (size_t gap = 0; gap + 1 < data->count; gap++) {
		bool counts = data->has_step[gap] ? with_step : without;
		signs[gap] -= counts;
		signs[gap + 1] += counts;
	}
	struct evidence_form form;
	sum_anchored(data, weights, &form);
	matrix_solve(form.precision, data->count, memcpy(solved, signs, sizeof(signs)), 1);
	double sum = 0, variance = 0;
	for (size_t i = 0; i < data->count; i++) {
		sum += solved[i] * form.pull[i];
		variance += solved[i] * signs[i];
	}
	double reach = INTERVAL_DEVIATIONS * noise * sqrt(variance);
	return (struct shift){ sum, sum - reach, sum + reach, NAN };
}

struct change_parts shapes_divide(const struct shape_data *data)
{
	AUTO_FREE double *weights = xcalloc(data->difference_count + 1, sizeof(*weights));
	double levels[SHAPES_MAX_BUILDS], noise = find_noise(data, weights, levels);
	return (struct change_parts){ sum_jumps(data, weights, noise, true, true),
				      sum_jumps(data, weights, noise, true, false),
				      sum_jumps(data, weights, noise, false, true) };
}

double parts_share_pct(struct change_parts parts)
{
	return 100 * parts.steps.estimate / parts.whole.estimate;
}

double parts_most_rest(struct change_parts parts)
{
	return fmax(parts.rest.low / parts.whole.estimate, parts.rest.high / parts.whole.estimate);
}

/* Of the builds' levels, whatever the shape: their own offsets, and the steps that are known. */
static double *covariance_of_rest(const struct weighing *weighing)
{
	size_t size = weighing->size;
	double offset = BUILD_OFFSET * weighing->data->change;
	double *covariance = xcalloc(size * size, sizeof(*covariance));
	double shared = 0;
	for (size_t i = 0; i < size; i++) {
		for (size_t j = i; j < size; j++)
			covariance[i * size + j] = covariance[j * size + i] = shared;
		covariance[i * size + i] += offset * offset;
		shared += weighing->data->has_step[i] ? weighing->step_variance : 0;
	}
	return covariance;
}

/* A jump in a gap raises all later builds. */
static void sum_later_columns(double *matrix, size_t rows, size_t size)
{
	for (double *row = matrix; row < matrix + rows * size; row += size) {
		double sum = 0;
		for (size_t i = size; i-- > 0;) {
			double own = row[i];
			row[i] = sum;
			sum += own;
		}
	}
}

static void transpose(double *matrix, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		for (size_t j = 0; j < i; j++) {
			double kept = matrix[i * size + j];
			matrix[i * size + j] = matrix[j * size + i];
			matrix[j * size + i] = kept;
		}
	}
}

/* With the rest K integrated out, the precision P becomes P M, where M is the inverse of 1 + K P.
 */
static void turn_to_jumps(struct weighing *weighing, const struct evidence_form *levels)
{
	size_t size = weighing->size;
	AUTO_FREE double *rest = covariance_of_rest(weighing);
	AUTO_FREE double *square = matrix_product(rest, levels->precision, size);
	double *response = weighing->response = xcalloc(size * size, sizeof(*response));
	for (size_t i = 0; i < size; i++) {
		square[i * size + i] += 1;
		response[i * size + i] = 1;
	}
	matrix_solve(square, size, response, size);
	sum_later_columns(response, size, size);
	for (size_t i = 0; i < size * size; i++)
		weighing->jumps.pull[i % size] += response[i] * levels->pull[i / size];
	AUTO_FREE double *precision = matrix_product(levels->precision, response, size);
	transpose(precision, size);
	sum_later_columns(precision, size, size);
	memcpy(weighing->jumps.precision, precision, size * size * sizeof(*precision));
}

/* Of all commits, those in the gaps from @first to @last. */
static double share_of(const struct shape_data *data, size_t first, size_t last)
{
	return (double)(data->commits[last + 1] - data->commits[first]) /
	       (double)(data->commits[data->count - 1] - data->commits[0]);
}

static void add_shape_of_one_size(struct weighing *weighing, struct change_shape shape,
				  double prior, double precision, double pull)
{
	precision += 1 / weighing->step_variance;
	shape.sizes[0] = pull / precision;
	shape.variances[0] = 1 / precision;
	shape.weight =
		log(prior) + (pull * shape.sizes[0] - log(precision * weighing->step_variance)) / 2;
	*ARRAY_PUSH(weighing->shapes, weighing->shape_count) = shape;
}

static void add_two_steps(struct weighing *weighing, size_t first, size_t second, double prior)
{
	const double *precision = weighing->jumps.precision, *pull = weighing->jumps.pull;
	double variance = weighing->step_variance;
	double one = precision[first * weighing->size + first] + 1 / variance;
	double other = precision[second * weighing->size + second] + 1 / variance;
	double both = precision[first * weighing->size + second];
	double determinant = one * other - both * both;
	struct change_shape shape = { TWO_STEPS,
				      first,
				      second,
				      { (other * pull[first] - both * pull[second]) / determinant,
					(one * pull[second] - both * pull[first]) / determinant },
				      { other / determinant, one / determinant } };
	shape.weight = log(prior) + (pull[first] * shape.sizes[0] + pull[second] * shape.sizes[1] -
				     log(determinant * variance * variance)) /
					    2;
	*ARRAY_PUSH(weighing->shapes, weighing->shape_count) = shape;
}

/* Half of all slides are taken to begin at the good end or before, and half to reach the bad. */
static double chance_of_edge(const struct shape_data *data, size_t build, size_t end)
{
	return (build == end ? 0.5 : 0) +
	       share_of(data, build ? build - 1 : 0, MIN(build, data->count - 2)) / 4;
}

static void add_slides_from(struct weighing *weighing, size_t first, double prior)
{
	const struct shape_data *data = weighing->data;
	double precision = 0, pull = 0;
	for (size_t last = first; last + 1 < data->count; last++) {
		double share = share_of(data, last, last), whole = share_of(data, first, last);
		pull += share * weighing->jumps.pull[last];
		for (size_t gap = first; gap <= last; gap++)
			precision += (gap == last ? 1 : 2) * share * share_of(data, gap, gap) *
				     weighing->jumps.precision[gap * data->count + last];
		if (last > first &&
		    data->commits[last + 1] - data->commits[first] >= LEAST_SLIDE_COMMITS)
			add_shape_of_one_size(
				weighing, (struct change_shape){ SLIDE, first, last },
				prior * chance_of_edge(data, first, 0) *
					chance_of_edge(data, last + 1, data->count - 1),
				precision / whole / whole, pull / whole);
	}
}

static void list_shapes(struct weighing *weighing)
{
	const struct shape_data *data = weighing->data;
	const double *prior = priors[memchr(data->has_step, true, data->count) != NULL];
	ARRAY_PUSH(weighing->shapes, weighing->shape_count)->weight = log(prior[NO_STEP]);
	for (size_t gap = 0; gap + 1 < data->count; gap++) {
		add_slides_from(weighing, gap, prior[SLIDE]);
		if (data->has_step[gap])
			continue;
		double share = share_of(data, gap, gap);
		add_shape_of_one_size(weighing, (struct change_shape){ ONE_STEP, gap, gap },
				      prior[ONE_STEP] * share,
				      weighing->jumps.precision[gap * data->count + gap],
				      weighing->jumps.pull[gap]);
		for (size_t later = gap + 1; later + 1 < data->count; later++)
			if (!data->has_step[later])
				add_two_steps(weighing, gap, later,
					      prior[TWO_STEPS] * 2 * share *
						      share_of(data, later, later));
	}
	struct change_shape *shapes = weighing->shapes, *end = shapes + weighing->shape_count;
	double most = -INFINITY, sum = 0;
	for (const struct change_shape *shape = shapes; shape < end; shape++)
		most = fmax(most, shape->weight);
	for (struct change_shape *shape = shapes; shape < end; shape++)
		sum += shape->weight = exp(shape->weight - most);
	for (struct change_shape *shape = shapes; shape < end; shape++)
		shape->weight /= sum;
}

/* Rounds that say little of a size do not make it a small one. */
static double chance_to_exceed(const struct change_shape *shape, size_t which, double limit)
{
	double size = shape->sizes[which], deviation = sqrt(shape->variances[which]);
	if (!(deviation > 0) || shape->weight < NEGLIGIBLE)
		return 0;
	return normal_tail((limit - size) / deviation) + normal_tail((limit + size) / deviation);
}

static void sum_odds(const struct weighing *weighing, struct shape_odds *odds)
{
	const struct shape_data *data = weighing->data;
	double minor = MINOR_SHARE * fabs(data->change), best_slide = 0;
	for (size_t i = 0; i < weighing->shape_count; i++) {
		const struct change_shape *shape = &weighing->shapes[i];
		double weight = shape->weight;
		odds->none += weight * (1 - chance_to_exceed(shape, 0, minor)) *
			      (1 - chance_to_exceed(shape, 1, minor));
		double first = chance_to_exceed(shape, 0, minor / 2);
		double second = chance_to_exceed(shape, 1, minor / 2);
		if (shape->kind != SLIDE) {
			odds->first_step[shape->first] += weight * first;
			odds->first_step[shape->second] += weight * (1 - first) * second;
			odds->any_step[shape->first] += weight * first;
			odds->any_step[shape->second] += weight * second;
			odds->two_steps += weight * first * second;
			continue;
		}
		odds->slide += weight *= first;
		for (size_t gap = shape->first; gap <= shape->second; gap++)
			odds->slide_share[gap] += weight * share_of(data, gap, gap) /
						  share_of(data, shape->first, shape->second);
		if (weight > best_slide) {
			best_slide = weight;
			odds->slide_from = shape->first;
			odds->slide_to = shape->second + 1;
		}
	}
}

/* Of the jumps in the gaps, between the shapes. */
static double *covariance_of_jumps(const struct weighing *weighing)
{
	const struct shape_data *data = weighing->data;
	size_t size = weighing->size;
	double *covariance = xcalloc(size * size, sizeof(*covariance));
	double means[SHAPES_MAX_BUILDS] = { 0 };
	for (size_t index = 0; index < weighing->shape_count; index++) {
		const struct change_shape *shape = &weighing->shapes[index];
		if (shape->weight < NEGLIGIBLE)
			continue;
		double jumps[SHAPES_MAX_BUILDS] = { 0 };
		jumps[shape->first] = shape->sizes[0];
		jumps[shape->second] += shape->sizes[1];
		for (size_t gap = shape->first; gap <= shape->second && shape->kind == SLIDE; gap++)
			jumps[gap] = shape->sizes[0] * share_of(data, gap, gap) /
				     share_of(data, shape->first, shape->second);
		for (size_t i = shape->first; i <= shape->second; i++) {
			means[i] += shape->weight * jumps[i];
			for (size_t j = shape->first; j <= shape->second && jumps[i] != 0; j++)
				covariance[i * size + j] += shape->weight * jumps[i] * jumps[j];
		}
	}
	for (size_t i = 0; i < size * size; i++)
		covariance[i] -= means[i / size] * means[i % size];
	return covariance;
}

static void choose_pair(struct weighing *weighing, size_t required, struct shape_odds *odds)
{
	size_t size = weighing->size;
	AUTO_FREE double *of_jumps = covariance_of_jumps(weighing);
	AUTO_FREE double *half = matrix_product(weighing->response, of_jumps, size);
	transpose(half, size);
	AUTO_FREE double *of_levels = matrix_product(weighing->response, half, size);
	double most = -INFINITY;
	for (size_t a = 0; a < size; a++) {
		for (size_t b = a + 1; b < size; b++) {
			double variance = of_levels[a * size + a] + of_levels[b * size + b] -
					  2 * of_levels[a * size + b];
			if (variance <= most || (required < size && a != required && b != required))
				continue;
			most = variance;
			odds->best_a = a;
			odds->best_b = b;
		}
	}
}

void shapes_weigh(const struct shape_data *data, size_t required, struct shape_odds *odds)
{
	*odds = (struct shape_odds){ .best_b = data->count - 1 };
	AUTO_FREE double *weights = xcalloc(data->difference_count + 1, sizeof(*weights));
	double noise = find_noise(data, weights, odds->levels);
	double low = fmin(data->change, 0), high = fmax(data->change, 0);
	for (size_t i = 0; i < data->count; i++) {
		low = fmin(low, odds->levels[i]);
		high = fmax(high, odds->levels[i]);
	}
	CLEANUP(weighing_deinit)
	struct weighing weighing = { data, data->count, (high - low) * (high - low) };
	struct evidence_form levels;
	sum_differences(data, weights, 1 / (noise * noise), &levels);
	turn_to_jumps(&weighing, &levels);
	list_shapes(&weighing);
	sum_odds(&weighing, odds);
	choose_pair(&weighing, required, odds);
}
