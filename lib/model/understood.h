/*
 * The rule of every reader: what it does not understand is counted and shown, and a file that is
 * mostly not understood is an error, since figures from the rest would pass for the whole.
 *
 * What a reader knows and has no use for is understood: another program's output in a log, or an
 * event of another kind.
 */
#pragma once

#include "base/error.h"

#include <inttypes.h>

/*
 * "@file: 3 of its 5 @things are not understood" and then @detail, which says where or why. @file
 * is NULL where the caller names it.
 */
MUST_CHECK struct error *require_mostly_understood(const char *file, uint64_t understood,
						   uint64_t others, const char *things,
						   const char *detail, ...) PRINTF(5, 6);
