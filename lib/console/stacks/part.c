#include "console/part.h"

const struct part_console stacks_console = {
	.title = "CPU stacks",
};
