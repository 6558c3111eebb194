#include "formats/stacks_file/write.h"

#include "base/text.h"
#include "formats/stacks_file/layout.h"

#include <inttypes.h>

/* At four bytes for each, a name still fits a line that can be read. */
#define MAX_NAME_BYTES (128 << 10)

const struct stored_fact stored_facts[] = {
	{ "in_ns", offsetof(struct stack_facts, in_ns), true },
	{ "kernel_hidden", offsetof(struct stack_facts, kernel_hidden), true },
	{ "copied", offsetof(struct stack_facts, copied), true },
	{ "cut_off", offsetof(struct stack_facts, cut_off), true },
	{ "lost", offsetof(struct stack_facts, lost) },
	{ "examined", offsetof(struct stack_facts, examined) },
	{ "rooted", offsetof(struct stack_facts, rooted) },
	{ "user_ns", offsetof(struct stack_facts, user_ns) },
	{ "system_ns", offsetof(struct stack_facts, system_ns) },
	{ "elapsed_ns", offsetof(struct stack_facts, elapsed_ns) },
	{ "frames", offsetof(struct stack_facts, frames) },
	{ "fixed_duration", offsetof(struct stack_facts, fixed_duration), true },
	{ 0 },
};

const char *const code_kind_words[] = {
	[CODE_USER] = "user",
	[CODE_KERNEL] = "kernel",
	[CODE_GENERATED] = "generated",
	[CODE_THREAD] = "thread",
};

/* A space, the text, and the end of the line. */
static void write_text(FILE *stream, const char *text)
{
	if (*text)
		putc(' ', stream);
	for (const char *at = text; *at && at - text < MAX_NAME_BYTES;) {
		size_t length = text_utf8_length(at);
		bool at_edge = at == text || !at[1];
		if (!length || *at == '\\' || (*at == ' ' && at_edge) ||
		    text_is_control(text_utf8_code(at, length))) {
			fprintf(stream, "\\x%02x", (unsigned char)*at++);
		} else {
			fwrite(at, 1, length, stream);
			at += length;
		}
	}
	putc('\n', stream);
}

static void write_facts(FILE *stream, const struct stack_facts *facts)
{
	if (*facts->event) {
		fputs("event", stream);
		write_text(stream, facts->event);
	}
	for (const struct stored_fact *fact = stored_facts; fact->key; fact++) {
		const void *member = (const char *)facts + fact->offset;
		int64_t value = fact->is_flag ? *(const bool *)member : *(const int64_t *)member;
		if (value > 0)
			fprintf(stream, "%s %" PRId64 "\n", fact->key, value);
	}
}

static void write_functions(FILE *stream, const struct stacks *stacks)
{
	CLEANUP(names_deinit) struct names libraries = { 0 };
	for (size_t i = 0; i < stacks->function_count; i++) {
		const struct stack_function *function = &stacks->functions[i];
		size_t known = libraries.count;
		uint32_t library =
			names_intern(&libraries, function->library, strlen(function->library));
		if (library == known) {
			fputs("library", stream);
			write_text(stream, function->library);
		}
		fprintf(stream, "%s %s %" PRIu32, function->inlined ? "inlined" : "function",
			code_kind_words[function->kind], library);
		write_text(stream, function->named ? function->name : "");
	}
}

void stacks_file_write(const struct stacks *stacks, struct output *output)
{
	FILE *stream = output_stream(output);
	fprintf(stream, STACKS_FILE_MARK "%d\n", STACKS_FILE_VERSION);
	write_facts(stream, &stacks->facts);
	write_functions(stream, stacks);
	for (size_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		fprintf(stream, "%" PRIu32 " %" PRIu32, node->parent, node->function);
		if (node->samples || node->weight)
			fprintf(stream, " %" PRId64 " %" PRId64, node->samples, node->weight);
		putc('\n', stream);
	}
	fprintf(stream, "end %zu\n", stacks->node_count - 1);
}
