#include "measures/frames/frames.h"

#include "base/parallel.h"

#include <string.h>

const struct frame_clock_text frame_clock_texts[] = {
	[FRAME_CLOCK_NONE] = { NULL, "Frame times were not measured." },
	[FRAME_CLOCK_LOG] = { "log", "Frame times are as the log gives them." },
	[FRAME_CLOCK_FINISH] = { "finish", "Frame time runs from one frame's rendering_finished to "
					   "the next." },
	[FRAME_CLOCK_CPU_DURATION] = { "cpu_duration",
				       "Frame time is each frame's CPU duration, as the profile has "
				       "no start times. It leaves out the time between frames, so "
				       "the FPS is higher than the replay's." },
	[FRAME_CLOCK_GPU_DURATION] = { "gpu_duration",
				       "Frame time is each frame's GPU duration, the only time that "
				       "the profile has. The FPS is what the GPU alone could keep "
				       "up, not the replay's." },
	[FRAME_CLOCK_CPU_SPAN] = { "cpu_span",
				   "Frame time is the CPU span, from the end of one frame's last call "
				   "to the end of the next's. Unlike summed call time, it includes "
				   "the swap before and the profiler's own work." },
	[FRAME_CLOCK_GPU_SPAN] = { "gpu_span",
				   "Frame time is the GPU span, from the end of one frame's last draw "
				   "to the end of the next's, as the profile has no CPU times." },
};

struct summing {
	const struct apitrace_profile *profile;
	struct frames *frames;
};

struct frame_timer frame_timer_start(struct frame_evidence evidence)
{
	return (struct frame_timer){ evidence.finish_times     ? FRAME_CLOCK_FINISH
				     : evidence.starts[CPU]    ? FRAME_CLOCK_CPU_SPAN
				     : evidence.starts[GPU]    ? FRAME_CLOCK_GPU_SPAN
				     : evidence.durations[CPU] ? FRAME_CLOCK_CPU_DURATION
				     : evidence.durations[GPU] ? FRAME_CLOCK_GPU_DURATION
							       : FRAME_CLOCK_NONE };
}

int64_t frame_timer_next(struct frame_timer *timer, int64_t end_ns)
{
	if (frame_clock_is_duration(timer->clock))
		return end_ns > 0 ? end_ns : UNMEASURED;
	/* Where profiles were joined end to end, the clock starts again. */
	if (timer->clock == FRAME_CLOCK_CPU_SPAN && end_ns > 0 && end_ns < timer->mark_ns / 2)
		timer->mark_ns = 0;
	int64_t start_ns = timer->mark_ns;
	bool is_span = frame_clock_is_span(timer->clock);
	timer->mark_ns = is_span ? MAX(start_ns, end_ns) : end_ns;
	return end_ns > start_ns && (is_span || start_ns > 0) ? end_ns - start_ns : UNMEASURED;
}

static struct frame_timer timer_for(const struct apitrace_profile *profile)
{
	struct frame_evidence evidence = { apitrace_frame_finished(profile, 0),
					   { profile->has_cpu, profile->has_gpu } };
	for (size_t i = 0; i < profile->frame_metrics_count; i++) {
		const struct apitrace_row *row = &profile->frame_metrics[i];
		evidence.starts[CPU] |= row->cpu_start != 0;
		evidence.starts[GPU] |= row->gpu_start != 0;
		evidence.durations[CPU] |= row->cpu_ns > 0;
		evidence.durations[GPU] |= row->gpu_ns > 0;
	}
	return frame_timer_start(evidence);
}

/* From the frame's row in a table of frames, which stands in for calls without the clock. */
static void read_table(const struct apitrace_profile *profile, size_t frame, enum clock clock,
		       int64_t *start_ns, int64_t *ns)
{
	static const struct apitrace_row none;
	const struct apitrace_row *row =
		frame < profile->frame_metrics_count ? &profile->frame_metrics[frame] : &none;
	*start_ns = clock == CPU ? row->cpu_start : row->gpu_start;
	*ns = clock == CPU ? row->cpu_ns : row->gpu_ns;
}

