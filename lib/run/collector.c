#include "run/collector.h"

#include <string.h>

static const struct collector *const collectors[] = {
	&app_collector,
	&ftrace_collector,
	&gstreamer_collector,
	&sensors_collector,
};

void collector_list_names(struct strlist *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(collectors); i++)
		strlist_add(names, collectors[i]->name);
}

struct error *collector_find(const char *name, const struct collector **found)
{
	for (size_t i = 0; i < ARRAY_SIZE(collectors); i++) {
		*found = collectors[i];
		if (!strcmp(name, collectors[i]->name))
			return NULL;
	}
	STRLIST(names);
	collector_list_names(&names);
	AUTO_FREE char *listed = strlist_join(&names, ", ");
	return error_new("collect: expected one of %s, found \"%s\"", listed, name);
}

struct error *collector_found_nothing(struct run *run, const char *name, const char *why)
{
	if (run->side->testbed->profiler->collect.count == 1 && !run->trace)
		return error_new("nothing was recorded: %s", why);
	strlist_addf(&run->record.flags, "%s: nothing was recorded: %s", name, why);
	return NULL;
}
