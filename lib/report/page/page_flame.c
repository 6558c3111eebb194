/* A flame graph on a page: its frames as data, for flame.js to draw. */
#include "report/flame_layout.h"
#include "report/page/page.h"

#define MAX_BYTES 700000
#define LEAST_BYTES_PER_FRAME 24
#define LEAST_SHARE 1e-6
#define MAX_STILL_BYTES 150000

static const char style[] = {
#include "report/page/flame.css.inc"
};
static const char script[] = {
#include "report/page/flame.js.inc"
};

void page_add_flame_script(struct strbuf *buf, const struct report *report)
{
	size_t at = 0;
	while (at < report->count && !report->items[at].flame)
		at++;
	if (at < report->count) /* a module runs when the page has been read */
		strbuf_addf(buf, "<style>\n%s</style>\n<script type=module>\n%s</script>\n", style,
			    script);
}

static void add_string(struct strbuf *buf, const char *before, const char *text)
{
	STRBUF(shown);
	cell_add_readable(&shown, cell_text(text), UNIT_TEXT);
	readable_shorten(&shown, FLAME_NAME_WIDTH);
	strbuf_adds(buf, before);
	json_add_string(buf, strbuf_text(&shown));
}

static void add_color(struct strbuf *buf, const struct flame_ink *ink)
{
	strbuf_addf(buf, "#%06x%02lx", ink->rgb, lround(ink->opacity * 255));
}

/* The order of each row's numbers is the one that flame.js reads. */
static void add_data(struct strbuf *buf, const struct flame *flame,
		     const struct flame_layout *layout)
{
	AUTO_FREE size_t *numbers = xcalloc(flame->function_count, sizeof(*numbers));
	size_t used = 0;
	STRBUF(functions);
	strbuf_addf(buf, "{\"unit\":\"%s\",\"sides\":%d,\"whole\":%.15g,\"frames\":[",
		    flame->unit == UNIT_NS ? "ns" : "count", 1 + flame_has_sides(flame),
		    layout->whole);
	for (const struct flame_box *box = layout->boxes; box < layout->boxes + layout->count;
	     box++) {
		const struct flame_function *function = &flame->functions[box->frame->function];
		size_t *number = &numbers[box->frame->function];
		if (!*number) {
			add_string(&functions, used ? ",[" : "[", function->name);
			add_string(&functions, ",", function->library);
			strbuf_addf(&functions, ",%u]", box->ink);
			*number = ++used;
		}
		strbuf_addf(buf, "%s[%u,%zu,%.15g,%.15g", box->depth ? "," : "", box->depth,
			    *number - 1, round(box->total[0] * 1e3) / 1e3,
			    round(box->frame->self[0] * 1e3) / 1e3);
		if (flame_has_sides(flame))
			strbuf_addf(buf, ",%.15g,%.15g,%.6g,%u", round(box->total[1] * 1e3) / 1e3,
				    round(box->frame->self[1] * 1e3) / 1e3, box->width,
				    box->change_ink);
		strbuf_addc(buf, ']');
	}
	strbuf_addf(buf, "],\"functions\":[%s],\"leftOut\":%zu,\"inks\":[", functions.data,
		    layout->left_out);
	for (size_t i = 0; i < layout->ink_count; i++) {
		strbuf_adds(buf, i ? ",\"" : "\"");
		add_color(buf, &layout->inks[i]);
		strbuf_addc(buf, '"');
	}
	strbuf_adds(buf, "],\"meanings\":[");
	for (size_t i = 0; i < layout->ink_count; i++)
		add_string(buf, i ? "," : "", layout->inks[i].meaning ?: "");
	strbuf_adds(buf, "]}");
}

static void add_legend(struct strbuf *buf, const struct flame_layout *layout)
{
	strbuf_adds(buf, "<div class=flame-legend hidden>");
	for (size_t i = 1; i <= layout->ink_count; i++) {
		const struct flame_ink *ink = &layout->inks[i % layout->ink_count];
		if (!ink->meaning)
			continue;
		strbuf_adds(buf, "<span><i style=\"background:");
		add_color(buf, ink);
		strbuf_adds(buf, "\"></i>");
		page_add_text(buf, ink->meaning, 40);
		strbuf_adds(buf, "</span> ");
	}
	strbuf_adds(buf, "</div>");
}

static void add_note(struct strbuf *buf, const struct flame *flame,
		     const struct flame_layout *layout)
{
	STRBUF(text);
	flame_add_explanation(&text, flame, layout);
	if (layout->left_out)
		strbuf_adds(&text, " A search does not find them.");
	strbuf_adds(buf, "<p class=note>");
	markup_add_text(buf, text.data);
	strbuf_adds(buf, "</p>");
}

void page_add_flame(struct strbuf *buf, const struct flame *flame, size_t budget)
{
	strbuf_adds(buf, "<div class=flame><h3>");
	page_add_text(buf, flame->title, PAGE_NAME_WIDTH);
	strbuf_adds(buf, "</h3>");
	STRBUF(still);
	flame_add_svg(&still, flame);
	bool fits = still.length <= MIN(budget / 4, MAX_STILL_BYTES);

	size_t start = buf->length, room = MIN(budget - (fits ? still.length : 0), MAX_BYTES);
	for (size_t most = room / LEAST_BYTES_PER_FRAME + 1;;) {
		FLAME_LAYOUT(layout, flame, most, LEAST_SHARE);
		strbuf_truncate(buf, start);
		add_legend(buf, &layout);
		strbuf_adds(buf, "<script type=application/json class=flame-data>");
		add_data(buf, flame, &layout);
		strbuf_adds(buf, "</script>");
		size_t bytes = buf->length - start;
		if (bytes <= room || layout.count == 1) {
			strbuf_addf(buf, "<div class=still>%s</div>",
				    fits ? still.data : "This flame graph needs JavaScript.");
			add_note(buf, flame, &layout);
			break;
		}
		most = MAX(layout.count * room / bytes * 9 / 10, 1);
	}
	strbuf_adds(buf, "</div>\n");
}
