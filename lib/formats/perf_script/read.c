/* The text of `perf script`. Each event has stacks of its own, and one of them is kept. */
#include "base/text.h"
#include "formats/format.h"
#include "formats/perf_script/inlined.h"
#include "formats/perf_script/lines.h"
#include "io/input_lines.h"
#include "model/understood.h"

#define MAX_EVENTS 256
#define MAX_DEPTH 65536
/* Of the texts of frames that have been read before. They are forgotten when there are more. */
#define MAX_KNOWN_BYTES (16 << 20)
#define KNOWN_OVERHEAD_BYTES 48
#define QUOTED_BYTES 100

struct event {
	char *text;
	size_t length;
	struct event_name name;
	bool has_periods, has_inlined;
	struct stacks *stacks;
	struct names known;
	uint32_t *known_functions;
};

struct reader {
	struct event events[MAX_EVENTS];
	size_t event_count, known_bytes;
	int64_t lost, lost_again; /* LOST_SAMPLES records repeat the counts of LOST records */
	uint64_t understood, foreign, first_foreign;
	char first_foreign_text[QUOTED_BYTES];
	bool cut_off, had_libraries;

	/* The sample whose frames are being read; there is none if it has no event. */
	struct event *event;
	uint32_t thread;
	int64_t weight;
	size_t depth;
	uint32_t functions[MAX_DEPTH];
	uint64_t places[MAX_DEPTH];
};

static void forget_frames(struct reader *reader)
{
	for (size_t i = 0; i < reader->event_count; i++) {
		names_deinit(&reader->events[i].known);
		free(TAKE(reader->events[i].known_functions));
	}
	reader->known_bytes = 0;
}

static void reader_destroy(struct reader *reader)
{
	forget_frames(reader);
	for (size_t i = 0; i < reader->event_count; i++) {
		free(reader->events[i].text);
		stacks_destroy(reader->events[i].stacks);
	}
	free(reader);
}
DEFINE_AUTO(reader)

static bool is_record(const struct sample_header *header)
{
	return header->event.start < header->event.end &&
	       text_after(header->event.start, "PERF_RECORD_");
}

/* The scheduler's events make it a kernel trace, with or without stacks. */
static bool sniff(const char *head, size_t length)
{
	if (memchr(head, '\0', length) || strstr(head, "sched:sched_switch") ||
	    strstr(head, " sched_switch:"))
		return false;
	bool after_header = false, has_records = false, has_tracepoints = false;
	for (const char *text = head; text < head + length;) {
		struct slice line = { text, text + strcspn(text, "\r\n") };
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
		has_records |= is_record(&header);
		has_tracepoints |= name.is_tracepoint;
		if (header.has_tid && !name.is_tracepoint &&
		    (name.is_clock || frame_line_follows(&header, &frame)))
			return true;
		after_header = !name.is_tracepoint && header.rest.start == header.rest.end;
	}
	return !has_tracepoints && (has_records || text_after(head, "# ========\n# captured on"));
}

static struct event *find_event(struct reader *reader, const struct sample_header *header)
{
	size_t length = header->event.end - header->event.start;
	bool has_periods = header->period != NO_PERIOD;
	for (size_t i = 0; i < reader->event_count; i++) {
		struct event *event = &reader->events[i];
		if (event->length == length && event->has_periods == has_periods &&
		    !memcmp(event->text, header->event.start, length))
			return event;
	}
	if (reader->event_count == MAX_EVENTS)
		return NULL;
	struct event *event = &reader->events[reader->event_count++];
	*event = (struct event){ memcpy(xcalloc(length + 1, 1), header->event.start, length),
				 length, event_name_parse(header->event), has_periods,
				 .stacks = stacks_create() };
	return event;
}

static void add_frame(struct reader *reader, const struct frame_line *frame)
{
	struct event *event = reader->event;
	size_t length = frame->code.end - frame->code.start, count = event->known.count;
	uint32_t id = names_intern(&event->known, frame->code.start, length);
	if (id == count) {
		struct frame_name name = frame_line_name(frame->code);
		*ARRAY_PUSH(event->known_functions, count) = stacks_function(event->stacks, name);
		event->has_inlined |= name.inlined;
		reader->had_libraries |= name.library_length > 0;
		reader->known_bytes += length + KNOWN_OVERHEAD_BYTES;
	}
	reader->functions[reader->depth] = event->known_functions[id];
	reader->places[reader->depth++] = frame->place;
	if (reader->known_bytes > MAX_KNOWN_BYTES)
		forget_frames(reader);
}

