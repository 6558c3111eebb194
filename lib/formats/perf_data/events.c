#include "formats/perf_data/events.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_EVENTS 4096
#define MAX_IDS (1 << 20)
#define WORD sizeof(uint64_t)

/* What the headers of older kernels lack. */
#define READ_LOST (1 << 4)
#define BRANCH_HW_INDEX (1 << 17)
#define BRANCH_COUNTERS (1 << 19)
#define UPDATE_NAME 2

void sampled_events_deinit(struct sampled_events *events)
{
	free(events->items);
	free(events->owners);
	names_deinit(&events->ids);
}

/* For a recording that lacks perf's own names. */
static void name_by_number(struct sampled_event *event)
{
	static const char *const names[][7] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses",
					 "bus-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults" },
	};
	uint32_t type = event->attr.type;
	uint64_t config = event->attr.config;
	/* The upper half says which kind of core counts it. */
	if (type < ARRAY_SIZE(names) && (uint32_t)config < ARRAY_SIZE(names[0]))
		snprintf(event->name, sizeof(event->name), "%s", names[type][(uint32_t)config]);
	else
		snprintf(event->name, sizeof(event->name), "event-%" PRIu32 "-0x%" PRIx64, type,
			 config);
}

struct error *sampled_events_add(struct sampled_events *events, struct perf_cursor attr,
				 struct perf_cursor ids)
{
	events->ids_given += perf_left(&ids) / WORD;
	if (events->count == MAX_EVENTS || events->ids_given > MAX_IDS)
		return error_new("more than %d events, or %d counters, which is the limit",
				 MAX_EVENTS, MAX_IDS);
	struct sampled_event *event = ARRAY_PUSH(events->items, events->count);
	memcpy(&event->attr, attr.at, MIN(perf_left(&attr), sizeof(event->attr)));
	name_by_number(event);
	for (const char *id; (id = perf_take(&ids, 1, WORD));) {
		if (names_intern(&events->ids, id, WORD) == events->id_count)
			*ARRAY_PUSH(events->owners, events->id_count) = events->count - 1;
	}
	return NULL;
}

static struct sampled_event *find_by_id(const struct sampled_events *events, const char *id)
{
	uint32_t index;
	return id && names_find(&events->ids, id, WORD, &index)
		       ? &events->items[events->owners[index]]
		       : NULL;
}

/* "cycles:ppp" and "page-faults/period=50/u" lose their ends; "cpu_atom/cycles/" needs its own. */
static void set_name(struct sampled_event *event, const char *name)
{
	size_t length = strlen(name);
	const char *colon = strrchr(name, ':'), *slash = strchr(name, '/');
	if (slash && slash[1 + strcspn(slash + 1, "=/")] == '=' &&
	    event->attr.type <= PERF_TYPE_HW_CACHE)
		length = slash - name;
	else if (slash)
		length = strrchr(name, '/') + 1 - name;
	else if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")])
		length = colon - name;
	if (length)
		snprintf(event->name, sizeof(event->name), "%.*s", (int)MIN(length, 255), name);
}

void sampled_events_describe(struct sampled_events *events, struct perf_cursor feature)
{
	uint32_t count = perf_u32(&feature), attr_size = perf_u32(&feature);
	for (size_t i = 0; count == events->count && i < count; i++) {
		perf_take(&feature, attr_size, 1);
		uint32_t id_count = perf_u32(&feature);
		struct perf_cursor name = perf_part(&feature, perf_u32(&feature));
		perf_take(&feature, id_count, WORD);
		set_name(&events->items[i], perf_text(&name));
	}
}

void sampled_events_update(struct sampled_events *events, struct perf_cursor record)
{
	uint64_t kind = perf_u64(&record);
	struct sampled_event *event = find_by_id(events, perf_take(&record, 1, WORD));
	if (event && kind == UPDATE_NAME)
		set_name(event, perf_text(&record));
}

