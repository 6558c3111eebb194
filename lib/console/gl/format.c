#include "console/gl/format.h"

#include "console/gl/commands.h"
#include "formats/apitrace/load.h"
#include "measures/gl/summarise.h"

#include <inttypes.h>

static struct error *load(struct input *input, struct capture *capture)
{
	AUTO(apitrace_profile) *profile = NULL;
	TRY(apitrace_load(input, NULL, &profile));
	TRY(error_prefix(view_check_sums(profile), "%s", capture->path));
	const struct apitrace_facts *facts = &profile->facts;
	capture->complete = facts->complete;
	capture->extent = has_only_runs(profile) ? xasprintf("%zu run%s", facts->rendered_count,
							     facts->rendered_count == 1 ? "" : "s")
						 : xasprintf("%" PRIu64 " frames", facts->frames);
	strlist_add_all(&capture->warnings, &facts->warnings);
	capture->data = TAKE(profile);
	return NULL;
}

static void destroy(void *data)
{
	apitrace_profile_destroy(data);
}

static void list_names(const struct capture *capture, struct strlist *names)
{
	const struct apitrace_profile *profile = capture->data;
	for (uint32_t id = 0; id < profile->names.count; id++)
		strlist_add(names, names_text(&profile->names, id));
}

static const struct command *const commands[] = {
	&show_prof_command,
	&frame_stats_command,
	&show_calls_command,
	&call_stats_command,
	&list_calls_command,
	&show_frames_command,
	&show_frame_details_command,
	&show_programs_command,
	&explain_command,
	&compare_profiles_command,
	&plot_command,
	&plot_calls_command,
	&plot_frame_time_command,
	&report_command,
	&export_command,
	&range_command,
	NULL,
};

const struct format apitrace_format = {
	.name = "apitrace",
	.summary = "a glretrace profile",
	.sniff = apitrace_sniff,
	.summarise = apitrace_summarise,
	.load = load,
	.destroy = destroy,
	.check = apitrace_check,
	.greet = greet_profiles,
	.list_names = list_names,
	.commands = commands,
	.tolerated_options =
		OPTIONS(&option_p1, &option_p2, &option_limit, &option_sort, &option_call_filter,
			&option_gpu_floor, &option_cpu_floor, &option_frames),
};
