/* What a replay drew in one frame, and how far two such pictures are apart. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

#include <stdbool.h>

/* A pixel differs if a channel is further apart than this, of 255. Neither the largest difference
 * nor the count of all tells another rasteriser from a missing draw; the share of these does. */
#define SCREENSHOT_LEVELS 8

struct screenshot;

/* PNG, or BMP of 24 or 32 bits. Alpha is ignored. Errors do not name the file. */
MUST_CHECK struct error *screenshot_read(const char *path, struct screenshot **out);
void screenshot_destroy(struct screenshot *screenshot);
DEFINE_AUTO(screenshot)

void screenshot_add_png(const struct screenshot *screenshot, struct strbuf *png);

/* Three bytes a pixel, the top row first. */
void screenshot_add_rgb(const struct screenshot *screenshot, struct strbuf *rgb);

/* The share of pixels that differ, in percent. Where only one has a pixel, it differs. */
double screenshot_difference_pct(const struct screenshot *a, const struct screenshot *b);

/* An SVG element of both side by side, and then of the pixels that differ, in red. */
char *screenshot_draw_difference(const struct screenshot *a, const struct screenshot *b);
