#include "report/flame_layout.h"

#include "base/text.h"
#include "stats/order.h"

#define LIBRARY_OPACITY 0.45

enum {
	INK_PLAIN,
	INK_MORE,
	INK_LESS,
	INK_PERHAPS_MORE,
	INK_PERHAPS_LESS
};

static const struct flame_ink change_inks[] = {
	[INK_PLAIN] = { 0x8b93a1, 0.22, "unchanged" },
	[INK_MORE] = { 0xef4444, 0.8, "more in B" },
	[INK_LESS] = { 0x3b82f6, 0.75, "less in B" },
	[INK_PERHAPS_MORE] = { 0xef4444, 0.14, "more, not significant" },
	[INK_PERHAPS_LESS] = { 0x3b82f6, 0.14, "less, not significant" },
};

static const uint32_t library_colors[FLAME_MAX_INKS - 1] = { 0xf97316, 0xeab308, 0x22c55e,
							     0x06b6d4, 0xf43f5e, 0x6366f1 };

struct extent {
	double width, total[2];
};

static struct extent *sum_up(const struct flame *flame)
{
	struct extent *extents = xcalloc(flame->frame_count, sizeof(*extents));
	for (size_t i = flame->frame_count; i--;) {
		const struct flame_frame *frame = &flame->frames[i];
		struct extent *own = &extents[i], *caller = &extents[frame->caller];
		own->width += MAX(frame->self[0], frame->self[1]);
		for (int side = 0; side < 2; side++)
			own->total[side] += frame->self[side];
		if (i == FLAME_ROOT)
			break;
		caller->width += own->width;
		for (int side = 0; side < 2; side++)
			caller->total[side] += own->total[side];
	}
	return extents;
}

/* Frames that are no wider are left out. A caller is never narrower than its callee. */
static double find_cut(const struct flame *flame, const struct extent *extents, size_t most,
		       double least)
{
	AUTO_FREE double *widths = xcalloc(flame->frame_count, sizeof(*widths));
	size_t count = 0;
	for (size_t i = 0; i < flame->frame_count; i++) {
		if (extents[i].width > least)
			widths[count++] = extents[i].width;
	}
	if (count <= most)
		return least;
	sort_rising(widths, count);
	return widths[count - 1 - most];
}

static int by_caller_and_name(const void *a, const void *b, void *context)
{
	const struct flame *flame = context;
	const struct flame_frame *left = &flame->frames[*(const uint32_t *)a],
				 *right = &flame->frames[*(const uint32_t *)b];
	if (left->caller != right->caller)
		return left->caller < right->caller ? -1 : 1;
	const struct flame_function *x = &flame->functions[left->function],
				    *y = &flame->functions[right->function];
	return strcmp(x->name, y->name) ?: strcmp(x->library, y->library);
}

/* The libraries with the most weight of their own get a colour each. */
static void choose_library_inks(const struct flame *flame, struct flame_layout *layout)
{
	CLEANUP(names_deinit) struct names libraries = { 0 };
	AUTO_FREE uint32_t *ids = xcalloc(flame->function_count, sizeof(*ids));
	AUTO_FREE double *weights = xcalloc(flame->function_count, sizeof(*weights));
	AUTO_FREE const char **texts = xcalloc(flame->function_count, sizeof(*texts));
	for (size_t i = 0; i < flame->function_count; i++) {
		const char *library = flame->functions[i].library;
		ids[i] = names_intern(&libraries, library, strlen(library));
		texts[ids[i]] = library;
	}
	for (size_t i = 0; i < flame->frame_count; i++)
		weights[ids[flame->frames[i].function]] += flame->frames[i].self[0];
	layout->inks[INK_PLAIN] = change_inks[INK_PLAIN];
	layout->inks[INK_PLAIN].meaning = NULL;
	for (layout->ink_count = 1;; layout->ink_count++) {
		size_t best = 0;
		for (size_t i = 1; i < libraries.count; i++)
			best = weights[i] > weights[best] ? i : best;
		if (weights[best] <= 0)
			return;
		if (layout->ink_count == FLAME_MAX_INKS) {
			layout->inks[INK_PLAIN].meaning = "other";
			return;
		}
		layout->inks[layout->ink_count] =
			(struct flame_ink){ library_colors[layout->ink_count - 1], LIBRARY_OPACITY,
					    *texts[best] ? texts[best] : NULL };
		weights[best] = 0;
	}
}

