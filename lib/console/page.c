#include "console/page.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "console/destination.h"
#include "measures/causes.h"
#include "report/compose.h"

#define BARS 8

const struct command_option option_page = {
	.name = "file",
	.type = OPTION_FILE,
	.argument = "FILE.html",
	.help = "where the page goes; a name ending in .md gets Markdown",
	.positional = true,
	.required = true,
	.alias = "out",
};

void page_set_title(struct report *page, const struct query *query, const char *what,
		    char *const details[2])
{
	bool both = query_covers_both(query);
	STRBUF(title);
	STRBUF(subtitle);
	strbuf_adds(&title, query->captures[query_covers(query, 1)]->label);
	if (both)
		strbuf_addf(&title, " against %s", query->captures[0]->label);
	FOR_EACH_SIDE(side, query) {
		if (both)
			strbuf_addf(&subtitle, "%s is %s", side ? "; B" : "A",
				    query->captures[side]->label);
		else
			strbuf_adds(&subtitle, what);
		if (details && details[side])
			strbuf_addf(&subtitle, ", %s", details[side]);
	}
	const char *range = text_or(query->workspace->range_text, query->workspace->times.text);
	strbuf_addf(&subtitle, "%s%s.", *range ? ". Only " : "", range);
	report_set_title(page, strbuf_text(&title), strbuf_text(&subtitle));
}

void page_add_warnings(struct report *page, const struct query *query)
{
	FOR_EACH_SIDE(side, query) {
		const struct capture *capture = query->captures[side];
		for (size_t i = 0; i < capture->warnings.count; i++) {
			const char *warning = capture->warnings.items[i];
			const char *rest = text_after(warning, capture->path);
			report_warning(page, "%s%s", rest ? capture->label : "",
				       rest ? rest : warning);
		}
	}
}

void page_add_section(struct report *page, const char *heading, struct report *part)
{
	if (part->count)
		report_heading(page, "%s", heading);
	report_drop_repeats(part);
	report_take(page, part, ITEMS_ALL);
}

void page_add_difference(struct report *page, struct report *explanation)
{
	AUTO(report) *part = report_create();
	const struct table *table = report_shown_table(explanation, "causes");
	if (table && table->row_count) {
		const struct causes causes = { table_cell(table, 0, "kind").text,
					       table_cell(table, 0, "clock").text };
		AUTO_FREE char *title = table->title
						? xasprintf("%s, B - A", table->title)
						: xasprintf("By %s: %s time, B - A", causes.kind,
							    causes_clock_name(&causes));
		report_bars(part, table,
			    (struct bar_options){ title, "name", "delta_ns", BARS, COLOR_RED,
						  COLOR_GREEN });
	}
	report_take(part, explanation, ITEMS_ALL);
	page_add_section(page, "Difference", part);
}

struct error *query_save_page(const struct query *query, const struct report *page,
			      struct report *report)
{
	const char *path;
	TRY(interrupt_check());
	TRY(query_destination(query, &option_page, NULL, &path));
	bool markdown = text_ends_with(path, ".md");
	TRY(report_save(page, markdown ? REPORT_MARKDOWN : REPORT_HTML, path));
	warn_of_ending(path, markdown ? ".md" : ".html", report);
	report_note(report, "Wrote %s.", path);
	return NULL;
}
