#include "stats/percentile.h"

#include <math.h>
#include <sys/param.h>

#define MILLION 1000000

struct percentile_rank percentile_rank(size_t count, double percent)
{
	uint64_t position = (uint64_t)(count - 1) * (uint64_t)llround(percent * 10000);
	return (struct percentile_rank){ position / MILLION, position % MILLION };
}

static int64_t percentile_between(struct percentile_rank rank, int64_t low, int64_t high)
{
	/* In two parts and unsigned, so that no gap is too wide. */
	uint64_t gap = (uint64_t)high - (uint64_t)low;
	return (uint64_t)low + gap / MILLION * rank.millionths +
	       (gap % MILLION * rank.millionths + MILLION / 2) / MILLION;
}

/* Moves the samples up to @limit to the front, and counts them. It has no branch to mispredict. */
static size_t partition(int64_t *samples, size_t count, int64_t limit)
{
	size_t front = 0;
	for (size_t i = 0; i < count; i++) {
		int64_t sample = samples[i];
		samples[i] = samples[front];
		samples[front] = sample;
		front += sample <= limit;
	}
	return front;
}

/* The median of three samples from scattered places, which no ordinary pattern defeats. */
static int64_t choose_pivot(const int64_t *samples, size_t count, uint64_t *state)
{
	int64_t picks[3];
	for (int i = 0; i < 3; i++) {
		*state = *state * UINT64_C(6364136223846793005) + 1;
		picks[i] = samples[(*state >> 24) % count];
	}
	return MAX(MIN(picks[0], picks[1]), MIN(MAX(picks[0], picks[1]), picks[2]));
}

int64_t select_nth(int64_t *samples, size_t count, size_t index)
{
	uint64_t state = count;
	while (count > 1) {
		int64_t pivot = choose_pivot(samples, count, &state);
		size_t front = partition(samples, count, pivot);
		if (front == count) {
			/* The pivot is the greatest: set apart all that equal it. */
			front = pivot == INT64_MIN ? 0 : partition(samples, count, pivot - 1);
			if (index >= front)
				return pivot;
		}
		if (index < front) {
			count = front;
		} else {
			samples += front;
			count -= front;
			index -= front;
		}
	}
	return samples[0];
}

int64_t percentile_select(int64_t *samples, size_t count, double percent)
{
	return percentile_select_rank(samples, count, percentile_rank(count, percent));
}

int64_t percentile_select_rank(int64_t *samples, size_t count, struct percentile_rank rank)
{
	int64_t low = select_nth(samples, count, rank.index);
	if (!rank.millionths)
		return low;
	int64_t high = INT64_MAX;
	for (size_t i = rank.index + 1; i < count; i++)
		high = MIN(high, samples[i]);
	return percentile_between(rank, low, high);
}
