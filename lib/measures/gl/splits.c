#include "measures/gl/splits.h"

#include "measures/gl/programs.h"
#include "stats/stretches.h"

static int by_size(const void *a, const void *b)
{
	const struct split_part *left = a, *right = b;
	int64_t left_ns = llabs(split_part_delta(left)), right_ns = llabs(split_part_delta(right));
	if (left_ns != right_ns)
		return left_ns < right_ns ? 1 : -1;
	return (left->first > right->first) - (left->first < right->first);
}

static struct time_split sorted(struct time_split split)
{
	if (split.count)
		qsort(split.parts, split.count, sizeof(*split.parts), by_size);
	return split;
}

struct time_split split_by_program(const struct view views[2], enum clock clock)
{
	PROGRAMS(a, &views[0]);
	PROGRAMS(b, &views[1]);
	const struct programs *sides[] = { &a, &b };
	struct time_split split = { 0 };
	for (size_t next[2] = { 0 }; next[0] < a.count || next[1] < b.count;) {
		int64_t ids[2];
		for (int side = 0; side < 2; side++)
			ids[side] = next[side] < sides[side]->count
					    ? (int64_t)sides[side]->items[next[side]].id
					    : INT64_MAX;
		struct split_part *part = ARRAY_PUSH(split.parts, split.count);
		part->first = part->last = MIN(ids[0], ids[1]);
		for (int side = 0; side < 2; side++) {
			part->measured[side] = true; /* a program without calls took no time */
			if (ids[side] != part->first)
				continue;
			const struct program_total *program = &sides[side]->items[next[side]++];
			part->total_ns[side] = program->total_ns[clock];
			part->measured[side] = program->samples[clock];
			part->maybe_reused |= program->maybe_reused;
		}
	}
	return sorted(split);
}

static int64_t sum_at(const struct frames *frames, size_t index, enum clock clock)
{
	return index < frames->count ? frames->items[index].sum_ns[clock] : UNMEASURED;
}

static void add_stretch(struct time_split *split, const struct frames frames[2], enum clock clock,
			struct level_stretch stretch)
{
	struct split_part *part = ARRAY_PUSH(split->parts, split->count);
	part->first = frames->first + stretch.begin;
	part->last = frames->first + stretch.end - 1;
	for (size_t i = stretch.begin; i < stretch.end; i++) {
		for (int side = 0; side < 2; side++) {
			int64_t ns = sum_at(&frames[side], i, clock);
			part->total_ns[side] += measured_or_zero(ns);
			part->measured[side] |= ns != UNMEASURED;
		}
	}
}

struct time_split split_by_frames(const struct frames frames[2], enum clock clock)
{
	size_t shared = MIN(frames[0].count, frames[1].count);
	size_t all = MAX(frames[0].count, frames[1].count);
	AUTO_FREE int64_t *deltas = xcalloc(shared + 1, sizeof(*deltas));
	for (size_t i = 0; i < shared; i++)
		deltas[i] = measured_or_zero(sum_at(&frames[1], i, clock)) -
			    measured_or_zero(sum_at(&frames[0], i, clock));
	struct level_stretch stretches[MAX_STRETCHES];
	size_t count = stretches_find(deltas, shared, stretches);
	struct time_split split = { 0 };
	for (size_t i = 0; i < count; i++)
		add_stretch(&split, frames, clock, stretches[i]);
	if (shared < all)
		add_stretch(&split, frames, clock, (struct level_stretch){ shared, all });
	return sorted(split);
}

void split_deinit(struct time_split *split)
{
	free(split->parts);
}
