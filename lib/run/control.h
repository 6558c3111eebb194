/* Holding a board steady: pinned clocks, and waiting until it is cool and idle. All is opt-in. */
#pragma once

#include "remote/lease.h"
#include "results/manifest.h"

/* Whether the config asks for any of this. */
bool control_is_wanted(const struct control_config *control);

/* Pins and reads back. The watchdog restores the old limits. @pinned gets each new frequency. */
MUST_CHECK struct error *control_pin(struct lease *lease, const struct control_config *control,
				     struct readings *pinned);

/* If the wait times out, the run goes ahead, and @flags gets the reason to doubt it. */
MUST_CHECK struct error *control_wait(struct lease *lease, const struct control_config *control,
				      struct strlist *flags);
