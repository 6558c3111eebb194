#include "stats/looks.h"

#include "base/mem.h"

/*
 * Most goes to the eleventh round, by which a change of twice the noise can be known. With a
 * look before the sixth, runs that have two speeds would too often agree by chance.
 */
static const struct planned_look early_shares[] = { { 6, 0.06 }, { 8, 0.16 }, { 11, 0.5 } };

/* Later looks lie half as far again from the start each, and share the rest equally. */
static int64_t round_after(int64_t round)
{
	return round + (round + 1) / 2;
}

struct looks looks_plan(int64_t most_rounds, double level)
{
	struct looks looks = { 0 };
	double left = level;
	int64_t round = 0;
	for (size_t i = 0; i < ARRAY_SIZE(early_shares) && early_shares[i].round < most_rounds;
	     i++) {
		round = early_shares[i].round;
		left -= level * early_shares[i].level;
		*ARRAY_PUSH(looks.items, looks.count) =
			(struct planned_look){ round, level * early_shares[i].level };
	}
	size_t early = looks.count;
	while (round && (round = round_after(round)) < most_rounds - most_rounds / 8)
		ARRAY_PUSH(looks.items, looks.count)->round = round;
	ARRAY_PUSH(looks.items, looks.count)->round = most_rounds;
	for (size_t i = early; i < looks.count; i++)
		looks.items[i].level = left / (double)(looks.count - early);
	return looks;
}

void looks_deinit(struct looks *looks)
{
	free(looks->items);
	*looks = (struct looks){ 0 };
}

const struct planned_look *looks_next(const struct looks *looks, int64_t round)
{
	for (size_t i = 0; i < looks->count; i++)
		if (looks->items[i].round >= round)
			return &looks->items[i];
	return NULL;
}

const struct planned_look *looks_judging(const struct looks *looks, int64_t round)
{
	return looks_next(looks, MIN(round, looks_last_round(looks)));
}
