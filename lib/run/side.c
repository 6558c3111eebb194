#include "run/side.h"

#include "base/secrets.h"
#include "base/text.h"
#include "io/jsonfile.h"
#include "run/runner.h"

void side_init(struct side *side, const char *name, struct testbed *testbed,
	       const struct variant_config *variant, const char *command)
{
	static const struct variant_config plain;
	*side = (struct side){ xstrdup(name), testbed, variant ? variant : &plain };
	side->command = text_or(side->variant->command, command);
	const char *display = testbed->profiler->display;
	if (display)
		strlist_addf(&side->env, "DISPLAY=%s%s", strchr(display, ':') ? "" : ":", display);
	strlist_add_all(&side->env, &testbed->profiler->env);
	strlist_add_all(&side->env, &side->variant->env);
	strlist_add_all(&side->secrets, &side->env);
	const char *lines[] = { side->command, testbed->profiler->command, side->variant->setup,
				side->variant->cleanup };
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		secrets_list(lines[i], &side->secrets);
}

void side_deinit(struct side *side)
{
	for (size_t i = 0; i < side->notes_count; i++) {
		if (side->notes[i].runner->forget)
			side->notes[i].runner->forget(side->notes[i].notes);
		free(side->notes[i].notes);
	}
	free(side->notes);
	free(side->name);
	free(side->products);
	strlist_deinit(&side->env);
	strlist_deinit(&side->secrets);
	json_object_put(side->hardware);
}

void side_add_to_title(const struct side *side, struct strbuf *title)
{
	const char *name = side->products ? side->name : side->variant->name;
	if (name)
		strbuf_addf(title, " as %s", name);
}

void *side_notes(struct side *side, const struct runner *runner)
{
	for (size_t i = 0; i < side->notes_count; i++)
		if (side->notes[i].runner == runner)
			return side->notes[i].notes;
	void *notes = xcalloc(1, runner->notes_size);
	*ARRAY_PUSH(side->notes, side->notes_count) = (struct side_notes){ runner, notes };
	return notes;
}

const char *env_value(const struct strlist *env, const char *name)
{
	for (size_t i = env->count; i-- > 0;) {
		const char *rest = text_after(env->items[i], name);
		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}
