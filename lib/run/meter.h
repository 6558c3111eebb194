/*
 * Getting the meter (onboard/meter) to a board. It lies in the lease's work directory, and goes
 * with that. A board that it cannot run on is timed by its shell, and the user is told why.
 */
#pragma once

#include "run/runner.h"

/* One try, unless it is there. An ERROR_FAILURE says why this board cannot have it. */
MUST_CHECK struct error *meter_send(struct testbed *testbed);

/* Where it then lies. The caller frees it. */
char *meter_path(const struct testbed *testbed);

/* One try. Sets the testbed's @meter, unless the shell is to time, or @runner needs no time. */
MUST_CHECK struct error *meter_provide(struct testbed *testbed, const struct runner *runner);

/* Times of the two timers cannot be compared: so if one board has to do without, all do. */
void meter_agree(struct testbed *const *testbeds, size_t count, const struct runner *runner);
