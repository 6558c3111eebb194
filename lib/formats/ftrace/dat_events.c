#include "formats/ftrace/dat_events.h"

#include "base/text.h"
#include "formats/ftrace/prev_state.h"
#include "model/understood.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_FIELD_OFFSET 65535
/* Every record opens with a type of two bytes, the flags, a preemption count and the thread id. */
#define COMMON_BYTES 8
#define COMMON_FLAGS 2
#define COMMON_TID 4

enum field_slot {
	SLOT_NAME,
	SLOT_TID,
	SLOT_PRIORITY,
	SLOT_NEXT_NAME,
	SLOT_NEXT_TID,
	SLOT_NEXT_PRIORITY,
	SLOT_DETAIL, /* the state, or the CPU */
	SLOT_SUCCESS,
	SLOTS
};
_Static_assert((int)GPU_SLOTS <= (int)SLOTS, "a decoder serves both");

#define WAKEUP_FIELDS                                                                              \
	{                                                                                          \
		"comm", "pid", "prio", [SLOT_DETAIL] = "target_cpu", "success"                     \
	}
static const char *const field_names[EVENT_KINDS][SLOTS] = {
	[EVENT_SWITCH] = { "prev_comm", "prev_pid", "prev_prio", "next_comm", "next_pid",
			   "next_prio", "prev_state" },
	[EVENT_WAKING] = WAKEUP_FIELDS,
	[EVENT_WAKEUP] = WAKEUP_FIELDS,
	[EVENT_WAKEUP_NEW] = WAKEUP_FIELDS,
	[EVENT_MIGRATE] = { "comm", "pid", "prio", [SLOT_DETAIL] = "dest_cpu" },
	[EVENT_BLOCKED_REASON] = { [SLOT_TID] = "pid", [SLOT_SUCCESS] = "io_wait" },
	[EVENT_LINE_ENTRY] = { "name" },
	[EVENT_SOFT_ENTRY] = { [SLOT_TID] = "vec" },
};

struct decoder {
	enum event_kind kind;
	const struct gpu_kind *gpu;
	const char *vector; /* the name of one that is entered */
	struct dat_field fields[SLOTS];
	size_t least_length;
};

/* What a type of record is, if not the index of its decoder plus TYPE_DECODED. */
enum {
	TYPE_UNKNOWN,
	TYPE_IGNORED,
	TYPE_ODD_GPU,
	TYPE_MARKER,
	TYPE_DECODED
};

struct dat_events {
	bool big_endian;
	struct state_bits state_bits;
	struct decoder *decoders;
	size_t decoder_count;
	size_t marker_offset; /* of its text, which runs to the end of the record */
	uint64_t undecoded[TYPE_DECODED];
	uint32_t types[UINT16_MAX + 1];
};

struct dat_events *dat_events_create(bool big_endian)
{
	struct dat_events *events = xcalloc(1, sizeof(*events));
	events->big_endian = big_endian;
	return events;
}

void dat_events_destroy(struct dat_events *events)
{
	if (events)
		free(events->decoders);
	free(events);
}

/* The number behind the next @label; beyond any offset if there is none. */
static uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? strtoull(found + strlen(label), NULL, 10) : UINT64_MAX;
}

/* "field:char prev_comm[16];	offset:8;	size:16;	signed:1;" */
struct dat_field dat_field_find(const char *format, const char *name)
{
	size_t length = strlen(name);
	for (const char *at = format, *end; (at = strstr(at, "field:")) && (end = strchr(at, ';'));
	     at = end) {
		const char *bracket = end[-1] == ']' ? memrchr(at, '[', end - at) : NULL;
		const char *name_end = bracket ? bracket : end;
		if ((size_t)(name_end - at) <= length || memcmp(name_end - length, name, length) ||
		    !strchr(" *", name_end[-1 - (ptrdiff_t)length]))
			continue;
		uint64_t offset = number_after(end, "offset:"), size = number_after(end, "size:");
		if (offset > MAX_FIELD_OFFSET || size > UINT32_MAX / 2)
			break;
		return (struct dat_field){ offset, size, text_after(at, "field:__data_loc") };
	}
	return (struct dat_field){ 0 };
}

/* Whether the field is there, and can be read as text or as a number. */
static bool learn_field(struct decoder *decoder, const char *format, size_t slot, const char *name,
			bool is_text)
{
	struct dat_field field = dat_field_find(format, name);
	bool is_number = field.size == 1 || field.size == 2 || field.size == 4 || field.size == 8;
	if (!field.size || (field.indirect ? !is_text || field.size != 4 : !is_text && !is_number))
		return false;
	decoder->fields[slot] = field;
	decoder->least_length = MAX(decoder->least_length, field.offset + field.size);
	return true;
}

