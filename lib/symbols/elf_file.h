/* An ELF file of any processor and word size: a binary, or the debug file of one. */
#pragma once

#include "base/mem.h"

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

/* Recordings hold no more of a build-id than this, and old ones fill a shorter one with zeros. */
#define BUILD_ID_RECORDED 20

struct build_id {
	uint8_t bytes[64]; /* zeros from @length on */
	uint8_t length;	   /* 0 where there is none */
};

struct build_id build_id_from(const void *bytes, size_t length);
/* From the GNU note among @notes, if there is one. */
struct build_id build_id_in_notes(const void *notes, size_t length);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* In hex. The text lives to the end of the calling statement. */
struct build_id_text {
	char text[129];
};
struct build_id_text build_id_text(const struct build_id *id);

struct elf_file {
	Elf *elf;
	struct build_id id;
	unsigned machine; /* EM_X86_64, ... */
	bool has_code;	  /* a debug file has none */
	bool has_symtab;
	bool has_debug_frame;
	GElf_Phdr *segments; /* those that are loaded */
	size_t segment_count;
};

/* NULL unless @path is a regular file, and a program or a library. */
struct elf_file *elf_file_open(const char *path);
void elf_file_destroy(struct elf_file *file);
DEFINE_AUTO(elf_file)

/* The address that symbols use for a byte of the file. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* NULL if there is no such section, or it has no bytes in the file. */
Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* The name of the debug file, or NULL, and the checksum that elf_file_crc() should give for it. */
const char *elf_file_debuglink(const struct elf_file *file, uint32_t *crc);
uint32_t elf_file_crc(const struct elf_file *file);
