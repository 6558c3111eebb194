#include "report/columns.h"

#include "base/clock.h"

#include <inttypes.h>

struct table *report_sided_table(struct report *report, const struct table_schema *schema,
				 size_t sides)
{
	struct table *table = report_table(report, schema);
	table->columns[0].audience = sides > 1 ? FOR_ALL : FOR_PROGRAMS;
	return table;
}

struct short_text moment_text(int64_t ns)
{
	struct short_text moment;
	snprintf(moment.text, sizeof(moment.text), "%s%" PRId64 ".%06" PRId64 "s",
		 ns < 0 ? "-" : "", imaxabs(ns / NS_PER_S), imaxabs(ns % NS_PER_S / NS_PER_US));
	return moment;
}

struct short_text others_text(size_t count)
{
	struct short_text others;
	snprintf(others.text, sizeof(others.text), "(%zu other%s)", count, count == 1 ? "" : "s");
	return others;
}
