/* What the events of a Chrome trace mean. Intel's SMT writes these too, with ids for its links. */
#include "formats/span_readers.h"

#include "base/text.h"
#include "formats/chrome/stream.h"
#include "formats/ftrace/read.h"

#define RECENT_THREADS 64

enum id_type {
	ID_NUMBER,
	ID_TEXT,
	ID_ASYNC,
};

struct chrome_thread {
	uint64_t pid, tid;
	uint32_t track, stack;
	bool known;
};

struct event_reader {
	struct span_builder *builder;
	struct span_trace *trace;
	const char *name; /* of the input */
	struct parts *parts;
	struct chrome_thread recent[RECENT_THREADS];
	struct names ids; /* of flows and async spans */
	struct strbuf text;
};

static uint32_t intern(struct event_reader *reader, const struct token *token)
{
	if (token->type == TOKEN_STRING && !token->escaped)
		return names_intern(&reader->trace->names, token->text, token->length);
	strbuf_truncate(&reader->text, 0);
	token_add_text(&reader->text, token);
	return builder_name(reader->builder, strbuf_text(&reader->text));
}

static const char *intern_text(struct event_reader *reader, const struct token *token)
{
	return names_text(&reader->trace->names, intern(reader, token));
}

/* A pid or a tid: a number, or a name. */
static struct builder_key key_of(struct event_reader *reader, const struct token *token)
{
	uint64_t number = 0;
	if (token->type == TOKEN_ABSENT || token_to_integer(token, &number))
		return (struct builder_key){ ID_NUMBER, number };
	return (struct builder_key){ ID_TEXT, intern(reader, token) };
}

static uint32_t find_process(struct event_reader *reader, const struct chrome_record *record)
{
	struct span_trace *trace = reader->trace;
	struct builder_key key = key_of(reader, record_get(record, KEY_PID));
	uint32_t index = builder_process(reader->builder, key);
	struct span_process *process = &trace->processes[index];
	if (key.outer == ID_NUMBER)
		process->pid = (int64_t)key.inner;
	else if (!process->name)
		process->name = names_text(&trace->names, key.inner);
	if (!index && token_is(record_get(record, KEY_PID), "smt"))
		trace->source = SOURCE_SMT;
	return index;
}

static struct chrome_thread look_up_thread(struct event_reader *reader,
					   const struct chrome_record *record)
{
	struct builder_key key = key_of(reader, record_get(record, KEY_TID));
	uint32_t index = builder_track(reader->builder, find_process(reader, record), key);
	struct span_track *track = &reader->trace->tracks[index];
	if (key.outer == ID_NUMBER)
		track->tid = (int64_t)key.inner;
	else if (!track->name)
		track->name = names_text(&reader->trace->names, key.inner);
	uint32_t stack = builder_stack(reader->builder, (struct builder_key){ ID_NUMBER, index });
	return (struct chrome_thread){ .track = index, .stack = stack };
}

static struct chrome_thread find_thread(struct event_reader *reader,
					const struct chrome_record *record)
{
	uint64_t pid, tid;
	if (!token_to_integer(record_get(record, KEY_PID), &pid) ||
	    !token_to_integer(record_get(record, KEY_TID), &tid))
		return look_up_thread(reader, record);
	struct chrome_thread *recent = &reader->recent[(pid * 7 + tid) % RECENT_THREADS];
	if (!recent->known || recent->pid != pid || recent->tid != tid) {
		struct chrome_thread found = look_up_thread(reader, record);
		*recent = (struct chrome_thread){ pid, tid, found.track, found.stack, true };
	}
	return *recent;
}

static uint32_t find_async_track(struct event_reader *reader, const struct chrome_record *record)
{
	return builder_async_track(reader->builder, find_process(reader, record));
}

