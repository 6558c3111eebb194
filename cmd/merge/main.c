#include "base/clock.h"
#include "base/flags.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/apitrace/merge.h"

#include <inttypes.h>

static const char *gpu_path, *cpu_path, *out_path;

static const struct flag flags[] = {
	{ "gpu", "FILE", "the profile from glretrace --pgpu; - is stdin", .text = &gpu_path },
	{ "cpu", "FILE", "the profile from glretrace --pcpu --min-cpu-time=''", .text = &cpu_path },
	{ "out", "FILE", "where the result goes, whole or not at all, in place of stdout",
	  .text = &out_path },
	{ 0 },
};

static const struct program program = {
	.name = "merge",
	.summary = "join a GPU profile and a CPU profile of one trace",
	.usage = "-gpu FILE -cpu FILE [-out FILE]",
	.details =
		"Rows are partners if frame, call number and occurrence agree. Every row of either\n"
		"file is kept. The files may be compressed with gzip, zstd, xz or bzip2.\n\n"
		"Example: merge -gpu game.gpu.prof -cpu game.cpu.prof -out game.prof\n",
	.flags = flags,
};

static struct error *check_usage(const struct strlist *operands)
{
	if (operands->count)
		return error_of(ERROR_USAGE, "unexpected \"%s\": name the files with -gpu and -cpu",
				operands->items[0]);
	if (text_is_empty(gpu_path) || text_is_empty(cpu_path))
		return error_of(ERROR_USAGE, "both -gpu and -cpu are required");
	if (out_path &&
	    (path_is_same_file(out_path, gpu_path) || path_is_same_file(out_path, cpu_path)))
		return error_of(ERROR_USAGE, "-out would replace the input %s", out_path);
	return NULL;
}

static void show_result(const struct apitrace_merge_result *result, int64_t elapsed_ns)
{
	for (size_t i = 0; i < result->warnings.count; i++)
		log_warning("%s", result->warnings.items[i]);
	if (!result->complete)
		log_warning("the result is incomplete too, and so has no final \"Rendered\" line");
	uint64_t lone = result->gpu_only + result->cpu_only;
	log_note("Merged %" PRIu64 " calls in %" PRIu64 " frames in %.2f s; %" PRIu64
		 " had no partner (%" PRIu64 " only in the GPU file, %" PRIu64
		 " only in the CPU file).",
		 result->paired + lone, result->frames, (double)elapsed_ns / NS_PER_S, lone,
		 result->gpu_only, result->cpu_only);
	if (result->gpu_only && result->complete)
		log_note("For a CPU time on every call, replay with --pcpu --min-cpu-time=''.");
}

static struct error *merge(void)
{
	int64_t start_ns = clock_now_ns();
	AUTO(output) *output = NULL;
	TRY(output_open(out_path, &output));
	AUTO(progress) *progress = progress_create("merge", false);
	struct apitrace_merge_options options = { .progress = progress };
	struct apitrace_merge_result result;
	struct error *err = apitrace_merge(gpu_path, cpu_path, output, &options, &result);
	if (!err)
		err = output_commit(output);
	if (!err)
		show_result(&result, clock_now_ns() - start_ns);
	strlist_deinit(&result.warnings);
	return err;
}

int main(int argc, char **argv)
{
	struct operands operands = { 0 };
	int status;
	if (flags_parse(&program, argc, argv, &operands, &status)) {
		interrupt_catch_all();
		struct error *err = check_usage(&operands.words);
		status = program_finish(&program, err ? err : merge());
	}
	strlist_deinit(&operands.words);
	return status;
}
