/* Whether each side drew what the baseline did. */
#include "verdict/comparison.h"

#include "base/text.h"
#include "results/manifest.h"
#include "results/screenshot.h"

#include <inttypes.h>

/* With more comparisons than this, a page shows only the pictures that differ. */
#define MAX_SHOWN_ALIKE 8
/* Pictures that vary by themselves explain a difference of up to so many times as much. */
#define VARIATION_FACTOR 10

static const struct table_column columns[] = {
	{ "workload", "workload" },
	{ "side", "side" },
	{ "frame", "frame", UNIT_COUNT },
	{ "differing_pct", "pixels that differ", UNIT_PERCENT },
	{ "same", "same", UNIT_BOOL },
	{ "unchecked", "not checked, as", .missing = "" },
	{ "tolerance_pct", .unit = UNIT_PERCENT, .audience = FOR_PROGRAMS },
	{ "checksum_a", .audience = FOR_PROGRAMS },
	{ "checksum_b", .audience = FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema schema = { "pictures", columns };

static const struct side_picture *find(const struct run_group *group, int64_t frame)
{
	for (size_t i = 0; i < group->picture_count; i++)
		if (group->pictures[i].frame == frame || group->pictures[i].frame == NO_FRAME)
			return &group->pictures[i];
	return NULL;
}

static struct error *read_both(const struct picture_pair *pair, struct screenshot **a,
			       struct screenshot **b)
{
	TRY(error_prefix(screenshot_read(pair->a->path, a), "%s", pair->a->path));
	return error_prefix(screenshot_read(pair->b->path, b), "%s", pair->b->path);
}

static const char *why_unchecked(struct verdict *verdict, const struct side_picture *picture,
				 size_t side)
{
	if (picture && picture->path && picture->checksum && !picture->unchecked)
		return NULL;
	return arena_printf(&verdict->runs.arena, "%s: %s", verdict_side(verdict, side),
			    text_or(picture ? picture->unchecked : NULL, "no picture was taken"));
}

/* Returns what stands in the way of a verdict, or NULL. */
static const char *check_pair(struct verdict *verdict, struct picture_pair *pair)
{
	struct runs *runs = &verdict->runs;
	pair->unchecked = why_unchecked(verdict, pair->a, runs->baseline)
				  ?: why_unchecked(verdict, pair->b, pair->side);
	pair->differing_pct = pair->unchecked ? NAN : 0;
	if (pair->unchecked || !strcmp(pair->a->checksum, pair->b->checksum))
		return NULL;
	AUTO(screenshot) *a = NULL;
	AUTO(screenshot) *b = NULL;
	AUTO(error) *err = read_both(pair, &a, &b);
	if (err) {
		pair->differing_pct = NAN;
		pair->unchecked = arena_strdup(&runs->arena, err->message);
		return arena_printf(&runs->arena,
				    "the checksums of frame %" PRId64
				    " differ, and by how much cannot be told: %s",
				    pair->frame, err->message);
	}
	pair->differing_pct = screenshot_difference_pct(a, b);
	pair->differs = pair->differing_pct > runs->picture_tolerance_pct;
	double varies_pct = fmax(pair->a->varies_pct, pair->b->varies_pct);
	if (pair->differs && pair->differing_pct <= VARIATION_FACTOR * varies_pct) {
		pair->differs = false;
		pair->unchecked = arena_printf(
			&runs->arena, "%s: its own picture varies, by %.1f%% of the pixels",
			verdict_side(verdict, varies_pct == pair->a->varies_pct ? runs->baseline
										: pair->side),
			varies_pct);
	}
	return pair->differs
		       ? arena_printf(&runs->arena,
				      "frame %" PRId64
				      " differs in %.2f%% of its pixels, where %g%% is tolerated",
				      pair->frame, pair->differing_pct, runs->picture_tolerance_pct)
		       : NULL;
}

const char *verdict_compare_pictures(struct verdict *verdict,
				     const struct compared_workload *workload, size_t side)
{
	const struct run_group *a = &workload->groups[verdict->runs.baseline];
	const struct run_group *b = &workload->groups[side];
	const struct run_group *leading = b->picture_count > a->picture_count ? b : a;
	const char *worst = NULL;
	double worst_pct = 0;
	for (size_t i = 0; i < leading->picture_count; i++) {
		int64_t frame = leading->pictures[i].frame;
		struct picture_pair *pair = ARRAY_PUSH(verdict->pictures, verdict->picture_count);
		*pair = (struct picture_pair){
			workload,	side,		frame,
			find(a, frame), find(b, frame), .is_last = i + 1 == leading->picture_count
		};
		const char *difference = check_pair(verdict, pair);
		if (difference && (!worst || pair->differing_pct >= worst_pct)) {
			worst = difference;
			worst_pct = pair->differing_pct;
		}
	}
	if (worst && verdict->options.no_check)
		strlist_addf(&verdict->runs.warnings, "%s draws other pictures: %s",
			     runs_group_name(&verdict->runs, workload, side), worst);
	return verdict->options.no_check ? NULL : worst;
}

void verdict_add_picture_findings(const struct verdict *verdict, struct report *report)
{
	const struct picture_pair *unchecked = NULL;
	size_t same = 0, unchecked_count = 0;
	for (const struct picture_pair *pair = verdict->pictures;
	     pair < verdict->pictures + verdict->picture_count; pair++) {
		same += !pair->unchecked && !pair->differs;
		if (pair->unchecked && !unchecked_count++)
			unchecked = pair;
	}
	if (same && same == verdict->picture_count)
		report_note(
			report,
			"The sides draw the same, within %g%% of the pixels, in the %zu picture%s compared.",
			verdict->runs.picture_tolerance_pct, same, same == 1 ? "" : "s");
	if (unchecked)
		report_note(
			report, "Whether the sides draw the same was not checked for %s%s, on %s.",
			unchecked_count < verdict->picture_count ? "some frames of " : "",
			text_or(unchecked->workload->name, "the workload"), unchecked->unchecked);
}

static void draw(const struct verdict *verdict, const struct picture_pair *pair,
		 struct report *report)
{
	AUTO(screenshot) *a = NULL;
	AUTO(screenshot) *b = NULL;
	AUTO(error) *err = read_both(pair, &a, &b);
	if (err)
		return;
	report_note(report,
		    "%s, frame %" PRId64 ": %s, %s, and in red the %.2f%% of pixels that differ.",
		    pair->workload->name, pair->frame, verdict_baseline(verdict),
		    verdict_side(verdict, pair->side), pair->differing_pct);
	AUTO_FREE char *svg = screenshot_draw_difference(a, b);
	AUTO_FREE char *paths = xasprintf("  %s\n  %s", pair->a->path, pair->b->path);
	report_drawing(report, svg, paths);
}

void verdict_add_pictures(const struct verdict *verdict, bool full, struct report *report)
{
	if (!verdict->picture_count)
		return;
	const struct picture_pair *end = verdict->pictures + verdict->picture_count;
	bool any_differs = false, any_unchecked = false;
	struct table *table = report_table(report, &schema);
	table_set_title(table, "Pictures, against %s", verdict_baseline(verdict));
	for (const struct picture_pair *pair = verdict->pictures; pair < end; pair++) {
		any_differs |= pair->differs;
		any_unchecked |= pair->unchecked != NULL;
		TABLE_ADD(table, cell_text(pair->workload->name),
			  cell_text(verdict_side(verdict, pair->side)),
			  cell_if(pair->frame != NO_FRAME, cell_int(pair->frame)),
			  cell_real(pair->differing_pct),
			  cell_if(!pair->unchecked, cell_bool(!pair->differs)),
			  cell_text(pair->unchecked),
			  cell_real(verdict->runs.picture_tolerance_pct),
			  cell_text(pair->a ? pair->a->checksum : NULL),
			  cell_text(pair->b ? pair->b->checksum : NULL));
	}
	if (!any_unchecked)
		table_column(table, "unchecked")->audience = FOR_PROGRAMS;
	if (!any_differs && !full)
		table->schema.audience = FOR_PROGRAMS;
	for (const struct picture_pair *pair = verdict->pictures; pair < end && full; pair++)
		if (pair->differs || (pair->is_last && !pair->unchecked &&
				      verdict->primary_count <= MAX_SHOWN_ALIKE))
			draw(verdict, pair, report);
}
