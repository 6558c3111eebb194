/* What each process has mapped and each thread is called, at the point a recording has reached. */
#pragma once

#include "symbols/binaries.h"

struct code_map {
	uint64_t start, end;
	uint64_t offset; /* of @start in the file */
	struct binary *binary;
};

struct address_space {
	struct code_map *maps; /* by address; none overlaps another */
	size_t count;
	uint32_t stamp; /* another with each change, and for each process; 0 while nothing is mapped
			 */
};

/* A zeroed struct has none. */
struct processes {
	struct names thread_names;

	/* The rest is private. */
	struct names ids; /* of threads; a process has that of its first */
	struct recorded_task *tasks;
	size_t task_count, map_count;
	uint32_t stamps;
};

void processes_deinit(struct processes *processes);

/* The map replaces what it overlaps. */
MUST_CHECK struct error *processes_map(struct processes *processes, uint32_t pid,
				       struct code_map map);
void processes_exec(struct processes *processes, uint32_t pid);
/* The new process gets a copy of the maps. */
MUST_CHECK struct error *processes_fork(struct processes *processes, uint32_t parent, uint32_t pid);
void processes_name_thread(struct processes *processes, uint32_t tid, const char *name);
void processes_inherit_name(struct processes *processes, uint32_t parent_tid, uint32_t tid);

/* Valid until the next change. */
const struct address_space *processes_space(const struct processes *processes, uint32_t pid);
/* Its number among @thread_names. */
uint32_t processes_thread_name(struct processes *processes, uint32_t pid, uint32_t tid);

const struct code_map *address_space_find(const struct address_space *space, uint64_t address);
/* Loads the binary, and gives the address that its symbols use. False if it has not been found. */
bool code_map_translate(struct binaries *binaries, const struct code_map *map, uint64_t address,
			uint64_t *in_binary);
