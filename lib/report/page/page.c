/*
 * A report as one HTML file that loads nothing. Tables and charts share a budget: when the page
 * comes out too large it is made again with less for each, so small items always stay whole.
 */
#include "report/page/page.h"

#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/text.h"

#define BODY_BYTES 1850000 /* with the head and the scripts, under 2,000,000 */
#define LEAST_ITEM_BYTES 2000
#define LONG_SERIES 20000
#define SENTENCE_WIDTH 4000
#define MAX_DRAWING_BYTES 900000
#define MAX_LINKS 12

static const char style[] = {
#include "report/page/page.css.inc"
};
static const char *const scripts[] = {
	(const char[]){
#include "report/page/units.js.inc"
	},
	(const char[]){
#include "report/page/chart.js.inc"
	},
	(const char[]){
#include "report/page/points.js.inc"
	},
	(const char[]){
#include "report/page/timeline.js.inc"
	},
	(const char[]){
#include "report/page/controls.js.inc"
	},
	(const char[]){
#include "report/page/tables.js.inc"
	},
	(const char[]){
#include "report/page/page.js.inc"
	},
};

void page_add_text(struct strbuf *buf, const char *text, size_t width)
{
	STRBUF(shown);
	strbuf_adds(&shown, text);
	readable_shorten(&shown, width);
	markup_add_text(buf, strbuf_text(&shown));
}

static void add_element(struct strbuf *buf, const char *open, const char *text, const char *close)
{
	strbuf_adds(buf, open);
	page_add_text(buf, text, SENTENCE_WIDTH);
	strbuf_adds(buf, close);
}

static void add_drawing(struct strbuf *buf, const struct report_item *item)
{
	if (strlen(item->svg) <= MAX_DRAWING_BYTES) {
		strbuf_addf(buf, "<div class=drawing>%s</div>\n", item->svg);
		return;
	}
	strbuf_adds(buf,
		    "<p class=note>The picture is too large for this page.</p>\n<p class=line>");
	page_add_text(buf, item->text, MAX_DRAWING_BYTES / 8);
	strbuf_adds(buf, "</p>\n");
}

/* One try at the body. Its charts, which take the longest, are made beforehand on all cores. */
struct draft {
	const struct report *report;
	size_t budget;
	struct strbuf *charts; /* by item */
};

static void make_chart(void *context, size_t index)
{
	const struct draft *draft = context;
	const struct plot *plot = draft->report->items[index].plot;
	if (plot)
		page_add_chart(&draft->charts[index], plot, draft->budget);
}

static void draft_deinit(struct draft *draft)
{
	for (size_t i = 0; i < draft->report->count; i++)
		strbuf_deinit(&draft->charts[i]);
	free(draft->charts);
}

static void add_item(struct strbuf *buf, const struct draft *draft, size_t index)
{
	static const char *const paragraphs[] = {
		[ITEM_FINDING] = "<p class=finding>",
		[ITEM_NOTE] = "<p class=note>",
		[ITEM_WARNING] = "<p class=warning>",
		[ITEM_LINE] = "<p class=line>",
	};
	const struct report_item *item = &draft->report->items[index];
	if (item->kind == ITEM_HEADING) {
		strbuf_addf(buf, "</section>\n<section id=s%zu>", index);
		add_element(buf, "<h2>", item->text, "</h2>\n");
	} else if (item->svg) {
		add_drawing(buf, item);
	} else if (item->flame) {
		page_add_flame(buf, item->flame, draft->budget);
	} else if (item->plot) {
		strbuf_adds(buf, strbuf_text(&draft->charts[index]));
	} else if (report_table_at(draft->report, index, FOR_PEOPLE)) {
		page_add_table(buf, item->table, draft->budget);
	} else if (!text_is_empty(item->text)) {
		add_element(buf, paragraphs[item->kind], item->text, "</p>\n");
	}
}

/* Returns how many items did not fit, and sets *@largest to the bytes of the largest that can
 * shrink. */
static size_t add_items(struct strbuf *buf, const struct report *report, size_t budget,
			size_t *largest)
{
	CLEANUP(draft_deinit)
	struct draft draft = { report, budget, xcalloc(report->count + 1, sizeof(*draft.charts)) };
	parallel_for(report->count, make_chart, &draft);
	*largest = 0;
	for (size_t i = 0; i < report->count; i++) {
		size_t before = buf->length;
		add_item(buf, &draft, i);
		if (!report->items[i].text || report->items[i].flame)
			*largest = MAX(*largest, buf->length - before);
		if (buf->length > BODY_BYTES) {
			strbuf_truncate(buf, before);
			return report->count - i;
		}
	}
	return 0;
}

/* Long series fill whatever they get, so an equal share for each usually fits at once. */
static size_t first_budget(const struct report *report)
{
	size_t long_plots = 0;
	for (size_t i = 0; i < report->count; i++) {
		const struct plot *plot = report->items[i].plot;
		long_plots += plot && plot->series_count && plot->series[0]->count > LONG_SERIES;
	}
	return BODY_BYTES / MAX(long_plots, 2);
}

static struct error *add_body(struct strbuf *buf, const struct report *report)
{
	STRBUF(body);
	size_t budget = first_budget(report), left_out, largest;
	while ((left_out = add_items(&body, report, budget, &largest)) &&
	       MIN(budget, largest) > LEAST_ITEM_BYTES) {
		TRY(interrupt_check());
		strbuf_truncate(&body, 0);
		budget = MIN(budget, largest) * 2 / 3;
	}
	strbuf_addf(buf, "<main>\n<section class=lead>%s", strbuf_text(&body));
	if (left_out)
		strbuf_addf(buf,
			    "<p class=warning>The last %zu items of this report are left out, "
			    "to keep the page under 2 MB.</p>\n",
			    left_out);
	strbuf_adds(buf, "</section>\n</main>\n");
	return NULL;
}

static void add_header(struct strbuf *buf, const struct report *report, const char *title)
{
	strbuf_adds(buf, "<header><h1>");
	page_add_text(buf, title, PAGE_NAME_WIDTH);
	strbuf_adds(buf, "</h1>");
	if (report->subtitle)
		add_element(buf, "<p>", report->subtitle, "</p>");
	strbuf_adds(buf, "<nav>");
	for (size_t i = 0, links = 0; i < report->count && links < MAX_LINKS; i++) {
		if (report->items[i].kind != ITEM_HEADING)
			continue;
		strbuf_addf(buf, "<a href=#s%zu>", i);
		page_add_text(buf, report->items[i].text, 40);
		strbuf_adds(buf, "</a> ");
		links++;
	}
	strbuf_adds(buf, "</nav></header>\n");
}

void render_html(const struct report *report, const struct render_options *options,
		 struct sink *sink)
{
	struct strbuf *buf = &sink->buf;
	const char *title = text_or(report->title, text_or(options->command, "Report"));
	strbuf_adds(buf, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
			 "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
			 "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; "
			 "base-uri 'none'; form-action 'none'\">\n"
			 "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
			 "<link rel=icon href=\"data:,\">\n<title>");
	page_add_text(buf, title, PAGE_NAME_WIDTH);
	strbuf_addf(buf, "</title>\n<style>\n%s</style>\n<body>\n", style);
	page_add_flame_script(buf, report);
	add_header(buf, report, title);
	sink->err = add_body(buf, report);
	strbuf_addf(buf, "<footer>boardprof %s</footer>\n<script>\n", BOARDPROF_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++)
		strbuf_adds(buf, scripts[i]);
	strbuf_adds(buf, "</script>\n</html>\n");
}
