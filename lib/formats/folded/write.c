#include "formats/folded/folded.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "io/output.h"

#include <inttypes.h>

/* Whether the byte at @at would not be read back as part of @name. */
static bool is_special(const char *name, const char *at)
{
	switch (*at) {
	case ';':
		return true;
	case '#':
		return at == name;
	case '\\':
		return at[1] == 'x';
	case ' ': /* at an end, or before what looks like a weight */
		return at == name || !at[1 + strspn(at + 1, "0123456789.eE+-")];
	case '[':
		return at > name && at[-1] == '_' && strlen(at) == FOLDED_MARK_BYTES - 1;
	default:
		return (unsigned char)*at < ' ';
	}
}

static const char *mark_of(const struct stack_function *function)
{
	if (function->kind == CODE_KERNEL)
		return FOLDED_KERNEL;
	if (function->kind == CODE_GENERATED)
		return FOLDED_GENERATED;
	return function->inlined ? FOLDED_INLINED : "";
}

static const char *spell(const struct stack_function *function, struct arena *arena)
{
	STRBUF(text);
	for (const char *at = function->name; *at; at++) {
		if (is_special(function->name, at))
			strbuf_addf(&text, "\\x%02x", *at);
		else
			strbuf_addc(&text, *at);
	}
	return arena_printf(arena, "%s%s", strbuf_text(&text), mark_of(function));
}

/* A thread without a name is left out. */
static void add_stack(struct strbuf *line, const struct stacks *stacks, uint32_t leaf,
		      const char *const *names)
{
	size_t length = 0;
	for (uint32_t at = leaf; at != STACKS_TOP; at = stacks->nodes[at].parent) {
		size_t own = strlen(names[stacks->nodes[at].function]);
		length += own ? own + 1 : 0;
	}
	if (!length) {
		strbuf_adds(line, UNKNOWN_LIBRARY " ");
		return;
	}
	char *end = strbuf_extend(line, length) + length, separator = ' ';
	for (uint32_t at = leaf; at != STACKS_TOP; at = stacks->nodes[at].parent) {
		const char *name = names[stacks->nodes[at].function];
		size_t own = strlen(name);
		if (!own)
			continue;
		*--end = separator;
		end -= own;
		mempcpy(end, name, own);
		separator = ';';
	}
}

struct error *folded_save(const struct stacks *stacks, const char *path, int64_t *lines)
{
	AUTO(output) *output = NULL;
	TRY(output_open(path, &output));
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	AUTO_FREE const char **names = xcalloc(stacks->function_count + 1, sizeof(*names));
	for (size_t i = 0; i < stacks->function_count; i++)
		names[i] = spell(&stacks->functions[i], &arena);
	STRBUF(line);
	*lines = 0;
	for (uint32_t node = 1; node < stacks->node_count; node++) {
		if (!stacks->nodes[node].weight)
			continue;
		TRY(interrupt_check());
		strbuf_truncate(&line, 0);
		add_stack(&line, stacks, node, names);
		strbuf_addf(&line, "%" PRId64 "\n", stacks->nodes[node].weight);
		TRY(output_write(output, line.data, line.length));
		++*lines;
	}
	return output_commit(output);
}
