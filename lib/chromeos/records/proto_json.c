#include "chromeos/records/proto_json.h"

#include "google/protobuf/timestamp.pb-c.h"
#include "report/cell.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define FIRST_SECOND INT64_C(-62135596800) /* of the year 1 */
#define LAST_SECOND INT64_C(253402300799)  /* of the year 9999 */
#define DIGITS "0123456789"

typedef Google__Protobuf__Timestamp timestamp;

static bool is_timestamp(const ProtobufCMessageDescriptor *type)
{
	return type == &google__protobuf__timestamp__descriptor;
}

static size_t value_size(const ProtobufCFieldDescriptor *field)
{
	switch (field->type) {
	case PROTOBUF_C_TYPE_STRING:
	case PROTOBUF_C_TYPE_MESSAGE:
		return sizeof(void *);
	case PROTOBUF_C_TYPE_UINT64:
	case PROTOBUF_C_TYPE_DOUBLE:
		return sizeof(uint64_t);
	default:
		return sizeof(uint32_t);
	}
}

static char *camel_case(const char *name)
{
	STRBUF(camel);
	for (; *name; name++)
		strbuf_addc(&camel, *name == '_' ? toupper(*++name) : *name);
	return strbuf_take(&camel);
}

static bool is_utf8(const char *text)
{
	for (size_t length; *text; text += length)
		if (!(length = text_utf8_length(text)))
			return false;
	return true;
}

struct short_text proto_time_text(int64_t seconds, int32_t nanos)
{
	struct tm tm = { 0 };
	gmtime_r(&(time_t){ seconds }, &tm);
	STRBUF(text);
	strbuf_addf(&text, "%04d-%02d-%02dT%02d:%02d:%02d.%09d", tm.tm_year + 1900, tm.tm_mon + 1,
		    tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec, nanos);
	while (text_ends_with(text.data, "000"))
		strbuf_truncate(&text, text.length - 3);
	struct short_text result;
	snprintf(result.text, sizeof(result.text), "%.*sZ", (int)text.length - !nanos, text.data);
	return result;
}

/* RFC 3339. */
static bool parse_time(const char *text, timestamp *time)
{
	struct tm tm = { 0 }, zone = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &tm);
	if (!rest)
		return false;
	if (*rest == '.') {
		size_t digits = strspn(++rest, DIGITS);
		if (!digits || digits > 9)
			return false;
		for (size_t i = 0; i < 9; i++)
			time->nanos = time->nanos * 10 + (i < digits ? rest[i] - '0' : 0);
		rest += digits;
	}
	rest = strptime(rest, "%z", &zone);
	int day = tm.tm_mday;
	time->seconds = timegm(&tm) - zone.tm_gmtoff;
	return rest && !*rest && tm.tm_mday == day && time->seconds >= FIRST_SECOND &&
	       time->seconds <= LAST_SECOND;
}

