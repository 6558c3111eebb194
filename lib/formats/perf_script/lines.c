#include "formats/perf_script/lines.h"

#include <string.h>

#define COMM_BYTES 15
#define ADDRESS_COLUMNS 16
#define PERIOD_COLUMNS 10
#define MAX_PERIOD_DIGITS 18
#define MODIFIERS "ukhIGHpPSDWebRX"

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static bool is_hex(char byte)
{
	return is_digit(byte) || (byte >= 'a' && byte <= 'f');
}

static size_t length_of(struct script_text text)
{
	return text.end - text.start;
}

static bool equals(struct script_text text, const char *word)
{
	return length_of(text) == strlen(word) && !memcmp(text.start, word, strlen(word));
}

static struct script_text trimmed(struct script_text text)
{
	while (text.start < text.end && is_blank(*text.start))
		text.start++;
	while (text.start < text.end && is_blank(text.end[-1]))
		text.end--;
	return text;
}

/* Each cut_ function takes something off the end of @text, or leaves it as it was. */
static inline bool cut_byte(struct script_text *text, char byte)
{
	bool found = text->end > text->start && text->end[-1] == byte;
	text->end -= found;
	return found;
}

static inline size_t cut_all(struct script_text *text, bool (*belongs)(char))
{
	const char *end = text->end;
	while (text->end > text->start && belongs(text->end[-1]))
		text->end--;
	return end - text->end;
}

/* Ends a field that was cut from @rest, if it is a whole word. */
static bool accept_field(struct script_text *text, struct script_text rest)
{
	if (!cut_all(&rest, is_blank) && rest.end > rest.start)
		return false;
	*text = rest;
	return true;
}

static bool cut_seconds(struct script_text *text)
{
	struct script_text rest = *text;
	return cut_byte(&rest, ':') && cut_all(&rest, is_digit) && cut_byte(&rest, '.') &&
	       cut_all(&rest, is_digit) && accept_field(text, rest);
}

static bool cut_cpu(struct script_text *text)
{
	struct script_text rest = *text;
	if (!cut_byte(&rest, ']') || !cut_all(&rest, is_digit))
		return false;
	cut_byte(&rest, '-');
	return cut_byte(&rest, '[') && accept_field(text, rest);
}

static bool cut_id(struct script_text *text)
{
	if (!cut_all(text, is_digit))
		return false;
	cut_byte(text, '-');
	return true;
}

static bool cut_tid(struct script_text *text)
{
	struct script_text rest = *text;
	return cut_id(&rest) && (!cut_byte(&rest, '/') || cut_id(&rest)) &&
	       accept_field(text, rest);
}

static bool is_mode(char byte)
{
	return byte > '9' && strchr("KUHGgMESp", byte);
}

/* What -F +misc adds. */
static void cut_mode(struct script_text *text)
{
	struct script_text rest = *text;
	if (!cut_all(&rest, is_mode) || !accept_field(&rest, rest))
		return;
	struct script_text before = rest;
	if (cut_cpu(&before) || cut_tid(&before))
		*text = rest;
}

/* Where no time comes before it, only its width tells a period from a thread's id. */
static int64_t cut_period(struct script_text *text)
{
	struct script_text rest = *text;
	size_t digits = cut_all(&rest, is_digit);
	if (!digits || digits > MAX_PERIOD_DIGITS || !accept_field(&rest, rest))
		return NO_PERIOD;
	struct script_text before = rest;
	if (text->end - rest.end <= PERIOD_COLUMNS && !cut_seconds(&before))
		return NO_PERIOD;
	int64_t period = 0;
	for (const char *at = text->end - digits; at < text->end; at++)
		period = period * 10 + (*at - '0');
	*text = rest;
	return period;
}

/* All that comes before the event. */
static bool parse_fields(struct script_text text, bool needs_time, struct sample_header *header)
{
	header->period = cut_period(&text);
	bool timed = cut_seconds(&text);
	cut_mode(&text);
	cut_cpu(&text);
	header->has_tid = cut_tid(&text);
	header->thread = text;
	return timed || (header->has_tid && !needs_time);
}

/* Leaves @header as it is unless the word before @colon is an event. */
static bool parse_up_to(struct script_text line, const char *colon, struct sample_header *header)
{
	const char *space = memrchr(line.start, ' ', colon - line.start);
	if (!space || space + 1 == colon || is_digit(space[1]))
		return false;
	struct script_text fields = { line.start, space };
	struct sample_header found = { .event = { space + 1, colon },
				       .rest = { colon + 1, line.end } };
	cut_all(&fields, is_blank);
	if (!parse_fields(fields, false, &found))
		return false;
	*header = found;
	return true;
}

static bool parse_record(struct script_text line, const char *mark, struct sample_header *header)
{
	struct script_text fields = { line.start, mark };
	cut_all(&fields, is_blank);
	*header = (struct sample_header){ .event = { mark, mark + strlen(RECORD_MARK) },
					  .rest = { mark, line.end },
					  .is_record = true };
	return parse_fields(fields, false, header);
}