int64_t frame_sum(const struct apitrace_profile *profile, size_t frame, enum clock clock)
{
	int64_t start_ns, ns;
	if (!profile_has_clock(profile, clock)) {
		read_table(profile, frame, clock, &start_ns, &ns);
		return start_ns || ns ? ns : UNMEASURED;
	}
	size_t begin = apitrace_frame_begin(profile, frame),
	       end = apitrace_frame_end(profile, frame);
	ns = (clock == CPU ? apitrace_cpu_sum : apitrace_gpu_sum)(profile, begin, end);
	bool measured = ns || begin == end;
	for (size_t row = begin; row < end && !measured; row++)
		measured = row_has_clock(profile, row, clock);
	return measured ? ns : UNMEASURED;
}

/* When the frame's last call ends; 0 if that is not known. */
static int64_t frame_ends_at(const struct apitrace_profile *profile, size_t frame, enum clock clock)
{
	if (profile_has_clock(profile, clock))
		return (clock == CPU ? apitrace_cpu_end : apitrace_gpu_end)(
			profile, apitrace_frame_begin(profile, frame),
			apitrace_frame_end(profile, frame));
	int64_t start_ns, ns;
	read_table(profile, frame, clock, &start_ns, &ns);
	return call_end_ns(start_ns, ns);
}

/* Leaves in each frame's time what frame_timer_next() takes. */
static void sum_frames(void *context, size_t task)
{
	const struct summing *job = context;
	const struct apitrace_profile *profile = job->profile;
	enum frame_clock timing = job->frames->clock;
	enum clock clock =
		timing == FRAME_CLOCK_GPU_SPAN || timing == FRAME_CLOCK_GPU_DURATION ? GPU : CPU;
	size_t end = MIN((task + 1) * FRAMES_PER_TASK, job->frames->count);
	for (size_t i = task * FRAMES_PER_TASK; i < end; i++) {
		struct frame *frame = &job->frames->items[i];
		frame->sum_ns[CPU] = frame_sum(profile, i, CPU);
		frame->sum_ns[GPU] = frame_sum(profile, i, GPU);
		frame->time_ns = timing == FRAME_CLOCK_FINISH ? apitrace_frame_finished(profile, i)
				 : frame_clock_is_duration(timing)
					 ? frame->sum_ns[clock]
					 : frame_ends_at(profile, i, clock);
	}
}

/* From frame 0, as a running maximum needs those before a view too. */
static void derive_frames(const struct apitrace_profile *profile, struct frames *frames)
{
	struct frame_timer timer = timer_for(profile);
	frames->clock = timer.clock;
	parallel_for(frames->count / FRAMES_PER_TASK + 1, sum_frames,
		     &(struct summing){ profile, frames });
	for (size_t i = 0; i < frames->count; i++) {
		int64_t *time_ns = &frames->items[i].time_ns;
		*time_ns =
			i < profile->facts.frames ? frame_timer_next(&timer, *time_ns) : UNMEASURED;
	}
}

struct frames frames_of(const struct view *view)
{
	struct frames frames = { xcalloc(view->end_frame + 1, sizeof(struct frame)), 0,
				 view->end_frame, FRAME_CLOCK_LOG };
	if (view->profile)
		derive_frames(view->profile, &frames);
	const struct frame *all = view->profile ? frames.items : view->frame_log->frames;
	frames.first = view->first_frame;
	frames.count -= frames.first;
	frames.ends_partial = view_whole_frames(view) < frames.count;
	if (frames.count && all + frames.first != frames.items)
		memmove(frames.items, all + frames.first, frames.count * sizeof(struct frame));
	return frames;
}

void frames_deinit(struct frames *frames)
{
	free(frames->items);
}
