/* Which columns of a table a screen has room for, and how wide each may be. */
#pragma once

#include "report/table.h"

#define COLUMN_GAP 2

struct fit {
	size_t shown[TABLE_MAX_COLUMNS]; /* indexes of columns, from left to right */
	size_t widths[TABLE_MAX_COLUMNS];
	size_t count;
	size_t left_out[TABLE_MAX_COLUMNS]; /* but for those that hold nothing */
	size_t left_out_count;
	size_t whole_width; /* that all would take */
	bool shortens;	    /* some cells are wider than their column, and lose their middle */
	bool wraps_last;    /* cells of the last column go on below, and lose nothing */
};

/*
 * The least useful columns give way first. Names are shortened only to leave room for the few most
 * useful figures. With @columns 0 there is room for all.
 */
struct fit table_fit(const struct table *table, size_t columns);
