#include "onboard/meter/process.h"

#include "onboard/meter/build_id.h"
#include "onboard/meter/times.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MISC_BUILD_ID (1 << 14) /* which headers before Linux 5.12 lack */
#define FIELDS_BEFORE_TIMES 11	/* of /proc/PID/stat, after the name */
#define MAX_KALLSYMS_LINES 5000 /* the text comes first, or after the per-CPU variables */

struct threads process_list_threads(pid_t pid)
{
	struct threads threads = { 0 };
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task", (int)pid);
	DIR *dir = opendir(path);
	if (!dir)
		return threads;
	for (struct dirent *entry; (entry = readdir(dir));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
		pid_t *ids = id ? realloc(threads.ids, (threads.count + 1) * sizeof(id)) : NULL;
		if (!ids)
			continue;
		threads.ids = ids;
		ids[threads.count++] = id;
	}
	closedir(dir);
	return threads;
}

/* Both are in the order in which the threads began. */
bool threads_include(const struct threads *all, const struct threads *some)
{
	size_t found = 0;
	for (size_t i = 0; i < all->count && found < some->count; i++)
		found += all->ids[i] == some->ids[found];
	return found == some->count;
}

static bool read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, size - 1);
	close(fd);
	if (length > 0)
		text[length - (text[length - 1] == '\n')] = '\0';
	return length > 0;
}

static char *skip_fields(char *text, int count)
{
	for (text += strspn(text, " "); count--; text += strspn(text, " "))
		text += strcspn(text, " ");
	return text;
}

bool process_read_times(pid_t pid, struct cpu_times *times)
{
	char path[64], text[1024];
	snprintf(path, sizeof(path), "/proc/%d/stat", (int)pid);
	char *at = read_text(path, text, sizeof(text)) ? strrchr(text, ')') : NULL;
	if (!at)
		return false;
	bool is_zombie = *skip_fields(++at, 0) == 'Z';
	at = skip_fields(at, FIELDS_BEFORE_TIMES);
	int64_t ticks[4]; /* user and system, then the children's */
	for (size_t i = 0; i < 4; i++)
		ticks[i] = strtoll(at, &at, 10);
	int64_t tick_ns = METER_NS_PER_S / sysconf(_SC_CLK_TCK);
	*times = (struct cpu_times){ (ticks[0] + ticks[2]) * tick_ns,
				     (ticks[1] + ticks[3]) * tick_ns };
	/* The first thread may end before the others. Their number follows the priorities. */
	return !is_zombie || strtol(skip_fields(at, 2), NULL, 10) > 1;
}

static void describe_thread(pid_t pid, pid_t thread, struct recording *recording)
{
	char path[64], name[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", (int)pid, (int)thread);
	const uint32_t ids[] = { (uint32_t)pid, (uint32_t)thread };
	if (read_text(path, name, sizeof(name)))
		recording_make(recording, &(struct made_record){ PERF_RECORD_COMM, 0, pid, thread,
								 ids, sizeof(ids), name });
}

struct map_fields {
	uint32_t pid, thread;
	uint64_t start, length, offset;
	/* Only in the second version: */
	uint8_t id_size, unused[3], id[BUILD_ID_MAX_BYTES];
	uint32_t protection, flags;
};

/* A file that was replaced has " (deleted)" after its name, and only root can still reach it. */
static size_t identify(const struct map_fields *map, const char *name, uint8_t *id)
{
	char path[PATH_MAX + 64];
	snprintf(path, sizeof(path), "/proc/%u/map_files/%llx-%llx", map->pid,
		 (unsigned long long)map->start, (unsigned long long)map->start + map->length);
	size_t size = build_id_read(path, id);
	snprintf(path, sizeof(path), "/proc/%u/root%s", map->pid, name);
	return size ? size : build_id_read(path, id);
}

/* START-END rwxp OFFSET DEVICE INODE NAME */
static void describe_map(pid_t pid, char *line, struct recording *recording)
{
	line[strcspn(line, "\n")] = '\0';
	const char *modes = skip_fields(line, 1), *name = skip_fields(line, 5);
	if (strlen(modes) < 4 || modes[2] != 'x')
		return;
	struct map_fields map = { (uint32_t)pid, (uint32_t)pid };
	char *end;
	map.start = strtoull(line, &end, 16);
	map.length = strtoull(end + 1, NULL, 16) - map.start;
	map.offset = strtoull(skip_fields(line, 2), NULL, 16);
	map.protection = PROT_READ | PROT_EXEC;
	map.flags = MAP_PRIVATE;
	map.id_size = *name == '/' ? (uint8_t)identify(&map, name, map.id) : 0;
	uint16_t misc = PERF_RECORD_MISC_USER | (map.id_size ? MISC_BUILD_ID : 0);
	recording_make(recording, &(struct made_record){ PERF_RECORD_MMAP2, misc, pid, pid, &map,
							 sizeof(map), *name ? name : "//anon" });
}

/* Returns whether there were any: a first thread that has ended shows none. */
static bool describe_maps(pid_t pid, pid_t thread, struct recording *recording)
{
	char path[64], line[PATH_MAX + 128];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", (int)pid, (int)thread);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return false;
	bool has_any = false;
	for (; fgets(line, sizeof(line), maps); has_any = true)
		describe_map(pid, line, recording);
	fclose(maps);
	return has_any;
}

void process_describe(pid_t pid, struct recording *recording)
{
	struct threads threads = process_list_threads(pid);
	for (size_t i = 0; i < threads.count; i++)
		describe_thread(pid, threads.ids[i], recording);
	for (size_t i = 0; i < threads.count; i++)
		if (describe_maps(pid, threads.ids[i], recording))
			break;
	free(threads.ids);
}

void process_describe_kernel(struct recording *recording)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	if (!symbols)
		return;
	char line[1024];
	uint64_t start = 0;
	const char *name = NULL;
	for (int i = 0; !name && i < MAX_KALLSYMS_LINES && fgets(line, sizeof(line), symbols);
	     i++) {
		const char *symbol = skip_fields(line, 2);
		start = strtoull(line, NULL, 16);
		if (!strcmp(symbol, "_text\n"))
			name = "[kernel.kallsyms]_text";
		else if (!strcmp(symbol, "_stext\n"))
			name = "[kernel.kallsyms]_stext";
	}
	fclose(symbols);
	const struct map_fields map = { UINT32_MAX, 0, start, UINT64_MAX - start, start };
	if (name && start)
		recording_make(recording,
			       &(struct made_record){ PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, -1,
						      0, &map, offsetof(struct map_fields, id_size),
						      name });
}
