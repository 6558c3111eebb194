#include "console/common/page.h"

#include "console/join.h"
#include "console/spans/commands.h"

const struct command_option option_page = {
	.name = "file",
	.type = OPTION_FILE,
	.argument = "FILE.html",
	.help = "where the page goes; a name ending in .md gets Markdown",
	.positional = true,
	.required = true,
	.alias = "out",
};

bool query_page_is_markdown(const struct query *query)
{
	return text_ends_with(query_text(query, &option_page, ""), ".md");
}

struct error *query_save_page(const struct query *query, const struct report *page,
			      struct report *report)
{
	const char *path;
	TRY(query_destination(query, &option_page, NULL, &path));
	bool markdown = text_ends_with(path, ".md");
	TRY(report_save(page, markdown ? REPORT_MARKDOWN : REPORT_HTML, path));
	warn_of_ending(path, markdown ? ".md" : ".html", report);
	report_note(report, "Wrote %s.", path);
	return NULL;
}

void page_add_section(struct page *page, const char *heading, struct report *section)
{
	if (section->count)
		report_heading(page->body, "%s", heading);
	report_drop_repeats(section);
	report_take(page->body, section, ITEMS_ALL);
}

struct error *page_add_command(struct page *page, const char *heading,
			       const struct command *command, const struct query *query)
{
	AUTO(report) *section = report_create();
	TRY(command->run(query, section));
	report_take(page->lead, section, ITEM_BIT(ITEM_FINDING));
	page_add_section(page, heading, section);
	return NULL;
}

static void page_deinit(struct page *page)
{
	report_destroy(page->lead);
	report_destroy(page->body);
	report_destroy(page->absent);
	free(page->details[0]);
	free(page->details[1]);
}

#define PAGE(name)                                                                                 \
	CLEANUP(page_deinit)                                                                       \
	struct page name = { report_create(), report_create(), report_create() }

static void set_title(struct page *page, const struct query *query, const char *what)
{
	bool both = query_covers_both(query);
	STRBUF(title);
	STRBUF(subtitle);
	strbuf_adds(&title, query_last_view(query)->label);
	if (both)
		strbuf_addf(&title, " against %s", query_first_view(query)->label);
	FOR_EACH_VIEW(view, &query->views) {
		if (both)
			strbuf_addf(&subtitle, "%s is %s", view->side ? "; B" : "A", view->label);
		else
			strbuf_adds(&subtitle, what);
		if (page->details[view->side])
			strbuf_addf(&subtitle, ", %s", page->details[view->side]);
	}
	const char *range = text_or(query->workspace->range_text, query->workspace->times.text);
	strbuf_addf(&subtitle, "%s%s.", *range ? ". Only " : "", range);
	report_set_title(page->lead, strbuf_text(&title), strbuf_text(&subtitle));
}

static void add_warnings(const struct operand *operand, unsigned parts, struct report *lead)
{
	for (size_t at = 0; at < operand->count; at++) {
		const struct capture *capture = operand->captures[at];
		const struct strlist *warnings = &capture->parts.warnings;
		for (size_t i = 0; i < warnings->count && capture_parts(capture) & parts; i++) {
			const char *rest = text_after(warnings->items[i], capture->path);
			report_warning(lead, "%s%s", rest ? capture->label : "",
				       rest ? rest : warnings->items[i]);
		}
	}
}

static void add_cause_bars(const struct table *table, struct report *section)
{
	const struct causes causes = { table_cell(table, 0, "kind").text,
				       table_cell(table, 0, "clock").text };
	AUTO_FREE char *title = table->title ? xasprintf("%s, B - A", table->title)
					     : xasprintf("By %s: %s time, B - A", causes.kind,
							 causes_clock_name(&causes));
	report_bars(section, table,
		    (struct bar_options){ title, "name", "delta_ns", PAGE_BARS, COLOR_RED,
					  COLOR_GREEN });
}

