/*
 * The proto3 JSON mapping, for any protobuf-c message, from its descriptor. It covers the field
 * types that proto/ uses, and google.protobuf.Timestamp.
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "io/jsonfile.h"

#include <protobuf-c/protobuf-c.h>

/*
 * Takes lowerCamelCase or snake_case names. An unknown name is an error, and errors give the
 * field's path. The message lives in @arena, and borrows the strings of @json.
 */
MUST_CHECK struct error *proto_from_json(const ProtobufCMessageDescriptor *type,
					 struct json_object *json, struct arena *arena,
					 ProtobufCMessage **out);

/* Leaves zero values out. Fields that the descriptors lack are counted in *@unknown. */
MUST_CHECK struct error *proto_to_json(const ProtobufCMessage *message, size_t *unknown,
				       struct json_object **out);

/* A Timestamp as JSON spells it: 2024-01-31T12:00:00Z. */
struct short_text proto_time_text(int64_t seconds, int32_t nanos);
