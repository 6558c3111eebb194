/* Which rows a command lists, by f= and n=, and what it says of the others. */
#pragma once

#include "console/command.h"
#include "report/report.h"

/* The zero value is everything. */
struct selection {
	bool filtered;
	int64_t limit;
};

extern const struct command_option option_filter;
struct selection query_selection(const struct query *query);

/* Whether @name passes option_filter. */
static inline bool query_wants(const struct query *query, const char *name)
{
	return query_matches(query, &option_filter, name);
}

/* Returns how many of the @count @things that passed the filter are to be shown. Adds a note if
 * that is not all, or if there are none. */
size_t selection_count(struct selection selection, size_t count, const char *things,
		       struct report *report);

/* The same for the rows of @table from @first on, of which it drops the rest. */
void selection_cut(struct selection selection, struct table *table, size_t first,
		   const char *things, struct report *report);

/* s=time|duration: its integer is 0 for the order of time. */
extern const struct command_option option_list_order;

/* For lists as long as a capture: at the prompt they are cut short, unless n says otherwise. */
struct selection query_long_selection(const struct query *query);
