/* The lines of -check: each thing that was tried, and how to mend it if it failed. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

struct checklist {
	size_t failures;
};

void checklist_add(struct checklist *list, bool good, const char *what, const char *format, ...)
	PRINTF(4, 5);

/* Adds what @err says, if there is one, and destroys it. Returns whether there was. */
bool checklist_failed(struct checklist *list, const char *what, struct error *err);
