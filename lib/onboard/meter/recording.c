#include "onboard/meter/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

/* From perf's own sources: they are not in the kernel's header. */
#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define RECORD_ATTR 64
#define RECORD_FINISHED_ROUND 68
#define RECORD_FEATURE 80
#define FEATURE_ARCH 6

#define BUFFER_BYTES (256 << 10)
#define MAX_COPIES_BYTES (UINT64_C(1) << 30)
/* Of a sample's words: after the header, the address, the ids, the time and the period. */
#define CHAIN_LENGTH_WORD 5

/* After a failure the file is cut back to its last whole record, and grows no more. */
static void flush(struct recording *recording)
{
	for (size_t done = 0; done < recording->waiting_bytes && !recording->has_failed;) {
		ssize_t length = write(recording->fd, recording->waiting + done,
				       recording->waiting_bytes - done);
		recording->has_failed = length <= 0;
		done += (size_t)length;
	}
	if (!recording->has_failed)
		recording->written += recording->waiting_bytes;
	else if (!ftruncate(recording->fd, (off_t)recording->written))
		recording->unwritten += recording->waiting_samples;
	recording->waiting_bytes = 0;
	recording->waiting_samples = 0;
}

static void put(struct recording *recording, const void *bytes, size_t length)
{
	if (recording->waiting_bytes + length > BUFFER_BYTES)
		flush(recording);
	memcpy(recording->waiting + recording->waiting_bytes, bytes, length);
	recording->waiting_bytes += length;
	recording->size += length;
}

static void put_header(struct recording *recording, const struct perf_event_attr *attr)
{
	const uint64_t start[2] = { MAGIC, sizeof(start) };
	put(recording, start, sizeof(start));

	struct {
		struct perf_event_header header;
		struct perf_event_attr attr;
		uint64_t id;
	} event = { { RECORD_ATTR, 0, sizeof(event) }, *attr, 1 };
	put(recording, &event, sizeof(event));

	/* Says whose registers they are. */
	struct {
		struct perf_event_header header;
		uint64_t feature;
		uint32_t length;
		char text[68];
	} arch = { { RECORD_FEATURE, 0, sizeof(arch) }, FEATURE_ARCH, sizeof(arch.text) };
	struct utsname system;
	uname(&system);
	memcpy(arch.text, system.machine, strlen(system.machine));
	put(recording, &arch, sizeof(arch));
}

int recording_open(struct recording *recording, const char *path,
		   const struct perf_event_attr *attr)
{
	*recording = (struct recording){
		.register_count = attr->sample_stack_user
					  ? (unsigned)__builtin_popcountll(attr->sample_regs_user)
					  : 0,
		.free_bytes = UINT64_MAX,
		.waiting = malloc(BUFFER_BYTES),
		/* Copies hold the workload's memory. */
		.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
	};
	if (recording->fd < 0 || !recording->waiting)
		return errno;
	struct statvfs disk;
	if (!fstatvfs(recording->fd, &disk) && disk.f_blocks) /* ramfs tells no size */
		recording->free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
	put_header(recording, attr);
	flush(recording);
	return recording->has_failed ? errno : 0;
}

void recording_close(struct recording *recording)
{
	const uint64_t lost[] = { 1, recording->unwritten };
	if (recording->unwritten)
		recording_make(recording, &(struct made_record){ PERF_RECORD_LOST, .fields = lost,
								 .fields_size = sizeof(lost) });
	flush(recording);
	close(recording->fd);
	free(recording->waiting);
}

/* A copy is its size, so many bytes, and how many of those the kernel could fill. */
static void trim_copy(struct recording *recording, union record *sample)
{
	uint64_t *word = sample->words + CHAIN_LENGTH_WORD;
	word += 1 + *word;
	word += 1 + (*word != PERF_SAMPLE_REGS_ABI_NONE ? recording->register_count : 0);
	if (!*word)
		return;
	uint64_t filled = word[1 + *word / sizeof(*word)];
	if (recording->size > recording->free_bytes / 4 || recording->size > MAX_COPIES_BYTES) {
		filled = 0;
		recording->uncopied++;
	}
	uint64_t words = (filled + sizeof(*word) - 1) / sizeof(*word);
	*word++ = words * sizeof(*word);
	word += words;
	if (filled)
		*word++ = filled;
	sample->header.size = (uint16_t)((char *)word - (char *)sample);
}

void recording_add(struct recording *recording, union record *record)
{
	bool is_sample = record->header.type == PERF_RECORD_SAMPLE;
	if (recording->size > recording->free_bytes / 2) {
		recording->unwritten += is_sample;
		return;
	}
	if (is_sample && recording->register_count)
		trim_copy(recording, record);
	put(recording, record, record->header.size);
	recording->waiting_samples += is_sample;
	recording->has_news = true;
}

/* Each ends with the ids and a time, here 0, which is before all that the kernel says. */
void recording_make(struct recording *recording, const struct made_record *made)
{
	char bytes[PATH_MAX + 128] = { 0 };
	struct perf_event_header header = { made->type, made->misc, sizeof(header) };
	memcpy(bytes + header.size, made->fields, made->fields_size);
	header.size += made->fields_size;
	if (made->text) {
		size_t length = strnlen(made->text, PATH_MAX - 1);
		memcpy(bytes + header.size, made->text, length);
		header.size += length / 8 * 8 + 8;
	}
	const uint32_t ids[] = { (uint32_t)made->pid, (uint32_t)made->thread };
	memcpy(bytes + header.size, ids, sizeof(ids));
	header.size += sizeof(ids) + sizeof(uint64_t);
	memcpy(bytes, &header, sizeof(header));
	put(recording, bytes, header.size);
}

void recording_end_round(struct recording *recording)
{
	const struct perf_event_header end = { RECORD_FINISHED_ROUND, 0, sizeof(end) };
	if (recording->has_news)
		put(recording, &end, sizeof(end));
	recording->has_news = false;
	flush(recording);
}