static void paint(const struct flame *flame, const struct flame_layout *layout,
		  struct flame_box *box)
{
	const struct flame_function *function = &flame->functions[box->frame->function];
	if (!flame_has_sides(flame)) {
		for (unsigned i = 1; i < layout->ink_count && box->depth; i++) {
			if (!strcmp(text_or(layout->inks[i].meaning, ""), function->library))
				box->ink = i;
		}
		return;
	}
	double change = box->frame->self[1] - box->frame->self[0];
	bool clear = change * function->change > 0;
	box->change_width = fabs(change) / layout->whole;
	box->change_ink = change > 0 ? (clear ? INK_MORE : INK_PERHAPS_MORE)
				     : (clear ? INK_LESS : INK_PERHAPS_LESS);
}

struct placing {
	const struct flame *flame;
	const struct extent *extents;
	const uint32_t *kept;	      /* frames, by caller and name; FLAME_ROOT ends them */
	const uint32_t *first_callee; /* by frame: a place in those, plus one; or 0 */
};

static void place(const struct placing *placing, uint32_t frame, unsigned depth, double left,
		  struct flame_layout *layout)
{
	const struct flame *flame = placing->flame;
	const struct extent *extent = &placing->extents[frame];
	struct flame_box *box = &layout->boxes[layout->count++];
	*box = (struct flame_box){ &flame->frames[frame],
				   depth,
				   left,
				   extent->width / layout->whole,
				   { extent->total[0], extent->total[1] } };
	paint(flame, layout, box);
	layout->depth = MAX(layout->depth, depth);
	if (!placing->first_callee[frame])
		return;
	for (const uint32_t *callee = placing->kept + placing->first_callee[frame] - 1;
	     *callee != FLAME_ROOT && flame->frames[*callee].caller == frame; callee++) {
		place(placing, *callee, depth + 1, left, layout);
		left += placing->extents[*callee].width / layout->whole;
	}
}

struct flame_layout flame_lay_out(const struct flame *flame, size_t most, double least_share)
{
	struct flame_layout layout = { 0 };
	if (flame_has_sides(flame)) {
		memcpy(layout.inks, change_inks, sizeof(change_inks));
		layout.ink_count = ARRAY_SIZE(change_inks);
	} else {
		choose_library_inks(flame, &layout);
	}
	AUTO_FREE struct extent *extents = sum_up(flame);
	double whole = extents[FLAME_ROOT].width > 0 ? extents[FLAME_ROOT].width : 1;
	layout.whole = whole;
	double cut = find_cut(flame, extents, most, least_share * whole);

	AUTO_FREE uint32_t *kept = xcalloc(most + 1, sizeof(*kept));
	size_t count = 0;
	for (uint32_t i = 1; i < flame->frame_count; i++) {
		if (extents[i].width > cut) {
			kept[count++] = i;
		} else if (extents[i].width > 0) {
			layout.left_out++;
			layout.widest_left_out =
				MAX(layout.widest_left_out, extents[i].width / whole);
		}
	}
	qsort_r(kept, count, sizeof(*kept), by_caller_and_name, (void *)flame);
	AUTO_FREE uint32_t *first_callee = xcalloc(flame->frame_count, sizeof(*first_callee));
	for (size_t i = count; i--;)
		first_callee[flame->frames[kept[i]].caller] = i + 1;
	layout.boxes = xcalloc(count + 1, sizeof(*layout.boxes));
	place(&(struct placing){ flame, extents, kept, first_callee }, FLAME_ROOT, 0, 0, &layout);
	return layout;
}

void flame_layout_deinit(struct flame_layout *layout)
{
	free(layout->boxes);
}

void flame_add_explanation(struct strbuf *text, const struct flame *flame,
			   const struct flame_layout *layout)
{
	if (flame_has_sides(flame))
		strbuf_addf(text, "A is %.200s, and B is %.200s. ", flame->sides[0],
			    flame->sides[1]);
	strbuf_addf(text, "Callers are above what they call. Width stands for %s", flame->measure);
	if (flame_has_sides(flame))
		strbuf_adds(text,
			    ", on the side where a stack has more. The coloured part of a frame "
			    "is the change in its own code.");
	else
		strbuf_addc(text, '.');
	if (flame->caveats)
		strbuf_adds(text, flame->caveats);
	if (layout->left_out)
		strbuf_addf(text, " %zu frames of %.2g%% or less are left out.", layout->left_out,
			    100 * layout->widest_left_out);
}
