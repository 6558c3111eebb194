#include "chromeos/records/record.h"

#include "chromeos/records/proto_json.h"
#include "io/output.h"
#include "io/textfile.h"
#include "results.pb-c.h"

#include <sys/random.h>

#define DESCRIPTOR(name) &chromiumos__config__api__test__results__v1__##name##__descriptor

static const struct {
	const ProtobufCMessageDescriptor *descriptor;
	const char *id_key;
} types[] = {
	[RECORD_SOFTWARE] = { DESCRIPTOR(software_config), "id" },
	[RECORD_MACHINE] = { DESCRIPTOR(machine), "name" },
	[RECORD_RESULTS] = { DESCRIPTOR(result_list), "" },
};

const char *record_type_name(enum record_type type)
{
	return types[type].descriptor->short_name;
}

static struct error *respell(enum record_type type, struct json_object *json,
			     struct json_object **out)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	ProtobufCMessage *message;
	TRY(proto_from_json(types[type].descriptor, json, &arena, &message));
	return proto_to_json(message, &(size_t){ 0 }, out);
}

struct error *record_normalise(enum record_type type, struct json_object **record)
{
	AUTO(json_object) *given = TAKE(*record);
	return respell(type, given, record);
}

/* A file, read once so that it can be tried as several types. */
struct source {
	const char *path;
	struct json_object *json; /* NULL for a binary one */
	struct strbuf bytes;
};

static void source_deinit(struct source *source)
{
	json_object_put(source->json);
	strbuf_deinit(&source->bytes);
}

static struct error *source_read(struct source *source)
{
	if (text_ends_with(source->path, ".json"))
		return jsonfile_read(source->path, RECORD_MAX_BYTES, &source->json);
	TRY(textfile_read_bytes(source->path, RECORD_MAX_BYTES, &source->bytes));
	if (!source->bytes.length)
		return error_new("%s: the file is empty", source->path);
	/* As protobuf, a brace would start a group, which proto3 does not have. */
	if (*source->bytes.data == '{')
		return error_new("%s: it looks like JSON, whose file name must end in .json",
				 source->path);
	return NULL;
}

static struct error *source_decode(const struct source *source, enum record_type type,
				   size_t *unknown, struct json_object **out)
{
	*unknown = 0;
	if (source->json)
		return respell(type, source->json, out);
	ProtobufCMessage *message = protobuf_c_message_unpack(
		types[type].descriptor, NULL, source->bytes.length, (uint8_t *)source->bytes.data);
	if (!message)
		return error_new("damaged protobuf data");
	struct error *err = proto_to_json(message, unknown, out);
	protobuf_c_message_free_unpacked(message, NULL);
	return err;
}

static struct error *source_take(const struct source *source, enum record_type type,
				 struct strlist *warnings, struct json_object **out)
{
	size_t unknown;
	TRY(error_prefix(source_decode(source, type, &unknown, out), "%s: not a valid %s",
			 source->path, record_type_name(type)));
	if (unknown)
		strlist_addf(warnings, "%s: fields that a %s does not have were left out: %zu",
			     source->path, record_type_name(type), unknown);
	return NULL;
}

/* Neither encoding names its type. A JSON record tells by its members, so that damage deeper down
 * is reported against the right type; a binary one by what it decodes as. */
static enum record_type guess_type(const struct source *source)
{
	if (jsonfile_member(source->json, "value"))
		return RECORD_RESULTS;
	if (source->json)
		return jsonfile_member(source->json, "name") ||
				       jsonfile_member(source->json, "owner")
			       ? RECORD_MACHINE
			       : RECORD_SOFTWARE;
	enum record_type best = RECORD_SOFTWARE;
	size_t fewest = SIZE_MAX;
	for (size_t type = 0; type < ARRAY_SIZE(types) && fewest; type++) {
		size_t unknown;
		AUTO(json_object) *record = NULL;
		AUTO(error) *err = source_decode(source, type, &unknown, &record);
		if (!err && unknown < fewest) {
			best = type;
			fewest = unknown;
		}
	}
	return best;
}

struct error *record_read(const char *path, enum record_type type, struct strlist *warnings,
			  struct json_object **out)
{
	CLEANUP(source_deinit) struct source source = { .path = path };
	TRY(source_read(&source));
	return source_take(&source, type, warnings, out);
}

struct error *record_read_any(const char *path, enum record_type *type, struct strlist *warnings,
			      struct json_object **out)
{
	CLEANUP(source_deinit) struct source source = { .path = path };
	TRY(source_read(&source));
	*type = guess_type(&source);
	return source_take(&source, *type, warnings, out);
}

struct error *record_write(const char *path, enum record_type type, struct json_object *record)
{
	if (!path || !strcmp(path, "-") || text_ends_with(path, ".json")) {
		AUTO(json_object) *normal = NULL;
		TRY(respell(type, record, &normal));
		AUTO_FREE char *text = jsonfile_format(normal);
		return output_save(path, text, strlen(text));
	}
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	ProtobufCMessage *message;
	TRY(proto_from_json(types[type].descriptor, record, &arena, &message));
	uint8_t *bytes = arena_alloc(&arena, protobuf_c_message_get_packed_size(message));
	return output_save(path, bytes, protobuf_c_message_pack(message, bytes));
}

const char *record_id(enum record_type type, struct json_object *record)
{
	return jsonfile_text(jsonfile_member(record, types[type].id_key), "value");
}

struct error *record_resolve(const char *ref, enum record_type type, struct strlist *warnings,
			     char **id)
{
	if (!text_ends_with(ref, ".json") && !text_ends_with(ref, ".pb")) {
		*id = xstrdup(ref);
		return NULL;
	}
	AUTO(json_object) *record = NULL;
	TRY(record_read(ref, type, warnings, &record));
	if (!record_id(type, record))
		return error_new("%s: this %s has no %s", ref, record_type_name(type),
				 types[type].id_key);
	*id = xstrdup(record_id(type, record));
	return NULL;
}

void record_set_id(struct json_object *record, const char *key, const char *id)
{
	jsonfile_set_text(jsonfile_add_object(record, key), "value", id);
}

void record_set_time(struct json_object *record, const char *key, int64_t seconds)
{
	jsonfile_set_text(record, key, proto_time_text(seconds, 0).text);
}

struct json_object *record_substance(enum record_type type, struct json_object *record)
{
	struct json_object *copy = json_object_new_object();
	json_object_object_foreach(record, key, member) {
		if (strcmp(key, "createTime") && (type != RECORD_SOFTWARE || strcmp(key, "id")))
			json_object_object_add(copy, key, json_object_get(member));
	}
	return copy;
}

struct error *record_new_id(char **id)
{
	uint16_t bits[8];
	if (getrandom(bits, sizeof(bits), 0) != sizeof(bits))
		return error_errno("cannot make a random id");
	*id = xasprintf("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", bits[0], bits[1], bits[2],
			bits[3] & 0xfff, 0x8000 | (bits[4] & 0x3fff), bits[5], bits[6], bits[7]);
	return NULL;
}
