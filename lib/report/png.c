#include "base/text.h"
#include "report/canvas.h"

#include <cairo/cairo.h>

struct png {
	struct canvas canvas;
	cairo_t *cairo;
};

static cairo_t *pen(struct canvas *canvas, int ink, double opacity)
{
	cairo_t *cairo = ((struct png *)canvas)->cairo;
	uint32_t rgb = ink_rgb(ink);
	cairo_set_source_rgba(cairo, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0,
			      (rgb & 0xff) / 255.0, opacity);
	cairo_set_line_width(cairo, 1);
	cairo_set_dash(cairo, (double[]){ 5, 4 }, ink == INK_RULE ? 2 : 0, 0);
	cairo_new_path(cairo);
	return cairo;
}

/* A line one pixel wide is sharp only through the middles of pixels. */
static struct plot_point sharp(struct plot_point point)
{
	return (struct plot_point){ floor(point.x) + 0.5, floor(point.y) + 0.5 };
}

static void png_path(struct canvas *canvas, const struct plot_point *points, size_t count, int ink)
{
	cairo_t *cairo = pen(canvas, ink, 1);
	bool series = ink < INK_TEXT;
	cairo_set_line_width(cairo, series ? 1.5 : 1);
	for (size_t i = 0; i < count; i++) {
		struct plot_point point = series ? points[i] : sharp(points[i]);
		cairo_line_to(cairo, point.x, point.y);
	}
	cairo_stroke(cairo);
}

static void png_box(struct canvas *canvas, struct plot_point from, struct plot_point to, int ink,
		    bool solid)
{
	cairo_t *cairo = pen(canvas, ink, solid ? 1 : INK_FAINT_OPACITY);
	cairo_rectangle(cairo, round(from.x), from.y, round(to.x) - round(from.x), to.y - from.y);
	cairo_fill(cairo);
}

static void png_mark(struct canvas *canvas, struct plot_point at, enum plot_mark mark, int ink)
{
	cairo_t *cairo = pen(canvas, ink, 1);
	if (mark == MARK_DOT) {
		cairo_arc(cairo, at.x, at.y, MARK_RADIUS, 0, 2 * M_PI);
		cairo_fill(cairo);
		return;
	}
	at = sharp(at);
	double across = MARK_RADIUS + (mark == MARK_PLUS ? 0.5 : 0);
	double slant = mark == MARK_CROSS ? MARK_RADIUS : 0;
	cairo_move_to(cairo, at.x - across, at.y - slant);
	cairo_line_to(cairo, at.x + across, at.y + slant);
	cairo_move_to(cairo, at.x + slant, at.y - across);
	cairo_line_to(cairo, at.x - slant, at.y + across);
	cairo_stroke(cairo);
}

/* cairo takes Unicode's noncharacters for bad UTF-8, and then draws nothing at all. */
static void add_drawable(struct strbuf *buf, const char *text)
{
	for (size_t length; *text; text += MAX(length, 1)) {
		length = text_utf8_length(text);
		uint32_t code = length ? text_utf8_code(text, length) : 0xffff;
		if ((code & 0xfffe) == 0xfffe || (code >= 0xfdd0 && code <= 0xfdef))
			strbuf_adds(buf, "\ufffd");
		else
			strbuf_add(buf, text, length);
	}
}

static void png_text(struct canvas *canvas, struct plot_point at, enum anchor anchor,
		     const char *text, int ink)
{
	STRBUF(drawable);
	add_drawable(&drawable, text);
	text = strbuf_text(&drawable);
	cairo_t *cairo = pen(canvas, ink, 1);
	cairo_select_font_face(cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
			       ink == INK_TEXT ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
	cairo_set_font_size(cairo, 12);
	cairo_text_extents_t extents;
	cairo_text_extents(cairo, text, &extents);
	cairo_move_to(cairo, round(at.x - extents.x_advance * anchor / 2), round(at.y + 4));
	cairo_show_text(cairo, text);
}

static cairo_status_t add_bytes(void *buf, const unsigned char *bytes, unsigned length)
{
	strbuf_add(buf, bytes, length);
	return CAIRO_STATUS_SUCCESS;
}

struct error *plot_add_png(struct strbuf *buf, const struct plot *plot)
{
	struct png png = { picture_canvas(plot) };
	png.canvas.path = png_path;
	png.canvas.box = png_box;
	png.canvas.mark = png_mark;
	png.canvas.text = png_text;

	cairo_surface_t *surface = cairo_image_surface_create(
		CAIRO_FORMAT_RGB24, (int)png.canvas.width, (int)png.canvas.height);
	png.cairo = cairo_create(surface);
	cairo_set_source_rgb(png.cairo, 1, 1, 1);
	cairo_paint(png.cairo);
	cairo_set_line_join(png.cairo, CAIRO_LINE_JOIN_ROUND);
	plot_draw(plot, &png.canvas);

	cairo_status_t status = cairo_status(png.cairo);
	if (!status)
		status = cairo_surface_write_to_png_stream(surface, add_bytes, buf);
	cairo_destroy(png.cairo);
	cairo_surface_destroy(surface);
	return status ? error_new("cannot draw the plot: %s", cairo_status_to_string(status))
		      : NULL;
}
