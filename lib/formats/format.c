#include "formats/format.h"

const struct format *const formats[] = {
	&stacks_file_format, &perf_data_format,	  &apitrace_format,
	&gst_plugin_format,  &gst_dot_format,	  &gst_log_format,
	&tracer_format,	     &frame_json_format,  &chrome_format,
	&mediapipe_format,   &perf_script_format, &ftrace_format,
	&frame_table_format, &folded_format,	  NULL,
};

const struct format *format_recognise(const struct input *input)
{
	size_t length;
	const char *head = input_head(input, &length);
	const struct format *const *format = formats;
	while (*format && !(*format)->sniff(head, length))
		format++;
	return *format;
}

unsigned formats_parts(void)
{
	unsigned set = 0;
	for (const struct format *const *format = formats; *format; format++)
		set |= PART_BIT((*format)->part);
	return set;
}

void capture_files_deinit(struct capture_files *files)
{
	input_destroy(files->owned);
	strlist_deinit(&files->rest);
}

struct error *capture_files_next(struct capture_files *files)
{
	files->input = NULL;
	input_destroy(TAKE(files->owned));
	if (!files->rest.count)
		return NULL;
	AUTO_FREE char *path = strlist_take_first(&files->rest);
	TRY(input_open(path, &files->owned));
	if (format_recognise(files->owned) != files->format)
		return error_new("%s is of another kind than the traces beside it; open it alone",
				 path);
	files->input = files->owned;
	return NULL;
}

void parts_take_pipeline(struct parts *parts, struct pipeline *pipeline, const char *name)
{
	parts->pipeline = pipeline;
	for (size_t i = 0; i < pipeline->warnings.count; i++)
		strlist_addf(&parts->warnings, "%s: %s", name, pipeline->warnings.items[i]);
}

void parts_warn_of_untimed_frames(struct parts *parts, const char *name, uint64_t count)
{
	if (count)
		strlist_addf(&parts->warnings, "%s: %llu frames have no time, and are left out",
			     name, (unsigned long long)count);
}
