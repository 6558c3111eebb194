#include "results/screenshot.h"

#include "io/textfile.h"

#include <cairo-svg.h>
#include <math.h>
#include <stdint.h>

#define MAX_SIDE 16384
#define MAX_PIXELS (1 << 26)
#define MAX_FILE_BYTES (4 * (size_t)MAX_PIXELS + 4096)
#define BMP_HEADER_BYTES 54
#define PANEL_SIDE 400
#define PANEL_GAP 8
#define RED 0xff0000

struct screenshot {
	int width, height;
	uint32_t pixels[]; /* 0xRRGGBB, the top row first */
};

static struct error *create(int64_t width, int64_t height, struct screenshot **out)
{
	if (MIN(width, height) < 1 || MAX(width, height) > MAX_SIDE || width * height > MAX_PIXELS)
		return error_new(
			"the picture is %lld by %lld; the limit is %d a side, and %d pixels",
			(long long)width, (long long)height, MAX_SIDE, MAX_PIXELS);
	*out = xcalloc(1, sizeof(**out) + width * height * sizeof(uint32_t));
	(*out)->width = (int)width;
	(*out)->height = (int)height;
	return NULL;
}

void screenshot_destroy(struct screenshot *screenshot)
{
	free(screenshot);
}

static uint32_t little(const struct strbuf *file, size_t at, size_t bytes)
{
	uint32_t value = 0;
	while (bytes--)
		value = value << 8 | (unsigned char)file->data[at + bytes];
	return value;
}

static struct error *from_bmp(const struct strbuf *file, struct screenshot **out)
{
	int64_t start = little(file, 10, 4), width = (int32_t)little(file, 18, 4);
	int64_t height = (int32_t)little(file, 22, 4), depth = little(file, 28, 2) / 8;
	if (depth != 3 && depth != 4)
		return error_new("expected a BMP file of 24 or 32 bits a pixel");
	int64_t stride = (width * depth + 3) / 4 * 4;
	if (width > 0 && llabs(height) > ((int64_t)file->length - start) / stride)
		return error_new("the picture is cut short");
	TRY(create(width, llabs(height), out));
	for (int64_t y = 0; y < llabs(height); y++) {
		int64_t row = start + (height > 0 ? height - 1 - y : y) * stride;
		for (int64_t x = 0; x < width; x++)
			(*out)->pixels[y * width + x] = little(file, row + x * depth, 3);
	}
	return NULL;
}

static cairo_status_t take_bytes(void *context, unsigned char *bytes, unsigned length)
{
	struct strbuf *rest = context;
	if (length > rest->length)
		return CAIRO_STATUS_READ_ERROR;
	memcpy(bytes, rest->data, length);
	rest->data += length;
	rest->length -= length;
	return CAIRO_STATUS_SUCCESS;
}

static cairo_status_t give_bytes(void *context, const unsigned char *bytes, unsigned length)
{
	strbuf_add(context, bytes, length);
	return CAIRO_STATUS_SUCCESS;
}

/* Shares the pixels. */
static cairo_surface_t *surface_of(const struct screenshot *screenshot)
{
	return cairo_image_surface_create_for_data((unsigned char *)screenshot->pixels,
						   CAIRO_FORMAT_RGB24, screenshot->width,
						   screenshot->height, screenshot->width * 4);
}

/* Destroys @source. */
static void paint(cairo_surface_t *target, cairo_surface_t *source, double x, double scale)
{
	cairo_t *brush = cairo_create(target);
	cairo_translate(brush, x, 0);
	cairo_scale(brush, scale, scale);
	cairo_set_source_surface(brush, source, 0, 0);
	cairo_paint(brush);
	cairo_destroy(brush);
	cairo_surface_destroy(source);
}

static struct error *from_png(struct strbuf file, struct screenshot **out)
{
	TRY(create(__builtin_bswap32(little(&file, 16, 4)), __builtin_bswap32(little(&file, 20, 4)),
		   out));
	cairo_surface_t *png = cairo_image_surface_create_from_png_stream(take_bytes, &file);
	if (cairo_surface_status(png)) {
		cairo_surface_destroy(png);
		return error_new("the picture is damaged, or cut short");
	}
	cairo_surface_t *target = surface_of(*out);
	paint(target, png, 0, 1);
	cairo_surface_destroy(target);
	return NULL;
}

