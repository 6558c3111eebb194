/* What the records mean. */
#include "formats/perf_data/perf_data.h"

#include "base/text.h"
#include "formats/event_choice.h"
#include "formats/format.h"
#include "formats/perf_data/container.h"
#include "formats/perf_data/events.h"
#include "formats/perf_data/ordering.h"
#include "model/understood.h"

#include <sys/stat.h>

#define KERNEL_MAP "[kernel.kallsyms]"
#define MAX_THREAD_NAME 64

struct perf_reading {
	const char *name;
	const char *choice; /* the name of an event; or NULL */
	struct sampled_events events;
	struct record_queue queue;
	struct binaries *binaries;
	struct processes processes;
	struct namer *namer; /* NULL until there is a sample */
	uint32_t chosen;     /* its event */
	bool may_be_empty;
	uint64_t samples, strays, throttles;
	int64_t lost;
	int64_t lost_again; /* perf ends with records that repeat the counts of the kernel's */
};

static void perf_reading_deinit(struct perf_reading *reading)
{
	namer_destroy(reading->namer);
	processes_deinit(&reading->processes);
	binaries_destroy(reading->binaries);
	record_queue_deinit(&reading->queue);
	sampled_events_deinit(&reading->events);
}

static struct error *too_short(const struct perf_reading *reading, const struct perf_record *record)
{
	return error_new("%s: damaged at byte %" PRIu64 ": a record of type %" PRIu32
			 " is too short for its fields",
			 reading->name, record->position, record->header.type);
}

/* Of equals, the one that was asked of perf first. */
static int64_t merit(const struct sampled_events *events, uint32_t index)
{
	const struct sampled_event *event = &events->items[index];
	int rank = event_merit(event->name, sampled_event_is_clock(event),
			       event->attr.type == PERF_TYPE_TRACEPOINT);
	return ((int64_t)rank << 32) - index;
}

/* An event may have no samples at all, so a better one takes over only with its first. */
static bool choose(struct perf_reading *reading, uint32_t event)
{
	if (reading->namer && event == reading->chosen)
		return true;
	if (reading->choice && strcmp(reading->events.items[event].name, reading->choice))
		return false;
	if (reading->namer &&
	    merit(&reading->events, event) < merit(&reading->events, reading->chosen))
		return false;
	namer_destroy(reading->namer);
	reading->namer = namer_create(reading->binaries, &reading->processes);
	reading->chosen = event;
	return true;
}

static struct error *apply_sample(struct perf_reading *reading, struct perf_record *record,
				  uint32_t event)
{
	if (!choose(reading, event))
		return NULL;
	struct raw_sample sample;
	perf_sample_parse(&reading->events.items[event], record, &sample);
	return record->body.overrun ? too_short(reading, record)
				    : namer_add(reading->namer, &sample);
}

/* Returns whether the memory holds code. */
static bool parse_identity(struct perf_record *record, struct file_identity *identity)
{
	struct perf_cursor *body = &record->body;
	if (record->header.type == PERF_RECORD_MMAP)
		return !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA);
	if (record->header.misc & MISC_MMAP_BUILD_ID) {
		uint8_t bytes[4 + BUILD_ID_RECORDED];
		perf_copy(body, bytes, sizeof(bytes));
		identity->id = build_id_from(bytes + 4, MIN(bytes[0], BUILD_ID_RECORDED));
	} else {
		/* The device, which an overlay or btrfs shows otherwise to stat(). */
		perf_u64(body);
		identity->inode = perf_u64(body);
		identity->generation = perf_u64(body);
	}
	perf_u64(body); /* protection and flags */
	return !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA);
}

/* perf calls the kernel's map after a symbol, whose address it gives in place of an offset. */
static void note_kernel(struct binaries *binaries, const char *name, uint64_t address,
			const struct file_identity *identity)
{
	const char *anchor = text_after(name, KERNEL_MAP);
	if (!anchor || binaries->kernel->loaded)
		return;
	snprintf(binaries->machine.anchor, sizeof(binaries->machine.anchor), "%s", anchor);
	binaries->machine.anchor_address = address;
	binaries->kernel->identity = *identity;
}

static struct error *apply_map(struct perf_reading *reading, struct perf_record *record)
{
	struct perf_cursor *body = &record->body;
	uint32_t pid = perf_u32(body);
	perf_u32(body);
	struct code_map map = { .start = perf_u64(body) };
	map.end = map.start + perf_u64(body);
	map.offset = perf_u64(body);
	struct file_identity identity = { 0 };
	bool is_code = parse_identity(record, &identity);
	const char *name = perf_text(body);
	unsigned mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (body->overrun || !is_code || mode >= PERF_RECORD_MISC_HYPERVISOR)
		return NULL;
	if (mode == PERF_RECORD_MISC_KERNEL) {
		note_kernel(reading->binaries, name, map.offset, &identity);
		return NULL;
	}
	map.binary = binaries_add(reading->binaries, name, pid, &identity);
	if (map.binary->kind == BINARY_VDSO)
		map.offset = 0;
	return processes_map(&reading->processes, pid, map);
}

