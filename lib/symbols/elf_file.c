#include "symbols/elf_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

struct build_id build_id_from(const void *bytes, size_t length)
{
	struct build_id id = { .length = MIN(length, sizeof(id.bytes)) };
	memcpy(id.bytes, bytes, id.length);
	return id;
}

struct build_id build_id_in_notes(const void *notes, size_t length)
{
	Elf32_Nhdr note;
	for (uint64_t at = 0; at + sizeof(note) <= length;) {
		memcpy(&note, (const char *)notes + at, sizeof(note));
		uint64_t name = at + sizeof(note);
		uint64_t value = name + roundup((uint64_t)note.n_namesz, 4);
		if (value + note.n_descsz > length)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp((const char *)notes + name, "GNU", 4))
			return build_id_from((const char *)notes + value, note.n_descsz);
		at = value + roundup((uint64_t)note.n_descsz, 4);
	}
	return (struct build_id){ 0 };
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->length && b->length && !memcmp(a->bytes, b->bytes, BUILD_ID_RECORDED);
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text hex = { "" };
	for (size_t i = 0; i < id->length; i++)
		snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void take_notes(struct elf_file *file, const Elf_Data *notes)
{
	if (!file->id.length && notes && notes->d_buf)
		file->id = build_id_in_notes(notes->d_buf, notes->d_size);
}

static void read_sections(struct elf_file *file)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		file->has_symtab |= header.sh_type == SHT_SYMTAB;
		if (header.sh_type == SHT_NOBITS && (header.sh_flags & SHF_EXECINSTR))
			file->has_code = false;
		if (header.sh_type == SHT_NOTE)
			take_notes(file, elf_getdata(section, NULL));
	}
	file->has_debug_frame = elf_file_section(file, ".debug_frame", &header);
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr segment;
	for (int i = 0; i < PN_XNUM && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			*ARRAY_PUSH(file->segments, file->segment_count) = segment;
		if (segment.p_type == PT_NOTE && !file->id.length)
			take_notes(file, elf_getdata_rawchunk(file->elf, segment.p_offset,
							      segment.p_filesz, ELF_T_NHDR));
	}
}

struct elf_file *elf_file_open(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libelf);

	/* A recording also maps devices, and to open one may have effects. */
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size < EI_NIDENT)
		return NULL;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char magic[SELFMAG];
	if (fd < 0 || pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG))
		return NULL;
	AUTO(elf_file) *file = xcalloc(1, sizeof(*file));
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	GElf_Ehdr header;
	if (!file->elf || elf_cntl(file->elf, ELF_C_FDREAD) || !gelf_getehdr(file->elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return NULL;
	file->machine = header.e_machine;
	/* The section headers come last, so a copy that was cut short lacks them. */
	file->has_code = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize <=
			 (uint64_t)status.st_size;
	read_sections(file);
	read_segments(file);
	return TAKE(file);
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	free(file->segments);
	free(file);
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *own = gelf_getshdr(section, header)
					  ? elf_strptr(file->elf, names, header->sh_name)
					  : NULL;
		Elf_Data *data = own && !strcmp(own, name) ? elf_rawdata(section, NULL) : NULL;
		if (data && data->d_buf)
			return data;
	}
	return NULL;
}

const char *elf_file_debuglink(const struct elf_file *file, uint32_t *crc)
{
	GElf_Shdr header;
	const Elf_Data *link = elf_file_section(file, ".gnu_debuglink", &header);
	if (!link || link->d_size <= sizeof(*crc))
		return NULL;
	const char *name = link->d_buf;
	size_t room = link->d_size - sizeof(*crc);
	memcpy(crc, name + room, sizeof(*crc));
	return *name && memchr(name, 0, room) ? name : NULL;
}

uint32_t elf_file_crc(const struct elf_file *file)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	return crc32_z(0, (const unsigned char *)bytes, size);
}
