/* A profile as tracks: one of frames, one of CPU calls and one of GPU work. */
#include "console/gl/commands.h"

#include "base/progress.h"

#include <stdio.h>

#define PID 1

struct call_track {
	struct chrome_lanes lanes;
	const char *category;
	bool has_starts;
	int64_t shift_ns; /* added to the starts of the current frame */
	int64_t end_ns;	  /* of the latest span so far */
	size_t spans;
};

struct call_track_writer {
	const struct apitrace_profile *profile;
	struct chrome_trace *trace;
	struct call_track cpu, gpu;
	struct chrome_lanes frames;
	int64_t frame_start_ns, frame_end_ns;
	int64_t last_start_ns; /* of the frame before, as it was measured */
	size_t negative, restarts;
};

/* A driver's times are unchecked, so sums of them saturate. */
static int64_t add_times(int64_t a, int64_t b)
{
	int64_t sum;
	return !__builtin_add_overflow(a, b, &sum) ? sum : a < 0 ? -INT64_MAX : INT64_MAX;
}

/* A profile has calls, or else one row of metrics for each frame. */
static inline struct apitrace_row row_at(const struct apitrace_profile *profile, size_t row)
{
	if (!profile->facts.rows)
		return profile->frame_metrics[row];
	return (struct apitrace_row){
		.gpu_start = apitrace_gpu_start(profile, row),
		.gpu_ns = apitrace_gpu_ns(profile, row),
		.cpu_start = apitrace_cpu_start(profile, row),
		.cpu_ns = apitrace_cpu_ns(profile, row),
		.pixels = profile->has_pixels ? apitrace_pixels(profile, row) : -1,
		.number = apitrace_number(profile, row),
		.program = apitrace_program(profile, row),
	};
}

static size_t row_count(const struct apitrace_profile *profile)
{
	return profile->facts.rows ? profile->facts.rows : profile->frame_metrics_count;
}

/* Whether a clock has starts, or was not measured at all. */
static bool has_starts(const struct apitrace_profile *profile, enum apitrace_value start,
		       enum apitrace_value duration)
{
	bool measured = false;
	for (size_t i = 0; i < row_count(profile); i++) {
		struct apitrace_row row = row_at(profile, i);
		if (row.values[start])
			return true;
		measured |= row.values[duration] != 0;
	}
	return !measured;
}

static bool needs_aligning(const struct apitrace_profile *profile)
{
	return profile->facts.separate_passes && profile->has_cpu && profile->has_gpu;
}

/* How the times were placed, if not simply as they were measured; else NULL. */
static const char *describe_placement(const struct apitrace_profile *profile)
{
	if (!has_starts(profile, APITRACE_CPU_START, APITRACE_CPU_DURATION) ||
	    !has_starts(profile, APITRACE_GPU_START, APITRACE_GPU_DURATION))
		return "Where durations were measured without start times, the spans are laid end "
		       "to end: their places and the gaps between them mean nothing.";
	if (needs_aligning(profile))
		return "CPU and GPU times come from separate passes, which share no clock. They are "
		       "aligned frame by frame: the GPU work of a frame starts with its first draw "
		       "call, so the delay between the two tracks was not measured.";
	return NULL;
}

/* Where profiles were joined end to end the clock starts again; the tracks go on instead. */
static void follow_restart(struct call_track_writer *writer, size_t begin, size_t end)
{
	int64_t start_ns = 0;
	for (size_t i = begin; i < end && !start_ns; i++) {
		struct apitrace_row row = row_at(writer->profile, i);
		start_ns = writer->profile->has_cpu ? row.cpu_start : row.gpu_start;
	}
	if (start_ns <= 0)
		return;
	if (start_ns < writer->last_start_ns / 2) {
		writer->cpu.shift_ns = MAX(writer->cpu.end_ns, writer->gpu.end_ns);
		writer->gpu.shift_ns = writer->cpu.shift_ns;
		writer->restarts++;
	}
	writer->last_start_ns = start_ns;
}

/* Moves a frame's GPU work to the first call that has both times, else to its first call. */
static void align_passes(struct call_track_writer *writer, size_t begin, size_t end)
{
	int64_t cpu_start = 0, gpu_start = 0;
	for (size_t i = begin; i < end; i++) {
		struct apitrace_row row = row_at(writer->profile, i);
		if (row.cpu_start && (!cpu_start || (row.gpu_start && !gpu_start)))
			cpu_start = row.cpu_start;
		if (!gpu_start)
			gpu_start = row.gpu_start;
		if (cpu_start && gpu_start)
			break;
	}
	cpu_start = cpu_start ? add_times(cpu_start, writer->cpu.shift_ns) : writer->cpu.end_ns;
	writer->gpu.shift_ns = add_times(cpu_start, -MAX(gpu_start, -INT64_MAX));
}

static void write_span(struct call_track_writer *writer, struct call_track *track,
		       struct chrome_event event)
{
	if (event.duration_ns < 0) {
		writer->negative++;
		return;
	}
	event.category = track->category;
	event.start_ns =
		track->has_starts ? add_times(event.start_ns, track->shift_ns) : track->end_ns;
	chrome_trace_lane_span(writer->trace, &track->lanes, event);
	int64_t end_ns = add_times(event.start_ns, event.duration_ns);
	track->end_ns = MAX(track->end_ns, end_ns);
	track->spans++;

