/* Prints what the reader finds in a file of the tracer library, a record to a line. */
#include "formats/tracer_file/reader.h"

#include <inttypes.h>
#include <stdio.h>

static void print_record(const struct tracer_reader *reader, const struct tracer_record *record)
{
	const char *track = record->track ? tracer_reader_string(reader, record->track) : "";
	switch (record->what) {
	case TRACER_EVENT:
		printf("event\t%d\t%" PRId64 "\t%d\t%s\t%s\t%s", record->tid, record->time_ns,
		       record->kind, record->type->name, record->type->fields, track);
		for (uint32_t i = 0; i < record->count; i++)
			printf("\t%" PRId64, (int64_t)record->values[i]);
		putchar('\n');
		break;
	case TRACER_THREAD:
		printf("thread\t%d\t%s\n", record->tid, record->text);
		break;
	case TRACER_NOTE:
		printf("note\t%s\t%s\t%s\n", record->key, track, record->text);
		break;
	case TRACER_LOSS:
		printf("loss\t%d\t%" PRIu64 "\t%" PRId64 "\t%" PRId64 "\n", record->tid,
		       record->lost, record->time_ns, record->until_ns);
		break;
	}
}

static struct error *dump(const char *path)
{
	AUTO(input) *input = NULL;
	TRY(input_open(path, &input));
	AUTO(tracer_reader) *reader = NULL;
	TRY(tracer_reader_open(input, &reader));
	const struct tracer_process *process = tracer_reader_process(reader);
	printf("process\t%s\t%s\t%s\t%d\t%d\t%" PRIu64 "\t%" PRId64 "\n", process->producer,
	       process->name, process->clock, process->pid, process->parent_pid, process->sequence,
	       process->realtime_offset_ns);
	for (;;) {
		const struct tracer_record *record;
		TRY(tracer_reader_next(reader, &record));
		if (!record)
			break;
		print_record(reader, record);
	}
	const struct tracer_totals *totals = tracer_reader_totals(reader);
	static const char *const endings[] = { "cut", "rotated", "closed" };
	printf("end\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", endings[totals->ending],
	       totals->events, totals->lost, totals->cut_bytes);
	return NULL;
}

int main(int argc, char **argv)
{
	int status = 0;
	for (int i = 1; i < argc; i++) {
		AUTO(error) *err = dump(argv[i]);
		if (err) {
			fprintf(stderr, "%s\n", err->message);
			status = 1;
		}
	}
	return status;
}