/* Numbers the event's id together with the keys in @with, a mask. False if it has none. */
static bool find_id(struct event_reader *reader, const struct chrome_record *record, uint32_t with,
		    uint32_t *number)
{
	struct token id = *record_get(record, KEY_ID);
	if (!id.type && (id = token_member(record_get(record, KEY_ID2), "local")).type)
		with |= 1 << KEY_PID;
	if (!id.type && (id = token_member(record_get(record, KEY_ID2), "global")).type)
		with &= ~(1 << KEY_PID);
	strbuf_truncate(&reader->text, 0);
	token_add_text(&reader->text, &id);
	for (enum chrome_key key = 0; key < CHROME_KEYS; key++) {
		if (!(with >> key & 1))
			continue;
		strbuf_addc(&reader->text, 0);
		token_add_text(&reader->text, record_get(record, key));
	}
	*number = names_intern(&reader->ids, strbuf_text(&reader->text), reader->text.length);
	return id.type;
}

/* @port says where the flow is bound. */
static void add_bound_flow(struct event_reader *reader, const struct chrome_record *record,
			   struct port port)
{
	bool in = record_get(record, KEY_FLOW_IN)->type == TOKEN_TRUE;
	bool out = record_get(record, KEY_FLOW_OUT)->type == TOKEN_TRUE;
	port.id = intern(reader, record_get(record, KEY_BIND_ID));
	port.scope = SCOPE_BIND_ID;
	port.tie = out ? TIE_STEP_IN : TIE_IN;
	if (in)
		builder_add_port(reader->builder, port);
	port.tie = in ? TIE_STEP_OUT : TIE_OUT;
	port.is_output = true;
	if (out)
		builder_add_port(reader->builder, port);
}

/* The end is rounded, not the duration, so that a span that starts there does not overlap. */
static bool find_end(const struct chrome_record *record, int64_t start_ns, int64_t *end_ns)
{
	const struct token *start = record_get(record, KEY_TS);
	const struct token *duration = record_get(record, KEY_DUR);
	if (!token_is_in_thousandths(duration))
		return token_sum_to_thousandths(start, duration, SPAN_MAX_NS, end_ns) &&
		       *end_ns >= start_ns && *end_ns - start_ns <= SPAN_MAX_NS;
	int64_t duration_ns;
	if (!token_to_thousandths(duration, SPAN_MAX_NS, &duration_ns) || duration_ns < 0)
		return false;
	*end_ns = start_ns + duration_ns;
	return *end_ns <= SPAN_MAX_NS;
}

/* Each of these returns false for an event that cannot be used. */
static bool take_whole(struct event_reader *reader, const struct chrome_record *record, char phase,
		       int64_t time_ns)
{
	int64_t end_ns = time_ns;
	if (phase == 'X' && !find_end(record, time_ns, &end_ns))
		return false;
	struct span span = {
		.start_ns = time_ns,
		.end_ns = end_ns,
		.name = intern(reader, record_get(record, KEY_NAME)),
		.track = phase == 'n' ? find_async_track(reader, record)
				      : find_thread(reader, record).track,
		.kind = phase == 'X' ? SPAN_NESTED : SPAN_INSTANT,
	};
	uint32_t index = builder_add_span(reader->builder, span);
	if (record_get(record, KEY_BIND_ID)->type)
		add_bound_flow(reader, record, (struct port){ .order = time_ns, .span = index });
	return true;
}

static uint32_t name_or_any(struct event_reader *reader, const struct token *token)
{
	return token->type && token->length ? intern(reader, token) : ANY_NAME;
}

static bool take_edge(struct event_reader *reader, const struct chrome_record *record, char phase,
		      int64_t time_ns)
{
	const struct token *name = record_get(record, KEY_NAME);
	struct chrome_thread thread = find_thread(reader, record);
	struct edge edge = {
		.time_ns = time_ns,
		.stack = thread.stack,
		.name = phase == 'B' ? intern(reader, name) : name_or_any(reader, name),
		.category = name_or_any(reader, record_get(record, KEY_CAT)),
		.track = thread.track,
		.kind = phase == 'B' ? EDGE_BEGIN : EDGE_END,
	};
	if (reader->trace->source == SOURCE_SMT) {
		struct token id =
			token_member(record_get(record, KEY_ARGS), phase == 'B' ? "InID" : "OutID");
		if (id.type && !token_to_integer(&id, &edge.id))
			return false;
	}
	if (record_get(record, KEY_BIND_ID)->type)
		add_bound_flow(reader, record,
			       (struct port){ .order = time_ns,
					      .span = reader->builder->edge_count,
					      .binding = BIND_EDGE });
	builder_add_edge(reader->builder, edge);
	return true;
}

