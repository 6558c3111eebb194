/*
 * fuzz TARGET RUNS FILE...: runs the target thoroughly on each file, and then on RUNS mutations of
 * them, which are the same every time. The input at hand is kept in the file "input".
 */
#include "fuzz.h"

#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "io/textfile.h"

#define MAX_MUTATIONS 4

int main(int argc, char **argv)
{
	AUTO_FREE char *start = get_current_dir_name();
	int64_t runs = 0;
	const struct target *target =
		fuzz_begin(argc > 3 && text_to_int(argv[2], &runs) ? argv[1] : NULL);
	int64_t files = argc - 3, accepted[2] = { 0 };
	uint64_t seed = 1;
	for (int64_t i = 0; i < files + runs; i++) {
		AUTO_FREE char *path = path_join(start, argv[3 + i % files]);
		STRBUF(input);
		if (log_error(textfile_read_bytes(path, TEXTFILE_MAX_BYTES, &input)))
			return 1;
		for (uint64_t left = i < files ? 0 : 1 + seeded_below(&seed, MAX_MUTATIONS);
		     left--;)
			fuzz_mutate(&input, &seed);
		fuzz_save("../input", &input);
		accepted[i >= files] += fuzz_run(target, input.data, input.length, i < files);
	}
	printf("accepted %lld files and %lld mutations\n", (long long)accepted[0],
	       (long long)accepted[1]);
	return 0;
}
