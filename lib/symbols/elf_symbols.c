/* The symbols of an ELF file, and its PLT stubs, which have none. */
#include "symbols/symbol_table.h"

#include "base/search.h"
#include "base/text.h"

#include <limits.h>

/* What is sure to belong to a function without a size, such as an entry point of libGL. */
#define STUB_BYTES 16

static Elf_Scn *section_of_type(Elf *elf, unsigned type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			break;
	}
	return section;
}

static bool describe(const struct elf_file *file, const GElf_Sym *entry, struct symbol *symbol)
{
	unsigned type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE)
		return false;
	/* Arm marks a Thumb function by an odd address. */
	symbol->start = file->machine == EM_ARM ? entry->st_value & ~UINT64_C(1) : entry->st_value;
	symbol->end = symbol->start + entry->st_size;
	symbol->binding = binding == STB_WEAK	 ? SYMBOL_WEAK
			  : binding == STB_LOCAL ? SYMBOL_LOCAL
						 : SYMBOL_GLOBAL;
	symbol->is_label = !entry->st_size;
	if (!symbol->is_label)
		return true;
	GElf_Shdr section;
	if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return false;
	symbol->end = section.sh_addr + section.sh_size;
	if (file->has_symtab)
		return true;
	/* In a stripped file, the next symbol may lie many functions on. */
	symbol->end = MIN(symbol->end, symbol->start + STUB_BYTES);
	return type == STT_FUNC;
}

void symbol_table_add_elf(struct symbol_table *table, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section =
		section_of_type(file->elf, file->has_symtab ? SHT_SYMTAB : SHT_DYNSYM, &header);
	Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym entry;
	for (int i = 0; entries && i < INT_MAX && gelf_getsym(entries, i, &entry); i++) {
		struct symbol symbol = { 0 };
		if (!describe(file, &entry, &symbol))
			continue;
		symbol.name = elf_strptr(file->elf, header.sh_link, entry.st_name);
		/* "$x", "$t" and "$d" tell kinds of code from data; ".L" are the compiler's labels.
		 */
		if (!text_is_empty(symbol.name) &&
		    !(symbol.is_label && (*symbol.name == '$' || *symbol.name == '.')))
			symbol_table_add(table, symbol);
	}
}

/* A stub jumps through a slot, and a relocation says which function the loader puts there. */
struct plt_slot {
	uint64_t address;
	const char *name;
};

struct plt_slots {
	struct plt_slot *items;
	size_t count;
};

static int compare_slots(const void *left, const void *right)
{
	const struct plt_slot *a = left, *b = right;
	return (a->address > b->address) - (a->address < b->address);
}

static bool read_relocation(Elf_Data *entries, bool has_addend, int index, GElf_Rela *entry)
{
	GElf_Rel plain;
	if (has_addend)
		return gelf_getrela(entries, index, entry);
	if (!gelf_getrel(entries, index, &plain))
		return false;
	*entry = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static struct plt_slots find_slots(Elf *elf)
{
	struct plt_slots slots = { 0 };
	GElf_Shdr header, dynsym;
	Elf_Scn *section = section_of_type(elf, SHT_DYNSYM, &dynsym);
	Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
	for (section = NULL; symbols && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
			continue;
		Elf_Data *entries = elf_getdata(section, NULL);
		GElf_Rela entry;
		GElf_Sym symbol;
		for (int i = 0; read_relocation(entries, header.sh_type == SHT_RELA, i, &entry);
		     i++) {
			if (!GELF_R_SYM(entry.r_info) ||
			    !gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
				continue;
			const char *name = elf_strptr(elf, dynsym.sh_link, symbol.st_name);
			if (!text_is_empty(name))
				*ARRAY_PUSH(slots.items, slots.count) =
					(struct plt_slot){ entry.r_offset, name };
		}
	}
	if (slots.count)
		qsort(slots.items, slots.count, sizeof(*slots.items), compare_slots);
	return slots;
}

/* Each says whether the 16 bytes at @code, which lie at @address, begin a stub, and of how many. */
typedef size_t stub_decoder(const uint8_t *code, uint64_t address, uint64_t *slot);

/* [endbr64] [bnd] jmp *slot(%rip) */
static size_t decode_x86_64(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4;
	at += code[at] == 0xf2;
	if (code[at] != 0xff || code[at + 1] != 0x25)
		return 0;
	int32_t distance;
	memcpy(&distance, code + at + 2, sizeof(distance));
	*slot = address + at + 6 + distance;
	return at > 1 || code[6] == 0x68 /* push */ ? 16 : 8;
}

/* adrp x16, page; ldr x17, [x16, #offset] */
static size_t decode_arm64(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	uint32_t words[2];
	memcpy(words, code, sizeof(words));
	if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
	pages = (pages ^ 1 << 20) - (1 << 20);
	*slot = (address & ~UINT64_C(0xfff)) + (pages << 12) + (words[1] >> 10 & 0xfff) * 8;
	return 16;
}

/* add ip, pc, #high; add ip, ip, #middle; ldr pc, [ip, #low]! */
static size_t decode_arm(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	uint32_t words[3];
	memcpy(words, code, sizeof(words));
	if (words[0] >> 8 != 0xe28fc6 || words[1] >> 8 != 0xe28cca || words[2] >> 12 != 0xe5bcf)
		return 0;
	*slot = address + 8 + ((words[0] & 0xff) << 20) + ((words[1] & 0xff) << 12) +
		(words[2] & 0xfff);
	return 12;
}

static void add_stubs(struct symbol_table *table, const struct elf_file *file, const char *section,
		      stub_decoder *decode, const struct plt_slots *slots)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_file_section(file, section, &header);
	for (size_t at = 0; data && at < data->d_size;) {
		uint8_t code[16] = { 0 };
		memcpy(code, (const char *)data->d_buf + at, MIN(sizeof(code), data->d_size - at));
		uint64_t start = header.sh_addr + at, slot = 0;
		size_t size = decode(code, start, &slot);
		size_t index = SEARCH_FIRST(i, 0, slots->count, slots->items[i].address < slot);
		if (size && index < slots->count && slots->items[index].address == slot) {
			char *name =
				arena_printf(&table->arena, "%s@plt", slots->items[index].name);
			symbol_table_add(table, (struct symbol){ start, start + size, name });
		}
		at += size ?: 4;
	}
}

void symbol_table_add_plt(struct symbol_table *table, const struct elf_file *file)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	stub_decoder *decode = file->machine == EM_X86_64    ? decode_x86_64
			       : file->machine == EM_AARCH64 ? decode_arm64
			       : file->machine == EM_ARM     ? decode_arm
							     : NULL;
	if (!decode)
		return;
	struct plt_slots slots = find_slots(file->elf);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		add_stubs(table, file, sections[i], decode, &slots);
	free(slots.items);
}