static void end_sample(struct reader *reader)
{
	struct event *event = TAKE(reader->event);
	if (!event)
		return;
	if (event->has_inlined && reader->depth)
		inlined_place_frames(event->stacks, reader->functions, reader->places,
				     reader->depth);
	stacks_add_stack(event->stacks, reader->thread, reader->functions, reader->depth, 1,
			 reader->weight);
}

static void take_record(struct reader *reader, const struct sample_header *header)
{
	const char *rest = text_after(header->event.start, "PERF_RECORD_LOST");
	const char *count = rest ? strstr(rest, "lost ") : NULL;
	if (!count)
		return;
	int64_t *sum = text_after(rest, "_SAMPLES") ? &reader->lost_again : &reader->lost;
	*sum += MIN(strtoull(count + strlen("lost "), NULL, 10), UINT32_MAX);
}

static struct error *take_header(struct reader *reader, const struct sample_header *header)
{
	end_sample(reader);
	if (is_record(header)) {
		take_record(reader, header);
		return NULL;
	}
	reader->event = find_event(reader, header);
	if (!reader->event)
		return error_new("more than %d events, which is the limit", MAX_EVENTS);
	reader->thread = stacks_thread(reader->event->stacks, header->thread.start,
				       header->thread.end - header->thread.start);
	reader->weight = header->period == NO_PERIOD ? 1 : header->period;
	reader->depth = 0;
	struct frame_line frame;
	if (frame_line_follows(header, &frame)) {
		add_frame(reader, &frame);
		end_sample(reader);
	}
	return NULL;
}

/* Frames whose header was not understood must not join the sample before it. */
static void take_foreign(struct reader *reader, const struct line *line)
{
	if (*line->text != '\t' && *line->text != ' ')
		end_sample(reader);
	reader->understood--;
	if (reader->foreign++)
		return;
	reader->first_foreign = line->number;
	snprintf(reader->first_foreign_text, QUOTED_BYTES, "%s", line->text);
}

static struct error *take_line(struct reader *reader, const struct line *line)
{
	struct slice text = { line->text, line->text + line->length };
	bool indented = *text.start == '\t' || *text.start == ' ';
	if (!line->length || (*text.start == ' ' && !text.start[strspn(text.start, " \t")])) {
		end_sample(reader);
		return NULL;
	}
	reader->understood++;
	struct sample_header header;
	if (*text.start != '\t' && !text_after(text.start, "# cmdline") &&
	    sample_header_parse(text, &header))
		return take_header(reader, &header);
	/* The header of the file, and the lines of -F +srcline. */
	if (*text.start == '#' || (text_after(text.start, "  ") && text.start[2] != ' '))
		return NULL;
	struct frame_line frame;
	if (!indented || !reader->event || !frame_line_parse(text, &frame))
		take_foreign(reader, line);
	else if (reader->depth < MAX_DEPTH)
		add_frame(reader, &frame);
	else
		return error_new("a stack of more than %d frames, which is the limit", MAX_DEPTH);
	return NULL;
}

/* An editor may drop the last newline, but then the line is whole. */
static bool is_cut(const struct reader *reader, const struct line *line)
{
	return line->unterminated && reader->had_libraries && line->length &&
	       line->text[line->length - 1] != ')' && line->text[strspn(line->text, " \t")] &&
	       !(text_after(line->text, "  ") && line->text[2] != ' ' && reader->event) &&
	       !strstr(line->text, "PERF_RECORD_");
}

