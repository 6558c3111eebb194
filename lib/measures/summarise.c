#include "measures/summarise.h"

static part_summariser *const summarisers[PART_KINDS] = {
	[PART_FRAMES] = frames_summarise, [PART_PIPELINE] = pipeline_summarise,
	[PART_SPANS] = span_summarise,	  [PART_SCHED] = sched_summarise,
	[PART_STACKS] = stacks_summarise,
};

static void drop_unmeasured(struct run_summary *run)
{
	size_t kept = 0;
	for (size_t i = 0; i < run->metric_count; i++) {
		if (!isnan(run->metrics[i].value))
			run->metrics[kept++] = run->metrics[i];
	}
	run->metric_count = kept;
}

struct error *summarise_files(struct capture_files *files, struct summary *summary)
{
	if (files->format == &apitrace_format)
		return apitrace_summarise(files->input, summary);
	struct run_summary *run = summary_add_run(summary);
	run->complete = true;
	while (files->input) {
		PARTS(parts);
		TRY(files->format->read(files, &parts));
		unsigned stored = parts_stored(&parts);
		FOR_EACH_PART(kind, stored) {
			struct view view = view_of(&parts, kind, "");
			if (summarisers[kind] && !part_facts(&parts, kind).is_extra)
				summarisers[kind](&view, summary);
			run->complete &= part_facts(&parts, kind).complete;
		}
		if (!run->stacks)
			run->stacks = TAKE(parts.stacks);
		strlist_add_all(&summary->warnings, &parts.warnings);
		TRY(capture_files_next(files));
	}
	drop_unmeasured(run);
	return NULL;
}
