/* A page is the output of other commands, arranged: it measures nothing of its own. It is passed
 * on, so it names files without their folders. */
#pragma once

#include "console/command.h"

#define PAGE_BARS 8
#define PAGE_ROWS 10

/* What a part adds to. Only the lead of the leading part opens the page; that of another opens its
 * own sections. */
struct page {
	struct report *lead, *body;
	struct report *absent; /* remarks on what was not recorded, for the end */
	char *details[2];      /* for the subtitle, by side: "on llvmpipe" */
};

/* Moves @section to the body, under a heading, unless it is empty. */
void page_add_section(struct page *page, const char *heading, struct report *section);
/* The same for what a command adds, whose findings go to the lead. */
MUST_CHECK struct error *page_add_command(struct page *page, const char *heading,
					  const struct command *command, const struct query *query);

extern const struct command_option option_page;
/* By its ending, ".md". Any other page is HTML. */
bool query_page_is_markdown(const struct query *query);
/* Saves @page where option_page says. */
MUST_CHECK struct error *query_save_page(const struct query *query, const struct report *page,
					 struct report *report);

/* What show-prof and explain add. */
MUST_CHECK struct error *show_prof_add(const struct query *query, struct report *report);
MUST_CHECK struct error *explain_add(const struct query *query, struct report *report);