static bool take_async(struct event_reader *reader, const struct chrome_record *record, char phase,
		       int64_t time_ns)
{
	uint32_t id;
	if (!find_id(reader, record, 1 << KEY_PID | 1 << KEY_CAT | 1 << KEY_SCOPE, &id))
		return false;
	const struct token *name = record_get(record, KEY_NAME);
	bool begins = phase == 'b' || phase == 'S';
	struct edge edge = {
		.time_ns = time_ns,
		.stack = builder_stack(reader->builder, (struct builder_key){ ID_ASYNC, id }),
		.name = begins ? intern(reader, name) : name_or_any(reader, name),
		.category = ANY_NAME,
		.track = find_async_track(reader, record),
		.kind = begins ? EDGE_BEGIN : EDGE_END,
		.async = true,
	};
	builder_add_edge(reader->builder, edge);
	return true;
}

static bool take_flow(struct event_reader *reader, const struct chrome_record *record, char phase,
		      int64_t time_ns)
{
	uint32_t id, track = find_thread(reader, record).track;
	if (reader->trace->source == SOURCE_SMT) /* its flows repeat what its ids say */
		return true;
	if (!find_id(reader, record, 1 << KEY_CAT | 1 << KEY_NAME, &id))
		return false;
	bool next = phase == 'f' && !token_is(record_get(record, KEY_BP), "e");
	struct port port = { id,
			     time_ns,
			     SCOPE_FLOW,
			     track,
			     phase == 't' ? TIE_STEP_IN : TIE_IN,
			     next ? BIND_NEXT : BIND_ENCLOSING };
	if (phase != 's')
		builder_add_port(reader->builder, port);
	port.tie = phase == 't' ? TIE_STEP_OUT : TIE_OUT;
	port.is_output = true;
	if (phase != 'f')
		builder_add_port(reader->builder, port);
	return true;
}

static bool take_counter(struct event_reader *reader, const struct chrome_record *record,
			 char phase, int64_t time_ns)
{
	(void)phase;
	const struct token *args = record_get(record, KEY_ARGS);
	uint32_t process = find_process(reader, record);
	uint32_t name = intern(reader, record_get(record, KEY_NAME));
	uint32_t id = name_or_any(reader, record_get(record, KEY_ID));
	struct scan scan = { args->text };
	struct token key, value;
	bool any = false;
	while (args->type == TOKEN_OBJECT && scan_next_member(&scan, &key, &value)) {
		struct counter_sample sample = { time_ns };
		any = true;
		if (!token_to_double(&value, &sample.value)) {
			reader->trace->leftovers[LEFT_NO_NUMBER]++;
			continue;
		}
		sample.counter =
			builder_counter(reader->builder, process, name, intern(reader, &key), id);
		builder_add_sample(reader->builder, sample);
	}
	return any;
}

static void take_metadata(struct event_reader *reader, const struct chrome_record *record)
{
	const struct token *what = record_get(record, KEY_NAME);
	struct token name = token_member(record_get(record, KEY_ARGS), "name");
	if (name.type && token_is(what, "process_name")) {
		uint32_t process = find_process(reader, record);
		reader->trace->processes[process].name = intern_text(reader, &name);
	} else if (name.type && token_is(what, "thread_name")) {
		uint32_t track = find_thread(reader, record).track;
		reader->trace->tracks[track].name = intern_text(reader, &name);
	}
}

static bool (*const takers[UINT8_MAX + 1])(struct event_reader *, const struct chrome_record *,
					   char, int64_t) = {
	['X'] = take_whole, ['i'] = take_whole, ['I'] = take_whole,   ['R'] = take_whole,
	['n'] = take_whole, ['B'] = take_edge,	['E'] = take_edge,    ['b'] = take_async,
	['e'] = take_async, ['S'] = take_async, ['F'] = take_async,   ['s'] = take_flow,
	['t'] = take_flow,  ['f'] = take_flow,	['C'] = take_counter,
};

