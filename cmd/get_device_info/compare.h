/* What differs between two files of one kind: hardware descriptions, or records of one type. */
#pragma once

#include "base/strlist.h"
#include "report/report.h"

/* People get a line for each difference, and programs the table "differences". */
MUST_CHECK struct error *descriptions_compare(const char *path_a, const char *path_b,
					      struct strlist *warnings, struct report *report);
