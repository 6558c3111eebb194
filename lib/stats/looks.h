/*
 * When a growing sample is tested. A test after every round would raise false alarms, so there are
 * a few looks, planned beforehand, whose levels add up to the one of a single test. The intervals
 * of all looks then hold at once, and it does not matter by what rule one of them is the last.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct planned_look {
	int64_t round; /* after which it is taken */
	double level;  /* its chance of a false alarm */
};

/* In the order of their rounds. There are none where the number of rounds is fixed. */
struct looks {
	struct planned_look *items;
	size_t count;
};

/* The last is after @most_rounds, and their levels add up to @level. */
struct looks looks_plan(int64_t most_rounds, double level);
void looks_deinit(struct looks *looks);

static inline int64_t looks_last_round(const struct looks *looks)
{
	return looks->count ? looks->items[looks->count - 1].round : 0;
}

/* The first that is taken after @round or a later one; NULL if there is none. */
const struct planned_look *looks_next(const struct looks *looks, int64_t round);

/* The same, but the last for a round beyond all. There must be one. */
const struct planned_look *looks_judging(const struct looks *looks, int64_t round);
