#include "run/description.h"

#include "base/log.h"
#include "base/text.h"
#include "device/hardware.h"
#include "run/template.h"

void side_describe(struct side *side, const struct runner *runner, const struct trace *trace)
{
	if (!side->description_is_due)
		return;
	side->description_is_due = false;
	struct lease *lease = side->testbed->lease;
	progress_begin(lease->progress, PROGRESS_TIME, 0, "describing the board%s%s",
		       side->variant->name ? " as " : "", text_or(side->variant->name, ""));

	const char *line = runner->player ? runner_own_line(runner, side) : NULL;
	AUTO_FREE char *assignments =
		line ? xstrndup(line, template_assignments_length(line)) : NULL;
	AUTO_FREE char *replayer = runner->player ? runner->player(side, trace) : NULL;
	STRLIST(warnings);
	struct probe_site site = { .board = lease->board, .warnings = &warnings };
	struct hardware_options options = { &side->env, assignments, replayer };
	AUTO(error) *err = hardware_describe(&site, &options, &side->hardware);
	progress_end(lease->progress);
	if (err && err->kind != ERROR_INTERRUPTED)
		log_warning("%s: the results will not describe this board: %s", side->name,
			    err->message);
	for (size_t i = 0; i < warnings.count; i++)
		log_warning("%s: %s", side->name, warnings.items[i]);
}