	if (track == &writer->cpu || !writer->profile->has_cpu) {
		writer->frame_start_ns = MIN(writer->frame_start_ns, MAX(event.start_ns, 0));
		writer->frame_end_ns = MAX(writer->frame_end_ns, end_ns);
	}
}

static void write_row(struct call_track_writer *writer, const struct apitrace_row *row,
		      const char *name, const struct chrome_arg *args)
{
	struct chrome_event event = { .name = name, .args = args };
	if (apitrace_row_has_cpu(row)) {
		event.start_ns = row->cpu_start;
		event.duration_ns = row->cpu_ns;
		write_span(writer, &writer->cpu, event);
	}
	if (apitrace_row_has_gpu(row)) {
		event.start_ns = row->gpu_start;
		event.duration_ns = row->gpu_ns;
		write_span(writer, &writer->gpu, event);
	}
}

static void write_calls(struct call_track_writer *writer, size_t frame, const char *frame_name)
{
	const struct apitrace_profile *profile = writer->profile;
	size_t begin = apitrace_frame_begin(profile, frame),
	       end = apitrace_frame_end(profile, frame);
	follow_restart(writer, begin, end);
	if (needs_aligning(profile))
		align_passes(writer, begin, end);

	writer->frame_start_ns = INT64_MAX;
	writer->frame_end_ns = 0;
	for (size_t i = begin; i < end && chrome_trace_ok(writer->trace); i++) {
		struct apitrace_row row = row_at(profile, i);
		const struct chrome_arg args[] = {
			{ "call", cell_int(row.number) },
			{ "frame", cell_int((int64_t)frame) },
			{ "program", cell_if(row.program, cell_int(row.program)) },
			{ "pixels", cell_if(row.pixels >= 0, cell_int(row.pixels)) },
			{ 0 },
		};
		write_row(writer, &row, apitrace_name(profile, i), args);
	}
	if (writer->frame_start_ns > writer->frame_end_ns)
		return;
	struct chrome_event span = {
		.name = frame_name,
		.category = "frame",
		.start_ns = writer->frame_start_ns,
		.duration_ns = writer->frame_end_ns - writer->frame_start_ns,
	};
	chrome_trace_lane_span(writer->trace, &writer->frames, span);
}

static struct error *add_tracks(const struct query *query, struct export *export)
{
	const struct view *view = query_first_view(query);
	struct chrome_trace *trace = export->out;
	const struct apitrace_profile *profile = view->profile;
	AUTO_FREE char *process = xasprintf(
		"%s%s", view->label, needs_aligning(profile) ? " (passes aligned by frame)" : "");
	chrome_trace_process(trace, PID, process);
	AUTO(progress) *progress = progress_create(view->label, false);
	progress_begin(progress, PROGRESS_FRAMES, view->end_frame - view->first_frame, "exporting");

	struct call_track_writer writer = {
		.profile = profile,
		.trace = trace,
		.frames = { { PID, 100 }, "Frames" },
		.cpu = { { { PID, 200 }, "CPU" },
			 "cpu",
			 has_starts(profile, APITRACE_CPU_START, APITRACE_CPU_DURATION) },
		.gpu = { { { PID, 300 }, "GPU" },
			 "gpu",
			 has_starts(profile, APITRACE_GPU_START, APITRACE_GPU_DURATION) },
	};
	for (size_t frame = view->first_frame; frame < view->end_frame && chrome_trace_ok(trace);
	     frame++) {
		char name[48];
		snprintf(name, sizeof(name), "frame %zu%s", frame,
			 frame < profile->facts.frames ? "" : " (partial)");
		if (profile->facts.rows)
			write_calls(&writer, frame, name);
		else if (frame < profile->frame_metrics_count)
			write_row(&writer, &profile->frame_metrics[frame], name, NULL);
		progress_add(progress, 1);
	}
	if (chrome_trace_ok(trace) && !writer.cpu.spans && !writer.gpu.spans)
		return error_new("%s has no times to export; replay with --pcpu or --pgpu",
				 view->label);
	export->frames += (int64_t)(view->end_frame - view->first_frame);
	export->cpu_spans += (int64_t)writer.cpu.spans;
	export->gpu_spans += (int64_t)writer.gpu.spans;
	export->placement = describe_placement(profile);
	if (writer.negative)
		report_warning(export->remarks, "%zu negative durations are left out",
			       writer.negative);
	if (writer.restarts)
		report_note(
			export->remarks,
			"The profile's clock starts again %zu times; the parts are laid end to end.",
			writer.restarts);
	return NULL;
}

const struct contribution calls_export = {
	.tracks = add_tracks,
	.options = OPTIONS(&option_implausible),
	.help = "A profile's frames, CPU calls and GPU work. Separate CPU and GPU passes share no\n"
		"clock, and are aligned frame by frame.",
};