static bool learn_gpu_fields(struct decoder *decoder, const char *format)
{
	for (size_t slot = 0; slot < GPU_SLOTS; slot++) {
		const struct gpu_field *field = &decoder->gpu->fields[slot];
		if (field->name &&
		    !learn_field(decoder, format, slot, field->name, slot < GPU_TEXT_SLOTS) &&
		    !field->optional)
			return false;
	}
	return true;
}

/* The first field that is missing, or NULL. */
static const char *learn_sched_fields(struct decoder *decoder, const char *format)
{
	for (size_t slot = 0; slot < SLOTS; slot++) {
		const char *name = field_names[decoder->kind][slot];
		bool is_text = slot == SLOT_NAME || slot == SLOT_NEXT_NAME;
		if (name && !learn_field(decoder, format, slot, name, is_text) &&
		    slot != SLOT_SUCCESS)
			return name;
	}
	return NULL;
}

void dat_events_learn(struct dat_events *events, const char *format, struct dat_cursor *cursor)
{
	const char *name = text_after(format, "name: ");
	uint64_t id = number_after(format, "\nID: ");
	if (!name || id > UINT16_MAX)
		return;
	size_t length = strcspn(name, "\n");
	struct decoder decoder = { event_kind_find(name, length), gpu_kind_find(name, length) };
	events->types[id] = decoder.gpu ? TYPE_ODD_GPU : TYPE_IGNORED;
	if (text_after(name, "print\n") && dat_field_find(format, "buf").offset) {
		events->types[id] = TYPE_MARKER;
		events->marker_offset = dat_field_find(format, "buf").offset;
	}
	if (decoder.gpu ? !learn_gpu_fields(&decoder, format) : decoder.kind == EVENT_KINDS)
		return;
	const char *missing = decoder.gpu ? NULL : learn_sched_fields(&decoder, format);
	if (missing && event_names_task(decoder.kind))
		dat_fail(cursor, "%.*s has no field %s", (int)length, name, missing);
	if (missing)
		return;
	if (decoder.kind == EVENT_VECTOR_ENTRY)
		decoder.vector = event_vector_name(name, length);
	if (decoder.kind == EVENT_SWITCH)
		events->state_bits = state_bits_parse(text_or(strstr(format, "\nprint fmt:"), ""));
	events->types[id] = TYPE_DECODED + events->decoder_count;
	*ARRAY_PUSH(events->decoders, events->decoder_count) = decoder;
}

struct event_view {
	const struct dat_record *record;
	const struct dat_field *fields;
	bool big_endian;
};

static inline uint64_t get_number(struct event_view view, size_t slot)
{
	struct dat_field field = view.fields[slot];
	const uint8_t *bytes = view.record->data + field.offset;
	return field.size == 4 ? dat_load(bytes, 4, view.big_endian)
			       : dat_load(bytes, field.size, view.big_endian);
}

/* NULL if the value lies outside the record. It may end early, in a NUL. */
static inline const char *get_text(struct event_view view, size_t slot, uint32_t *length)
{
	struct dat_field field = view.fields[slot];
	if (field.indirect) {
		uint32_t place = get_number(view, slot);
		field = (struct dat_field){ place & UINT16_MAX, place >> 16 };
		if (field.offset + field.size > view.record->length)
			return NULL;
	}
	*length = field.size;
	return (const char *)view.record->data + field.offset;
}

static inline bool get_task(struct event_view view, size_t first_slot, struct event_task *task)
{
	task->name = get_text(view, first_slot + SLOT_NAME, &task->name_length);
	task->tid = (int32_t)get_number(view, first_slot + SLOT_TID);
	task->priority = (int32_t)get_number(view, first_slot + SLOT_PRIORITY);
	return task->name && task->tid >= 0;
}

static struct error *add_sched(const struct dat_events *events, struct event_view view,
			       enum event_kind kind, const struct event_head *head,
			       struct recorder *recorder, const char **fault)
{
	struct event_body body = { .kind = kind };
	uint64_t detail = get_number(view, SLOT_DETAIL);
	bool sound = get_task(view, SLOT_NAME, &body.task);
	if (kind == EVENT_SWITCH) {
		sound &= get_task(view, SLOT_NEXT_NAME, &body.next);
		body.leave = leave_from_bits(&events->state_bits, detail);
	} else {
		sound &= detail < SCHED_MAX_CPUS;
		body.target_cpu = (uint16_t)detail;
	}
	if (!sound) {
		*fault =
			"a scheduler event names a negative thread, or a CPU past the limit of 8192";
		return NULL;
	}
	bool failed = view.fields[SLOT_SUCCESS].size && !get_number(view, SLOT_SUCCESS);
	return recorder_add(recorder, head, failed ? NULL : &body);
}