bool sampled_event_is_clock(const struct sampled_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

static unsigned count_fields(uint64_t fields)
{
	unsigned count = 0;
	for (; fields; fields &= fields - 1)
		count++;
	return count;
}

/*
 * Where the one-word @field lies, or NULL. A sample counts from its start, and has the fields
 * @before in front of it. Other records count from their end, and have those @behind.
 */
static const char *find_field(const struct sampled_event *event, const struct perf_record *record,
			      uint64_t field, uint64_t before, uint64_t behind)
{
	uint64_t fields = event->attr.sample_type;
	bool is_sample = record->header.type == PERF_RECORD_SAMPLE;
	size_t bytes = (count_fields(fields & (is_sample ? before : behind)) + 1) * WORD;
	if (!(fields & field) || bytes > perf_left(&record->body))
		return NULL;
	if (is_sample)
		return record->body.at + bytes - WORD;
	return event->attr.sample_id_all ? record->body.end - bytes : NULL;
}

/* perf makes sure that the id lies in the same place for all events. */
struct sampled_event *perf_record_event(const struct sampled_events *events,
					const struct perf_record *record)
{
	struct sampled_event *first = events->items;
	if (events->count < 2)
		return first;
	const char *id = find_field(first, record, PERF_SAMPLE_IDENTIFIER, 0, 0)
				 ?: find_field(first, record, PERF_SAMPLE_ID,
					       PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						       PERF_SAMPLE_ADDR,
					       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	return find_by_id(events, id) ?: record->header.type == PERF_RECORD_SAMPLE ? NULL : first;
}

uint64_t perf_record_time(const struct sampled_event *event, const struct perf_record *record)
{
	const char *field = find_field(event, record, PERF_SAMPLE_TIME,
				       PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
				       PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
					       PERF_SAMPLE_IDENTIFIER);
	uint64_t time = 0;
	if (field)
		memcpy(&time, field, sizeof(time));
	return time;
}

static void skip_counters(struct perf_cursor *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? perf_u64(body) : 1;
	perf_take(body,
		  count_fields(format &
			       (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
		  WORD);
	perf_take(body, count, (1 + count_fields(format & (PERF_FORMAT_ID | READ_LOST))) * WORD);
}

static void skip_branches(struct perf_cursor *body, uint64_t format)
{
	uint64_t count = perf_u64(body);
	perf_take(body, !!(format & BRANCH_HW_INDEX), WORD);
	perf_take(body, count, (format & BRANCH_COUNTERS ? 4 : 3) * WORD);
}

static void parse_copy(const struct perf_event_attr *attr, struct perf_cursor *body,
		       struct stack_copy *copy)
{
	uint64_t abi = attr->sample_type & PERF_SAMPLE_REGS_USER ? perf_u64(body) : 0;
	copy->is_64_bit = abi & PERF_SAMPLE_REGS_ABI_64;
	copy->register_mask = attr->sample_regs_user;
	if (abi)
		copy->registers = perf_take(body, count_fields(copy->register_mask), WORD);
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	uint64_t room = perf_u64(body);
	copy->bytes = perf_take(body, room, 1);
	uint64_t filled = room ? perf_u64(body) : 0;
	copy->size = MIN(filled, room);
}

/* The fields behind the copy of the stack are of no use here. */
void perf_sample_parse(const struct sampled_event *event, struct perf_record *record,
		       struct raw_sample *sample)
{
	const struct perf_event_attr *attr = &event->attr;
	struct perf_cursor *body = &record->body;
	uint64_t fields = attr->sample_type;
	unsigned mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	*sample = (struct raw_sample){ .in_kernel = mode == PERF_RECORD_MISC_KERNEL,
				       .in_guest = mode >= PERF_RECORD_MISC_HYPERVISOR };
	perf_take(body, !!(fields & PERF_SAMPLE_IDENTIFIER), WORD);
	if (fields & PERF_SAMPLE_IP)
		sample->address = perf_u64(body);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = perf_u32(body);
		sample->tid = perf_u32(body);
	}
	perf_take(body,
		  count_fields(fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)),
		  WORD);
	uint64_t period = fields & PERF_SAMPLE_PERIOD ? perf_u64(body) : attr->sample_period;
	sample->weight = MIN(period, INT64_MAX);
	if (fields & PERF_SAMPLE_READ)
		skip_counters(body, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		sample->chain_length = perf_u64(body);
		sample->chain = perf_take(body, sample->chain_length, WORD);
	}
	if (fields & PERF_SAMPLE_RAW)
		perf_take(body, perf_u32(body), 1);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, attr->branch_sample_type);
	if (fields & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))
		parse_copy(attr, body, &sample->copy);
}
