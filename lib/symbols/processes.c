#include "symbols/processes.h"

#include "base/search.h"

#include <string.h>

#define MAX_MAPS (1 << 24)
#define MAX_MAPS_OF_A_PROCESS (1 << 17)

struct recorded_task {
	struct address_space space;
	uint32_t name; /* plus one; 0 if it has none */
};

void processes_deinit(struct processes *processes)
{
	for (size_t i = 0; i < processes->task_count; i++)
		free(processes->tasks[i].space.maps);
	free(processes->tasks);
	names_deinit(&processes->ids);
	names_deinit(&processes->thread_names);
}

static struct recorded_task *task_for(struct processes *processes, uint32_t id)
{
	uint32_t index = names_intern(&processes->ids, (const char *)&id, sizeof(id));
	return index < processes->task_count ? &processes->tasks[index]
					     : ARRAY_PUSH(processes->tasks, processes->task_count);
}

static const struct recorded_task *find_task(const struct processes *processes, uint32_t id)
{
	static const struct recorded_task unknown;
	uint32_t index;
	return names_find(&processes->ids, (const char *)&id, sizeof(id), &index)
		       ? &processes->tasks[index]
		       : &unknown;
}

/* Puts @count maps in the place of those from @first up to @end. */
static struct error *replace_maps(struct processes *processes, struct address_space *space,
				  size_t first, size_t end, const struct code_map *maps,
				  size_t count)
{
	size_t total = space->count - (end - first) + count;
	processes->map_count += total - space->count;
	if (processes->map_count > MAX_MAPS || total > MAX_MAPS_OF_A_PROCESS)
		return error_new("more than %d maps of code in a process, or %d in all",
				 MAX_MAPS_OF_A_PROCESS, MAX_MAPS);
	if (total > space->count)
		space->maps = xreallocarray(space->maps, total, sizeof(*maps));
	memmove(space->maps + first + count, space->maps + end,
		(space->count - end) * sizeof(*maps));
	memcpy(space->maps + first, maps, count * sizeof(*maps));
	space->count = total;
	space->stamp = ++processes->stamps;
	return NULL;
}

struct error *processes_map(struct processes *processes, uint32_t pid, struct code_map map)
{
	if (map.end <= map.start)
		return NULL;
	struct address_space *space = &task_for(processes, pid)->space;
	const struct code_map *old = space->maps;
	size_t first = SEARCH_FIRST(i, 0, space->count, old[i].end <= map.start);
	size_t end = SEARCH_FIRST(i, first, space->count, old[i].start < map.end);
	struct code_map pieces[3];
	size_t count = 0;
	if (first < end && old[first].start < map.start) {
		pieces[count] = old[first];
		pieces[count++].end = map.start;
	}
	pieces[count++] = map;
	if (first < end && old[end - 1].end > map.end) {
		pieces[count] = old[end - 1];
		pieces[count].offset += map.end - old[end - 1].start;
		pieces[count++].start = map.end;
	}
	return replace_maps(processes, space, first, end, pieces, count);
}

void processes_exec(struct processes *processes, uint32_t pid)
{
	struct address_space *space = &task_for(processes, pid)->space;
	processes->map_count -= space->count;
	free(space->maps);
	*space = (struct address_space){ 0 };
}

struct error *processes_fork(struct processes *processes, uint32_t parent, uint32_t pid)
{
	processes_exec(processes, pid);
	struct address_space from = find_task(processes, parent)->space;
	return from.count ? replace_maps(processes, &task_for(processes, pid)->space, 0, 0,
					 from.maps, from.count)
			  : NULL;
}

void processes_name_thread(struct processes *processes, uint32_t tid, const char *name)
{
	task_for(processes, tid)->name =
		names_intern(&processes->thread_names, name, strlen(name)) + 1;
}

void processes_inherit_name(struct processes *processes, uint32_t parent_tid, uint32_t tid)
{
	uint32_t name = find_task(processes, parent_tid)->name;
	task_for(processes, tid)->name = name;
}

const struct address_space *processes_space(const struct processes *processes, uint32_t pid)
{
	return &find_task(processes, pid)->space;
}

uint32_t processes_thread_name(struct processes *processes, uint32_t pid, uint32_t tid)
{
	uint32_t name = find_task(processes, tid)->name ?: find_task(processes, pid)->name;
	if (name)
		return name - 1;
	const char *text = tid ? "[unknown]" : "swapper";
	return names_intern(&processes->thread_names, text, strlen(text));
}

const struct code_map *address_space_find(const struct address_space *space, uint64_t address)
{
	size_t index = SEARCH_FIRST(i, 0, space->count, space->maps[i].end <= address);
	return index < space->count && space->maps[index].start <= address ? &space->maps[index]
									   : NULL;
}

bool code_map_translate(struct binaries *binaries, const struct code_map *map, uint64_t address,
			uint64_t *in_binary)
{
	struct binary *binary = map->binary;
	binary_load(binaries, binary);
	*in_binary = address;
	if (binary->kind == BINARY_GENERATED)
		return true;
	/* A process of 32 bits has a vdso of its own, which is not the one that we can get. */
	if (!binary->image || (binary->kind == BINARY_VDSO && map->end <= UINT32_MAX &&
			       gelf_getclass(binary->image->elf) == ELFCLASS64))
		return false;
	return elf_file_address(binary->image, address - map->start + map->offset, in_binary);
}
