/* protobuf-c has no reader of text, but its descriptors say what each name stands for. */
#include "formats/mediapipe/text_form.h"

#include "base/text.h"
#include "formats/mediapipe/file.h"
#include "model/understood.h"

#include <ctype.h>
#include <errno.h>

#define MAX_DEPTH 100
#define MAX_NAME_BYTES 64
#define SHOWN_BYTES 20
#define MAX_VARINT_BYTES 10
#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"

/* A function that fails leaves @at at the fault, and says what it @expected. */
struct text_form {
	const char *at;
	const char *expected;
	struct strbuf *binary;
	int depth;
	uint64_t known, unknown; /* counts of fields, and of names of types */
	const char *first_unknown;
};

static bool fail(struct text_form *form, const char *expected)
{
	form->expected = expected;
	return false;
}

static const char *past_space(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\r\n");
		if (*at != '#')
			return at;
		at += strcspn(at, "\n");
	}
}

/* Newer versions of DebugString() begin with a link, so that programs shall not read it. */
static const char *past_preamble(const char *text)
{
	text = past_space(text);
	if (text_after(text, "goo.gle/"))
		text += strcspn(text, " \t\r\n");
	return past_space(text);
}

static bool take_mark(struct text_form *form, char mark)
{
	form->at = past_space(form->at);
	if (*form->at != mark)
		return false;
	form->at = past_space(form->at + 1);
	return true;
}

static size_t encode_varint(char *bytes, uint64_t value)
{
	size_t length = 0;
	for (; value >= 0x80; value >>= 7)
		bytes[length++] = (char)(value | 0x80);
	bytes[length] = (char)value;
	return length + 1;
}

static void add_varint(struct strbuf *binary, uint64_t value)
{
	char bytes[MAX_VARINT_BYTES];
	strbuf_add(binary, bytes, encode_varint(bytes, value));
}