static struct error *read_lines(struct reader *reader, struct input *input)
{
	AUTO(line_reader) *lines = line_reader_create(input);
	for (struct line line;;) {
		TRY(line_reader_next(lines, &line));
		if (!line.text)
			break;
		if (is_cut(reader, &line)) {
			reader->cut_off = true;
			reader->event = NULL;
			continue;
		}
		struct error *err = take_line(reader, &line);
		if (err)
			return error_prefix(err, "%s:%" PRIu64, input_name(input), line.number);
	}
	end_sample(reader);
	return require_mostly_understood(input_name(input), reader->understood, reader->foreign,
					 "lines", "; the first is line %" PRIu64 ": \"%s\"",
					 reader->first_foreign, reader->first_foreign_text);
}

static bool is_called(const struct event *event, const char *name)
{
	return !strcmp(event->text, name) ||
	       (strlen(name) == event->name.length && text_after(event->text, name));
}

static int merit(const struct event *event)
{
	return 2 * event->name.is_clock + !event->name.is_tracepoint;
}

/* A clock, else the event with the most samples. */
static struct event *choose_event(struct reader *reader, const char *choice)
{
	struct event *best = NULL;
	for (struct event *each = reader->events; each < reader->events + reader->event_count;
	     each++) {
		if (!each->stacks->samples || (choice && !is_called(each, choice)))
			continue;
		if (!best || merit(each) > merit(best) ||
		    (merit(each) == merit(best) && each->stacks->samples > best->stacks->samples))
			best = each;
	}
	return best;
}

/* "16 of page-faults, 3 of cycles" */
static char *list_events(const struct reader *reader, const struct event *but)
{
	STRBUF(text);
	for (size_t i = 0; i < reader->event_count; i++) {
		const struct event *event = &reader->events[i];
		if (event != but && event->stacks->samples)
			strbuf_addf(&text, "%s%" PRId64 " of %.60s", text.length ? ", " : "",
				    event->stacks->samples, text_or(event->text, "no event"));
	}
	return strbuf_take(&text);
}

static void add_warnings(const struct reader *reader, const struct event *event,
			 const struct capture_files *files, struct strlist *warnings)
{
	const char *name = input_name(files->input);
	AUTO_FREE char *others = list_events(reader, event);
	if (*others && !files->choice)
		strlist_addf(warnings,
			     "%s: only the samples of %.60s are read, and not %s; %s#EVENT opens "
			     "those of another event",
			     name, text_or(event->text, "no event"), others, name);
	if (reader->foreign)
		strlist_addf(warnings,
			     "%s:%" PRIu64 ": skipped %" PRIu64
			     " line%s not of perf script, starting with \"%s\"",
			     name, reader->first_foreign, reader->foreign,
			     reader->foreign == 1 ? " that is" : "s that are",
			     reader->first_foreign_text);
	if (reader->cut_off)
		strlist_addf(warnings, "%s: it is cut off in mid-line; its last sample is left out",
			     name);
}

static struct error *read_script(struct capture_files *files, struct parts *parts)
{
	const char *name = input_name(files->input);
	AUTO(reader) *reader = xcalloc(1, sizeof(*reader));
	TRY(read_lines(reader, files->input));
	forget_frames(reader);
	struct event *event = choose_event(reader, files->choice);
	if (!event) {
		AUTO_FREE char *events = list_events(reader, NULL);
		return *events ? error_new("%s has no samples of \"%s\", but %s", name,
					   files->choice, events)
			       : error_new("%s holds no samples", name);
	}
	TRY(error_prefix(stacks_check(event->stacks), "%s", name));
	if (event->stacks->node_count > 1 && !event->stacks->weight)
		return error_new("%s: the periods of all its samples are 0", name);
	add_warnings(reader, event, files, &parts->warnings);

	struct stack_facts *facts = &event->stacks->facts;
	snprintf(facts->event, sizeof(facts->event), "%.*s", (int)event->name.length, event->text);
	facts->in_ns = event->name.is_clock && event->has_periods;
	facts->kernel_hidden = event->name.user_only;
	facts->cut_off = reader->cut_off;
	facts->lost = MAX(reader->lost, reader->lost_again);
	parts->stacks =
		event->has_inlined ? inlined_place_rest(event->stacks) : TAKE(event->stacks);
	return NULL;
}

const struct format perf_script_format = { PART_STACKS, sniff, read_script, .has_choices = true };
