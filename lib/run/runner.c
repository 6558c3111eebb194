#include "run/runner.h"

/* The last takes any file, since a replay command of the user's own may read any. */
static const struct runner *const runners[] = {
	&command_runner,
	&gfxreconstruct_runner,
	&apitrace_runner,
};

const struct runner *runner_for(const char *entry, const struct trace *trace)
{
	size_t index = 0;
	while (index + 1 < ARRAY_SIZE(runners) && !runners[index]->recognises(entry, trace))
		index++;
	return runners[index];
}

size_t runner_list_passes(const struct runner *runner, const struct side *side,
			  const struct pass_kind *kinds[RUNNER_MAX_PASSES])
{
	static const struct pass_kind only;
	kinds[0] = &only;
	return runner->list_passes ? runner->list_passes(side, kinds) : 1;
}

const char *runner_own_line(const struct runner *runner, const struct side *side)
{
	return runner->own_line ? runner->own_line(side) : NULL;
}
