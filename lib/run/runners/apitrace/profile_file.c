#include "run/runners/apitrace/profile_file.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/secrets.h"
#include "base/shell.h"
#include "base/text.h"
#include "formats/apitrace/merge.h"
#include "io/input_lines.h"
#include "model/apitrace_facts.h"
#include "run/runners/apitrace/replayer.h"

#include <inttypes.h>

static struct pass *find_pass(struct pass *passes, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(text_or(passes[i].kind->name, ""), name) && !passes[i].refusal)
			return &passes[i];
	return NULL;
}

static struct error *copy_rows(const struct pass *pass, struct output *file)
{
	AUTO(input) *input = NULL;
	TRY(input_open(pass_output_path(pass), &input));
	AUTO(line_reader) *lines = line_reader_create(input);
	for (;;) {
		struct line line;
		TRY(line_reader_next(lines, &line));
		if (!line.text)
			return NULL;
		if (text_after(line.text, "Rendered "))
			continue;
		TRY(output_write(file, line.text, line.length));
		TRY(output_write(file, "\n", 1));
	}
}

static struct error *merge_rows(const struct run *run, const struct pass *gpu,
				const struct pass *cpu, struct output *file, struct strlist *notes)
{
	struct progress *progress = run->side->testbed->lease->progress;
	struct apitrace_merge_options options = { .rows_only = true, .allow_unmeasured = true };
	struct apitrace_merge_result result = { 0 };
	progress_end(progress);
	struct error *err = apitrace_merge(pass_output_path(gpu), pass_output_path(cpu), file,
					   &options, &result);
	for (size_t i = 0; i < result.warnings.count; i++) {
		const char *warning = result.warnings.items[i], *rest;
		if ((rest = text_after(warning, pass_output_path(gpu))))
			strlist_addf(notes, "the gpu pass%s", rest);
		else if ((rest = text_after(warning, pass_output_path(cpu))))
			strlist_addf(notes, "the cpu pass%s", rest);
		else
			strlist_add(notes, warning);
	}
	if (result.gpu_only || result.cpu_only)
		strlist_addf(notes, "%" PRIu64 " calls were seen in only one of the passes",
			     result.gpu_only + result.cpu_only);
	strlist_deinit(&result.warnings);
	return error_prefix(err, "merging the passes");
}

/* The Rendered line is that of the first pass, which is the -b run if there is one. */
static struct error *join_passes(const struct run *run, struct pass *passes, size_t count,
				 struct output **file, struct strlist *notes)
{
	const struct pass *cpu = find_pass(passes, count, "cpu"),
			  *gpu = find_pass(passes, count, "gpu");
	const struct pass *profiled = cpu ? cpu : gpu;
	if (!profiled || (profiled == passes && !(cpu && gpu))) {
		*file = TAKE(passes[0].download.output);
		return NULL;
	}
	TRY(run_open_draft(run, file));
	TRY(cpu && gpu ? merge_rows(run, gpu, cpu, *file, notes) : copy_rows(profiled, *file));
	for (size_t i = 0; i < passes[0].findings.totals.count; i++)
		fprintf(output_stream(*file), "%s\n", passes[0].findings.totals.items[i]);
	return NULL;
}

static void add_line(struct strbuf *trailer, const char *key, const char *value)
{
	strbuf_addf(trailer, "%s: ", key);
	for (; *value; value++)
		strbuf_addc(trailer, *value == '\n' || *value == '\r' ? ' ' : *value);
	strbuf_addc(trailer, '\n');
}

static void add_command(struct strbuf *text, const struct strlist *env, const char *line)
{
	for (size_t i = 0; i < env->count; i++) {
		AUTO_FREE char *variable = secrets_mask_variable(env->items[i]);
		const char *value = strchr(variable, '=') + 1;
		strbuf_add(text, variable, value - variable);
		shell_add_word(text, value);
		strbuf_addc(text, ' ');
	}
	AUTO_FREE char *masked = secrets_mask(line, env);
	strbuf_adds(text, masked);
}

static void write_trailer(const struct run *run, const struct pass *passes, size_t count,
			  const struct strlist *notes, struct strbuf *trailer)
{
	const struct side *side = run->side;
	strbuf_adds(trailer, APITRACE_TRAILER_MARK "\n");
	STRBUF(command);
	add_command(&command, &side->env, passes[0].line);
	add_line(trailer, "CMD", command.data);
	strbuf_adds(trailer, replayer_of(run->side)->gl_info);
	if (!text_ends_with(trailer->data, "\n"))
		strbuf_addc(trailer, '\n');

	strbuf_addf(trailer, "FORMAT: %s %d\n", APITRACE_FORMAT_NAME, APITRACE_FORMAT_VERSION);
	add_line(trailer, "TRACE_SHA256", run->record.trace_sha256);
	for (size_t i = 0; i < count; i++) {
		STRBUF(pass);
		strbuf_addf(&pass, "%s %.3f s: ", text_or(passes[i].kind->name, "replay"),
			    (double)passes[i].job.elapsed_ns / NS_PER_S);
		add_command(&pass, &side->env, passes[i].line);
		add_line(trailer, "PASS", pass.data);
	}
	for (size_t i = 0; i < notes->count; i++)
		add_line(trailer, "NOTE", notes->items[i]);
	for (size_t i = 0; i < run->record.flags.count; i++)
		add_line(trailer, "NOTE", run->record.flags.items[i]);
	STRLIST(said);
	strlist_split(&said, strbuf_text(&run->said), "\r\n");
	for (size_t i = 0; i < said.count; i++)
		add_line(trailer, "STDERR", said.items[i]);
	strbuf_adds(trailer, text_or(run->trailer_end, ""));
}

static bool ends_in_newline(const struct output *file)
{
	char last = '\n';
	off_t size = ftello(output_stream(file));
	return !size ||
	       (pread(fileno(output_stream(file)), &last, 1, size - 1) == 1 && last == '\n');
}

struct error *profile_file_make(struct run *run, struct pass *passes, size_t count)
{
	STRLIST(notes);
	AUTO(output) *file = NULL;
	TRY(join_passes(run, passes, count, &file, &notes));
	if (!passes[0].findings.totals.count)
		strlist_add(
			&notes,
			"the output has no Rendered line, so nothing shows that the run was whole");
	for (size_t i = 0; i < notes.count; i++)
		log_warning("%s: %s: %s", run->side->name, run->title, notes.items[i]);

	if (passes[count - 1].refusal) {
		AUTO_FREE char *note = xasprintf(
			"no GPU times, as the replayer refused them (for GLES they need apitrace 13): %s",
			passes[count - 1].refusal);
		testbed_warn_once(run->side->testbed, run->trace->name, note);
		strlist_add(&notes, note);
	}
	if (passes[0].kind->is_profiled)
		strlist_add(
			&notes,
			"the FPS is that of a profiled run, and includes the cost of profiling");
	if (replayer_of(run->side)->display_failed)
		strlist_add(&notes,
			    "the display could not be opened, so the replay ran without one");
	if (run->record.attempts > 1)
		strlist_addf(&notes, "the replay was interrupted and run again: %lld attempts",
			     (long long)run->record.attempts);

	TRY(output_flush(file));
	STRBUF(trailer);
	strbuf_adds(&trailer, ends_in_newline(file) ? "" : "\n");
	write_trailer(run, passes, count, &notes, &trailer);
	TRY(output_write(file, trailer.data, trailer.length));
	strbuf_deinit(&run->said);
	output_destroy(TAKE(passes[0].download.output));
	run_add_artifact(run, ARTIFACT_PROFILE, ".prof", TAKE(file));
	return NULL;
}
