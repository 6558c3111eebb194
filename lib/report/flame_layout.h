/* What the two renderers of a flame graph share: the frames that are drawn, and their colours. */
#pragma once

#include "report/flame.h"

#define FLAME_MAX_INKS 7
#define FLAME_NAME_WIDTH 300

/* Translucent, so that it suits a light ground and a dark one. */
struct flame_ink {
	uint32_t rgb;
	double opacity;
	const char *meaning; /* for the legend; NULL if it has no place there */
};

struct flame_box {
	const struct flame_frame *frame;
	unsigned depth;
	double left, width; /* as shares of the root */
	double total[2];
	unsigned ink;
	/* The part at its right end that shows the change of its own weight. */
	double change_width;
	unsigned change_ink;
};

struct flame_layout {
	struct flame_box *boxes; /* each before its callees */
	size_t count;
	double whole;		/* the root's width, as a weight */
	unsigned depth;		/* the largest */
	size_t left_out;	/* frames */
	double widest_left_out; /* as a share */
	struct flame_ink inks[FLAME_MAX_INKS];
	size_t ink_count;
};

#define FLAME_LAYOUT(name, ...)                                                                    \
	CLEANUP(flame_layout_deinit) struct flame_layout name = flame_lay_out(__VA_ARGS__)
/* At most @most frames, the widest, and none with less than @least_share of the root's width. */
struct flame_layout flame_lay_out(const struct flame *flame, size_t most, double least_share);
void flame_layout_deinit(struct flame_layout *layout);

/* How to read the graph, and what is left out of it, in sentences. */
void flame_add_explanation(struct strbuf *text, const struct flame *flame,
			   const struct flame_layout *layout);
