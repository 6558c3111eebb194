/* What keeps a recording of stacks from telling all, and what to do about it. */
#pragma once

#include "model/stacks.h"
#include "report/report.h"

#define NAMES_ADVICE "give its unstripped binary or debug file with -symbols DIR"
#define GENERATED_ADVICE "it has names only if the program writes /tmp/perf-PID.map"
#define COPIES_ADVICE "record with -stack-copies"

/* Whether so few stacks reach their root that callers and totals mislead. */
bool stacks_are_broken(const struct stacks *stacks);

/* Adds warnings on the figures, and notes. Each begins with @label. */
void stacks_add_hints(const struct stacks *stacks, const char *label, struct report *report);
