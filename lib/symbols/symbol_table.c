#include "symbols/symbol_table.h"

#include "base/search.h"
#include "base/text.h"
#include "io/input_lines.h"

#define MAX_SYMBOLS (1 << 24)
/* How many symbols may lie within one that is still found around them. */
#define MAX_NESTED 256
/* kallsyms gives no sizes, and no end of a module. */
#define MAX_KERNEL_FUNCTION_BYTES (128 << 10)

void symbol_table_deinit(struct symbol_table *table)
{
	free(table->items);
	arena_deinit(&table->arena);
	*table = (struct symbol_table){ 0 };
}

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
	if (symbol.end > symbol.start && table->count < MAX_SYMBOLS)
		*ARRAY_PUSH(table->items, table->count) = symbol;
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

/* perf's rule, and then the alphabet, so that the order in a file does not matter. */
static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	if (a->age != b->age)
		return a->age > b->age;
	if (a->is_label != b->is_label)
		return b->is_label;
	if (a->binding != b->binding)
		return a->binding < b->binding;
	size_t of_a = strspn(a->name, "_"), of_b = strspn(b->name, "_");
	if (of_a != of_b)
		return of_a < of_b;
	of_a = strcspn(a->name, "@");
	of_b = strcspn(b->name, "@");
	return of_a != of_b ? of_a > of_b : strcmp(a->name, b->name) < 0;
}

void symbol_table_settle(struct symbol_table *table)
{
	struct symbol *items = table->items;
	size_t sorted = 1, kept = 0;
	while (sorted < table->count && items[sorted - 1].start <= items[sorted].start)
		sorted++;
	if (sorted < table->count)
		qsort(items, table->count, sizeof(*items), compare_starts);

	uint64_t reach = 0;
	for (size_t i = 0; i < table->count;) {
		struct symbol best = items[i];
		while (++i < table->count && items[i].start == best.start) {
			if (is_better_alias(&items[i], &best))
				best = items[i];
		}
		if (best.is_label && best.start < reach)
			continue;
		if (best.is_label && i < table->count)
			best.end = MIN(best.end, items[i].start);
		best.reach = reach = MAX(reach, best.end);
		items[kept++] = best;
	}
	table->count = kept;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t after = SEARCH_FIRST(i, 0, table->count, table->items[i].start <= address);
	const struct symbol *found = NULL;
	for (size_t i = after; i-- > 0 && after - i <= MAX_NESTED;) {
		const struct symbol *symbol = &table->items[i];
		if (symbol->reach <= address)
			break;
		if (address < symbol->end && (!found || symbol->age > found->age))
			found = symbol;
	}
	return found && *found->name ? found : NULL;
}

/* "ffffffff81000000 T name", and for a module a tab and "[module]". */
static bool parse_kallsyms_line(struct symbol_table *table, const char *line, struct symbol *symbol)
{
	char *rest;
	uint64_t start = strtoull(line, &rest, 16);
	if (!start || rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ')
		return false;
	const char *name = rest + 3;
	size_t length = strcspn(name, "\t ");
	*symbol = (struct symbol){
		.start = start,
		.end = start + MIN(MAX_KERNEL_FUNCTION_BYTES, UINT64_MAX - start),
		.name = arena_strndup(&table->arena, name, length),
		.binding = rest[1] == 'T'   ? SYMBOL_GLOBAL
			   : rest[1] == 't' ? SYMBOL_LOCAL
					    : SYMBOL_WEAK,
		.is_label = true,
		.reach = name[length] != '\0', /* until it is settled: whether it is a module's */
	};
	return *name != '$';
}

struct error *symbol_table_add_kallsyms(struct symbol_table *table, struct input *input,
					const char *anchor, uint64_t anchor_address)
{
	AUTO(line_reader) *lines = line_reader_create(input);
	uint64_t shift = 0;
	for (struct line line; table->count < MAX_SYMBOLS;) {
		TRY(line_reader_next(lines, &line));
		if (!line.text)
			break;
		struct symbol symbol;
		if (!parse_kallsyms_line(table, line.text, &symbol))
			continue;
		if (anchor && !strcmp(symbol.name, anchor))
			shift = anchor_address - symbol.start;
		if (!strcmp(symbol.name, "_etext") || !strcmp(symbol.name, "_einittext"))
			symbol.name = "";
		symbol_table_add(table, symbol);
	}
	/* After another boot the kernel lies elsewhere as a whole, and its modules anywhere. */
	for (size_t i = 0; shift && i < table->count; i++) {
		struct symbol *symbol = &table->items[i];
		symbol->start += shift;
		symbol->end += shift;
		if (symbol->reach)
			symbol->name = "";
	}
	return NULL;
}

struct error *symbol_table_add_jit_map(struct symbol_table *table, struct input *input)
{
	AUTO(line_reader) *lines = line_reader_create(input);
	for (struct line line; table->count < MAX_SYMBOLS;) {
		TRY(line_reader_next(lines, &line));
		if (!line.text)
			break;
		char *rest;
		struct symbol symbol = { .start = strtoull(line.text, &rest, 16) };
		if (*rest != ' ')
			continue;
		symbol.end = symbol.start + strtoull(rest, &rest, 16);
		if (*rest != ' ')
			continue;
		symbol.name = arena_strdup(&table->arena, rest + 1);
		symbol.age = line.number;
		symbol_table_add(table, symbol);
	}
	return NULL;
}
