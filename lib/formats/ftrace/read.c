#include "formats/ftrace/read.h"

#include "formats/ftrace/dat.h"
#include "formats/ftrace/text.h"
#include "formats/ftrace/tracker.h"
#include "formats/span_readers.h"
#include "model/window.h"

#include <inttypes.h>

static bool sniff(const char *head, size_t length)
{
	return dat_sniff(head, length) || ftrace_text_sniff(head, length);
}

static struct error *check_events(const struct recorder *recorder)
{
	const struct sched_trace *trace = recorder->trace;
	if (!trace->event_count)
		return error_new("the trace holds no events; was tracing on?");
	if (!trace->switch_count && !trace->gpu_event_count && !recorder->markers.count)
		return error_new("no scheduler events: none of its %" PRIu64 " events is a "
				 "sched_switch; record sched:sched_switch and sched:sched_wakeup",
				 trace->event_count);
	/* So no sum of times can overflow. */
	if (trace->last_ns - trace->first_ns > INT64_MAX / 2 / (int64_t)trace->task_count)
		return error_new(
			"its timestamps are damaged: they run from %s to %s, which times its number of tasks is past the limit of 146 years",
			seconds_text(trace->first_ns).text, seconds_text(trace->last_ns).text);
	return NULL;
}

static void warn_of_losses(struct recorder *recorder)
{
	const struct sched_trace *trace = recorder->trace;
	int64_t unknown_ns = 0;
	for (size_t i = 0; i < trace->gap_count; i++)
		unknown_ns += trace->gaps[i].last_ns - trace->gaps[i].first_ns;
	STRBUF(count);
	if (trace->lost_events)
		strbuf_addf(&count, "%s%" PRIu64 " ", trace->lost_uncounted ? "more than " : "",
			    trace->lost_events);
	if (trace->loss_count)
		recorder_warn(recorder,
			      "%sevents were lost in %" PRIu64 " place%s, so %s of %s give no "
			      "samples; record with a larger buffer",
			      strbuf_text(&count), trace->loss_count,
			      trace->loss_count == 1 ? "" : "s", seconds_text(unknown_ns).text,
			      seconds_text(trace->last_ns - trace->first_ns).text);
	if (trace->whole_from_ns > trace->first_ns)
		recorder_warn(recorder,
			      "its oldest events were overwritten or lost, and some CPUs begin "
			      "late; \"range @%s-\" keeps the part that has them all",
			      seconds_text(trace->whole_from_ns).text);
	else if (recorder->overwritten && !trace->loss_count)
		recorder_warn(recorder, "its oldest events were overwritten or lost");
}

static void warn_of_oddities(struct recorder *recorder)
{
	if (recorder->counts[EVENT_WAKING] && !recorder->counts[EVENT_WAKEUP])
		recorder_warn(recorder, "it has no sched_wakeup, so sched_waking stands in, which "
					"fires a little earlier");
	if (recorder->idle_sleeps)
		recorder_warn(
			recorder,
			"idle tasks \"sleep\" %" PRIu64 " times, as on some 4.14 to 4.19 "
			"kernels that misreport prev_state; preemptions then look like sleeps",
			recorder->idle_sleeps);
	if (recorder->backward_steps)
		recorder_warn(recorder,
			      "the time of a CPU goes backwards in %" PRIu64 " places; its events "
			      "are taken in the order of their times",
			      recorder->backward_steps);
	if (recorder->odd_gpu_events)
		recorder_warn(recorder, "%" PRIu64 " GPU events lack a field, and are left out",
			      recorder->odd_gpu_events);
	if (recorder->broken_slices)
		recorder_warn(recorder,
			      "%" PRIu64 " switches do not follow from their CPU's previous one: "
			      "events were filtered or lost, and some samples may be too long",
			      recorder->broken_slices);
}

struct error *ftrace_read(struct input *input, struct parts *parts, struct span_builder *markers)
{
	AUTO(recorder) *recorder = recorder_create(input_name(input));
	size_t length;
	const char *head = input_head(input, &length);
	TRY(dat_sniff(head, length) ? dat_read(input, recorder)
				    : ftrace_text_read(input, recorder));
	TRY(recorder_finish(recorder));
	TRY(error_prefix(check_events(recorder), "%s", recorder->name));
	TRY(tracker_build(recorder));
	warn_of_losses(recorder);
	warn_of_oddities(recorder);
	markers_build(&recorder->markers, recorder->trace, markers);
	parts->sched = TAKE(recorder->trace);
	strlist_add_all(&parts->warnings, &parts->sched->warnings);
	return NULL;
}

static struct error *read_file(struct capture_files *files, struct parts *parts)
{
	SPAN_BUILDER(markers);
	markers.trace->source = SOURCE_MARKERS;
	markers.trace->files = 1;
	TRY(ftrace_read(files->input, parts, &markers));
	return markers.trace->events ? spans_finish(&markers, input_name(files->input), parts)
				     : NULL;
}

const struct format ftrace_format = { PART_SCHED, sniff, read_file };