static struct error *take_record(void *context, const struct chrome_record *record)
{
	struct event_reader *reader = context;
	if (reader->builder->err)
		return error_prefix(TAKE(reader->builder->err), "%s", reader->name);
	if (!record->found)
		return NULL;
	const struct token *ph = record_get(record, KEY_PH);
	unsigned char phase = ph->type == TOKEN_STRING && ph->length == 1 ? *ph->text : 0;
	span_trace_count(reader->trace, phase,
			 phase ? (const char[]){ (char)phase, 0 } : "(no phase)");
	int64_t time_ns;
	if (phase == 'M')
		take_metadata(reader, record);
	else if (phase && !takers[phase])
		reader->trace->leftovers[LEFT_UNSUPPORTED]++;
	else if (!phase ||
		 !token_to_thousandths(record_get(record, KEY_TS), SPAN_MAX_NS, &time_ns) ||
		 !takers[phase](reader, record, (char)phase, time_ns))
		reader->trace->leftovers[LEFT_INVALID]++;
	return NULL;
}

/* The spans are of use without it. */
static struct error *take_kernel_text(void *context, struct input *text)
{
	const struct event_reader *reader = context;
	struct parts *parts = reader->parts;
	size_t length;
	input_head(text, &length);
	AUTO(error) *err =
		length && !parts->sched ? ftrace_read(text, parts, reader->builder) : NULL;
	if (err && err->kind != ERROR_FAILURE)
		return TAKE(err);
	if (err)
		strlist_addf(&parts->warnings, "%s, in \"systemTraceEvents\", which is left out",
			     err->message);
	return NULL;
}

/* Several decoders mean independent pipelines, whose ids hold only within a channel's number. */
static void scope_smt_ids(struct span_builder *builder)
{
	const struct span_trace *trace = builder->trace;
	size_t decoders = 0;
	builder->links_in_file_order = true;
	builder->scopes = xcalloc(trace->track_count + 1, sizeof(*builder->scopes));
	for (size_t i = 0; i < trace->track_count; i++) {
		const char *name = text_or(trace->tracks[i].name, "");
		decoders += text_after(name, "dec") != NULL;
		builder->scopes[i] =
			strtoul(name + strcspn(name, "0123456789"), NULL, 10) % SCOPE_FLOW;
	}
	if (decoders < 2)
		free(TAKE(builder->scopes));
}

static struct error *read_chrome(struct capture_files *files, struct span_builder *builder,
				 struct parts *parts)
{
	struct event_reader reader = { builder, builder->trace, input_name(files->input), parts };
	struct chrome_rest rest = { 0 };
	struct error *err =
		chrome_stream(files->input, take_record, take_kernel_text, &reader, &rest);
	builder->trace->cut_off |= rest.cut_off;
	builder->trace->leftovers[LEFT_MALFORMED] += rest.malformed_events;
	builder->trace->leftovers[LEFT_SAMPLES] += rest.samples;
	builder->first_fault = rest.first_fault;
	builder->ends_may_differ = builder->trace->source != SOURCE_SMT;
	builder->times_are_rounded = true;
	if (rest.has_windows_events)
		strlist_addf(&parts->warnings,
			     "%s: \"systemTraceEvents\" holds no ftrace text, and is left out",
			     reader.name);
	names_deinit(&reader.ids);
	strbuf_deinit(&reader.text);
	if (builder->trace->source == SOURCE_SMT)
		scope_smt_ids(builder);
	return err;
}

static bool sniff(const char *head, size_t length)
{
	struct scan scan = { head };
	scan_space(&scan);
	if (*scan.at == '{') /* Other members may come first, and fill the head. */
		return strstr(head, "\"traceEvents\"") ||
		       (length >= INPUT_HEAD_BYTES - sizeof("BOM") &&
			(strstr(head, "\"stackFrames\"") || strstr(head, "\"systemTraceEvents\"") ||
			 strstr(head, "\"metadata\"")));
	if (*scan.at != '[')
		return false;
	scan.at++;
	scan_space(&scan);
	return *scan.at == '{' && strstr(head, "\"ph\"");
}

static struct error *read_spans(struct capture_files *files, struct parts *parts)
{
	return spans_read(files, parts, read_chrome);
}

const struct format chrome_format = { PART_SPANS, sniff, read_spans };
