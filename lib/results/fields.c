#include "results/fields.h"

#include "results/manifest.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LEAST_LOOK_LEVEL 1e-6
#define MOST_LOOK_LEVEL 0.05

void fields_free(const struct field *fields, void *record)
{
	for (const struct field *field = fields; field->key; field++) {
		void *value = (char *)record + field->offset;
		if (field->type == FIELD_TEXT)
			free(TAKE(*(char **)value));
		else if (field->type == FIELD_TEXTS)
			strlist_deinit(value);
		else if (field->type == FIELD_READINGS)
			readings_deinit(value);
	}
}

static struct json_object *number_to_json(double value)
{
	if (value == floor(value) && fabs(value) < 1e18)
		return json_object_new_int64((int64_t)value);
	AUTO_FREE char *text = xasprintf("%.12g", value);
	return json_object_new_double_s(value, text);
}

static struct json_object *field_to_json(const struct field *field, const void *value)
{
	const struct strlist *texts = value;
	const struct readings *readings = value;
	struct json_object *json = NULL;
	switch (field->type) {
	case FIELD_TEXT:
		return *(char *const *)value ? json_object_new_string(*(char *const *)value) : NULL;
	case FIELD_BOOL:
		return json_object_new_boolean(*(const bool *)value);
	case FIELD_INT:
		return json_object_new_int64(*(const int64_t *)value);
	case FIELD_REAL:
		return *(const double *)value != 0 ? number_to_json(*(const double *)value) : NULL;
	case FIELD_TEXTS:
		json = json_object_new_array();
		for (size_t i = 0; i < texts->count; i++)
			json_object_array_add(json, json_object_new_string(texts->items[i]));
		break;
	case FIELD_READINGS:
		json = json_object_new_object();
		for (size_t i = 0; i < readings->count; i++)
			json_object_object_add(json, readings->items[i].name,
					       number_to_json(readings->items[i].value));
		break;
	}
	return json;
}

struct json_object *fields_to_json(struct json_object *object, const struct field *fields,
				   const void *record)
{
	for (const struct field *field = fields; field->key; field++)
		json_object_object_add(object, field->key,
				       field_to_json(field, (const char *)record + field->offset));
	return object;
}

static bool is_number(struct json_object *json)
{
	return json_object_is_type(json, json_type_int) ||
	       (json_object_is_type(json, json_type_double) &&
		isfinite(json_object_get_double(json)));
}

static bool texts_from_json(struct json_object *json, struct strlist *texts)
{
	if (!json_object_is_type(json, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(json); i++) {
		struct json_object *item = json_object_array_get_idx(json, i);
		if (!json_object_is_type(item, json_type_string))
			return false;
		strlist_add(texts, json_object_get_string(item));
	}
	return true;
}

static bool readings_from_json(struct json_object *json, struct readings *readings)
{
	if (!json_object_is_type(json, json_type_object))
		return false;
	json_object_object_foreach(json, name, item) {
		if (!is_number(item))
			return false;
		readings_set(readings, name, json_object_get_double(item));
	}
	return true;
}

/* Returns NULL, or what was expected instead. */
static const char *field_from_json(const struct field *field, struct json_object *json, void *value)
{
	switch (field->type) {
	case FIELD_TEXT:
		if (!json_object_is_type(json, json_type_string))
			return "a string";
		*(char **)value = xstrdup(json_object_get_string(json));
		return NULL;
	case FIELD_BOOL:
		*(bool *)value = json_object_get_boolean(json);
		return json_object_is_type(json, json_type_boolean) ? NULL : "true or false";
	case FIELD_INT:
		*(int64_t *)value = json_object_get_int64(json);
		return json_object_is_type(json, json_type_int) ? NULL : "a whole number";
	case FIELD_REAL:
		*(double *)value = json_object_get_double(json);
		return is_number(json) ? NULL : "a number";
	case FIELD_TEXTS:
		return texts_from_json(json, value) ? NULL : "an array of strings";
	default:
		return readings_from_json(json, value) ? NULL : "an object of numbers";
	}
}

struct error *fields_from_json(struct json_object *object, const struct field *fields, void *record)
{
	for (const struct field *field = fields; field->key; field++) {
		struct json_object *json = json_object_object_get(object, field->key);
		const char *expected = NULL;
		if (json || field->required)
			expected = field_from_json(field, json, (char *)record + field->offset);
		if (expected)
			return error_new("%s: expected %s", field->key, expected);
	}
	return NULL;
}

static const struct field look_fields[] = {
	{ FIELD(planned_look, round), FIELD_INT, true },
	{ FIELD(planned_look, level), FIELD_REAL, true },
	{ 0 },
};

void looks_to_json(struct json_object *object, const struct looks *looks)
{
	for (size_t i = 0; i < looks->count; i++)
		fields_to_json(jsonfile_append_object(object, "looks"), look_fields,
			       &looks->items[i]);
}

struct error *looks_from_json(struct json_object *object, struct looks *looks)
{
	struct json_object *array = jsonfile_member(object, "looks");
	int64_t last = 0;
	for (size_t i = 0; i < jsonfile_length(array); i++) {
		struct planned_look *look = ARRAY_PUSH(looks->items, looks->count);
		TRY(error_prefix(
			fields_from_json(json_object_array_get_idx(array, i), look_fields, look),
			"looks[%zu]", i));
		if (look->round <= last || look->level < LEAST_LOOK_LEVEL ||
		    look->level > MOST_LOOK_LEVEL)
			return error_new("looks[%zu]: expected a round after %" PRId64
					 ", and a level from %g to %g",
					 i, last, LEAST_LOOK_LEVEL, MOST_LOOK_LEVEL);
		last = look->round;
	}
	return NULL;
}
