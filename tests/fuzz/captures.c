/* Targets for what analyze and merge read. */
#include "fuzz.h"

#include "base/path.h"
#include "base/text.h"
#include "console/complete.h"
#include "console/session.h"
#include "formats/apitrace/load.h"
#include "formats/apitrace/merge.h"
#include "formats/perf_data/perf_data.h"
#include "io/input_chunks.h"
#include "model/summary.h"
#include "results/manifest.h"

#define MAX_UNPACKED_BYTES (4 << 20)

static const char *const part_paths[MAX_PARTS] = { FILES "/a", FILES "/b", FILES "/c", FILES "/d" };

static struct error *analyse(const struct strlist *paths, struct sample *sample)
{
	AUTO(session) *session = NULL;
	TRY(session_open(paths, &session));
	session->skip_check = seeded_below(&sample->seed, 2);
	const struct operand *first = session->workspace.operands;
	for (size_t i = 0; i < first->count; i++) {
		AUTO(summary) *summary = NULL;
		error_destroy(capture_summarise(first->captures[i], &summary));
	}
	TRY(session_load(session));
	fuzz_commands(session, sample);
	return NULL;
}

/* Content picks the reader. Left free, a search soon spends most of its time in the others. */
static struct error *check_format(const struct target *target, const char *path)
{
	AUTO(input) *input = NULL;
	TRY(input_open(path, &input));
	const struct format *format = format_recognise(input);
	return format && (format == target->formats[0] || format == target->formats[1])
		       ? NULL
		       : error_new("not the target's format");
}

/* One capture, or two to compare, of which the second may be of any format. */
static struct error *fuzz_capture(struct sample *sample)
{
	if (sample->count == 1 && !sample->thorough && !seeded_below(&sample->seed, 3)) {
		struct strbuf *twin = &sample->parts[sample->count++];
		strbuf_add(twin, sample->parts[0].data, sample->parts[0].length);
		fuzz_mutate(twin, &sample->seed);
	}
	STRLIST(paths);
	for (size_t i = 0; i < MIN(sample->count, 2); i++)
		strlist_add(&paths, fuzz_save(part_paths[i], &sample->parts[i]));
	TRY(check_format(sample->target, part_paths[0]));
	return analyse(&paths, sample);
}

/* A rotated set, the captures of one run, or several runs. */
static struct error *fuzz_directory(struct sample *sample)
{
	static const char *const paths[MAX_PARTS] = { FILES "/a", FILES "/a.r1", FILES "/a.p2",
						      FILES "/b" };
	for (size_t i = 0; i < sample->count; i++)
		fuzz_save(paths[i], &sample->parts[i]);
	STRLIST(operands);
	strlist_add(&operands, FILES);
	return analyse(&operands, sample);
}

/* A result directory: the manifest, and the files that it calls b, c and d. */
static struct error *fuzz_manifest(struct sample *sample)
{
	fuzz_confine(&sample->parts[0]);
	for (size_t i = 0; i < sample->count; i++)
		fuzz_save(i ? part_paths[i] : FILES "/" MANIFEST_NAME, &sample->parts[i]);
	AUTO(manifest) *manifest = NULL;
	AUTO(manifest) *copy = NULL;
	TRY(manifest_read(FILES, &manifest));
	REQUIRE(!manifest_write(manifest, ".") && !manifest_read(".", &copy));
	REQUIRE(copy->run_count == manifest->run_count);
	STRLIST(operands);
	strlist_add(&operands, FILES);
	return analyse(&operands, sample);
}

static struct error *count_rows(const char *path, uint64_t *rows)
{
	AUTO(input) *input = NULL;
	AUTO(apitrace_profile) *profile = NULL;
	TRY(input_open(path, &input));
	TRY(apitrace_load(input, NULL, &profile));
	*rows = profile->facts.rows;
	return NULL;
}

static struct error *fuzz_merge(struct sample *sample)
{
	const char *gpu = fuzz_save(part_paths[0], &sample->parts[0]);
	const char *cpu = fuzz_save(part_paths[1], &sample->parts[1]);
	AUTO(output) *output = NULL;
	REQUIRE(!output_open("merged", &output));
	struct apitrace_merge_options options = { .allow_unmeasured = sample->seed & 1 };
	struct apitrace_merge_result result;
	struct error *err = apitrace_merge(gpu, cpu, output, &options, &result);
	strlist_deinit(&result.warnings);
	TRY(err);
	REQUIRE(!output_commit(output));

	uint64_t gpu_rows, cpu_rows, rows;
	TRY(count_rows(gpu, &gpu_rows));
	TRY(count_rows(cpu, &cpu_rows));
	REQUIRE(gpu_rows == result.paired + result.gpu_only);
	REQUIRE(cpu_rows == result.paired + result.cpu_only);
	TRY(count_rows("merged", &rows));
	REQUIRE(rows == gpu_rows + cpu_rows - result.paired);
	return NULL;
}

