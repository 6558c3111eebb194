#include "onboard/meter/build_id.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(int fd, void *bytes, size_t length, uint64_t offset)
{
	return pread(fd, bytes, length, (off_t)offset) == (ssize_t)length;
}

static uint64_t padded(uint64_t length, uint64_t alignment)
{
	return (length + alignment - 1) / alignment * alignment;
}

static size_t search_notes(int fd, const Elf64_Phdr *segment, uint8_t *id)
{
	uint64_t alignment = segment->p_align == 8 ? 8 : 4;
	struct {
		Elf32_Nhdr header;
		char owner[4];
	} note;
	for (uint64_t at = 0; at + sizeof(note) <= segment->p_filesz &&
			      read_at(fd, &note, sizeof(note), segment->p_offset + at);) {
		size_t size = note.header.n_descsz;
		at += padded(sizeof(note.header) + (uint64_t)note.header.n_namesz, alignment);
		if (note.header.n_type == NT_GNU_BUILD_ID && !memcmp(note.owner, "GNU", 4) &&
		    size <= BUILD_ID_MAX_BYTES)
			return read_at(fd, id, size, segment->p_offset + at) ? size : 0;
		at += padded(size, alignment);
	}
	return 0;
}

union elf_header {
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;
};

static bool read_segment(int fd, const union elf_header *header, uint64_t index,
			 Elf64_Phdr *segment)
{
	if (header->wide.e_ident[EI_CLASS] == ELFCLASS64)
		return index < header->wide.e_phnum &&
		       read_at(fd, segment, sizeof(*segment),
			       header->wide.e_phoff + index * sizeof(*segment));
	Elf32_Phdr narrow;
	if (index >= header->narrow.e_phnum ||
	    !read_at(fd, &narrow, sizeof(narrow), header->narrow.e_phoff + index * sizeof(narrow)))
		return false;
	*segment = (Elf64_Phdr){ .p_type = narrow.p_type,
				 .p_offset = narrow.p_offset,
				 .p_filesz = narrow.p_filesz,
				 .p_align = narrow.p_align };
	return true;
}

size_t build_id_read(const char *path, uint8_t *id)
{
	/* A device can be mapped too, and opening one may do something. */
	struct stat status;
	int fd = !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
								 : -1;
	if (fd < 0)
		return 0;
	size_t size = 0;
	union elf_header header;
	Elf64_Phdr segment;
	if (read_at(fd, &header, sizeof(header), 0) && !memcmp(&header, ELFMAG, SELFMAG))
		for (uint64_t i = 0; !size && read_segment(fd, &header, i, &segment); i++)
			size = segment.p_type == PT_NOTE ? search_notes(fd, &segment, id) : 0;
	close(fd);
	return size;
}
