#include "measures/gl/frames.h"

#include "base/parallel.h"

#include <string.h>

#define FRAMES_PER_TASK 4096

const struct frame_clock_text frame_clock_texts[] = {
	[FRAME_CLOCK_NONE] = { NULL, "Frame times were not measured." },
	[FRAME_CLOCK_FINISH] = { "finish", "Frame time runs from one frame's rendering_finished to "
					   "the next." },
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

static enum frame_clock choose_clock(const struct apitrace_profile *profile)
{
	bool has_cpu = profile->has_cpu, has_gpu = profile->has_gpu;
	for (size_t i = 0; i < profile->frame_metrics_count; i++) {
		has_cpu |= profile->frame_metrics[i].cpu_start != 0;
		has_gpu |= profile->frame_metrics[i].gpu_start != 0;
	}
	if (apitrace_frame_finished(profile, 0))
		return FRAME_CLOCK_FINISH;
	return has_cpu ? FRAME_CLOCK_CPU_SPAN : has_gpu ? FRAME_CLOCK_GPU_SPAN : FRAME_CLOCK_NONE;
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
		if (end_ns && start_ns)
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
		int64_t ends_ns = start_ns ? call_end_ns(start_ns, ns) : 0;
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

static int64_t span_advance(int64_t *high_water_ns, int64_t end_ns)
{
	if (end_ns <= *high_water_ns)
		return UNMEASURED;
	int64_t span_ns = end_ns - *high_water_ns;
	*high_water_ns = end_ns;
	return span_ns;
}

int64_t cpu_span_advance(int64_t *high_water_ns, int64_t end_ns)
{
	/* Where profiles were joined end to end, the clock starts again. */
	if (end_ns > 0 && end_ns < *high_water_ns / 2)
		*high_water_ns = 0;
	return span_advance(high_water_ns, end_ns);
}

static void ends_to_times(const struct apitrace_profile *profile, struct frames *frames)
{
	int64_t mark_ns = 0;
	for (size_t i = 0; i < frames->count; i++) {
		int64_t *time_ns = &frames->items[i].time_ns;
		if (i == profile->facts.frames || frames->clock == FRAME_CLOCK_NONE) {
			*time_ns = UNMEASURED;
		} else if (frames->clock == FRAME_CLOCK_CPU_SPAN) {
			*time_ns = cpu_span_advance(&mark_ns, *time_ns);
		} else if (frames->clock == FRAME_CLOCK_GPU_SPAN) {
			*time_ns = span_advance(&mark_ns, *time_ns);
		} else {
			int64_t finished_ns = apitrace_frame_finished(profile, i);
			*time_ns = mark_ns > 0 && finished_ns > mark_ns ? finished_ns - mark_ns
									: UNMEASURED;
			mark_ns = finished_ns;
		}
	}
}

struct frames frames_of(const struct call_view *view)
{
	/* A running maximum needs the frames before the view too. */
	struct frames frames = { xcalloc(view->end_frame + 1, sizeof(struct frame)), 0,
				 view->end_frame, choose_clock(view->profile) };
	parallel_for(frames.count / FRAMES_PER_TASK + 1, sum_frames,
		     &(struct summing){ view->profile, &frames });
	ends_to_times(view->profile, &frames);
	frames.first = view->first_frame;
	frames.count -= frames.first;
	frames.ends_partial = view_whole_frames(view) < frames.count;
	memmove(frames.items, frames.items + frames.first, frames.count * sizeof(struct frame));
	return frames;
}

void frames_deinit(struct frames *frames)
{
	free(frames->items);
}
