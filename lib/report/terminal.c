/* Plots in character cells. A cell is two dots wide and four high, as a braille pattern is. */
#include "base/text.h"
#include "report/canvas.h"

#define DOTS_ACROSS 2
#define DOTS_DOWN 4
#define DEFAULT_COLUMNS 100
#define PLOT_ROWS 20

struct glyph {
	char text[8]; /* a character, which hides the dots */
	bool covered; /* by the wide character on its left */
	uint8_t dots;
	uint8_t ink;
};

struct terminal {
	struct canvas canvas;
	const struct render_options *options;
	bool tell_by_shape; /* several series, and no colour to tell them apart */
	int columns, rows;
	struct glyph *glyphs;
	struct glyph outside;
};

static struct glyph *glyph_at(struct terminal *terminal, double x, double y)
{
	double column = floor(x / DOTS_ACROSS), row = floor(y / DOTS_DOWN);
	if (column < 0 || column >= terminal->columns || row < 0 || row >= terminal->rows)
		return &terminal->outside;
	return &terminal->glyphs[(int)row * terminal->columns + (int)column];
}

static void put(struct terminal *terminal, double x, double y, const char *unicode,
		const char *ascii, int ink)
{
	struct glyph *glyph = glyph_at(terminal, x, y);
	snprintf(glyph->text, sizeof(glyph->text), "%s",
		 terminal->options->unicode ? unicode : ascii);
	glyph->ink = ink;
}

static const char *shape_of(int ink)
{
	static const char *const shapes[] = { "*", "o", "x", "+", "%", "@", "~" };
	return shapes[(ink - COLOR_BLUE) % ARRAY_SIZE(shapes)];
}

static void put_dot(struct terminal *terminal, double x, double y, int ink)
{
	static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {
		{ 0x01, 0x08 }, { 0x02, 0x10 }, { 0x04, 0x20 }, { 0x40, 0x80 }
	};
	if (!terminal->options->unicode || (terminal->tell_by_shape && ink != COLOR_BLUE)) {
		put(terminal, x, y, shape_of(ink), shape_of(ink), ink);
		return;
	}
	struct glyph *glyph = glyph_at(terminal, x, y);
	if (glyph->ink == INK_RULE)
		glyph->text[0] = '\0';
	if (glyph->text[0])
		return;
	glyph->dots |= bits[(unsigned)fabs(y) % DOTS_DOWN][(unsigned)fabs(x) % DOTS_ACROSS];
	glyph->ink = ink;
}

static void put_segment(struct terminal *terminal, struct plot_point from, struct plot_point to,
			int ink)
{
	int steps = (int)ceil(fmax(fabs(to.x - from.x), fabs(to.y - from.y)));
	bool upright = from.x == to.x;
	for (int i = 0; i <= steps; i++) {
		double share = steps ? (double)i / steps : 0;
		double x = from.x + (to.x - from.x) * share, y = from.y + (to.y - from.y) * share;
		if (ink == INK_AXIS && !steps)
			put(terminal, x, y, "┬", "+", ink);
		else if (ink == INK_AXIS && !upright)
			put(terminal, x, y, i ? "─" : "└", i ? "-" : "+", ink);
		else if (ink == INK_AXIS)
			put(terminal, x, y, "│", "|", ink);
		else if (ink == INK_RULE)
			put(terminal, x, y, upright ? "┊" : "╌", upright ? ":" : "-", ink);
		else
			put_dot(terminal, x, y, ink);
	}
}

static void terminal_path(struct canvas *canvas, const struct plot_point *points, size_t count,
			  int ink)
{
	for (size_t i = 1; i < count; i++)
		put_segment((struct terminal *)canvas, points[i - 1], points[i], ink);
}

static void terminal_box(struct canvas *canvas, struct plot_point from, struct plot_point to,
			 int ink, bool solid)
{
	struct terminal *terminal = (struct terminal *)canvas;
	bool second = terminal->tell_by_shape && ink != COLOR_BLUE;
	if (solid && to.x - from.x <= 1) {
		put(terminal, from.x, (from.y + to.y) / 2, "▏", "|", ink);
		return;
	}
	for (int x = (int)from.x; x < MAX((int)to.x, (int)from.x + 1); x++) {
		if (solid)
			put(terminal, x, (from.y + to.y) / 2, second ? "▒" : "■",
			    second ? "=" : "#", ink);
		else
			put_segment(terminal, (struct plot_point){ x, from.y },
				    (struct plot_point){ x, to.y }, ink);
	}
}

