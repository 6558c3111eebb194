#include "formats/gst_log/lines.h"

#include "base/clock.h"
#include "base/text.h"

#include <pthread.h>
#include <string.h>

#define CATEGORY "GST_TRACER"
#define MARKER CATEGORY " :0::"
#define LOGCAT_TAG "GStreamer+" /* before the category */
#define LOGCAT_MARKER " :0: "
#define MAX_STEPS 14
#define MAX_PREFIX_BYTES 120 /* from the time to the marker, with colour */

/*
 * %s is a text and %x one that is skipped; %t a time as H:MM:SS.NNNNNNNNN, %u an integer and %f a
 * decimal fraction; %m is milliseconds, kept as nanoseconds, and %0 a number that this layout
 * lacks. A text runs up to what follows it in the pattern. Fields past the end of a
 * pattern are not read. A record may have several layouts, and the first that fits is taken.
 */
static const struct layout {
	enum record_kind kind;
	const char *name, *fields;
	bool optional; /* a record of this name that does not fit is not damaged */
	/* Those that it lacks; each %s fills the next of the others. */
	const char *texts[RECORD_MAX_TEXTS];
} layouts[] = {
	{ RECORD_PROCTIME, "proctime", "element=(string)%s, time=(string)%t" },
	{ RECORD_INTERLATENCY, "interlatency",
	  "from_pad=(string)%s, to_pad=(string)%s, time=(string)%t" },
	{ RECORD_SCHEDULETIME, "scheduletime", "pad=(string)%s, time=(string)%t" },
	{ RECORD_BUFFER, "buffer",
	  "pad=(string)%s, pts=(string)%t, dts=(string)%t, duration=(string)%t, "
	  "offset=(guint64)%u, offset_end=(guint64)%x, size=(guint64)%u, flags=(string)%s, ref" },
	{ RECORD_QUEUELEVEL, "queuelevel",
	  "queue=(string)%s, size_bytes=(uint)%u, max_size_bytes=(uint)%u, size_buffers=(uint)%u, "
	  "max_size_buffers=(uint)%u, size_time=(string)%t, max_size_time=(string)%t" },
	/* GstShark before July 2018. */
	{ RECORD_QUEUELEVEL, "queuelevel",
	  "queue=(string)%s, size_bytes=(uint)%u%0, size_buffers=(uint)%u%0, "
	  "size_time=(string)%t%0" },
	{ RECORD_THREAD_RUSAGE, "thread-rusage", "thread-id=(guint64)%s, ts=%x, time=(guint64)%u" },
	{ RECORD_PROC_RUSAGE, "proc-rusage", "process-id=%x, time=(guint64)%u" },
	{ RECORD_ELEMENT_LATENCY, "element-latency",
	  "element-id=%x, element=(string)%s, src=(string)%s, time=(guint64)%u" },
	{ RECORD_LATENCY, "latency",
	  "src-element-id=%x, src-element=(string)%s, src=(string)%s, sink-element-id=%x, "
	  "sink-element=(string)%s, sink=(string)%s, time=(guint64)%u" },
	/* GStreamer up to 1.14. */
	{ RECORD_PAD_LATENCY, "latency", "src=(string)%s, sink=(string)%s, time=(guint64)%u" },
	/* DL Streamer's tracer follows each buffer too, but names no pads, and at first no ends. */
	{ RECORD_ELEMENT_LATENCY, "latency_tracer_element",
	  "name=(string)%s, frame_latency=(double)%m", .texts = { NULL, "src" } },
	{ RECORD_LATENCY, "latency_tracer_pipeline", "frame_latency=(double)%m",
	  .texts = { "(source)", "src", "(sink)", "sink" } },
	{ RECORD_LATENCY, "latency_tracer_pipeline",
	  "%xsource_name=(string)%s, sink_name=(string)%s, frame_latency=(double)%m",
	  .texts = { NULL, "src", NULL, "sink" } },
	{ RECORD_STATS_BUFFER, "buffer",
	  "thread-id=%x, pad-ix=(uint)%s, element-ix=%x, peer-pad-ix=(uint)%u, peer-element-ix=%x, "
	  "buffer-size=(uint)%u, have-buffer-pts=%x, buffer-pts=(guint64)%u, have-buffer-dts=%x, "
	  "buffer-dts=(guint64)%u, have-buffer-duration=%x, buffer-duration=(guint64)%u, "
	  "buffer-flags=(GstBufferFlags)%u" },
	{ RECORD_DETECTIONS, "detections",
	  "label=(string)%s, pad=(string)%s, offset=(guint64)%u, xmin=(float)%f, ymin=(float)%f, "
	  "xmax=(float)%f, ymax=(float)%f" },
	{ RECORD_FRAMERATE, "framerate", "pad=(string)%s, fps=(uint)%u" },
	{ RECORD_BITRATE, "bitrate", "pad=(string)%s, bitrate=(guint64)%u" },
	{ RECORD_CPUUSAGE, "cpuusage", "number=(uint)%s, load=(double)%f" },
	{ RECORD_THREADMONITOR, "threadmonitor",
	  "name=(string)%s, cpu_usage=(double)%f, memory_usage=(double)%f" },
	{ RECORD_BUFFERDROP, "bufferdrop", "name=(string)%s, buffers_drop=(uint)%u" },
	{ RECORD_REPORTED_LATENCY, "element-reported-latency",
	  "element-id=%x, element=(string)%s, live=(boolean)%u, min=(guint64)%u" },
	{ RECORD_NEW_ELEMENT, "new-element",
	  "thread-id=%x, ix=(uint)%u, parent-ix=(uint)%u, name=(string)%s, type=(string)%s, "
	  "is-bin=(boolean)%u" },
	{ RECORD_NEW_PAD, "new-pad",
	  "thread-id=%x, ix=(uint)%u, parent-ix=(uint)%u, name=(string)%s, type=(string)%s, "
	  "is-ghostpad=(boolean)%u, pad-direction=(GstPadDirection)%u" },
	{ RECORD_ACCEPTED_CAPS, "query",
	  "thread-id=%x, peer-pad-ix=(uint)%u, peer-element-ix=%x, name=(string)accept-caps, "
	  "structure=%x(GstCaps\\)\\\"%s\\\"\\,\\ result\\=\\(boolean\\)true",
	  .optional = true },
};

