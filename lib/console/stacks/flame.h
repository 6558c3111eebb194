/* Stacks as a flame graph, and for other tools that draw one. */
#pragma once

#include "console/part.h"

extern const struct command flame_command, directory_flame_command;
extern const struct contribution stacks_export;

/* The section of a report's page. */
void page_add_stacks_flame(struct page *page, const struct query *query);
