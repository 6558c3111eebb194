/*
 * The functions of one binary, by address. An address outside all of them has no name: the nearest
 * one would be a wrong one. Fill a table from any of the sources below, then settle it.
 */
#pragma once

#include "base/arena.h"
#include "io/input.h"
#include "symbols/elf_file.h"

/* Of several names for one address, the first in this order is chosen. */
enum symbol_binding {
	SYMBOL_GLOBAL,
	SYMBOL_LOCAL,
	SYMBOL_WEAK
};

struct symbol {
	uint64_t start, end;
	const char *name; /* mangled; lives in the table's arena or in an ELF file */
	enum symbol_binding binding;
	bool is_label;	/* it has no size, and ends at the next symbol or else at @end */
	uint32_t age;	/* of two that overlap, the one with more wins */
	uint64_t reach; /* the greatest end up to here */
};

struct symbol_table {
	struct symbol *items;
	size_t count;
	struct arena arena;
};

void symbol_table_deinit(struct symbol_table *table);
void symbol_table_add(struct symbol_table *table, struct symbol symbol);
void symbol_table_settle(struct symbol_table *table);
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* From .symtab, or else .dynsym. @file must outlive the table. */
void symbol_table_add_elf(struct symbol_table *table, const struct elf_file *file);
/* The stubs through which @file calls other libraries, as "NAME@plt". */
void symbol_table_add_plt(struct symbol_table *table, const struct elf_file *file);

/*
 * From a copy of /proc/kallsyms. If @anchor is not NULL, that symbol lay at @anchor_address in the
 * recording, and all are moved by as much. Adds nothing if the addresses are hidden.
 */
MUST_CHECK struct error *symbol_table_add_kallsyms(struct symbol_table *table, struct input *input,
						   const char *anchor, uint64_t anchor_address);
/* From a JIT compiler's lines of "hexstart hexsize name". */
MUST_CHECK struct error *symbol_table_add_jit_map(struct symbol_table *table, struct input *input);
