#include "run/side.h"

#include "base/text.h"
#include "io/jsonfile.h"

void side_init(struct side *side, const char *name, struct testbed *testbed,
	       const struct variant_config *variant)
{
	static const struct variant_config plain;
	*side = (struct side){ xstrdup(name), testbed, variant ? variant : &plain };
	const char *display = testbed->profiler->display;
	if (display)
		strlist_addf(&side->env, "DISPLAY=%s%s", strchr(display, ':') ? "" : ":", display);
	strlist_add_all(&side->env, &testbed->profiler->env);
	strlist_add_all(&side->env, &side->variant->env);
}

void side_deinit(struct side *side)
{
	free(side->name);
	strlist_deinit(&side->env);
	free(side->replayer);
	free(side->replayer_path);
	json_object_put(side->hardware);
	free(side->gl_info);
}

const char *side_getenv(const struct side *side, const char *name)
{
	for (size_t i = side->env.count; i-- > 0;) {
		const char *rest = text_after(side->env.items[i], name);
		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

const char *side_replay_template(const struct side *side)
{
	const struct profiler_config *profiler = side->testbed->profiler;
	if (side->variant->command)
		return side->variant->command;
	return profiler->passes.count ? NULL : profiler->command;
}
