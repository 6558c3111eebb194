/* The entry points of libFuzzer. FUZZ in the environment names the target. */
#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned start);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);

static const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	target = fuzz_begin(getenv("FUZZ"));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	fuzz_run(target, bytes, length, false);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned start)
{
	uint64_t seed = start;
	if (!seeded_below(&seed, 3))
		return LLVMFuzzerMutate(bytes, length, room);
	STRBUF(input);
	strbuf_add(&input, bytes, length);
	fuzz_mutate(&input, &seed);
	length = MIN(input.length, room);
	memcpy(bytes, strbuf_text(&input), length);
	return length;
}