static struct error *add_interrupt_or_io(struct event_view view, const struct decoder *decoder,
					 const struct event_head *head, struct recorder *recorder,
					 const char **fault)
{
	struct event_body body = { .kind = decoder->kind };
	if (view.fields[SLOT_TID].size)
		body.task.tid = (int32_t)get_number(view, SLOT_TID);
	if (decoder->vector)
		body.task = (struct event_task){ decoder->vector, strlen(decoder->vector) };
	else
		body.task.name = get_text(view, SLOT_NAME, &body.task.name_length);
	if (!body.task.name || body.task.tid < 0) {
		*fault = "an event names an impossible interrupt or thread";
		return NULL;
	}
	bool wanted = decoder->kind != EVENT_BLOCKED_REASON ||
		      (view.fields[SLOT_SUCCESS].size && get_number(view, SLOT_SUCCESS));
	return recorder_add(recorder, head, wanted ? &body : NULL);
}

static struct error *add_gpu(struct event_view view, const struct gpu_kind *kind,
			     const struct event_head *head, struct recorder *recorder,
			     const char **fault)
{
	struct gpu_values values = { 0 };
	for (size_t slot = 0; slot < GPU_SLOTS; slot++) {
		if (!view.fields[slot].size)
			continue;
		if (slot >= GPU_TEXT_SLOTS) {
			values.numbers[slot] = get_number(view, slot);
			continue;
		}
		uint32_t length = 0;
		const char *text = get_text(view, slot, &length);
		if (!text) {
			*fault = "the name of a ring or GPU lies outside its event";
			return NULL;
		}
		values.texts[slot] = (struct gpu_text){ text, length };
	}
	/* Older kernels record only the address of the name, which still tells rings apart. */
	struct dat_field ring = view.fields[GPU_RING_NAME];
	char address[32];
	if (ring.size && !ring.indirect) {
		int length = snprintf(address, sizeof(address), "ring at %" PRIx64,
				      get_number(view, GPU_RING_NAME));
		values.texts[GPU_RING_NAME] = (struct gpu_text){ address, length };
	}
	return recorder_add_gpu(recorder, head, kind, &values);
}

static struct error *add_marker(const struct dat_events *events, const struct dat_record *record,
				const struct event_head *head, struct recorder *recorder)
{
	size_t offset = MIN(events->marker_offset, record->length);
	const char *text = (const char *)record->data + offset;
	size_t length = strnlen(text, record->length - offset);
	length -= length && text[length - 1] == '\n';
	if (!marker_is_shaped(text, length))
		return NULL;
	return markers_add(&recorder->markers, head->ns, head->tid, text, length);
}

struct error *dat_events_add(struct dat_events *events, const struct dat_record *record,
			     struct recorder *recorder, const char **fault)
{
	if (record->length < COMMON_BYTES) {
		*fault = "an event is too short for any type";
		return NULL;
	}
	const struct event_head head = {
		.ns = record->ns,
		.tid = (int32_t)dat_load(record->data + COMMON_TID, 4, events->big_endian),
		.cpu = record->cpu,
		.in_interrupt = record->data[COMMON_FLAGS] & EVENT_FLAGS_OF_INTERRUPT,
	};
	uint32_t type = events->types[dat_load(record->data, 2, events->big_endian)];
	if (type < TYPE_DECODED) {
		events->undecoded[type]++;
		if (type == TYPE_MARKER)
			TRY(add_marker(events, record, &head, recorder));
		return recorder_add(recorder, &head, NULL);
	}
	const struct decoder *decoder = &events->decoders[type - TYPE_DECODED];
	if (record->length < decoder->least_length) {
		*fault = "an event is shorter than its format says";
		return NULL;
	}
	struct event_view view = { record, decoder->fields, events->big_endian };
	if (decoder->gpu)
		return add_gpu(view, decoder->gpu, &head, recorder, fault);
	return event_names_task(decoder->kind)
		       ? add_sched(events, view, decoder->kind, &head, recorder, fault)
		       : add_interrupt_or_io(view, decoder, &head, recorder, fault);
}

struct error *dat_events_conclude(const struct dat_events *events, struct recorder *recorder)
{
	uint64_t unknown = events->undecoded[TYPE_UNKNOWN];
	TRY(require_mostly_understood(recorder->name, recorder->trace->event_count - unknown,
				      unknown, "events",
				      "they have no format in the file, which may be damaged"));
	if (events->undecoded[TYPE_UNKNOWN])
		recorder_warn(recorder,
			      "%" PRIu64 " events have no format in the file, which may be damaged",
			      events->undecoded[TYPE_UNKNOWN]);
	recorder->odd_gpu_events = events->undecoded[TYPE_ODD_GPU];
	return NULL;
}