struct error *screenshot_read(const char *path, struct screenshot **out)
{
	STRBUF(file);
	TRY(textfile_read_bytes(path, MAX_FILE_BYTES, &file));
	AUTO(screenshot) *screenshot = NULL;
	if (file.length >= BMP_HEADER_BYTES && !memcmp(file.data, "BM", 2))
		TRY(from_bmp(&file, &screenshot));
	else if (file.length >= BMP_HEADER_BYTES && !memcmp(file.data, "\x89PNG", 4))
		TRY(from_png(file, &screenshot));
	else
		return error_new("expected a PNG or BMP picture");
	*out = TAKE(screenshot);
	return NULL;
}

void screenshot_add_png(const struct screenshot *screenshot, struct strbuf *png)
{
	cairo_surface_t *surface = surface_of(screenshot);
	cairo_surface_write_to_png_stream(surface, give_bytes, png);
	cairo_surface_destroy(surface);
}

void screenshot_add_rgb(const struct screenshot *screenshot, struct strbuf *rgb)
{
	for (int i = 0; i < screenshot->width * screenshot->height; i++)
		for (int shift = 16; shift >= 0; shift -= 8)
			strbuf_addc(rgb, (char)(screenshot->pixels[i] >> shift));
}

static bool differs(const struct screenshot *a, const struct screenshot *b, int x, int y)
{
	if (x >= MIN(a->width, b->width) || y >= MIN(a->height, b->height))
		return true;
	uint32_t one = a->pixels[y * a->width + x], other = b->pixels[y * b->width + x];
	for (int shift = 0; shift < 24; shift += 8)
		if (abs((int)(one >> shift & 0xff) - (int)(other >> shift & 0xff)) >
		    SCREENSHOT_LEVELS)
			return true;
	return false;
}

double screenshot_difference_pct(const struct screenshot *a, const struct screenshot *b)
{
	int width = MAX(a->width, b->width), height = MAX(a->height, b->height);
	int64_t count = 0;
	for (int y = 0; y < height; y++)
		for (int x = 0; x < width; x++)
			count += differs(a, b, x, y);
	return 100.0 * (double)count / ((double)width * height);
}

/* A faint copy of @a, on which each differing pixel stays visible however it is shrunk. */
static cairo_surface_t *draw_marks(const struct screenshot *a, const struct screenshot *b,
				   double scale, int width, int height)
{
	cairo_surface_t *marks = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
	paint(marks, surface_of(a), 0, scale);
	cairo_surface_flush(marks);
	uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(marks);
	for (int i = 0; i < width * height; i++)
		pixels[i] = (0xc0 + (pixels[i] >> 8 & 0xff) / 4) * 0x010101;
	for (int y = 0; y < MAX(a->height, b->height); y++)
		for (int x = 0; x < MAX(a->width, b->width); x++)
			if (differs(a, b, x, y))
				pixels[(int)(y * scale) * width + (int)(x * scale)] = RED;
	cairo_surface_mark_dirty(marks);
	return marks;
}

char *screenshot_draw_difference(const struct screenshot *a, const struct screenshot *b)
{
	int full_width = MAX(a->width, b->width), full_height = MAX(a->height, b->height);
	double scale = fmin(1, (double)PANEL_SIDE / MAX(full_width, full_height));
	int width = (int)ceil(full_width * scale), height = (int)ceil(full_height * scale);
	int step = width + PANEL_GAP, all = 2 * step + width;
	cairo_surface_t *panels = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, all, height);
	paint(panels, surface_of(a), 0, scale);
	paint(panels, surface_of(b), step, scale);
	paint(panels, draw_marks(a, b, scale, width, height), 2.0 * step, 1);

	STRBUF(svg);
	cairo_surface_t *page = cairo_svg_surface_create_for_stream(give_bytes, &svg, all, height);
	cairo_svg_surface_set_document_unit(page, CAIRO_SVG_UNIT_PX);
	paint(page, panels, 0, 1);
	cairo_surface_destroy(page);
	return xstrdup(strstr(strbuf_text(&svg), "<svg") ?: "");
}