static void terminal_mark(struct canvas *canvas, struct plot_point at, enum plot_mark mark, int ink)
{
	struct terminal *terminal = (struct terminal *)canvas;
	if (mark == MARK_DOT && !terminal->tell_by_shape) {
		put(terminal, at.x, at.y, "●", "o", ink);
		return;
	}
	const char *shape = mark == MARK_PLUS ? "+" : mark == MARK_CROSS ? "x" : shape_of(ink);
	const char *under = glyph_at(terminal, at.x, at.y)->text;
	if (mark == MARK_CROSS && (*under == '+' || *under == '*'))
		shape = "*";
	put(terminal, at.x, at.y, shape, shape, ink);
}

static void terminal_text(struct canvas *canvas, struct plot_point at, enum anchor anchor,
			  const char *text, int ink)
{
	struct terminal *terminal = (struct terminal *)canvas;
	size_t width = readable_width(text);
	size_t back = anchor == ANCHOR_END ? width : anchor == ANCHOR_MIDDLE ? width / 2 : 0;
	double x = at.x - (double)back * DOTS_ACROSS;

	while (*text) {
		char character[8] = { 0 };
		size_t length = MAX(text_utf8_length(text), 1);
		memcpy(character, text, length);
		text += length;
		size_t cells = readable_width(character);
		if (cells)
			put(terminal, x, at.y, character, strcmp(character, "µ") ? character : "u",
			    ink);
		if (cells > 1)
			glyph_at(terminal, x + DOTS_ACROSS, at.y)->covered = true;
		x += (double)cells * DOTS_ACROSS;
	}
}

static void add_style(struct strbuf *buf, int ink)
{
	static const char *const codes[INK_RULE + 1] = {
		[COLOR_BLUE] = "94",   [COLOR_RED] = "31",	   [COLOR_GREEN] = "32",
		[COLOR_PURPLE] = "35", [COLOR_AMBER] = "33",	   [COLOR_TEAL] = "36",
		[COLOR_GREY] = "90",   [COLOR_PINK] = "95",	   [COLOR_BROWN] = "38;5;130",
		[COLOR_NAVY] = "34",   [COLOR_OLIVE] = "38;5;100", [INK_TEXT] = "1",
		[INK_AXIS] = "2",      [INK_RULE] = "2",
	};
	strbuf_addf(buf, "\033[0%s%sm", codes[ink] ? ";" : "", text_or(codes[ink], ""));
}

static void add_row(struct strbuf *buf, const struct glyph *glyphs, int count, bool color)
{
	while (count && !glyphs[count - 1].text[0] && !glyphs[count - 1].dots)
		count--;
	int ink = 0;
	for (const struct glyph *glyph = glyphs; glyph < glyphs + count; glyph++) {
		if (glyph->covered)
			continue;
		if (color && glyph->ink && glyph->ink != ink) {
			ink = glyph->ink;
			add_style(buf, ink);
		}
		if (glyph->text[0])
			strbuf_adds(buf, glyph->text);
		else if (glyph->dots) /* U+2800 and up */
			strbuf_addf(buf, "\xe2%c%c", 0xa0 | glyph->dots >> 6,
				    0x80 | (glyph->dots & 0x3f));
		else
			strbuf_addc(buf, ' ');
	}
	strbuf_adds(buf, ink ? "\033[0m\n" : "\n");
}

void plot_add_terminal(struct strbuf *buf, const struct plot *plot,
		       const struct render_options *options)
{
	int columns = options->columns ? MAX(MIN(options->columns - 1, 160), 39) : DEFAULT_COLUMNS;
	struct terminal terminal = {
		.canvas = { .width = columns * DOTS_ACROSS,
			    .char_width = DOTS_ACROSS,
			    .line_height = DOTS_DOWN,
			    .coarse = true,
			    .path = terminal_path,
			    .box = terminal_box,
			    .mark = terminal_mark,
			    .text = terminal_text },
		.options = options,
		.tell_by_shape = !options->color && plot->series_count > 1,
		.columns = columns,
	};
	terminal.canvas.height = plot_height(plot, &terminal.canvas, PLOT_ROWS * DOTS_DOWN);
	terminal.rows = (int)terminal.canvas.height / DOTS_DOWN;
	terminal.glyphs = xcalloc((size_t)columns * terminal.rows, sizeof(*terminal.glyphs));

	plot_draw(plot, &terminal.canvas);
	for (int row = 0; row < terminal.rows; row++)
		add_row(buf, &terminal.glyphs[row * columns], columns, options->color);
	free(terminal.glyphs);
}
