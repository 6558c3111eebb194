#include "console/part.h"

struct error *show_prof_add(const struct query *query, struct report *report)
{
	FOR_EACH_PART(kind, query->parts & parts_contributing(SHOW_PROF)) {
		struct query turned = *query;
		AUTO(error) *err = query_turn_to(&turned, kind);
		if (err && !query->on_page)
			return TAKE(err);
		for (size_t i = 0; !err && i < turned.views.count; i++)
			TRY(part_consoles[kind]->to[SHOW_PROF]->rows(
				&turned, &turned.views.items[i], report));
	}
	return NULL;
}

const struct command show_prof_command = {
	.name = "show-prof",
	.summary = "what each capture holds",
	.common = SHOW_PROF,
	.run = show_prof_add,
};
