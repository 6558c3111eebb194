#include "report/chrome_trace.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "io/output.h"
#include "report/render.h"

struct chrome_trace {
	char *path;
	struct output *output;
	struct sink sink;
	bool has_events;
	int64_t async_spans;
};

struct error *chrome_trace_open(const char *path, struct chrome_trace **out)
{
	AUTO(chrome_trace) *trace = xcalloc(1, sizeof(*trace));
	TRY(output_open(path, &trace->output));
	trace->path = xstrdup(path);
	trace->sink.stream = output_stream(trace->output);
	strbuf_adds(&trace->sink.buf, "{\"traceEvents\":[");
	*out = TAKE(trace);
	return NULL;
}

void chrome_trace_destroy(struct chrome_trace *trace)
{
	if (!trace)
		return;
	strbuf_deinit(&trace->sink.buf);
	error_destroy(trace->sink.err);
	output_destroy(trace->output);
	free(trace->path);
	free(trace);
}

bool chrome_trace_is_ours(const char *head)
{
	return text_after(head, "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\","
				"\"cat\":\"__metadata\",\"pid\":");
}

bool chrome_trace_ok(const struct chrome_trace *trace)
{
	return !trace->sink.err;
}

struct error *chrome_trace_commit(struct chrome_trace *trace, const char *note)
{
	struct strbuf *buf = &trace->sink.buf;
	strbuf_adds(buf, "\n],\"displayTimeUnit\":\"ns\",");
	strbuf_adds(buf, "\"metadata\":{\"generator\":\"boardprof " BOARDPROF_VERSION "\"");
	if (note) {
		strbuf_adds(buf, ",\"note\":");
		json_add_string(buf, note);
	}
	strbuf_adds(buf, "}}\n");
	TRY(error_prefix(sink_finish(&trace->sink), "%s", trace->path));
	TRY(interrupt_check());
	return output_commit(trace->output);
}

/* @key comes with its comma, quotes and colon. */
static inline void add_integer(struct strbuf *buf, const char *key, int64_t value)
{
	strbuf_adds(buf, key);
	cell_add_raw(buf, cell_int(value));
}

static inline void add_microseconds(struct strbuf *buf, const char *key, int64_t ns)
{
	strbuf_adds(buf, key);
	if (ns < 0)
		strbuf_addc(buf, '-');
	cell_add_raw(buf, cell_int(llabs(ns / NS_PER_US)));
	int rest = (int)llabs(ns % NS_PER_US);
	if (rest)
		strbuf_add(buf,
			   (char[]){ '.', '0' + rest / 100, '0' + rest / 10 % 10, '0' + rest % 10 },
			   4);
}

static struct strbuf *begin_event(struct chrome_trace *trace, char phase,
				  const struct chrome_event *event)
{
	struct strbuf *buf = &trace->sink.buf;
	strbuf_adds(buf, trace->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	trace->has_events = true;
	strbuf_addc(buf, phase);
	strbuf_adds(buf, "\",\"name\":");
	json_add_string(buf, text_or(event->name, ""));
	strbuf_adds(buf, ",\"cat\":");
	json_add_string(buf, text_or(event->category, "default"));
	add_integer(buf, ",\"pid\":", event->track.pid);
	add_integer(buf, ",\"tid\":", event->track.tid);
	add_microseconds(buf, ",\"ts\":", event->start_ns);
	return buf;
}

static void end_event(struct chrome_trace *trace, const struct chrome_arg *args)
{
	struct strbuf *buf = &trace->sink.buf;
	bool any = false;
	for (; args && args->key; args++) {
		if (args->value.kind == CELL_NONE || args->value.kind == CELL_OMITTED)
			continue;
		strbuf_adds(buf, any ? "," : ",\"args\":{");
		json_add_string(buf, args->key);
		strbuf_addc(buf, ':');
		json_add_cell(buf, args->value);
		any = true;
	}
	strbuf_adds(buf, any ? "}}" : "}");
	sink_drain(&trace->sink);
}

static void add_metadata(struct chrome_trace *trace, struct chrome_track track, const char *name,
			 struct chrome_arg arg)
{
	begin_event(trace, 'M', &(struct chrome_event){ track, name, "__metadata" });
	end_event(trace, (struct chrome_arg[]){ arg, { 0 } });
}

void chrome_trace_process(struct chrome_trace *trace, int64_t pid, const char *name)
{
	struct chrome_track track = { pid, 0 };
	add_metadata(trace, track, "process_name", (struct chrome_arg){ "name", cell_text(name) });
	add_metadata(trace, track, "process_sort_index",
		     (struct chrome_arg){ "sort_index", cell_int(pid) });
}

void chrome_trace_thread(struct chrome_trace *trace, struct chrome_track track, const char *name)
{
	add_metadata(trace, track, "thread_name", (struct chrome_arg){ "name", cell_text(name) });
	add_metadata(trace, track, "thread_sort_index",
		     (struct chrome_arg){ "sort_index", cell_int(track.tid) });
}

void chrome_trace_span(struct chrome_trace *trace, const struct chrome_event *event)
{
	add_microseconds(begin_event(trace, 'X', event), ",\"dur\":", event->duration_ns);
	end_event(trace, event->args);
}

static int64_t end_of(const struct chrome_event *event)
{
	int64_t end_ns;
	return __builtin_add_overflow(event->start_ns, event->duration_ns, &end_ns) ? INT64_MAX
										    : end_ns;
}

void chrome_trace_async(struct chrome_trace *trace, const struct chrome_event *event)
{
	int64_t id = ++trace->async_spans;
	add_integer(begin_event(trace, 'b', event), ",\"id\":", id);
	end_event(trace, event->args);

	struct chrome_event end = *event;
	end.start_ns = end_of(event);
	add_integer(begin_event(trace, 'e', &end), ",\"id\":", id);
	end_event(trace, NULL);
}

void chrome_trace_instant(struct chrome_trace *trace, const struct chrome_event *event)
{
	strbuf_adds(begin_event(trace, 'i', event), ",\"s\":\"t\"");
	end_event(trace, event->args);
}

void chrome_trace_counter(struct chrome_trace *trace, const struct chrome_event *event)
{
	begin_event(trace, 'C', event);
	end_event(trace, event->args);
}

void chrome_trace_flow(struct chrome_trace *trace, const struct chrome_event *event,
		       enum chrome_flow phase, int64_t id)
{
	struct strbuf *buf = begin_event(trace, "stf"[phase], event);
	add_integer(buf, ",\"id\":", id);
	if (phase == FLOW_END) /* binds to the enclosing span, not the next */
		strbuf_adds(buf, ",\"bp\":\"e\"");
	end_event(trace, NULL);
}

void chrome_trace_lane_span(struct chrome_trace *trace, struct chrome_lanes *lanes,
			    struct chrome_event event)
{
	size_t lane = 0;
	while (lane < lanes->used && lanes->busy_until_ns[lane] > event.start_ns)
		lane++;
	event.track = lanes->first;
	if (lane == CHROME_MAX_LANES) {
		chrome_trace_async(trace, &event);
		return;
	}
	event.track.tid += (int64_t)lane;
	if (lane == lanes->used) {
		AUTO_FREE char *numbered = xasprintf("%s (%zu)", lanes->name, lane + 1);
		chrome_trace_thread(trace, event.track, lane ? numbered : lanes->name);
		lanes->used++;
	}
	lanes->busy_until_ns[lane] = end_of(&event);
	chrome_trace_span(trace, &event);
}
