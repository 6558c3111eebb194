/* A board's temperatures, frequencies and counters at one moment, as sysfs.sh names them. */
#pragma once

#include "remote/lease.h"
#include "results/manifest.h"

#include <math.h>

/* As lease_begin_script(), with the functions of sysfs.sh. */
void board_state_begin_script(const struct lease *lease, struct strbuf *script);

MUST_CHECK struct error *board_state_read(struct lease *lease, struct readings *state);

/* Takes the "NAME NUMBER" lines of @text, and passes over any other. */
void board_state_parse(const char *text, struct readings *state);

/* These three give NaN for what the board does not tell. */
double board_state_value(const struct readings *state, const char *name);
double board_state_celsius(const struct readings *state); /* of the hottest zone */
double board_state_load_pct(const struct readings *before, const struct readings *after);

/* Adds a flag if @now shows that the board was held back since @start, unless @flags has one. */
void board_state_flag_throttling(const struct readings *start, const struct readings *now,
				 const struct readings *pinned, struct strlist *flags);
