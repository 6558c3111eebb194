#include "report/report.h"

#include "report/flame.h"

struct report *report_create(void)
{
	return xcalloc(1, sizeof(struct report));
}

void report_destroy(struct report *report)
{
	if (!report)
		return;
	for (size_t i = 0; i < report->count; i++) {
		free(report->items[i].text);
		free(report->items[i].svg);
		table_destroy(report->items[i].table);
		plot_destroy(report->items[i].plot);
		flame_destroy(report->items[i].flame);
	}
	free(report->items);
	free(report->title);
	free(report->subtitle);
	free(report);
}

void report_set_title(struct report *report, const char *title, const char *subtitle)
{
	free(report->title);
	free(report->subtitle);
	report->title = title ? xstrdup(title) : NULL;
	report->subtitle = subtitle ? xstrdup(subtitle) : NULL;
}

static void add_item(struct report *report, struct report_item item)
{
	*ARRAY_PUSH(report->items, report->count) = item;
}

void report_say(struct report *report, enum item_kind kind, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	add_item(report, (struct report_item){ kind, .text = strbuf_take(&text) });
}

struct table *report_table(struct report *report, const struct table_schema *schema)
{
	struct table *table = table_create(schema);
	add_item(report, (struct report_item){ ITEM_TABLE, .table = table });
	return table;
}

struct plot *report_plot(struct report *report, const char *title, struct plot_axis x,
			 struct plot_axis y)
{
	struct plot *plot = plot_create(title, x, y);
	add_item(report, (struct report_item){ ITEM_PLOT, .plot = plot });
	return plot;
}

void report_drawing(struct report *report, const char *svg, const char *text)
{
	const char *root = strstr(svg, "<svg");
	add_item(report, (struct report_item){ ITEM_DRAWING, xstrdup(text),
					       .svg = xstrdup(root ? root : "") });
}

void report_flame(struct report *report, struct flame *flame)
{
	report_line(report, "The flame graph is in the HTML form of this report.");
	report->items[report->count - 1].flame = flame;
}

void report_take(struct report *report, struct report *from, unsigned kinds)
{
	AUTO_FREE struct report_item *items = TAKE(from->items);
	size_t count = from->count;
	from->count = 0;
	for (size_t i = 0; i < count; i++)
		add_item(kinds & ITEM_BIT(items[i].kind) ? report : from, items[i]);
}

void report_paragraphs(struct report *report, const char *text)
{
	report_line(report, "%s", text);
	report->items[report->count - 1].flows = true;
}
