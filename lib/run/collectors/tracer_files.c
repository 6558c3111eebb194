#include "run/collectors/tracer_files.h"

#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/tracer_file/reader.h"
#include "run/collectors/process_window.h"

#include <inttypes.h>

#define DIRECTORY "tracer"
#define OUTPUT_NAME "trace"
#define SUFFIX ".bpt"
/* Each is an open draft until the run is stored. */
#define MAX_FILES 400

struct error *tracer_files_prepare(struct run *run)
{
	AUTO_FREE char *output = xasprintf("BOARDPROF_OUTPUT=%s/" DIRECTORY "/" OUTPUT_NAME,
					   run->side->testbed->lease->work_dir);
	if (strlist_has(&run->env, output))
		return NULL;
	strlist_add(&run->env, output);
	/* Without keep, programs that run one after another would each replace the last's file. */
	strlist_addf(&run->env, "BOARDPROF_OPTIONS=%s,keep=1",
		     text_or(env_value(&run->env, "BOARDPROF_OPTIONS"), ""));
	TRY(run_make_directory(run, DIRECTORY));
	return process_window_open(run, output + strlen("BOARDPROF_OUTPUT="));
}

static bool is_trace(const struct artifact *artifact)
{
	return artifact->kind == ARTIFACT_CAPTURE && text_ends_with(artifact->suffix, SUFFIX);
}

struct error *tracer_files_expect(struct run *run)
{
	for (size_t i = 0; i < run->artifact_count; i++)
		if (is_trace(&run->artifacts[i]))
			return NULL;
	TRY(process_window_close(run));
	STRLIST(names);
	TRY(run_list_directory(run, DIRECTORY, &names));
	if (names.count > MAX_FILES)
		strlist_addf(&run->record.flags, "lost files: only %d of %zu traces were fetched",
			     MAX_FILES, names.count);
	for (size_t i = 0; i < MIN(names.count, MAX_FILES); i++) {
		const char *ending = text_after(names.items[i], OUTPUT_NAME);
		if (!ending || ending[strspn(ending, ".-pr0123456789")])
			continue;
		AUTO_FREE char *name = path_join(DIRECTORY, names.items[i]);
		AUTO_FREE char *suffix = xasprintf("%s" SUFFIX, ending);
		TRY(run_expect_file(run, name, suffix, ARTIFACT_CAPTURE));
	}
	return NULL;
}

struct file_tally {
	const char *producer;
	size_t files, unclosed;
	uint64_t events, lost;
};

static struct error *tally_file(struct file_tally *tally, const char *path)
{
	AUTO(input) *input = NULL;
	TRY(input_open_binary(path, path, &input));
	AUTO(tracer_reader) *reader = NULL;
	TRY(tracer_reader_open(input, &reader));
	if (strcmp(tracer_reader_process(reader)->producer, tally->producer) != 0)
		return NULL;
	const struct tracer_record *record;
	do
		TRY(tracer_reader_next(reader, &record));
	while (record);
	const struct tracer_totals *totals = tracer_reader_totals(reader);
	tally->files++;
	tally->unclosed += totals->ending == TRACER_CUT;
	tally->events += totals->events;
	tally->lost += totals->lost;
	return NULL;
}

struct error *tracer_files_digest(struct run *run, const char *producer, size_t *file_count,
				  uint64_t *event_count)
{
	struct file_tally tally = { producer };
	for (struct artifact *file = run->artifacts; file < run->artifacts + run->artifact_count;
	     file++) {
		if (!is_trace(file))
			continue;
		AUTO(error) *err = tally_file(&tally, output_draft_path(file->download.output));
		if (!err)
			continue;
		if (err->kind == ERROR_INTERRUPTED)
			return TAKE(err);
		file->kind = file->download.size ? ARTIFACT_ATTACHMENT : ARTIFACT_SCRATCH;
		strlist_addf(
			&run->record.flags,
			"lost files: %s is %s; is the disk of the board's targetTraceDir full?",
			file->download.title, file->download.size ? "damaged" : "empty");
	}
	if (tally.lost)
		strlist_addf(&run->record.flags,
			     "lost events: %" PRIu64 " of %" PRIu64
			     " did not fit the tracer's rings; "
			     "raise ring_bytes in BOARDPROF_OPTIONS",
			     tally.lost, tally.lost + tally.events);
	if (tally.unclosed)
		log_warning(
			"%s: %zu of %zu traces were not closed, and lack their last events: the "
			"program was ended by a signal, or the disk was full",
			run->side->name, tally.unclosed, tally.files);
	*file_count = tally.files;
	*event_count = tally.events;
	return NULL;
}