static void apply_name(struct perf_reading *reading, struct perf_record *record)
{
	uint32_t pid = perf_u32(&record->body), tid = perf_u32(&record->body);
	char name[MAX_THREAD_NAME];
	snprintf(name, sizeof(name), "%s", perf_text(&record->body));
	processes_name_thread(&reading->processes, tid, name);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		processes_exec(&reading->processes, pid);
}

static struct error *apply_fork(struct perf_reading *reading, struct perf_record *record)
{
	struct perf_cursor *body = &record->body;
	uint32_t pid = perf_u32(body), parent = perf_u32(body);
	uint32_t tid = perf_u32(body), parent_tid = perf_u32(body);
	/* perf makes up such a record for what ran before it, and then tells its name and maps. */
	if (record->header.misc & MISC_FORK_OF_RUNNING)
		return NULL;
	processes_inherit_name(&reading->processes, parent_tid, tid);
	return pid == parent ? NULL : processes_fork(&reading->processes, parent, pid);
}

/* Gets the records in the order of their times. */
static struct error *apply(void *context, struct perf_record *record, uint32_t event)
{
	struct perf_reading *reading = context;
	struct error *err = NULL;
	if (record->header.type == PERF_RECORD_SAMPLE)
		return apply_sample(reading, record, event);
	if (record->header.type == PERF_RECORD_COMM)
		apply_name(reading, record);
	else if (record->header.type == PERF_RECORD_FORK)
		err = apply_fork(reading, record);
	else
		err = apply_map(reading, record);
	TRY(error_prefix(err, "%s", reading->name));
	return record->body.overrun ? too_short(reading, record) : NULL;
}

static struct error *enqueue(struct perf_reading *reading, const struct perf_record *record)
{
	struct sampled_event *event = perf_record_event(&reading->events, record);
	if (record->header.type == PERF_RECORD_SAMPLE) {
		if (!event) {
			reading->strays++;
			return NULL;
		}
		reading->samples++;
		event->samples++;
	}
	return event ? record_queue_add(&reading->queue, record, event - reading->events.items,
					perf_record_time(event, record))
		     : record_queue_add(&reading->queue, record, 0, 0);
}

static void take_build_id(struct perf_reading *reading, unsigned misc, struct perf_cursor body)
{
	static const uint8_t padding[4];
	uint8_t bytes[BUILD_ID_RECORDED + 4];
	perf_u32(&body);
	perf_copy(&body, bytes, sizeof(bytes));
	/* An MD5 has 16 bytes, which older versions do not say. */
	size_t length = misc & MISC_BUILD_ID_SIZE ? MIN(bytes[BUILD_ID_RECORDED], BUILD_ID_RECORDED)
			: memcmp(bytes + 16, padding, sizeof(padding)) ? BUILD_ID_RECORDED
								       : 16;
	const char *path = perf_text(&body);
	if (!body.overrun && (misc & PERF_RECORD_MISC_CPUMODE_MASK) < PERF_RECORD_MISC_HYPERVISOR)
		binaries_list_id(reading->binaries, path, build_id_from(bytes, length));
}

static void count_lost(int64_t *sum, struct perf_cursor *body)
{
	uint64_t count = perf_u64(body);
	*sum += MIN(count, (uint64_t)(INT64_MAX / 4 - *sum));
}

static struct error *take_record(void *context, struct perf_record *record)
{
	struct perf_reading *reading = context;
	switch (record->header.type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		return enqueue(reading, record);
	case RECORD_FINISHED_ROUND:
		return record_queue_end_round(&reading->queue);
	case PERF_RECORD_LOST:
		perf_u64(&record->body);
		count_lost(&reading->lost, &record->body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->header.misc & MISC_LOST_TO_FILTER))
			count_lost(&reading->lost_again, &record->body);
		break;
	case PERF_RECORD_THROTTLE:
		reading->throttles++;
		break;
	case RECORD_BUILD_ID:
		take_build_id(reading, record->header.misc, record->body);
		break;
	case RECORD_EVENT_UPDATE:
		sampled_events_update(&reading->events, record->body);
		break;
	default:
		break;
	}
	return record->body.overrun ? too_short(reading, record) : NULL;
}

static struct error *take_event(void *context, struct perf_cursor attr, struct perf_cursor ids)
{
	struct perf_reading *reading = context;
	return error_prefix(sampled_events_add(&reading->events, attr, ids), "%s", reading->name);
}

