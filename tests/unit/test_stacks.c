/* The model of stacks, and our file of them. */
#include "unit.h"

#include "formats/stacks_file/write.h"
#include "results/capture.h"

static uint32_t function_in(struct stacks *stacks, const char *name, const char *library)
{
	return stacks_function(stacks,
			       (struct frame_name){ name, strlen(name), library, strlen(library) });
}

TEST(names_are_the_same_in_every_build_and_run)
{
	static const char *const cases[][4] = {
		{ "f.isra.0.constprop.12.cold", "/opt/1/lib.so (deleted)", "f", "lib.so" },
		{ "f.part.3.llvm.8812", "/opt/2/lib.so", "f", "lib.so" },
		{ "ns::f [clone .lto_priv.0] [clone .cold]", "a", "ns::f", "a" },
		{ "main.part", "a", "main.part", "a" },
		{ "main.func1.2", "a", "main.func1.2", "a" },
		{ ".cold", "a", ".cold", "a" },
		{ "[unknown]", "/usr/lib/libz.so.1", "[libz.so.1]", "libz.so.1" },
		{ "", "/tmp/perf-4711.map", "[generated]", "[generated]" },
		{ "shader", "//anon", "shader", "[generated]" },
		{ "orc", "/run/user/0/orcexec.zWbWg1", "orc", "[generated]" },
		{ "jit", "/tmp/code.Ab3dE9 (deleted)", "jit", "[generated]" },
		{ "closure", "/tmp/ffiA3kx9Z (deleted)", "closure", "[generated]" },
		{ "unlinked", "/tmp/#5117 (deleted)", "unlinked", "[generated]" },
		{ "main", "/opt/server.stable", "main", "server.stable" },
		{ "main", "/opt/server (deleted)", "main", "server" },
		{ "", "[kernel.kallsyms]", "[kernel]", "[kernel]" },
		{ "", "", "[unknown]", "[unknown]" },
	};
	AUTO(stacks) *stacks = stacks_create();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t id = function_in(stacks, cases[i][0], cases[i][1]);
		assert_string_equal(stacks->functions[id].name, cases[i][2]);
		assert_string_equal(stacks->functions[id].library, cases[i][3]);
	}
	assert_int_equal(stacks->function_count, ARRAY_SIZE(cases) - 1);
}

TEST(a_file_gives_back_what_was_written)
{
	AUTO(stacks) *stacks = stacks_create();
	stacks->facts = (struct stack_facts){ "cpu clock", true, true, true, true, 1,	2,
					      3,	   4,	 5,    6,    7,	   true };
	const uint32_t frames[] = {
		function_in(stacks, " a\\x41\n\r\xff\xc3\xa4 ", "odd lib "),
		function_in(stacks, "", "/lib/x.ko"),
		stacks_function(stacks, (struct frame_name){ "end 1", 5, .inlined = true }),
	};

	stacks_add_stack(stacks, stacks_thread(stacks, "#1;\t", 4), frames, 0, 0, 7);
	stacks_add_stack(stacks, stacks_thread(stacks, "", 0), frames, 3, 2, 2000);
	AUTO(output) *output = NULL;
	assert_ok(output_open_draft(".", &output));
	stacks_file_write(stacks, output);
	assert_ok(output_flush(output));
	AUTO(capture) *capture = NULL;
	assert_ok(capture_open(output_draft_path(output), &capture));
	assert_ok(capture_load(capture));

	const struct stacks *read = capture->parts.stacks;
	assert_string_equal(read->facts.event, "cpu clock");
	assert_true(read->facts.in_ns && read->facts.kernel_hidden && read->facts.copied &&
		    read->facts.cut_off && read->facts.fixed_duration);
	assert_memory_equal(&read->facts.lost, ((int64_t[]){ 1, 2, 3, 4, 5, 6, 7 }),
			    7 * sizeof(int64_t));
	assert_int_equal(read->node_count, 6);
	for (uint32_t node = 1; node < read->node_count; node++) {
		const struct stack_function *own = stacks_function_at(stacks, node);
		const struct stack_function *copy = stacks_function_at(read, node);
		assert_string_equal(copy->name, own->name);
		assert_string_equal(copy->library, own->library);
		assert_true(copy->kind == own->kind && copy->named == own->named &&
			    copy->inlined == own->inlined);
		assert_int_equal(read->nodes[node].samples, stacks->nodes[node].samples);
		assert_int_equal(read->nodes[node].weight, stacks->nodes[node].weight);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_the_same_in_every_build_and_run),
		cmocka_unit_test(a_file_gives_back_what_was_written),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
