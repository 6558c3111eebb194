/* Columns and cells that read the same in the tables of every part. */
#pragma once

#include "base/text.h"
#include "report/report.h"
#include "stats/duration_stats.h"

/* Which capture a row is of. In a sided table it comes first, and people see it only where there
 * are two. */
#define LABEL_COLUMN                                                                               \
	{                                                                                          \
		"label", "capture"                                                                 \
	}
struct table *report_sided_table(struct report *report, const struct table_schema *schema,
				 size_t sides);

/* When something began, counted from the origin. */
#define MOMENT_COLUMN                                                                              \
	{                                                                                          \
		"start_ns", "at", UNIT_MOMENT                                                      \
	}

/* A struct duration_stats, without its count and total. */
#define STATS_COLUMNS                                                                              \
	{ "mean_ns", "mean", UNIT_NS }, { "min_ns", "min", UNIT_NS, FOR_PROGRAMS },                \
		{ "p50_ns", "p50", UNIT_NS }, { "p95_ns", "p95", UNIT_NS, .use = USE_LOW },        \
		{ "p99_ns", "p99", UNIT_NS },                                                      \
	{                                                                                          \
		"max_ns", "max", UNIT_NS                                                           \
	}
#define STATS_CELL(stats, member) cell_if((stats).count, cell_int((stats).member))
#define STATS_CELLS(stats)                                                                         \
	STATS_CELL(stats, mean_ns), STATS_CELL(stats, min_ns), STATS_CELL(stats, p50_ns),          \
		STATS_CELL(stats, p95_ns), STATS_CELL(stats, p99_ns), STATS_CELL(stats, max_ns)

/* @part as a percentage of @whole; not measured if that is 0. */
static inline struct cell cell_share(int64_t part, int64_t whole)
{
	return cell_if(whole, cell_real(100.0 * (double)part / (double)(whole ? whole : 1) + 0.0));
}

/* A share in a sentence reads as it does in a table. */
#define PERCENT_TEXT(pct) (quantity_text(pct, UNIT_PERCENT).text)

/* "(3 others)": the name of a row that holds the rest. */
struct short_text others_text(size_t count);
bool is_others_text(const char *text);

/* People do not see a finished table that has no rows. */
static inline void table_hide_if_empty(struct table *table)
{
	if (!table->row_count)
		table->schema.audience = audience_has(table->schema.audience, FOR_PROGRAMS)
						 ? FOR_PROGRAMS
						 : FOR_NOBODY;
}

/* Hides from people a finished table if it is empty, or else its columns that are. */
void table_tidy(struct table *table);
