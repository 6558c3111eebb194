/* What the "report" of every format does alike. A page is the output of other commands, arranged:
 * it measures nothing of its own. It is passed on, so it names files without their folders. */
#pragma once

#include "console/command.h"
#include "report/report.h"

extern const struct command_option option_page;

/* Names the captures that the query covers, and the range. @what is one of them: "A kernel trace".
 * @details may be NULL, or hold for each side a phrase or NULL: "on llvmpipe". */
void page_set_title(struct report *page, const struct query *query, const char *what,
		    char *const details[2]);

/* Those of the captures that the query covers. */
void page_add_warnings(struct report *page, const struct query *query);

/* Moves @part to the page, under a heading, unless it is empty. */
void page_add_section(struct report *page, const char *heading, struct report *part);

/* Moves an explanation there, with its causes as bars too. */
void page_add_difference(struct report *page, struct report *explanation);

/* Saves @page where option_page says: as Markdown if that ends in ".md", else as HTML. */
MUST_CHECK struct error *query_save_page(const struct query *query, const struct report *page,
					 struct report *report);
