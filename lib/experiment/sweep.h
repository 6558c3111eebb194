/* A sweep stands for variants: one for each value of a variable, or that many of each that there
 * is. */
#pragma once

#include "config/config.h"

#define SWEEP_MAX_VALUES 100

/* Replaces the variants of @settings, if it has a sweep. The new ones lie in @arena. */
MUST_CHECK struct error *sweep_expand(struct harvest_config *settings, struct arena *arena);
