/*
 * Ctrl-C as an error rather than a death. The handler only takes note; long loops ask, and unwind
 * through their ordinary cleanup.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* From now on @signal_number is noted, and breaks blocking calls. An ignored SIGHUP stays so. */
void interrupt_catch(int signal_number);

/* The same for SIGINT, SIGTERM and SIGHUP. */
void interrupt_catch_all(void);

/* How many signals have come. Cleanup goes on after one, and gives up at a second. */
int interrupt_count(void);
void interrupt_clear(void);

/* An ERROR_INTERRUPTED if a signal has come, else NULL. */
MUST_CHECK struct error *interrupt_check(void);
MUST_CHECK struct error *interrupt_sleep(int64_t duration_ns);
