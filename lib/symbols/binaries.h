/*
 * The pieces of code that a recording has mapped. One is only a name until an address in it is
 * needed: then its files are searched for (sources.h), once.
 */
#pragma once

#include "base/names.h"
#include "symbols/sources.h"
#include "symbols/symbol_table.h"

#include <time.h>

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_GENERATED
};

/* What a recording says of a mapped file. Zeros where it says nothing. */
struct file_identity {
	struct build_id id;
	uint64_t inode, generation;
};

struct binary {
	uint32_t number; /* from 0 */
	enum binary_kind kind;
	const char *path; /* on the board; of generated code, that of its map */
	bool deleted;	  /* another file may have that path by now */
	struct file_identity identity;

	bool loaded;
	struct elf_file *image; /* with the code; NULL if it was not found */
	struct elf_file *debug; /* with what @image was stripped of; or NULL */
	struct symbol_table symbols;
	char *other_build; /* where a file of its name was not the one recorded */
	bool unchecked;	   /* @image was taken without a build-id, and nobody vouches for it */
};

/* The machine that was recorded, as far as the recording tells. */
struct recorded_machine {
	char host[65], release[65];
	char anchor[32]; /* a symbol of the kernel, and where it lay */
	uint64_t anchor_address;
	time_t ended; /* the recording is no later than this */
};

struct binaries {
	const struct symbol_sources *sources;
	struct recorded_machine machine;
	struct binary **items;
	size_t count;
	struct binary *kernel;
	struct error *error; /* the first that came up in a search, for the owner to take */

	/* The rest is private. */
	struct names keys;
	struct names listed_paths;
	struct build_id *listed_ids;
	size_t listed_count;
	struct loose_binaries *loose;
	struct arena arena;
};

struct binaries *binaries_create(const struct symbol_sources *sources);
void binaries_destroy(struct binaries *binaries);
DEFINE_AUTO(binaries)

/* What process @pid has mapped under @name: a path, or the kernel's word for other memory. */
struct binary *binaries_add(struct binaries *binaries, const char *name, uint32_t pid,
			    const struct file_identity *identity);
/* A build-id that the recording gives apart from its maps. */
void binaries_list_id(struct binaries *binaries, const char *path, struct build_id id);

/* Finds its files and reads their symbols, unless that has been done. */
void binary_load(struct binaries *binaries, struct binary *binary);