_Static_assert(ARRAY_SIZE(layouts) <= RECORD_MAX_LAYOUTS, "their records are counted in an array");

/* A conversion, and the text that follows it. The first step of a pattern has no conversion. */
struct step {
	char conversion;
	struct slice literal;
};

static struct matcher {
	size_t name_length, step_count;
	bool lacks_texts;
	struct step steps[MAX_STEPS];
} matchers[ARRAY_SIZE(layouts)];

static void compile_layouts(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		struct matcher *matcher = &matchers[i];
		matcher->name_length = strlen(layouts[i].name);
		for (size_t text = 0; text < RECORD_MAX_TEXTS; text++)
			matcher->lacks_texts |= layouts[i].texts[text] != NULL;
		char conversion = 0;
		for (const char *at = layouts[i].fields;; at += 2) {
			size_t length = strcspn(at, "%");
			matcher->steps[matcher->step_count++] =
				(struct step){ conversion, { at, length } };
			at += length;
			if (!*at)
				break;
			conversion = at[1];
		}
	}
}

const char *record_layout_name(size_t layout)
{
	return layouts[layout].name;
}

bool record_is_known(const char *name)
{
	/* What the stats tracer logs beside buffers, and DL Streamer's sums of its samples. */
	static const char *const unused[] = { "event", "message", "element-query",
					      "latency_tracer_element_interval",
					      "latency_tracer_pipeline_interval" };
	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		if (!strcmp(name, unused[i]))
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (!strcmp(name, layouts[i].name))
			return true;
	}
	return false;
}

/* Each reader below returns where it stopped, or NULL. None passes a newline or a NUL. */

static bool is_digit(char byte)
{
	return (unsigned)(byte - '0') < 10;
}

/* What does not fit in 63 bits is GStreamer's "none". */
static const char *read_integer(const char *at, int64_t *value)
{
	const char *start = at;
	uint64_t sum = 0;
	for (; is_digit(*at); at++)
		sum = sum * 10 + (uint64_t)(*at - '0');
	*value = at - start > 19 || sum > INT64_MAX ? RECORD_UNSET : (int64_t)sum;
	return at > start ? at : NULL;
}

static const char *read_time(const char *at, int64_t *ns)
{
	int64_t hours, minutes, seconds, fraction;
	if (!(at = read_integer(at, &hours)) || *at != ':' ||
	    !(at = read_integer(at + 1, &minutes)) || *at != ':' ||
	    !(at = read_integer(at + 1, &seconds)) || *at != '.')
		return NULL;
	const char *end = read_integer(at + 1, &fraction);
	if (end != at + 10)
		return NULL;
	bool unset = (uint64_t)hours > 2000000 || (uint64_t)minutes > 59 || (uint64_t)seconds > 59;
	*ns = unset ? RECORD_UNSET : ((hours * 60 + minutes) * 60 + seconds) * NS_PER_S + fraction;
	return end;
}

