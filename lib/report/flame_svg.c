#include "report/flame_layout.h"
#include "report/render.h"

#define WIDTH 1200.0
#define MARGIN 10.0
#define INNER (WIDTH - 2 * MARGIN)
#define ROW 18.0
#define CHAR_PIXELS 7.3 /* of a monospace font of 12 pixels */
#define LINE_CHARS 160
#define LEAST_PIXELS 0.4
#define MAX_FRAMES 5000

static void add_short(struct strbuf *buf, const char *text, size_t width)
{
	STRBUF(shown);
	cell_add_readable(&shown, cell_text(text), UNIT_TEXT);
	readable_shorten(&shown, width);
	markup_add_text(buf, strbuf_text(&shown));
}

static void add_text(struct strbuf *buf, double x, double row_y, const char *attributes,
		     const char *text, size_t width)
{
	strbuf_addf(buf, "<text x=\"%.1f\" y=\"%g\"%s>", x, row_y + 13, attributes);
	add_short(buf, text, width);
	strbuf_adds(buf, "</text>");
}

static void add_rect(struct strbuf *buf, double x, double y, double width,
		     const struct flame_ink *ink)
{
	strbuf_addf(buf,
		    "<rect x=\"%.2f\" y=\"%g\" width=\"%.2f\" height=\"%g\" fill=\"#%06x\" "
		    "opacity=\"%g\"/>",
		    x, y, width, ROW - 1, ink->rgb, ink->opacity);
}

/* Each of these three returns where the next row starts. */
static double add_paragraph(struct strbuf *buf, double y, const char *text)
{
	while (*text) {
		size_t length = strnlen(text, LINE_CHARS + 1);
		const char *space = length > LINE_CHARS ? memrchr(text, ' ', length) : NULL;
		AUTO_FREE char *line =
			xstrndup(text, space ? (size_t)(space - text) : strlen(text));
		add_text(buf, MARGIN, y, " fill=\"#5b6472\"", line, LINE_CHARS);
		text += strlen(line) + (space != NULL);
		y += ROW;
	}
	return y;
}

static double add_legend(struct strbuf *buf, double y, const struct flame_layout *layout)
{
	double x = MARGIN;
	for (size_t i = 1; i <= layout->ink_count; i++) {
		const struct flame_ink *ink = &layout->inks[i % layout->ink_count];
		if (!ink->meaning)
			continue;
		double width =
			2 * ROW + CHAR_PIXELS * (double)MIN(readable_width(ink->meaning), 40);
		if (x + width > WIDTH) {
			x = MARGIN;
			y += ROW;
		}
		add_rect(buf, x, y, ROW - 1, ink);
		add_text(buf, x + ROW + 4, y, "", ink->meaning, 40);
		x += width;
	}
	return x > MARGIN ? y + ROW : y;
}

static double add_head(struct strbuf *buf, const struct flame *flame,
		       const struct flame_layout *layout)
{
	add_text(buf, MARGIN, MARGIN, " font-size=\"15\" font-weight=\"bold\"", flame->title,
		 LINE_CHARS * 12 / 15);
	STRBUF(text);
	flame_add_explanation(&text, flame, layout);
	double y = add_paragraph(buf, MARGIN + ROW + 4, text.data);
	return add_legend(buf, y + 4, layout) + 8;
}

static void add_figures(struct strbuf *buf, const struct flame *flame, const char *what,
			const double values[2], double whole)
{
	strbuf_addf(buf, "\n%s: %s", what, quantity_text(values[0], flame->unit).text);
	if (flame_has_sides(flame))
		strbuf_addf(buf, " in A, %s in B (%s%s)",
			    quantity_text(values[1], flame->unit).text,
			    values[1] > values[0] ? "+" : "",
			    quantity_text(values[1] - values[0], flame->unit).text);
	else
		strbuf_addf(buf, " (%.1f%%)", whole > 0 ? 100 * values[0] / whole : 0);
}

static void add_box(struct strbuf *buf, const struct flame *flame,
		    const struct flame_layout *layout, const struct flame_box *box, double top)
{
	const struct flame_function *function = &flame->functions[box->frame->function];
	strbuf_adds(buf, "<g><title>");
	add_short(buf, function->name, FLAME_NAME_WIDTH);
	if (*function->library) {
		strbuf_adds(buf, " in ");
		add_short(buf, function->library, FLAME_NAME_WIDTH);
	}
	add_figures(buf, flame, "total", box->total, layout->boxes->total[0]);
	add_figures(buf, flame, "self", box->frame->self, layout->boxes->total[0]);
	strbuf_adds(buf, "</title>");

	double x = MARGIN + box->left * INNER, y = top + box->depth * ROW;
	double width = box->width * INNER - MIN(box->width * INNER / 4, 1);
	double changed = MIN(box->change_width * INNER, width);
	add_rect(buf, x, y, width, &layout->inks[box->ink]);
	if (changed >= LEAST_PIXELS / 4)
		add_rect(buf, x + width - changed, y, changed, &layout->inks[box->change_ink]);
	if (width >= 4 * CHAR_PIXELS + 4) {
		bool alone = flame_has_sides(flame) && (!box->total[0] || !box->total[1]);
		AUTO_FREE char *label = xasprintf("%s%s", function->name,
						  !alone	  ? ""
						  : box->total[0] ? " (only A)"
								  : " (only B)");
		add_text(buf, x + 3, y, "", label, (size_t)((width - 4) / CHAR_PIXELS));
	}
	strbuf_adds(buf, "</g>\n");
}

void flame_add_svg(struct strbuf *buf, const struct flame *flame)
{
	FLAME_LAYOUT(layout, flame, MAX_FRAMES, LEAST_PIXELS / INNER);
	STRBUF(head);
	double top = add_head(&head, flame, &layout),
	       height = top + (layout.depth + 1) * ROW + MARGIN;
	strbuf_addf(buf,
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
		    "viewBox=\"0 0 %g %g\" font-family=\"DejaVu Sans Mono,monospace\" "
		    "font-size=\"12\" fill=\"#111827\">\n"
		    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s\n",
		    WIDTH, height, WIDTH, height, head.data);
	for (size_t i = 0; i < layout.count; i++)
		add_box(buf, flame, &layout, &layout.boxes[i], top);
	strbuf_adds(buf, "</svg>\n");
}
