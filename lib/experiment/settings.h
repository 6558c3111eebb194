/*
 * What decides a side's numbers, so that runs made under other settings are not mixed with them.
 * Every config key counts unless its row says otherwise. The board's address does not, since a
 * board may come back under another.
 */
#pragma once

#include "experiment/plan.h"

/* Fills in the record's settings and their hash. Neither gives a secret away. */
void settings_record(const struct plan *plan, const struct side *side, struct side_record *record);

/* Fails, naming the keys, unless the side would be run as @earlier was. */
MUST_CHECK struct error *settings_compare(const struct plan *plan, const struct side *side,
					  const struct side_record *now,
					  const struct side_record *earlier);
