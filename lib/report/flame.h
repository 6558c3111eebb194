/*
 * A flame graph as a value: a tree of frames, each as wide as its own weight and its callees'. It
 * is drawn with the root at the top, and callees in the order of their names.
 *
 * With two sides a frame's own width is the larger of its two weights, so code that only one side
 * ran is seen too. Of that width, the part that is the difference has a colour: colour grows with
 * the change itself, and not with its ratio, which is largest for the rarest stacks.
 */
#pragma once

#include "base/names.h"
#include "report/cell.h"

#define FLAME_ROOT 0
#define FLAME_MAX_DEPTH 128 /* for whoever fills one to keep */

struct flame_function {
	const char *name, *library;
	/* Over all its frames, its own weight rose (1) or fell (-1) by more than noise explains. */
	int change;
};

struct flame_frame {
	uint32_t caller; /* less than its own number */
	uint32_t function;
	double self[2];
};

struct flame {
	const char *title;
	const char *sides[2]; /* their names; both NULL for the graph of one */
	const char *measure;  /* what a weight is: "CPU time per run" */
	const char *caveats;  /* sentences, each after a space; or NULL */
	enum unit unit;

	struct flame_function *functions;
	size_t function_count;
	struct flame_frame *frames;
	size_t frame_count;

	struct names function_keys, frame_keys;
	struct arena arena; /* also for the texts above */
};

struct flame *flame_create(void);
void flame_destroy(struct flame *flame);
DEFINE_AUTO(flame)

/* Both find or add one. @library may be empty. */
uint32_t flame_function(struct flame *flame, const char *name, const char *library);
uint32_t flame_callee(struct flame *flame, uint32_t caller, uint32_t function);

static inline bool flame_has_sides(const struct flame *flame)
{
	return flame->sides[0];
}

/* A picture that needs no script. */
void flame_add_svg(struct strbuf *buf, const struct flame *flame);
