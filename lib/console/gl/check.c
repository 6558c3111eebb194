/*
 * Two profiles are of one trace if every call number that both list has the same name in both.
 * Numbers need not rise, so they are looked up in a table, one window of numbers at a time.
 */
#include "console/gl/commands.h"

#define WINDOW_BITS 22
#define WINDOW_SIZE (UINT32_C(1) << WINDOW_BITS)
#define NO_WINDOW UINT32_MAX

/* An entry is the window's number plus one, a flag, and A's name. So none needs clearing. */
#define NAME_MASK (APITRACE_MAX_NAMES - 1)
#define COMPARED APITRACE_MAX_NAMES
#define TAG_UNIT (2 * APITRACE_MAX_NAMES)

struct call_comparison {
	const struct apitrace_profile *a, *b;
	uint32_t *name_in_a; /* for each of B's names */
	uint32_t *entries;
	uint64_t matches, mismatches;
	size_t first_row; /* in B, of the first mismatch */
	uint32_t first_name;
};

/* Returns the next window that has any of A's numbers. */
static uint32_t enter_window(struct call_comparison *comparison, uint32_t window)
{
	const struct apitrace_profile *a = comparison->a;
	uint32_t next = NO_WINDOW;
	for (size_t row = 0; row < a->facts.rows; row++) {
		uint32_t number = apitrace_number(a, row);
		uint32_t *entry = &comparison->entries[number % WINDOW_SIZE];
		if (number / WINDOW_SIZE > window)
			next = MIN(next, number / WINDOW_SIZE);
		else if (number / WINDOW_SIZE == window && *entry / TAG_UNIT != window + 1)
			*entry = (window + 1) * TAG_UNIT + apitrace_name_id(a, row);
	}
	return next;
}

static void compare_window(struct call_comparison *comparison, uint32_t window)
{
	const struct apitrace_profile *b = comparison->b;
	for (size_t row = 0, rows = b->facts.rows; row < rows; row++) {
		uint32_t number = apitrace_number(b, row);
		uint32_t *entry = &comparison->entries[number % WINDOW_SIZE];
		if (number / WINDOW_SIZE != window ||
		    (*entry & ~NAME_MASK) != (window + 1) * TAG_UNIT)
			continue;
		*entry |= COMPARED;
		if ((*entry & NAME_MASK) == comparison->name_in_a[apitrace_name_id(b, row)]) {
			comparison->matches++;
		} else if (!comparison->mismatches++) {
			comparison->first_row = row;
			comparison->first_name = *entry & NAME_MASK;
		}
	}
}

struct error *check_same_trace(const struct capture *capture_a, const struct capture *capture_b,
			       struct strlist *notes)
{
	const struct apitrace_profile *a = capture_a->parts.profile, *b = capture_b->parts.profile;
	if (!a->facts.rows || !b->facts.rows)
		return NULL;
	AUTO_FREE uint32_t *name_in_a = xcalloc(b->names.count, sizeof(*name_in_a));
	AUTO_FREE uint32_t *entries = xcalloc(WINDOW_SIZE, sizeof(*entries));
	for (size_t id = 0; id < b->names.count; id++) {
		const struct name *name = &b->names.items[id];
		if (!names_find(&a->names, name->text, name->length, &name_in_a[id]))
			name_in_a[id] = UINT32_MAX;
	}
	struct call_comparison comparison = { a, b, name_in_a, entries };
	for (uint32_t window = 0, next; window != NO_WINDOW; window = next) {
		TRY(interrupt_check());
		next = enter_window(&comparison, window);
		compare_window(&comparison, window);
	}

	strlist_addf(notes, "%" PRIu64 " api calls match and %" PRIu64 " calls do not match.",
		     comparison.matches, comparison.mismatches);
	if (comparison.mismatches)
		return error_new("the profiles are of different traces: call %" PRIu32
				 " is %s in %s, but %s in %s",
				 apitrace_number(b, comparison.first_row),
				 names_text(&a->names, comparison.first_name), capture_a->path,
				 apitrace_name(b, comparison.first_row), capture_b->path);
	if (!comparison.matches)
		return error_new("%s and %s share no call number, so they seem to be of different "
				 "traces",
				 capture_a->path, capture_b->path);
	return NULL;
}
