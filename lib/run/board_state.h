/* A board's temperatures, frequencies and counters at one moment, as sysfs.sh names them. */
#pragma once

#include "remote/lease.h"
#include "results/manifest.h"

#include <math.h>

/* As lease_begin_script(), with the functions of sysfs.sh. */
void board_state_begin_script(const struct lease *lease, struct strbuf *script);

MUST_CHECK struct error *board_state_read(struct lease *lease, struct readings *state);

/* The same in two steps, as part of another script for the kept shell: the lines to add, and
 * what they printed. The board is asked again only if a clock seems to be held down. */
void board_state_add_sampling(struct lease *lease, struct strbuf *script);
MUST_CHECK struct error *board_state_take(struct lease *lease, const char *sample,
					  struct readings *state);

/* Whether the board tells enough for that ever to happen. */
bool board_state_may_need_second_look(const struct readings *state);

/* Takes the "NAME NUMBER" lines of @text, and passes over any other. Raw readings are worked into
 * "idle_ticks", "busy_ticks", "power_uw:SUPPLY" and "gpu_hz:CARD". */
void board_state_parse(const char *text, struct readings *state);

/* Adds "cpu_held_khz:POLICY" to @now where the real clock stayed well below one and the same
 * request in both samples. In one alone, the clock may just be on its way. */
void board_state_note_held_clocks(const struct readings *previous, struct readings *now);

/* These three give NaN for what the board does not tell. */
double board_state_value(const struct readings *state, const char *name);
double board_state_celsius(const struct readings *state); /* of the hottest sensor */
double board_state_load_pct(const struct readings *before, const struct readings *after);

/* Adds a flag if @now shows that the board was held back since @start, unless @flags has one. */
void board_state_flag_throttling(const struct readings *start, const struct readings *now,
				 const struct readings *pinned, struct strlist *flags);
