#include "run/collector.h"

#include <string.h>

const struct collector *const collectors[] = {
	&app_collector,
	&frames_collector,
	&ftrace_collector,
	&gstreamer_collector,
	&sensors_collector,
	&stacks_collector,
	NULL,
};
_Static_assert(ARRAY_SIZE(collectors) < MAX_COLLECTORS, "a pass has room for all");

void collector_list_names(struct strlist *names)
{
	for (size_t i = 0; collectors[i]; i++)
		strlist_add(names, collectors[i]->name);
}

struct error *collector_find(const char *name, const struct collector **found)
{
	for (size_t i = 0; collectors[i]; i++) {
		*found = collectors[i];
		if (!strcmp(name, collectors[i]->name))
			return NULL;
	}
	STRLIST(names);
	collector_list_names(&names);
	AUTO_FREE char *listed = strlist_join(&names, ", ");
	return error_new("collect: expected one of %s, found \"%s\"", listed, name);
}

struct error *collectors_require(struct testbed *testbed)
{
	for (const struct collector *const *each = testbed->collectors; *each; each++) {
		STRBUF(remark);
		if ((*each)->require)
			TRY(error_prefix((*each)->require(testbed, &remark), "%s", (*each)->name));
		if (remark.length)
			testbed_warn_once(testbed, (*each)->name, remark.data);
	}
	return NULL;
}

struct error *collector_found_nothing(struct run *run, const char *name, const char *why)
{
	if (run->workload_failed) /* which is reason enough */
		return NULL;
	if (run->side->testbed->profiler->collect.count == 1 && !run->runner->gives_capture) {
		run->workload_failed = true;
		return error_new("nothing was recorded: %s", why);
	}
	strlist_addf(&run->record.flags, "%s: nothing was recorded: %s", name, why);
	return NULL;
}