/* The tracers print in the program's locale, so the point may be a comma. */
static const char *read_fraction(const char *at, int64_t *millionths)
{
	bool negative = *at == '-';
	at += negative;
	if (*at == 'n' || *at == 'i') {
		*millionths = RECORD_UNSET;
		return at[1] == 'a' || at[1] == 'n' ? at + 2 + (at[2] != '\n') : NULL;
	}
	int64_t whole;
	if (!(at = read_integer(at, &whole)) || (uint64_t)whole > INT32_MAX)
		return NULL;
	*millionths = whole * RECORD_ONE;
	if ((*at == '.' || *at == ',') && is_digit(at[1])) {
		int64_t place = RECORD_ONE;
		for (at++; is_digit(*at); at++)
			*millionths += (*at - '0') * (place /= 10);
	}
	if (negative)
		*millionths = -*millionths;
	return at;
}

static const char *read_milliseconds(const char *at, int64_t *ns)
{
	_Static_assert(RECORD_ONE == NS_PER_MS, "millionths are nanoseconds");
	at = read_fraction(at, ns);
	if (at && *ns < 0)
		*ns = RECORD_UNSET;
	return at;
}

static const char *skip_blanks_and_colour(const char *at)
{
	for (;;) {
		while (*at == ' ')
			at++;
		if (at[0] != '\033' || at[1] != '[')
			return at;
		for (at += 2; is_digit(*at) || *at == ';';)
			at++;
		at += *at == 'm';
	}
}

/* An address or a number. */
static inline const char *read_thread(const char *at, struct log_record *record)
{
	at = skip_blanks_and_colour(at);
	if (!is_digit(*at))
		return NULL;
	at += at[1] == 'x' ? 2 : 0;
	uint64_t thread = 0;
	for (; *at > ' '; at++)
		thread = thread << 4 | (uint64_t)((*at & 15) + (*at > '9' ? 9 : 0));
	record->thread = thread;
	return at;
}

static inline const char *read_log_time(const char *at, struct log_record *record)
{
	at = read_time(at, &record->at_ns);
	return at && *at == ' ' && record->at_ns != RECORD_UNSET ? at : NULL;
}

/* The time, the process and the thread. */
static const char *read_origin(const char *at, struct log_record *record)
{
	int64_t pid;
	if (!(at = read_log_time(at, record)) ||
	    !(at = read_integer(skip_blanks_and_colour(at), &pid)))
		return NULL;
	record->pid = (uint32_t)pid;
	return read_thread(at, record);
}

static bool starts_with(const char *at, const char *end, struct slice literal)
{
	return (size_t)(end - at) >= literal.length && !memcmp(at, literal.text, literal.length);
}

/* Finds @literal, which is not empty. Texts are short, where this beats memmem(). */
static const char *find(const char *at, const char *end, struct slice literal)
{
	while ((at = memchr(at, literal.text[0], end - at)) && !starts_with(at, end, literal))
		at++;
	return at;
}

static bool match(const struct matcher *matcher, const char *at, const char *end,
		  struct log_record *record)
{
	struct slice *text = record->texts;
	int64_t *number = record->numbers;
	for (size_t i = 0; i < matcher->step_count; i++) {
		const struct step *step = &matcher->steps[i];
		const char *start = at;
		bool is_text = step->conversion == 's' || step->conversion == 'x';
		if (is_text)
			at = find(at, end, step->literal);
		else if (step->conversion == 't')
			at = read_time(at, number++);
		else if (step->conversion == 'u')
			at = read_integer(at, number++);
		else if (step->conversion == 'f')
			at = read_fraction(at, number++);
		else if (step->conversion == 'm')
			at = read_milliseconds(at, number++);
		else if (step->conversion == '0')
			*number++ = RECORD_UNSET;
		if (!at || (!is_text && !starts_with(at, end, step->literal)))
			return false;
		if (step->conversion == 's')
			*text++ = (struct slice){ start, at - start };
		at += step->literal.length;
	}
	return true;
}

static void add_lacking_texts(const struct layout *layout, struct log_record *record)
{
	for (size_t i = 0; i < RECORD_MAX_TEXTS; i++) {
		if (!layout->texts[i])
			continue;
		memmove(record->texts + i + 1, record->texts + i,
			(RECORD_MAX_TEXTS - i - 1) * sizeof(*record->texts));
		record->texts[i] = (struct slice){ layout->texts[i], strlen(layout->texts[i]) };
	}
}

static bool read_body(const char *at, const char *end, struct log_record *record)
{
	while (end > at && (end[-1] == '\r' || end[-1] == ' '))
		end--;
	const char *comma = memchr(at, ',', end - at);
	if (!comma || end[-1] != ';')
		return false;
	struct slice name = { at, comma - at };
	bool damaged = false;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (matchers[i].name_length != name.length ||
		    memcmp(layouts[i].name, at, name.length))
			continue;
		record->kind = layouts[i].kind;
		record->layout = (uint8_t)i;
		if (comma[1] == ' ' && match(&matchers[i], comma + 2, end, record)) {
			if (matchers[i].lacks_texts)
				add_lacking_texts(&layouts[i], record);
			return true;
		}
		damaged = !layouts[i].optional;
	}
	record->kind = RECORD_OTHER;
	record->texts[0] = name;
	return !damaged;
}