/* Of the first part that can explain. */
static struct error *add_difference(struct page *page, struct query query)
{
	unsigned parts = query.parts & parts_contributing(EXPLAIN);
	if (!parts || !query_covers_both(&query))
		return NULL;
	enum part_kind kind = __builtin_ctz(parts);
	const struct contribution *explain = part_consoles[kind]->to[EXPLAIN];
	AUTO(report) *explanation = report_create();
	query.sides = BOTH_SIDES;
	AUTO(error) *err = query_turn_to(&query, kind);
	if (!err && explain->shows && !explain->shows(query_first_view(&query)) &&
	    !explain->shows(query_last_view(&query)))
		return NULL;
	err = err ? err : explain_add(&query, explanation);
	if (err && err->kind != ERROR_FAILURE)
		return TAKE(err);
	if (err) {
		report_warning(page->lead, "The difference cannot be split: %s.", err->message);
		return NULL;
	}
	report_take(page->lead, explanation, ITEM_BIT(ITEM_FINDING) | ITEM_BIT(ITEM_WARNING));
	report_note(
		page->lead,
		"This is one run against one run, which cannot tell a small change from noise.");
	AUTO(report) *section = report_create();
	const struct table *table = report_shown_table(explanation, "causes");
	if (table && table->row_count)
		add_cause_bars(table, section);
	report_take(section, explanation, ITEMS_ALL);
	page_add_section(page, "Difference", section);
	return NULL;
}

/* For a part whose work ran on threads, beside the scheduler's trace. */
static struct error *add_scheduling(struct page *page, const struct query *query)
{
	bool joins = true;
	FOR_EACH_VIEW(view, &query->views) {
		JOIN(join);
		joins &= join_scheduler_if_any(query, view, &join, page->lead);
	}
	return joins ? page_add_command(page, "Scheduling", &split_spans_command, query) : NULL;
}

/* The sections of one part and its guests. */
static struct error *add_part(struct page *page, struct query query, enum part_kind host)
{
	FOR_EACH_PART(kind, parts_with_guests(PART_BIT(host)) & query.parts) {
		const struct part_console *part = part_consoles[kind];
		AUTO(error) *err = query_turn_to(&query, kind);
		if (err) {
			report_warning(page->lead, "%s", err->message);
			return NULL;
		}
		if (part->to[REPORT])
			TRY(part->to[REPORT]->sections(&query, page));
		if (part->on_threads)
			TRY(add_scheduling(page, &query));
	}
	return NULL;
}

static struct error *run(const struct query *given, struct report *report)
{
	struct query query = *given;
	query.on_page = true;
	const struct operand *operands = query.workspace->operands;
	unsigned stored = operand_parts(&operands[0]) | operand_parts(&operands[1]);
	enum part_kind leading = part_host(stored, query_first_view(&query)->kind);
	PAGE(page);
	TRY(add_difference(&page, query));
	TRY(add_part(&page, query, leading));
	FOR_EACH_PART(host, stored & query.parts & ~PART_BIT(leading)) {
		PAGE(more);
		TRY(add_part(&more, query, host));
		page_add_section(&page, part_consoles[host]->title, more.lead);
		report_take(page.body, more.body, ITEMS_ALL);
		report_take(page.absent, more.absent, ITEMS_ALL);
	}
	set_title(&page, &query, part_consoles[leading]->title);
	FOR_EACH_VIEW(view, &query.views)
		add_warnings(&operands[view->side], query.parts, page.lead);
	report_take(page.lead, page.body, ITEMS_ALL);
	report_heading(page.lead, "Capture");
	TRY(show_prof_add(&query, page.lead));
	report_take(page.lead, page.absent, ITEMS_ALL);
	report_drop_repeats(page.lead);
	return query_save_page(&query, page.lead, report);
}

const struct command report_command = {
	.name = "report",
	.summary = "write a page that can be attached to a bug",
	.help = "One self-contained file under 2 MB: the finding, then the plots and tables of each\n"
		"part. With two captures it opens with their difference, unless one is named.",
	.options = OPTIONS(&option_page),
	.common = REPORT,
	.run = run,
};