/* Makes what was added from @start on the value of @field, or drops it if that is NULL. */
static void wrap(struct strbuf *binary, size_t start, const ProtobufCFieldDescriptor *field)
{
	if (!field) {
		strbuf_truncate(binary, start);
		return;
	}
	char head[2 * MAX_VARINT_BYTES];
	size_t length = binary->length - start;
	size_t size = encode_varint(head, field->id << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
	size += encode_varint(head + size, length);
	strbuf_extend(binary, size);
	memmove(binary->data + start + size, binary->data + start, length);
	memcpy(binary->data + start, head, size);
}

static void count_unknown(struct text_form *form, const char *word)
{
	if (!form->unknown++)
		form->first_unknown = word;
}

/* What follows a backslash. Returns the place behind it. */
static const char *add_escape(struct strbuf *binary, const char *at)
{
	static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
	bool hexadecimal = *at == 'x';
	const char *digits = at + hexadecimal;
	size_t count =
		hexadecimal ? strspn(digits, "0123456789abcdefABCDEF") : strspn(digits, "01234567");
	if (count) {
		char number[4] = { 0 };
		count = MIN(count, hexadecimal ? 2 : 3);
		memcpy(number, digits, count);
		strbuf_addc(binary, (char)strtoul(number, NULL, hexadecimal ? 16 : 8));
		return digits + count;
	}
	if (!*at)
		return at;
	const char *letter = strchr(letters, *at);
	strbuf_addc(binary, *(letter ? &meanings[letter - letters] : at));
	return at + 1;
}

/* Strings in a row are one. */
static bool take_strings(struct text_form *form, const ProtobufCFieldDescriptor *field)
{
	size_t start = form->binary->length;
	for (char quote; (quote = *form->at) == '"' || quote == '\'';) {
		for (form->at++; *form->at != quote;) {
			if (!*form->at || *form->at == '\n')
				return fail(form, "the end of a string");
			if (*form->at == '\\')
				form->at = add_escape(form->binary, form->at + 1);
			else
				strbuf_addc(form->binary, *form->at++);
		}
		form->at = past_space(form->at + 1);
	}
	wrap(form->binary, start, field);
	return true;
}

static bool take_word(struct text_form *form, const ProtobufCFieldDescriptor *field)
{
	const char *word = form->at;
	size_t length = strspn(word, WORD_BYTES);
	form->at += length;
	if (!length || !*form->at)
		return fail(form, "a value");
	if (!field || field->type == PROTOBUF_C_TYPE_BOOL) /* no such field is used */
		return true;
	uint64_t value;
	if (!strcmp(field->name, "event_type") && isalpha((unsigned char)*word)) {
		if (!mediapipe_find_type(word, length, &value)) {
			count_unknown(form, word);
			value = 0;
		}
	} else {
		char *end;
		errno = 0;
		int64_t number = strtoll(word, &end, 0);
		if (end != form->at || errno ||
		    (field->type == PROTOBUF_C_TYPE_INT32 && number != (int32_t)number)) {
			const char *expected = end != form->at ? "a whole number"
					       : field->type == PROTOBUF_C_TYPE_INT32
						       ? "a number that fits 32 bits"
						       : "a number that fits 64 bits";
			form->at = word;
			return fail(form, expected);
		}
		value = (uint64_t)number;
	}
	add_varint(form->binary, field->id << 3 | PROTOBUF_C_WIRE_TYPE_VARINT);
	add_varint(form->binary, value);
	return true;
}

static bool take_fields(struct text_form *form, const ProtobufCMessageDescriptor *message,
			char closer);

static bool take_message(struct text_form *form, const ProtobufCFieldDescriptor *field)
{
	if (form->depth == MAX_DEPTH)
		return fail(form, "at most 100 levels of nesting");
	const ProtobufCMessageDescriptor *message = field ? field->descriptor : NULL;
	if (message == &mp__unread__descriptor)
		message = NULL;
	size_t start = form->binary->length;
	char closer = *form->at++ == '{' ? '}' : '>';
	form->depth++;
	bool whole = take_fields(form, message, closer);
	form->depth--;
	/* Often a single trace holds all the records, so that alone is of use in part. */
	wrap(form->binary, start,
	     message && (whole || message == &mp__trace__descriptor) ? field : NULL);
	return whole;
}

/* @field is NULL for a value that is passed over. */
static bool take_value(struct text_form *form, const ProtobufCFieldDescriptor *field)
{
	bool is_message = *form->at == '{' || *form->at == '<';
	bool is_string = *form->at == '"' || *form->at == '\'';
	if (field && is_message != (field->type == PROTOBUF_C_TYPE_MESSAGE))
		return fail(form, is_message ? "a value without braces" : "\"{\"");
	if (field && is_string != (field->type == PROTOBUF_C_TYPE_STRING))
		return fail(form, is_string ? "a value without quotes" : "a string in quotes");
	size_t start = form->binary->length;
	if (is_message)
		return take_message(form, field);
	if (is_string ? take_strings(form, field) : take_word(form, field))
		return true;
	strbuf_truncate(form->binary, start);
	return false;
}

/* A name; a number, for what the writer did not know either; or an extension in brackets. */
static bool take_name(struct text_form *form, const ProtobufCMessageDescriptor *message,
		      const ProtobufCFieldDescriptor **field)
{
	const char *name = form->at;
	size_t length = *name == '[' ? strcspn(name, "]\n") : strspn(name, WORD_BYTES);
	form->at += length;
	if (!length || !*form->at || (*name == '[' && *form->at++ != ']'))
		return fail(form, "the name of a field");
	*field = NULL;
	if (!message)
		return true;
	char text[MAX_NAME_BYTES + 1] = { 0 };
	memcpy(text, name, MIN(length, MAX_NAME_BYTES));
	*field = protobuf_c_message_descriptor_get_field_by_name(message, text);
	if (*field)
		form->known++;
	else
		count_unknown(form, name);
	return true;
}

/* @message is NULL for one that is passed over. The outermost ends with the text. */
static bool take_fields(struct text_form *form, const ProtobufCMessageDescriptor *message,
			char closer)
{
	while (*(form->at = past_space(form->at)) != closer) {
		const ProtobufCFieldDescriptor *field;
		if (!take_name(form, message, &field))
			return false;
		take_mark(form, ':');
		if (take_mark(form, '[')) {
			for (; !take_mark(form, ']'); take_mark(form, ',')) {
				if (!take_value(form, field))
					return false;
			}
		} else if (!take_value(form, field)) {
			return false;
		}
		if (!take_mark(form, ','))
			take_mark(form, ';');
	}
	form->at += closer != '\0';
	return true;
}

static size_t line_of(const struct strbuf *text, const char *place)
{
	size_t line = 1;
	for (const char *at = strbuf_text(text); at < place; at++)
		line += *at == '\n';
	return line;
}

struct error *text_form_convert(const char *name, const struct strbuf *text, struct strbuf *binary,
				struct strlist *warnings, bool *cut_off)
{
	struct text_form form = { past_preamble(strbuf_text(text)), .binary = binary };
	bool whole = take_fields(&form, &mp__file__descriptor, '\0');
	if (!*form.at && form.at != strbuf_text(text) + text->length)
		return error_new("%s:%zu: a NUL byte: the file is damaged", name,
				 line_of(text, form.at));
	if (*form.at)
		return error_new("%s:%zu: expected %s, found \"%.*s\"", name,
				 line_of(text, form.at), form.expected,
				 (int)MIN(strcspn(form.at, "\r\n"), SHOWN_BYTES), form.at);
	*cut_off |= !whole;
	if (!form.unknown)
		return NULL;
	AUTO_FREE char *first =
		xasprintf("the first is on line %zu: \"%.*s\"", line_of(text, form.first_unknown),
			  (int)MIN(strcspn(form.first_unknown, ":{< \t\r\n"), MAX_NAME_BYTES),
			  form.first_unknown);
	TRY(require_mostly_understood(name, form.known, form.unknown, "fields", "%s", first));
	strlist_addf(warnings, "%s: left out fields that are not known: %" PRIu64 "; %s", name,
		     form.unknown, first);
	return NULL;
}

bool text_form_sniff(const char *head, size_t length)
{
	(void)length;
	const char *start = past_preamble(head), *rest = text_after(start, "config");
	if (rest && !strstr(rest, "graph_trace") && !strstr(rest, "calculator_profiles"))
		return false;
	if (!rest && !(rest = text_after(start, "graph_trace")) &&
	    !(rest = text_after(start, "calculator_profiles")))
		return false;
	struct text_form form = { rest };
	take_mark(&form, ':');
	return *form.at && strchr("{<[", *form.at);
}
