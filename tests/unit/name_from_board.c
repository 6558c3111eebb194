/* name_from_board ROOT RECORDING FOLDED: names a recording as a collector does, with the directory
 * ROOT for a board. Prints each file that it asks for, and then the warnings. */
#include "base/log.h"
#include "formats/folded/folded.h"
#include "formats/perf_data/perf_data.h"
#include "io/textfile.h"

static struct error *fetch(void *root, const char *path, uint64_t limit, struct output *output)
{
	printf("%s %s\n", limit ? "head" : "whole", path);
	AUTO_FREE char *file = xasprintf("%s/%s", (const char *)root, path);
	STRBUF(bytes);
	error_destroy(textfile_read_bytes(file, TEXTFILE_MAX_BYTES, &bytes));
	return output_write(output, bytes.data, limit ? MIN(limit, bytes.length) : bytes.length);
}

static struct error *name(char **argv)
{
	AUTO(input) *input = NULL;
	PARTS(parts);
	TRY(input_open(argv[2], &input));
	TRY(perf_data_read(input, &(struct symbol_sources){ NULL, fetch, argv[1] }, &parts));
	for (size_t i = 0; i < parts.warnings.count; i++)
		log_warning("%s", parts.warnings.items[i]);
	int64_t lines;
	return folded_save(parts.stacks, argv[3], &lines);
}

int main(int argc, char **argv)
{
	return argc != 4 || log_error(name(argv));
}
