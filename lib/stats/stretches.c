/*
 * Circular binary segmentation: again and again, take from some stretch the part that differs most
 * from the rest of it, as measured by the fall in the squared error around the stretches' means.
 */
#include "stats/stretches.h"

#include <math.h>
#include <sys/param.h>

/* A part must be worth this share of the sum of all magnitudes. */
#define MIN_SHARE 0.02
/* And lower the squared error by this many times log(count) variances. */
#define MIN_GAIN 3.0

struct proposal {
	struct level_stretch part;
	double gain;  /* 0 if there is nothing to take */
	double error; /* of the whole stretch, as it is */
};

/* @excess is the part's sum beyond the stretch's mean. */
static void consider(struct proposal *best, struct level_stretch whole, struct level_stretch part,
		     double excess, double min_excess)
{
	double length = (double)(part.end - part.begin), all = (double)(whole.end - whole.begin);
	if (length == 0 || length == all || fabs(excess) < min_excess)
		return;
	double gain = excess * excess * all / (length * (all - length));
	if (gain > best->gain) {
		best->part = part;
		best->gain = gain;
	}
}

/* Tries the one value furthest from the mean, and the parts that end at the extremes of the
 * running sum of deviations. */
static struct proposal propose(const int64_t *values, struct level_stretch whole, double min_excess)
{
	int64_t total = 0;
	for (size_t i = whole.begin; i < whole.end; i++)
		total += values[i];
	double mean = (double)total / (double)(whole.end - whole.begin);

	struct proposal best = { 0 };
	double sum = 0, low = 0, high = 0, furthest = 0;
	size_t at_low = whole.begin, at_high = whole.begin, at_furthest = whole.begin;
	for (size_t i = whole.begin; i < whole.end; i++) {
		double deviation = (double)values[i] - mean;
		best.error += deviation * deviation;
		sum += deviation;
		if (sum < low) {
			low = sum;
			at_low = i + 1;
		} else if (sum > high) {
			high = sum;
			at_high = i + 1;
		}
		if (fabs(deviation) > furthest) {
			furthest = fabs(deviation);
			at_furthest = i;
		}
	}
	consider(&best, whole, (struct level_stretch){ at_furthest, at_furthest + 1 }, furthest,
		 min_excess);
	consider(&best, whole, (struct level_stretch){ whole.begin, at_low }, low, min_excess);
	consider(&best, whole, (struct level_stretch){ whole.begin, at_high }, high, min_excess);
	consider(&best, whole, (struct level_stretch){ MIN(at_low, at_high), MAX(at_low, at_high) },
		 high - low, min_excess);
	return best;
}

size_t stretches_find(const int64_t *values, size_t count, struct level_stretch out[MAX_STRETCHES])
{
	if (!count)
		return 0;
	double min_excess = 0;
	for (size_t i = 0; i < count; i++)
		min_excess += MIN_SHARE * fabs((double)values[i]);
	out[0] = (struct level_stretch){ 0, count };
	struct proposal proposals[MAX_STRETCHES] = { propose(values, out[0], min_excess) };
	size_t found = 1;
	while (found + 2 <= MAX_STRETCHES) {
		size_t best = 0;
		double error = 0;
		for (size_t i = 0; i < found; i++) {
			error += proposals[i].error;
			best = proposals[i].gain > proposals[best].gain ? i : best;
		}
		double gain = proposals[best].gain, variance = (error - gain) / (double)count;
		if (gain == 0 || gain <= MIN_GAIN * log((double)count) * variance)
			break;
		struct level_stretch whole = out[best], part = proposals[best].part;
		const struct level_stretch sides[] = { { whole.begin, part.begin },
						       { part.end, whole.end } };
		out[best] = part;
		proposals[best] = propose(values, part, min_excess);
		for (int i = 0; i < 2; i++) {
			if (sides[i].begin < sides[i].end) {
				out[found] = sides[i];
				proposals[found++] = propose(values, sides[i], min_excess);
			}
		}
	}
	return found;
}