/* A recording, and what names it: the binary /b, the kernel's symbols and the map of process 1. */
static struct error *fuzz_symbols(struct sample *sample)
{
	static const char *const paths[MAX_PARTS] = { FILES "/a", FILES "/b", FILES "/kallsyms",
						      FILES "/perf-1.map" };
	for (size_t i = 0; i < sample->count; i++)
		fuzz_save(paths[i], &sample->parts[i]);
	STRLIST(dirs);
	strlist_add(&dirs, FILES);
	AUTO(input) *input = NULL;
	PARTS(parts);
	TRY(input_open(paths[0], &input));
	TRY(perf_data_read(input, &(struct symbol_sources){ &dirs }, &parts));
	const struct stack_facts *facts = &parts.stacks->facts;
	REQUIRE(facts->rooted <= facts->examined && facts->examined <= parts.stacks->samples);
	return NULL;
}

/* Unpacking and decoding, and that chunks of any size add up to the whole. */
static struct error *fuzz_input(struct sample *sample)
{
	const char *path = fuzz_save(part_paths[0], &sample->parts[0]);
	AUTO(input) *input = NULL;
	TRY(input_open(path, &input));
	static char whole[MAX_UNPACKED_BYTES];
	size_t length;
	TRY(input_read(input, whole, sizeof(whole), &length));
	if (length == sizeof(whole))
		return error_new("too long to compare");

	AUTO(input) *again = NULL;
	REQUIRE(!input_open(path, &again));
	size_t chunk_bytes = 1 + length / 64 + seeded_below(&sample->seed, 300);
	AUTO(chunk_reader) *chunks = chunk_reader_create(
		again, &(struct chunk_options){ .threads = 1, .chunk_bytes = chunk_bytes });
	for (size_t done = 0;;) {
		const struct chunk *chunk;
		TRY(chunk_reader_next(chunks, &chunk));
		if (!chunk) {
			REQUIRE(done == length);
			return NULL;
		}
		size_t own = chunk->length - chunk->unterminated;
		REQUIRE(own <= length - done && !memcmp(whole + done, chunk->text, own));
		done += own;
	}
}

/* Each folder of ../fixtures holds the operands of a session, which is loaded once. */
static struct session *fixture(size_t number)
{
	static struct session *sessions[16];
	STRLIST(folders);
	REQUIRE(!path_list("../fixtures", &folders) && folders.count);
	number %= MIN(folders.count, ARRAY_SIZE(sessions));
	if (!sessions[number]) {
		AUTO_FREE char *dir = path_join("../fixtures", folders.items[number]);
		STRLIST(names);
		STRLIST(paths);
		REQUIRE(!path_list(dir, &names));
		for (size_t i = 0; i < names.count; i++)
			strlist_addf(&paths, "%s/%s", dir, names.items[i]);
		REQUIRE(!session_open(&paths, &sessions[number]));
		REQUIRE(!session_load(sessions[number]));
	}
	return sessions[number];
}

/* The first byte picks the session. Each line is completed as by Tab, and run. */
static struct error *fuzz_console(struct sample *sample)
{
	fuzz_confine(&sample->parts[0]);
	const char *text = strbuf_text(&sample->parts[0]);
	struct session *session = fixture((unsigned char)(*text - '0'));
	const struct workspace before = session->workspace;
	STRLIST(lines);
	strlist_split(&lines, text + !!*text, "\n");
	struct error *err = NULL;
	for (size_t i = 0; i < lines.count; i++) {
		CLEANUP(completion_deinit)
		struct completion completion = complete_line(&session->workspace, lines.items[i]);
		REQUIRE(completion.start <= strlen(lines.items[i]));
		err = error_first(err, fuzz_command(session, lines.items[i], &sample->seed));
	}
	session->workspace = before;
	return err;
}

const struct target capture_targets[] = {
	{ "input", fuzz_input },
	{ "apitrace", fuzz_capture, { &apitrace_format } },
	{ "merge", fuzz_merge },
	{ "trace-dat", fuzz_capture, { &ftrace_format } },
	{ "ftrace-text", fuzz_capture, { &ftrace_format } },
	{ "ftrace-layouts", fuzz_capture, { &ftrace_format } },
	{ "systrace", fuzz_capture, { &ftrace_format } },
	{ "chrome", fuzz_capture, { &chrome_format } },
	{ "smt", fuzz_capture, { &chrome_format } },
	{ "mediapipe", fuzz_capture, { &mediapipe_format } },
	{ "mediapipe-text", fuzz_capture, { &mediapipe_format } },
	{ "tracer", fuzz_capture, { &tracer_format } },
	{ "gst-plugin", fuzz_capture, { &gst_plugin_format } },
	{ "gst-log", fuzz_capture, { &gst_log_format } },
	{ "frame-log", fuzz_capture, { &frame_table_format, &frame_json_format } },
	{ "gst-dot", fuzz_capture, { &gst_dot_format } },
	{ "stacks-file", fuzz_capture, { &stacks_file_format } },
	{ "perf-script", fuzz_capture, { &perf_script_format } },
	{ "folded", fuzz_capture, { &folded_format } },
	{ "perf-data", fuzz_capture, { &perf_data_format } },
	{ "symbols", fuzz_symbols },
	{ "directory", fuzz_directory },
	{ "manifest", fuzz_manifest },
	{ "console", fuzz_console },
	{ 0 },
};
