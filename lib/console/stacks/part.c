#include "console/stacks/flame.h"

const struct part_console stacks_console = {
	.title = "CPU stacks",
	.to = { [EXPORT] = &stacks_export },
};
