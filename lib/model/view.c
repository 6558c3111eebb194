#include "model/view.h"

struct view view_of(const struct parts *parts, enum part_kind kind, const char *label)
{
	struct time_axis times = part_facts(parts, kind).times;
	struct view view = {
		.kind = kind,
		.label = label,
		.frame_log = parts->frame_log,
		.profile = parts->profile,
		.pipeline = parts->pipeline,
		.spans = parts->spans,
		.sched = parts->sched,
		.stacks = parts->stacks,
		.window = { times.first_ns, times.last_ns, times.first_ns },
	};
	return view_of_frames(&view, 0, SIZE_MAX);
}

struct view view_of_frames(const struct view *view, size_t first, size_t end)
{
	const struct apitrace_profile *profile = view->profile;
	size_t whole = profile		 ? profile->facts.frames
		       : view->frame_log ? view->frame_log->count
					 : 0;
	struct view part = *view;
	part.end_frame = MIN(end, profile ? apitrace_frames_with_tail(profile) : whole);
	part.first_frame = MIN(first, MIN(part.end_frame, whole));
	if (profile) {
		part.first_row = apitrace_frame_begin(profile, part.first_frame);
		part.end_row = apitrace_frame_begin(profile, part.end_frame);
	}
	return part;
}
