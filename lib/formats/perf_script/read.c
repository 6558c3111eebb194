/* The text of `perf script`. */
#include "base/text.h"
#include "formats/event_choice.h"
#include "formats/format.h"
#include "formats/perf_script/inlined.h"
#include "formats/perf_script/samples.h"
#include "model/stack_roots.h"
#include "model/understood.h"

/* The scheduler's events make it a kernel trace, with or without stacks. */
static bool sniff(const char *head, size_t length)
{
	if (memchr(head, '\0', length) || strstr(head, "sched:sched_switch") ||
	    strstr(head, " sched_switch:"))
		return false;
	bool after_header = false, has_records = false, has_tracepoints = false;
	for (const char *text = head; text < head + length;) {
		struct script_text line = { text, text + strcspn(text, "\r\n") };
		text += strcspn(text, "\n") + 1;
		struct frame_line frame;
		if (after_header && (*line.start == '\t' || *line.start == ' ') &&
		    frame_line_parse(line, &frame))
			return true;
		struct sample_header header;
		after_header = sample_header_parse(line, &header);
		if (!after_header)
			continue;
		struct event_name name = event_name_parse(header.event);
		has_records |= header.is_record;
		has_tracepoints |= name.is_tracepoint;
		if (header.has_tid && !name.is_tracepoint &&
		    (name.is_clock || frame_line_follows(&header, &frame)))
			return true;
		after_header = !name.is_tracepoint && header.rest.start == header.rest.end;
	}
	return !has_tracepoints && (has_records || text_after(head, "# ========\n# captured on"));
}

static bool is_called(const struct script_event *event, const char *name)
{
	return !strcmp(event->text, name) ||
	       (strlen(name) == event->name.length && text_after(event->text, name));
}

static int merit(const struct script_event *event)
{
	return event_merit(event->text, event->name.is_clock, event->name.is_tracepoint);
}

/* Of equals, the one with the most samples. */
static struct script_event *choose_event(struct script *script, const char *choice)
{
	struct script_event *best = NULL;
	for (struct script_event *each = script->events;
	     each < script->events + script->event_count; each++) {
		if (!each->stacks->samples || (choice && !is_called(each, choice)))
			continue;
		if (!best || merit(each) > merit(best) ||
		    (merit(each) == merit(best) && each->stacks->samples > best->stacks->samples))
			best = each;
	}
	return best;
}

static void add_warnings(const struct script *script, const char *name, struct strlist *warnings)
{
	if (script->foreign)
		strlist_addf(warnings,
			     "%s:%" PRIu64 ": skipped %" PRIu64
			     " line%s not of perf script, starting with \"%s\"",
			     name, script->first_foreign, script->foreign,
			     script->foreign == 1 ? " that is" : "s that are",
			     script->first_foreign_text);
	if (script->cut_off)
		strlist_addf(warnings, "%s: it is cut off in mid-line; its last sample is left out",
			     name);
}

static struct error *read_script(struct capture_files *files, struct parts *parts)
{
	const char *name = input_name(files->input);
	CLEANUP(script_deinit) struct script own = { 0 };
	struct script *script = &own;
	TRY(script_read(files->input, script));
	TRY(require_mostly_understood(name, script->understood, script->foreign, "lines",
				      "the first is line %" PRIu64 ": \"%s\"",
				      script->first_foreign, script->first_foreign_text));
	struct script_event *event = choose_event(script, files->choice);
	CLEANUP(event_choice_deinit) struct event_choice choice = { name, files->choice };
	for (struct script_event *each = own.events; each < own.events + own.event_count; each++) {
		if (each != event)
			event_choice_pass_over(&choice, each->text, each->stacks->samples);
	}
	if (!event)
		return event_choice_lack(&choice, script->cut_off);
	TRY(event_choice_settle(&choice, event->text, event->stacks, &parts->warnings));
	add_warnings(script, name, &parts->warnings);

	struct stack_facts *facts = &event->stacks->facts;
	snprintf(facts->event, sizeof(facts->event), "%.*s", (int)event->name.length, event->text);
	facts->in_ns = event->name.is_clock && event->has_periods;
	facts->kernel_hidden = event->name.user_only;
	facts->cut_off = script->cut_off;
	facts->lost = script->lost;
	if (event->has_callers)
		stacks_count_rooted(event->stacks);
	parts->stacks =
		event->has_inlined ? inlined_place_rest(event->stacks) : TAKE(event->stacks);
	return NULL;
}

const struct format perf_script_format = { PART_STACKS, sniff, read_script, .has_choices = true };
