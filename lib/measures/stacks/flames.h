/*
 * Stacks as flame graphs. Unnamed frames of one library that call each other are drawn as one. Of a
 * stack that is too deep to draw, the middle is left out.
 */
#pragma once

#include "measures/stacks/function_causes.h"
#include "report/flame.h"

/* The mean of the @runs whose sum @stacks is. */
struct flame *flame_of_stacks(const struct stacks *stacks, size_t runs, const char *title);

/*
 * Both sides as @causes has them, so a function's frames add up to its row of that table, and have
 * a strong colour only if its change is significant. Threads are left out: their names, and which
 * of a pool does what, differ between runs.
 */
struct flame *flame_of_causes(const struct function_causes *causes, const char *title);
