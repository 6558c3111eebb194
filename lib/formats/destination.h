/* The file that a command writes. */
#pragma once

#include "formats/command.h"
#include "report/report.h"

/* The value of @option, else @fallback. Fails if that is one of the open captures. */
MUST_CHECK struct error *query_destination(const struct query *query,
					   const struct command_option *option,
					   const char *fallback, const char **path);

/* out=FILE: see query_save_plot(). */
extern const struct command_option option_picture;

/* Saves @plot where option_picture says, else as @fallback, and shows it to a person at the prompt.
 */
MUST_CHECK struct error *query_save_plot(const struct query *query, const struct plot *plot,
					 const char *fallback, struct report *report);

/* The operands of "report" and "export". */
extern const struct command_option option_page, option_trace;

/* Adds the capture's warnings. A page is passed on, so it names the file without its folders. */
void page_add_warnings(const struct capture *capture, struct report *page);

/* Saves @page where option_page says: as Markdown if that ends in ".md", else as HTML. */
MUST_CHECK struct error *query_save_page(const struct query *query, const struct report *page,
					 struct report *report);
