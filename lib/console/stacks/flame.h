/* Stacks as a flame graph, and for other tools that draw one. */
#pragma once

#include "console/part.h"

extern const struct contribution stacks_export;