bool sample_header_parse(struct script_text line, struct sample_header *header)
{
	line = trimmed(line);
	if (line.start == line.end)
		return false;
	if (line.end[-1] == ':' && parse_up_to(line, line.end - 1, header))
		return true;
	bool found = false;
	for (const char *at = line.start; (at = memchr(at, ':', line.end - at)); at++) {
		if (at + 1 == line.end || !is_blank(at[1]))
			continue;
		if (line.end - at > 2 && at[2] == *RECORD_MARK && !found &&
		    memmem(at, line.end - at, RECORD_MARK, strlen(RECORD_MARK)))
			break;
		found |= parse_up_to(line, at, header);
		/* What looks like an event within the first bytes may be part of the thread's name.
		 */
		if (found && header->event.end - line.start >= COMM_BYTES)
			return true;
	}
	if (found)
		return true;
	const char *mark = memmem(line.start, length_of(line), RECORD_MARK, strlen(RECORD_MARK));
	if (mark)
		return parse_record(line, mark, header);
	*header = (struct sample_header){ .event = { line.end, line.end },
					  .rest = { line.end, line.end } };
	return parse_fields(line, true, header);
}

bool frame_line_parse(struct script_text text, struct frame_line *frame)
{
	const char *usual = text.start + 1 + ADDRESS_COLUMNS;
	if (length_of(text) > ADDRESS_COLUMNS + 1 && *text.start == '\t' && *usual == ' ' &&
	    is_hex(usual[-1]) && (text.start[1] == ' ' || is_hex(text.start[1]))) {
		memcpy(&frame->place, usual - sizeof(frame->place), sizeof(frame->place));
		frame->code = (struct script_text){ usual + 1, text.end };
		return true;
	}
	text = trimmed(text);
	const char *at = text.start;
	for (frame->place = 0; at < text.end && is_hex(*at); at++)
		frame->place = frame->place << 8 | (unsigned char)*at;
	frame->code = (struct script_text){ at, text.end };
	return at > text.start && at - text.start <= ADDRESS_COLUMNS &&
	       (at == text.end || is_blank(*at));
}

bool frame_line_follows(const struct sample_header *header, struct frame_line *frame)
{
	return frame_line_parse(header->rest, frame) &&
	       frame->code.start - header->rest.start > ADDRESS_COLUMNS;
}

static void cut_offset(struct script_text *text)
{
	struct script_text rest = *text;
	if (cut_all(&rest, is_hex) && cut_byte(&rest, 'x') && cut_byte(&rest, '0') &&
	    cut_byte(&rest, '+'))
		*text = rest;
}

struct script_text frame_line_offset(struct script_text code)
{
	const char *plus = memchr(code.start, '+', length_of(code));
	if (plus && code.end - plus > 3 && plus[1] == '0' && plus[2] == 'x' && is_hex(plus[3])) {
		const char *end = plus + 3;
		while (end < code.end && is_hex(*end))
			end++;
		if (code.end - end > 2 && end[0] == ' ' && end[1] == '(')
			return (struct script_text){ plus, end };
	}
	return (struct script_text){ code.start, code.start };
}

/* The bracket that opens the library, or NULL. Symbols and paths hold brackets too. */
static const char *find_library(struct script_text code)
{
	if (code.start == code.end || code.end[-1] != ')')
		return NULL;
	const char *path = NULL, *match = NULL;
	ptrdiff_t open = 0;
	for (size_t i = length_of(code); i-- && !path;) {
		const char *at = code.start + i;
		open += (*at == ')') - (*at == '(');
		if (*at != '(' || (i && at[-1] != ' '))
			continue;
		if (at[1] == '/')
			path = at;
		else if (!open && !match)
			match = at;
	}
	return path ? path : match;
}

struct frame_name frame_line_name(struct script_text code)
{
	struct script_text symbol = trimmed(code), library = { code.end, code.end };
	const char *bracket = find_library(symbol);
	if (bracket) {
		library = (struct script_text){ bracket + 1, symbol.end - 1 };
		symbol = trimmed((struct script_text){ symbol.start, bracket });
	}
	cut_offset(&symbol);
	cut_offset(&library);
	bool inlined = equals(library, "inlined");
	return (struct frame_name){ symbol.start, length_of(symbol), library.start,
				    inlined ? 0 : length_of(library), .inlined = inlined };
}

static bool is_modifier(char byte)
{
	return byte && strchr(MODIFIERS, byte);
}

/* cpu-clock:u, page-faults/period=50/, cpu_core/cycles/Pu, sched:sched_switch */
struct event_name event_name_parse(struct script_text event)
{
	struct script_text name = event;
	size_t modifiers = cut_all(&name, is_modifier);
	const char *first = name.end;
	if (!cut_byte(&name, ':') && (name.end == name.start || name.end[-1] != '/')) {
		name = event;
		modifiers = 0;
	}
	const char *slash = memchr(name.start, '/', length_of(name));
	for (const char *at = slash; at && at < name.end && *at != ','; at++) {
		if (*at == '=' || (at == slash + 1 && *at == '/'))
			name.end = slash;
	}
	return (struct event_name){
		.length = length_of(name),
		.is_tracepoint = memchr(name.start, ':', length_of(name)),
		.is_clock = equals(name, "cpu-clock") || equals(name, "task-clock"),
		.user_only = memchr(first, 'u', modifiers) && !memchr(first, 'k', modifiers),
	};
}