/* To pass over a damaged list would let files be taken unchecked. */
static struct error *take_build_ids(struct perf_reading *reading, struct perf_cursor list)
{
	while (perf_left(&list)) {
		struct perf_event_header header;
		perf_copy(&list, &header, sizeof(header));
		struct perf_cursor body = perf_part(&list, header.size - sizeof(header));
		if (body.overrun)
			return error_new("%s: its list of build-ids is damaged", reading->name);
		take_build_id(reading, header.misc, body);
	}
	return NULL;
}

static struct error *take_feature(void *context, uint64_t feature, struct perf_cursor bytes)
{
	struct perf_reading *reading = context;
	struct recorded_machine *machine = &reading->binaries->machine;
	if (feature == FEATURE_BUILD_IDS)
		return take_build_ids(reading, bytes);
	if (feature == FEATURE_EVENTS)
		sampled_events_describe(&reading->events, bytes);
	perf_u32(&bytes); /* the length of a text */
	if (feature == FEATURE_HOST)
		snprintf(machine->host, sizeof(machine->host), "%s", perf_text(&bytes));
	if (feature == FEATURE_RELEASE)
		snprintf(machine->release, sizeof(machine->release), "%s", perf_text(&bytes));
	return NULL;
}

static void warn(const struct perf_reading *reading, bool cut_off, struct strlist *warnings)
{
	const char *name = reading->name;
	if (reading->strays)
		strlist_addf(warnings, "%s: %" PRIu64 " samples are of no event, and are left out",
			     name, reading->strays);
	if (reading->throttles)
		strlist_addf(warnings,
			     "%s: the kernel paused the sampling %" PRIu64
			     " times, so time is missing; sample at a lower rate",
			     name, reading->throttles);
	if (cut_off)
		strlist_addf(
			warnings,
			"%s: it is cut off, or perf was killed; the samples up to there are read",
			name);
}

static void add_facts(const struct perf_reading *reading, bool cut_off, struct stack_facts *facts)
{
	const struct sampled_event *event = &reading->events.items[reading->chosen];
	snprintf(facts->event, sizeof(facts->event), "%s", event->name);
	facts->in_ns = sampled_event_is_clock(event);
	facts->kernel_hidden = event->attr.exclude_kernel;
	facts->cut_off = cut_off;
	facts->lost = MAX(reading->lost, reading->lost_again);
}

static struct error *finish(struct perf_reading *reading, bool cut_off, struct parts *parts)
{
	const char *name = reading->name;
	TRY(require_mostly_understood(name, reading->samples, reading->strays, "samples",
				      ": they are of no event that it describes"));
	if (!reading->namer && reading->may_be_empty && reading->events.count) {
		parts->stacks = stacks_create();
		add_facts(reading, cut_off, &parts->stacks->facts);
		return NULL;
	}
	CLEANUP(event_choice_deinit) struct event_choice choice = { name, reading->choice };
	const struct sampled_event *events = reading->events.items;
	for (size_t i = 0; i < reading->events.count; i++) {
		if (!reading->namer || i != reading->chosen)
			event_choice_pass_over(&choice, events[i].name, events[i].samples);
	}
	if (!reading->namer)
		return event_choice_lack(&choice, cut_off);
	warn(reading, cut_off, &parts->warnings);
	parts->stacks = namer_finish(reading->namer, name, &parts->warnings);
	TRY(event_choice_settle(&choice, events[reading->chosen].name, parts->stacks,
				&parts->warnings));
	add_facts(reading, cut_off, &parts->stacks->facts);
	return NULL;
}

static struct error *read_event(struct input *input, const char *choice, bool may_be_empty,
				const struct symbol_sources *sources, struct parts *parts)
{
	CLEANUP(perf_reading_deinit)
	struct perf_reading reading = { input_name(input), choice, .queue = { apply, &reading },
					.binaries = binaries_create(sources),
					.may_be_empty = may_be_empty };
	struct stat status;
	bool is_file = !stat(reading.name, &status) && S_ISREG(status.st_mode);
	reading.binaries->machine.ended = is_file ? status.st_mtime : time(NULL);

	struct perf_visitor visitor = { &reading, take_event, take_feature, take_record };
	bool cut_off = false;
	TRY(perf_data_visit(input, &visitor, &cut_off));
	TRY(record_queue_finish(&reading.queue));
	return finish(&reading, cut_off, parts);
}

struct error *perf_data_read(struct input *input, const struct symbol_sources *sources,
			     struct parts *parts)
{
	return read_event(input, NULL, true, sources, parts);
}

static struct error *read_capture(struct capture_files *files, struct parts *parts)
{
	return read_event(files->input, files->choice, false,
			  &(struct symbol_sources){ symbol_dirs() }, parts);
}

const struct format perf_data_format = { PART_STACKS, perf_data_sniff, read_capture,
					 .has_choices = true };
