/* What differed between the sides' boards, by the hardware descriptions that harvest stored. */
#include "base/path.h"
#include "results/hardware.h"
#include "verdict/comparison.h"

#define MAX_PHRASES 6

static const struct table_column columns[] = {
	{ "baseline", "baseline", UNIT_TEXT, FOR_PROGRAMS },
	{ "side", "side", UNIT_TEXT },
	{ "what", "what", UNIT_TEXT },
	{ "a", "on the baseline", UNIT_TEXT },
	{ "b", "on this side", UNIT_TEXT },
	{ 0 },
};

void runs_read_hardware(struct runs *runs, size_t side, const char *dir, const char *file)
{
	if (!file)
		return;
	AUTO_FREE char *path = path_join(dir, file);
	AUTO(json_object) *hardware = NULL;
	AUTO(error) *err = hardware_read(path, &hardware);
	if (err) {
		strlist_addf(&runs->warnings, "a board's description is left out: %s",
			     err->message);
		return;
	}
	if (!runs->origins[side].hardware) {
		runs->origins[side].hardware = TAKE(hardware);
		return;
	}
	AUTO_FREE char *changes =
		hardware_changes(runs->origins[side].hardware, hardware, MAX_PHRASES);
	if (changes)
		strlist_addf(&runs->warnings,
			     "%s was another system in %s than in the first shard: %s",
			     runs->sides.items[side], dir, changes);
}

static bool can_compare(const struct runs *runs, size_t side)
{
	return side != runs->baseline && runs->origins[side].hardware &&
	       runs->origins[runs->baseline].hardware;
}

void verdict_add_hardware_findings(const struct verdict *verdict, struct report *report)
{
	const struct runs *runs = &verdict->runs;
	for (size_t side = 0; side < runs->sides.count; side++) {
		if (!can_compare(runs, side))
			continue;
		AUTO_FREE char *changes =
			hardware_changes(runs->origins[runs->baseline].hardware,
					 runs->origins[side].hardware, MAX_PHRASES);
		if (changes)
			report_finding(report, "What differs from %s to %s: %s.",
				       verdict_baseline(verdict), verdict_side(verdict, side),
				       changes);
	}
}

void verdict_add_hardware_table(const struct verdict *verdict, bool full, struct report *report)
{
	const struct runs *runs = &verdict->runs;
	const struct table_schema schema = { "differences", columns,
					     full ? FOR_ALL : FOR_PROGRAMS };
	struct table *table = NULL;
	for (size_t side = 0; side < runs->sides.count; side++) {
		if (!can_compare(runs, side))
			continue;
		PROPERTIES(before);
		PROPERTIES(after);
		hardware_list(runs->origins[runs->baseline].hardware, &before);
		hardware_list(runs->origins[side].hardware, &after);
		AUTO_FREE struct change *changes = NULL;
		size_t count = properties_compare(&before, &after, &changes);
		if (count && !table) {
			table = report_table(report, &schema);
			table_set_title(table, "What differs from %s", verdict_baseline(verdict));
		}
		for (size_t i = 0; i < count; i++)
			TABLE_ADD(table, cell_text(verdict_baseline(verdict)),
				  cell_text(verdict_side(verdict, side)),
				  cell_text(changes[i].label), cell_text(changes[i].before),
				  cell_text(changes[i].after));
	}
}
