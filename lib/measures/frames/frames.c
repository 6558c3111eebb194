#include "measures/frames/frames.h"

#include "base/parallel.h"

#include <string.h>

#define FRAMES_PER_TASK 4096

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

/* Returns the sum, and raises *@end_ns to the latest end of a call. The GPU's may be NULL. */
static inline __attribute__((always_inline)) int64_t
sum_frame(const struct apitrace_profile *profile, size_t frame, enum clock clock, int64_t *end_ns)
{
	if (!profile_has_clock(profile, clock)) {
		if (frame >= profile->frame_metrics_count)
			return UNMEASURED;
		const struct apitrace_row *row = &profile->frame_metrics[frame];
		int64_t start_ns = clock == CPU ? row->cpu_start : row->gpu_start;
		int64_t ns = clock == CPU ? row->cpu_ns : row->gpu_ns;
		if (end_ns)
			*end_ns = call_end_ns(start_ns, ns);
		return start_ns || ns ? ns : UNMEASURED;
	}
	size_t begin = apitrace_frame_begin(profile, frame),
	       end = apitrace_frame_end(profile, frame);
	int64_t sum_ns = 0, latest_ns = 0;
	for (size_t row = begin; row < end && end_ns; row++) {
		int64_t ns = row_ns(profile, row, clock);
		sum_ns += ns;
		int64_t start_ns = clock == CPU ? apitrace_cpu_start(profile, row)
						: apitrace_gpu_start(profile, row);
		int64_t ends_ns = call_end_ns(start_ns, ns);
		latest_ns = MAX(latest_ns, ends_ns);
	}
	if (end_ns)
		*end_ns = latest_ns;
	else
		sum_ns = apitrace_gpu_sum(profile, begin, end);
	bool measured = sum_ns || begin == end;
	for (size_t row = begin; row < end && !measured; row++)
		measured = row_has_clock(profile, row, clock);
	return measured ? sum_ns : UNMEASURED;
}

/* Leaves in each frame's time the moment at which it ends. */
static void sum_frames(void *context, size_t task)
{
	const struct summing *job = context;
	const struct apitrace_profile *profile = job->profile;
	size_t end = MIN((task + 1) * FRAMES_PER_TASK, job->frames->count);
	for (size_t i = task * FRAMES_PER_TASK; i < end; i++) {
		struct frame *frame = &job->frames->items[i];
		frame->sum_ns[CPU] = sum_frame(profile, i, CPU, &frame->time_ns);
		frame->sum_ns[GPU] = job->frames->clock == FRAME_CLOCK_GPU_SPAN
					     ? sum_frame(profile, i, GPU, &frame->time_ns)
					     : sum_frame(profile, i, GPU, NULL);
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
		if (timer.clock == FRAME_CLOCK_FINISH)
			*time_ns = apitrace_frame_finished(profile, i);
		if (frame_clock_is_duration(timer.clock))
			*time_ns = frames->items[i].sum_ns[timer.clock == FRAME_CLOCK_GPU_DURATION];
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