/* "8412  8443 V " before the @tag, or "( 8412)" behind it; else 0. */
static uint32_t find_logcat_pid(const char *line, const char *tag, const char *behind)
{
	const char *at = behind + 1;
	if (*behind != '(') {
		if (tag - line < 3 || tag[-1] != ' ' || tag[-3] != ' ')
			return 0;
		at = tag - 3;
		for (int word = 0; word < 2; word++) {
			while (at > line && at[-1] == ' ')
				at--;
			while (at > line && is_digit(at[-1]))
				at--;
		}
	}
	int64_t pid;
	return read_integer(skip_blanks_and_colour(at), &pid) ? (uint32_t)pid : 0;
}

/* Android's log has the category in its tag: "V GStreamer+GST_TRACER: TIME THREAD :0: RECORD". */
static const char *find_logcat_marker(const char *line, const char *category, const char *end,
				      struct log_record *record, bool *has_origin)
{
	static const struct slice marker = { LOGCAT_MARKER, sizeof(LOGCAT_MARKER) - 1 };
	size_t tag_length = strlen(LOGCAT_TAG);
	if ((size_t)(category - line) < tag_length ||
	    memcmp(category - tag_length, LOGCAT_TAG, tag_length))
		return NULL;
	const char *behind = category + strlen(CATEGORY), *found = find(behind, end, marker);
	if (!found)
		return NULL;
	record->pid = find_logcat_pid(line, category - tag_length, behind);
	for (const char *at = behind; at < found && !*has_origin; at++) {
		const char *thread = *at == ' ' ? read_log_time(at + 1, record) : NULL;
		*has_origin = thread && read_thread(thread, record);
	}
	return found + marker.length;
}

/* Where the marker ends, if the line has one. */
static const char *find_marker(const char *line, const char *end, struct log_record *record,
			       bool *has_origin)
{
	static const struct slice marker = { MARKER, sizeof(MARKER) - 1 };
	const char *at = read_origin(line, record);
	*has_origin = at;
	if (at) {
		const char *colon = memchr(at, ':', end - at);
		size_t before = strlen("GST_TRACER ");
		if (colon && starts_with(colon - before, end, marker))
			return colon - before + marker.length;
	}
	const char *category = find(line, end, (struct slice){ CATEGORY, strlen(CATEGORY) });
	if (!category)
		return NULL;
	*has_origin = false;
	const char *found = find(category, end, marker);
	if (!found)
		return find_logcat_marker(line, category, end, record, has_origin);
	/* Other output stands in front: a journal's prefix, or gst-launch's progress. */
	for (at = found; at > line && found - at < MAX_PREFIX_BYTES && !*has_origin;) {
		at--;
		*has_origin = (at == line || !is_digit(at[-1])) && read_origin(at, record);
	}
	return found + marker.length;
}

static void parse_chunk(const struct chunk *chunk, const void *unused)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	(void)unused;
	pthread_once(&once, compile_layouts);
	struct log_chunk *found = chunk->state;
	found->count = found->lines = found->damaged = 0;
	const char *stop = chunk->text + chunk->length;
	for (const char *line = chunk->text, *end; line < stop; line = end + 1) {
		end = memchr(line, '\n', stop - line);
		found->lines++;
		if (found->count == found->capacity) {
			found->capacity = MAX(2 * found->capacity, 1024);
			found->records = xreallocarray(found->records, found->capacity,
						       sizeof(*found->records));
		}
		struct log_record *record = &found->records[found->count];
		bool has_origin;
		const char *body = find_marker(line, end, record, &has_origin);
		if (!body)
			continue;
		if (has_origin && read_body(skip_blanks_and_colour(body), end, record))
			found->count++;
		else if (!found->damaged++)
			found->first_damaged_line = found->lines;
	}
}

static void free_chunk(void *state)
{
	free(((struct log_chunk *)state)->records);
}

const struct chunk_options log_chunk_options = {
	.parse = parse_chunk,
	.state_size = sizeof(struct log_chunk),
	.state_deinit = free_chunk,
};

bool log_sniff(const char *head, size_t length)
{
	/* Android's log may begin with megabytes from other programs. */
	if (text_after(head, "--------- beginning of ") || strstr(head, LOGCAT_TAG CATEGORY))
		return true;
	struct log_record record;
	for (const char *at = head; (at = memchr(at, ':', head + length - at)); at++) {
		const char *level = at > head ? read_origin(at - 1, &record) : NULL;
		if (!level)
			continue;
		level = skip_blanks_and_colour(level);
		if (strspn(level, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") >= strlen("LOG"))
			return true;
	}
	return false;
}
