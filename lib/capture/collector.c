#include "capture/collector.h"

#include <string.h>

static const struct collector *const collectors[] = {
	&app_collector,
	&ftrace_collector,
	&sensors_collector,
};

struct error *collector_find(const char *name, const struct collector **found)
{
	STRLIST(names);
	for (size_t i = 0; i < ARRAY_SIZE(collectors); i++) {
		*found = collectors[i];
		if (!strcmp(name, collectors[i]->name))
			return NULL;
		strlist_add(&names, collectors[i]->name);
	}
	AUTO_FREE char *listed = strlist_join(&names, ", ");
	return error_new("collect: expected one of %s, found \"%s\"", listed, name);
}
