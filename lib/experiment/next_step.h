/* What to try once all runs have gone well: a command that can be pasted as it is. */
#pragma once

#include "experiment/store.h"

void next_step_note(const struct store *store, bool has_causes);
