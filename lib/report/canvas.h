/*
 * What a plot is drawn on. The layout is written once, in terms of four shapes; a terminal, SVG
 * and PNG each supply those. The origin is the top left.
 */
#pragma once

#include "report/render.h"

/* A colour is a plot_color, or one of these. */
enum {
	INK_TEXT = COLOR_END,
	INK_LABEL,
	INK_AXIS,
	INK_GRID,
	INK_RULE, /* dashed */
};

enum anchor {
	ANCHOR_START,
	ANCHOR_MIDDLE,
	ANCHOR_END,
};

struct canvas {
	double width, height;
	double char_width, line_height;
	bool coarse; /* character cells: no grid, nothing translucent, no room to spare */

	void (*path)(struct canvas *canvas, const struct plot_point *points, size_t count, int ink);
	/* A rectangle from its top left to its bottom right; if not @solid, others show through. */
	void (*box)(struct canvas *canvas, struct plot_point from, struct plot_point to, int ink,
		    bool solid);
	void (*mark)(struct canvas *canvas, struct plot_point at, enum plot_mark mark, int ink);
	/* @at is at half the text's height. INK_TEXT is bold. */
	void (*text)(struct canvas *canvas, struct plot_point at, enum anchor anchor,
		     const char *text, int ink);
};

/* 0xRRGGBB, for a white ground. */
uint32_t ink_rgb(int ink);
#define INK_FAINT_OPACITY 0.25
#define MARK_RADIUS 3.0

/* The height that @plot needs on @canvas: @preferred, unless its categories decide. */
double plot_height(const struct plot *plot, const struct canvas *canvas, double preferred);
void plot_draw(const struct plot *plot, struct canvas *canvas);

/* A canvas for a picture file, 9 by 4 inches at 96 dots to the inch, still without its shapes. */
struct canvas picture_canvas(const struct plot *plot);

void plot_add_terminal(struct strbuf *buf, const struct plot *plot,
		       const struct render_options *options);
void plot_add_svg(struct strbuf *buf, const struct plot *plot);
MUST_CHECK struct error *plot_add_png(struct strbuf *buf, const struct plot *plot);