static struct error *expected(const char *what, struct json_object *json)
{
	return error_new("expected %s, found %.60s", what,
			 json_object_to_json_string_ext(json, JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* Numbers may be written as strings too. */
static bool parse_unsigned(const char *text, uint64_t most, uint64_t *value)
{
	double real;
	errno = 0;
	if (*text && !text[strspn(text, DIGITS)])
		*value = strtoull(text, NULL, 10);
	else if (text_to_double(text, &real) && real >= 0 && real < 0x1p53 && real == floor(real))
		*value = (uint64_t)real;
	else
		return false;
	return !errno && *value <= most;
}

static bool parse_real(const char *text, double *value)
{
	if (strcmp(text, "NaN") && strcmp(text + (*text == '-'), "Infinity"))
		return text_to_double(text, value);
	*value = strtod(text, NULL);
	return true;
}

static bool parse_enum(const ProtobufCEnumDescriptor *type, const char *text, int32_t *value)
{
	const ProtobufCEnumValue *named = protobuf_c_enum_descriptor_get_value_by_name(type, text);
	int64_t number = named ? named->value : 0;
	if (!named && !text_to_int(text, &number))
		return false;
	*value = (int32_t)number;
	return *value == number;
}

static struct error *value_from_json(const ProtobufCFieldDescriptor *field,
				     struct json_object *json, struct arena *arena, void *value)
{
	if (field->type == PROTOBUF_C_TYPE_MESSAGE)
		return proto_from_json(field->descriptor, json, arena, value);
	const char *text = text_or(json_object_get_string(json), "");
	uint64_t number;
	switch (field->type) {
	case PROTOBUF_C_TYPE_STRING:
		if (!json_object_is_type(json, json_type_string) || !is_utf8(text) ||
		    strlen(text) != (size_t)json_object_get_string_len(json))
			return expected("a string of UTF-8 without NUL", json);
		*(const char **)value = text;
		return NULL;
	case PROTOBUF_C_TYPE_BOOL:
		*(protobuf_c_boolean *)value = json_object_get_boolean(json);
		return json_object_is_type(json, json_type_boolean)
			       ? NULL
			       : expected("true or false", json);
	case PROTOBUF_C_TYPE_UINT32:
		if (!parse_unsigned(text, UINT32_MAX, &number))
			return expected("a whole number from 0 to 4294967295", json);
		*(uint32_t *)value = number;
		return NULL;
	case PROTOBUF_C_TYPE_UINT64:
		return parse_unsigned(text, UINT64_MAX, value)
			       ? NULL
			       : expected("a whole number from 0", json);
	case PROTOBUF_C_TYPE_DOUBLE:
		return parse_real(text, value) ? NULL : expected("a number", json);
	case PROTOBUF_C_TYPE_ENUM:
		return parse_enum(field->descriptor, text, value)
			       ? NULL
			       : expected("one of the enum's names", json);
	default:
		return error_new("this type of field is not supported");
	}
}

static struct error *field_from_json(const ProtobufCFieldDescriptor *field,
				     struct json_object *json, struct arena *arena, char *message)
{
	if (field->label != PROTOBUF_C_LABEL_REPEATED)
		return value_from_json(field, json, arena, message + field->offset);
	if (!json_object_is_type(json, json_type_array))
		return expected("an array", json);
	size_t count = jsonfile_length(json), size = value_size(field);
	char *values = arena_alloc(arena, count * size);
	memcpy(message + field->quantifier_offset, &count, sizeof(count));
	memcpy(message + field->offset, &values, sizeof(values));
	for (size_t i = 0; i < count; i++)
		TRY(error_prefix(value_from_json(field, json_object_array_get_idx(json, i), arena,
						 values + i * size),
				 "item %zu", i + 1));
	return NULL;
}

static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *type,
						  const char *name)
{
	for (size_t i = 0; i < type->n_fields; i++) {
		AUTO_FREE char *camel = camel_case(type->fields[i].name);
		if (!strcmp(name, camel) || !strcmp(name, type->fields[i].name))
			return &type->fields[i];
	}
	return NULL;
}

struct error *proto_from_json(const ProtobufCMessageDescriptor *type, struct json_object *json,
			      struct arena *arena, ProtobufCMessage **out)
{
	void *message = *out = arena_alloc(arena, type->sizeof_message);
	protobuf_c_message_init(type, message);
	if (is_timestamp(type))
		return parse_time(text_or(json_object_get_string(json), ""), message)
			       ? NULL
			       : expected("a time such as \"2024-01-31T12:00:00Z\"", json);
	if (!json_object_is_type(json, json_type_object))
		return expected("an object", json);
	json_object_object_foreach(json, name, member) {
		const ProtobufCFieldDescriptor *field = find_field(type, name);
		if (!field)
			return error_new("%s has no field \"%s\"", type->short_name, name);
		if (member)
			TRY(error_prefix(field_from_json(field, member, arena, message), "%s",
					 name));
	}
	return NULL;
}

static struct json_object *real_to_json(double value)
{
	STRBUF(text);
	if (cell_add_raw(&text, cell_real(value)))
		return json_object_new_double_s(value, text.data);
	if (isnan(value))
		return json_object_new_string("NaN");
	return json_object_new_string(value < 0 ? "-Infinity" : "Infinity");
}

static struct json_object *scalar_to_json(const ProtobufCFieldDescriptor *field, const void *value)
{
	if (field->type == PROTOBUF_C_TYPE_UINT64) {
		AUTO_FREE char *text = xasprintf("%" PRIu64, *(const uint64_t *)value);
		return json_object_new_string(text);
	}
	if (field->type == PROTOBUF_C_TYPE_ENUM) {
		int32_t number = *(const int32_t *)value;
		const ProtobufCEnumValue *named =
			protobuf_c_enum_descriptor_get_value(field->descriptor, number);
		return named ? json_object_new_string(named->name) : json_object_new_int(number);
	}
	if (field->type == PROTOBUF_C_TYPE_DOUBLE)
		return real_to_json(*(const double *)value);
	if (field->type == PROTOBUF_C_TYPE_BOOL)
		return json_object_new_boolean(*(const protobuf_c_boolean *)value);
	return json_object_new_int64(*(const uint32_t *)value);
}

static struct error *value_to_json(const ProtobufCFieldDescriptor *field, const void *value,
				   size_t *unknown, struct json_object **out)
{
	if (field->type == PROTOBUF_C_TYPE_MESSAGE)
		return proto_to_json(*(const ProtobufCMessage *const *)value, unknown, out);
	if (field->type != PROTOBUF_C_TYPE_STRING)
		*out = scalar_to_json(field, value);
	else if (is_utf8(*(const char *const *)value))
		*out = json_object_new_string(*(const char *const *)value);
	else
		return error_new("the text is not UTF-8");
	return NULL;
}

static bool is_zero(const ProtobufCFieldDescriptor *field, const void *value)
{
	if (field->type == PROTOBUF_C_TYPE_STRING)
		return text_is_empty(*(const char *const *)value);
	if (field->type == PROTOBUF_C_TYPE_DOUBLE)
		return *(const double *)value == 0; /* -0 too, which protobuf-c does not pack */
	return !memcmp(value, &(uint64_t){ 0 }, value_size(field));
}

/* A field that is not set yields NULL. */
static struct error *field_to_json(const ProtobufCFieldDescriptor *field, const char *message,
				   size_t *unknown, struct json_object **out)
{
	const char *value = message + field->offset;
	if (field->label != PROTOBUF_C_LABEL_REPEATED)
		return is_zero(field, value) ? NULL : value_to_json(field, value, unknown, out);
	size_t count;
	memcpy(&count, message + field->quantifier_offset, sizeof(count));
	memcpy(&value, message + field->offset, sizeof(value));
	AUTO(json_object) *array = count ? json_object_new_array() : NULL;
	for (size_t i = 0; i < count; i++) {
		struct json_object *element = NULL;
		TRY(value_to_json(field, value + i * value_size(field), unknown, &element));
		json_object_array_add(array, element);
	}
	*out = TAKE(array);
	return NULL;
}

static struct error *time_to_json(const timestamp *time, struct json_object **out)
{
	if (time->seconds < FIRST_SECOND || time->seconds > LAST_SECOND || time->nanos < 0 ||
	    time->nanos > 999999999)
		return error_new("the time is not within the years 1 to 9999");
	*out = json_object_new_string(proto_time_text(time->seconds, time->nanos).text);
	return NULL;
}

struct error *proto_to_json(const ProtobufCMessage *message, size_t *unknown,
			    struct json_object **out)
{
	const ProtobufCMessageDescriptor *type = message->descriptor;
	*unknown += message->n_unknown_fields;
	if (is_timestamp(type))
		return time_to_json((const timestamp *)message, out);
	AUTO(json_object) *object = json_object_new_object();
	for (size_t i = 0; i < type->n_fields; i++) {
		AUTO_FREE char *name = camel_case(type->fields[i].name);
		struct json_object *member = NULL;
		TRY(error_prefix(
			field_to_json(&type->fields[i], (const char *)message, unknown, &member),
			"%s", name));
		if (member)
			json_object_object_add(object, name, member);
	}
	*out = TAKE(object);
	return NULL;
}
