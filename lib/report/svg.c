#include "report/canvas.h"

struct svg {
	struct canvas canvas;
	struct strbuf *buf;
};

static struct strbuf *buffer_of(struct canvas *canvas)
{
	return ((struct svg *)canvas)->buf;
}

/* Like "%.1f%c" for what is not negative, but fast enough for long lines. */
static void add_coordinate(struct strbuf *buf, double value, char separator)
{
	int64_t tenths = llround(value * 10);
	cell_add_raw(buf, cell_int(tenths / 10));
	strbuf_add(buf, (char[]){ '.', (char)('0' + tenths % 10), separator }, 3);
}

static void svg_path(struct canvas *canvas, const struct plot_point *points, size_t count, int ink)
{
	struct strbuf *buf = buffer_of(canvas);
	strbuf_addf(buf, "<polyline fill=\"none\" stroke=\"#%06x\" %s points=\"", ink_rgb(ink),
		    ink == INK_RULE  ? "stroke-dasharray=\"5 4\""
		    : ink < INK_TEXT ? "stroke-width=\"1.5\" stroke-linejoin=\"round\""
				     : "shape-rendering=\"crispEdges\"");
	for (size_t i = 0; i < count; i++) {
		add_coordinate(buf, points[i].x, ',');
		add_coordinate(buf, points[i].y, ' ');
	}
	strbuf_adds(buf, "\"/>\n");
}

static void svg_box(struct canvas *canvas, struct plot_point from, struct plot_point to, int ink,
		    bool solid)
{
	strbuf_addf(buffer_of(canvas),
		    "<path d=\"M%.1f %.1fH%.1fV%.1fH%.1fz\" fill=\"#%06x\" opacity=\"%g\"/>\n",
		    from.x, from.y, to.x, to.y, from.x, ink_rgb(ink),
		    solid ? 1 : INK_FAINT_OPACITY);
}

static void svg_mark(struct canvas *canvas, struct plot_point at, enum plot_mark mark, int ink)
{
	struct strbuf *buf = buffer_of(canvas);
	if (mark == MARK_DOT)
		strbuf_addf(buf, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\" fill=\"#%06x\"/>\n",
			    at.x, at.y, MARK_RADIUS, ink_rgb(ink));
	else
		strbuf_addf(buf, "<path d=\"M%.1f %.1f%s\" stroke=\"#%06x\"/>\n", at.x, at.y,
			    mark == MARK_PLUS ? "m-3 0h6m-3-3v6" : "m-3-3l6 6m0-6l-6 6",
			    ink_rgb(ink));
}

static void svg_text(struct canvas *canvas, struct plot_point at, enum anchor anchor,
		     const char *text, int ink)
{
	static const char *const anchors[] = { "start", "middle", "end" };
	struct strbuf *buf = buffer_of(canvas);
	strbuf_addf(buf, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"#%06x\"%s>", at.x,
		    at.y + 4, anchors[anchor], ink_rgb(ink),
		    ink == INK_TEXT ? " font-weight=\"bold\"" : "");
	markup_add_text(buf, text);
	strbuf_adds(buf, "</text>\n");
}

void plot_add_svg(struct strbuf *buf, const struct plot *plot)
{
	struct svg svg = { picture_canvas(plot), buf };
	svg.canvas.path = svg_path;
	svg.canvas.box = svg_box;
	svg.canvas.mark = svg_mark;
	svg.canvas.text = svg_text;

	double width = svg.canvas.width, height = svg.canvas.height;
	strbuf_addf(
		buf,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
		"viewBox=\"0 0 %g %g\" font-family=\"DejaVu Sans,sans-serif\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		width, height, width, height);
	plot_draw(plot, &svg.canvas);
	strbuf_adds(buf, "</svg>\n");
}
