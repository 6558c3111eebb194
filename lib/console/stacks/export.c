#include "console/stacks/flame.h"
#include "formats/folded/folded.h"

static const struct table_column columns[] = {
	{ "label" }, { "file" }, { "stacks", "stacks", UNIT_COUNT }, { 0 }
};

static struct error *save(const struct view *view, const char *path, struct report *report)
{
	int64_t lines;
	TRY(folded_save(view->stacks, path, &lines));
	struct table *table =
		report_table(report, &(struct table_schema){ "export", columns, FOR_PROGRAMS });
	TABLE_ADD(table, cell_text(view->label), cell_text(path), cell_int(lines));
	report_note(report, "Wrote %s: %" PRId64 " stacks of %s.%s", path, lines, view->label,
		    view->stacks->facts.in_ns ? " Their weights are nanoseconds of CPU time." : "");
	return NULL;
}

const struct contribution stacks_export = {
	.help = "A name that ends in .folded gets the CPU stacks, one a line with its weight, as\n"
		"flamegraph.pl, inferno and speedscope read them.",
	.ending = ".folded",
	.save = save,
};
