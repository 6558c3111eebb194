#include "results/manifest.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "io/jsonfile.h"
#include "io/output.h"
#include "io/textfile.h"
#include "results/bisection_record.h"
#include "results/fields.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#define FORMAT_NAME "boardprof-results"
#define MANIFEST_MAX_BYTES (256 << 20)

/* The file is written anew once the journal has this share of the runs: so after each of the first
 * so many, and on average each run costs the writing of so many. Later quick runs afford less. */
#define JOURNAL_SHARE 64
#define QUICK_JOURNAL_SHARE 4
#define QUICK_NS NS_PER_S

static const struct field manifest_fields[] = {
	{ FIELD(manifest, written_by), FIELD_TEXT },
	{ FIELD(manifest, created), FIELD_TEXT },
	{ FIELD(manifest, label), FIELD_TEXT },
	{ FIELD(manifest, seed), FIELD_INT },
	{ FIELD(manifest, rounds), FIELD_INT, true },
	{ FIELD(manifest, warmup_rounds), FIELD_INT },
	{ FIELD(manifest, all_workloads), FIELD_INT },
	{ FIELD(manifest, shard), FIELD_INT },
	{ FIELD(manifest, shards), FIELD_INT },
	{ FIELD(manifest, baseline), FIELD_TEXT, true },
	{ FIELD(manifest, metric), FIELD_TEXT },
	{ FIELD(manifest, same_within_pct), FIELD_REAL },
	{ FIELD(manifest, picture_tolerance_pct), FIELD_REAL },
	{ FIELD(manifest, no_check), FIELD_BOOL },
	{ FIELD(manifest, sources), FIELD_TEXTS },
	{ 0 },
};

static const struct field side_fields[] = {
	{ FIELD(side_record, name), FIELD_TEXT, true },
	{ FIELD(side_record, device), FIELD_TEXT },
	{ FIELD(side_record, variant), FIELD_TEXT },
	{ FIELD(side_record, board), FIELD_TEXT },
	{ FIELD(side_record, exec_env), FIELD_TEXT },
	{ FIELD(side_record, swept), FIELD_TEXT },
	{ FIELD(side_record, settings), FIELD_TEXTS },
	{ FIELD(side_record, settings_sha256), FIELD_TEXT },
	{ FIELD(side_record, hardware), FIELD_TEXT },
	{ 0 },
};

static const struct field picture_fields[] = {
	{ FIELD(picture_record, source), FIELD_TEXT, true },
	{ FIELD(picture_record, side), FIELD_TEXT, true },
	{ FIELD(picture_record, frame), FIELD_INT, true },
	{ FIELD(picture_record, file), FIELD_TEXT },
	{ FIELD(picture_record, checksum), FIELD_TEXT },
	{ FIELD(picture_record, unchecked), FIELD_TEXT },
	{ FIELD(picture_record, varies_pct), FIELD_REAL },
	{ 0 },
};

static const struct field run_fields[] = {
	{ FIELD(run_record, workload), FIELD_TEXT, true },
	{ FIELD(run_record, source), FIELD_TEXT, true },
	{ FIELD(run_record, side), FIELD_TEXT, true },
	{ FIELD(run_record, round), FIELD_INT, true },
	{ FIELD(run_record, status), FIELD_TEXT, true },
	{ FIELD(run_record, error), FIELD_TEXT },
	{ FIELD(run_record, failed_by), FIELD_TEXT },
	{ FIELD(run_record, attempts), FIELD_INT },
	{ FIELD(run_record, started), FIELD_TEXT },
	{ FIELD(run_record, captures), FIELD_TEXTS },
	{ FIELD(run_record, attachments), FIELD_TEXTS },
	{ FIELD(run_record, file_bytes), FIELD_READINGS },
	{ FIELD(run_record, metrics), FIELD_READINGS },
	{ FIELD(run_record, higher_is_better), FIELD_TEXTS },
	{ FIELD(run_record, steps), FIELD_READINGS },
	{ FIELD(run_record, timer), FIELD_TEXT },
	{ FIELD(run_record, timer_step_ns), FIELD_INT },
	{ FIELD(run_record, untimed), FIELD_TEXT },
	{ FIELD(run_record, collectors), FIELD_TEXTS },
	{ FIELD(run_record, flags), FIELD_TEXTS },
	{ FIELD(run_record, trace_sha256), FIELD_TEXT },
	{ FIELD(run_record, commands), FIELD_TEXTS },
	{ FIELD(run_record, env), FIELD_TEXTS },
	{ FIELD(run_record, renderer), FIELD_TEXT },
	{ FIELD(run_record, fps), FIELD_REAL },
	{ FIELD(run_record, state_before), FIELD_READINGS },
	{ FIELD(run_record, state_after), FIELD_READINGS },
	{ 0 },
};

void run_record_deinit(struct run_record *run)
{
	fields_free(run_fields, run);
}

bool run_record_is_ok(const struct run_record *run)
{
	return run->status && !strcmp(run->status, "ok");
}

bool run_record_workload_failed(const struct run_record *run)
{
	return !run_record_is_ok(run) && !strcmp(text_or(run->failed_by, ""), FAILED_BY_WORKLOAD);
}

const char *run_record_timer(const struct run_record *run)
{
	/* Version 1 does not say, and had no other. */
	return readings_find(&run->metrics, ELAPSED_METRIC) ? text_or(run->timer, TIMER_SHELL)
							    : NULL;
}

void run_record_add_metric(struct run_record *run, const char *name, double value,
			   enum direction direction)
{
	readings_set(&run->metrics, name, value);
	if (direction == HIGHER_IS_BETTER && !strlist_has(&run->higher_is_better, name))
		strlist_add(&run->higher_is_better, name);
}

struct manifest *manifest_create(void)
{
	return xcalloc(1, sizeof(struct manifest));
}

void manifest_destroy(struct manifest *manifest)
{
	if (!manifest)
		return;
	for (size_t i = 0; i < manifest->side_count; i++)
		fields_free(side_fields, &manifest->sides[i]);
	for (size_t i = 0; i < manifest->run_count; i++)
		run_record_deinit(&manifest->runs[i]);
	for (size_t i = 0; i < manifest->picture_count; i++)
		fields_free(picture_fields, &manifest->pictures[i]);
	free(manifest->pictures);
	looks_deinit(&manifest->looks);
	bisection_record_destroy(manifest->bisection);
	fields_free(manifest_fields, manifest);
	free(manifest->sides);
	free(manifest->runs);
	free(manifest->run_of_key);
	names_deinit(&manifest->run_keys);
	free(manifest);
}

static char *run_key(const char *source, const char *side, int64_t round)
{
	return xasprintf("%" PRId64 " %zu %s%s", round, strlen(text_or(side, "")), side, source);
}

struct run_record *manifest_find_run(const struct manifest *manifest, const char *source,
				     const char *side, int64_t round)
{
	AUTO_FREE char *key = run_key(source, side, round);
	uint32_t id;
	return names_find(&manifest->run_keys, key, strlen(key), &id)
		       ? &manifest->runs[manifest->run_of_key[id]]
		       : NULL;
}

int64_t manifest_trial_rounds(const struct manifest *manifest, const struct trial_record *trial)
{
	int64_t next = trial->last_round ? trial->last_round + 1 : trial->first_round;
	while (!trial->last_round &&
	       manifest_find_run(manifest, trial->source, commit_name(trial->before).text, next) &&
	       manifest_find_run(manifest, trial->source, commit_name(trial->after).text, next))
		next++;
	return next - trial->first_round;
}

bool manifest_has_results(const struct manifest *manifest, bool or_build)
{
	for (size_t i = 0; or_build && manifest->bisection && i < manifest->bisection->build_count;
	     i++)
		if (manifest->bisection->builds[i].files)
			return true;
	return manifest->run_count;
}

void manifest_add_run(struct manifest *manifest, struct run_record *run)
{
	AUTO_FREE char *key = run_key(run->source, run->side, run->round);
	size_t known = manifest->run_keys.count;
	if (names_intern(&manifest->run_keys, key, strlen(key)) == known)
		*ARRAY_PUSH(manifest->run_of_key, known) = manifest->run_count;
	*ARRAY_PUSH(manifest->runs, manifest->run_count) = *run;
	*run = (struct run_record){ 0 };
}

struct error *manifest_write(struct manifest *manifest, const char *dir)
{
	struct json_object *root = json_object_new_object();
	json_object_object_add(root, "format", json_object_new_string(FORMAT_NAME));
	json_object_object_add(root, "version", json_object_new_int(MANIFEST_VERSION));
	fields_to_json(root, manifest_fields, manifest);
	looks_to_json(root, &manifest->looks);
	if (manifest->bisection)
		bisection_record_to_json(jsonfile_add_object(root, "bisection"),
					 manifest->bisection);
	struct json_object *sides = json_object_new_array(), *runs = json_object_new_array();
	for (size_t i = 0; i < manifest->side_count; i++)
		json_object_array_add(sides, fields_to_json(json_object_new_object(), side_fields,
							    &manifest->sides[i]));
	for (size_t i = 0; i < manifest->run_count; i++)
		json_object_array_add(runs, fields_to_json(json_object_new_object(), run_fields,
							   &manifest->runs[i]));
	json_object_object_add(root, "sides", sides);
	for (size_t i = 0; i < manifest->picture_count; i++)
		fields_to_json(jsonfile_append_object(root, "pictures"), picture_fields,
			       &manifest->pictures[i]);
	json_object_object_add(root, "runs", runs);
	AUTO_FREE char *text = jsonfile_format(root);
	json_object_put(root);

	AUTO_FREE char *path = path_join(dir, MANIFEST_NAME);
	AUTO(output) *output = NULL;
	TRY(output_open(path, &output));
	TRY(output_write(output, text, strlen(text)));
	TRY(output_sync(output));
	TRY(output_commit(output));
	manifest->written_count = manifest->run_count;
	AUTO_FREE char *journal = path_join(dir, MANIFEST_JOURNAL_NAME);
	return unlink(journal) && errno != ENOENT ? error_errno("cannot remove %s", journal) : NULL;
}

struct error *manifest_save_run(struct manifest *manifest, const char *dir)
{
	int64_t now_ns = clock_now_ns();
	bool is_quick =
		manifest->run_count > JOURNAL_SHARE && now_ns - manifest->saved_ns < QUICK_NS;
	size_t share = is_quick ? QUICK_JOURNAL_SHARE : JOURNAL_SHARE;
	manifest->saved_ns = now_ns;
	if ((manifest->run_count - manifest->written_count) * share >= manifest->run_count)
		return manifest_write(manifest, dir);
	AUTO(json_object) *run = fields_to_json(json_object_new_object(), run_fields,
						&manifest->runs[manifest->run_count - 1]);
	AUTO_FREE char *path = path_join(dir, MANIFEST_JOURNAL_NAME);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
	if (fd >= 0 &&
	    dprintf(fd, "%s\n", json_object_to_json_string_ext(run, JSON_C_TO_STRING_PLAIN)) > 0 &&
	    !fdatasync(fd))
		return NULL;
	manifest->written_count = 0; /* so that no line follows one that may be torn */
	return error_errno("cannot write %s", path);
}

static void mask(char **text, const struct strlist *env)
{
	AUTO_FREE char *plain = *text;
	*text = plain ? secrets_mask(plain, env) : NULL;
}

/* Version 1 kept secrets, and said who had failed only in the words of the error. */
static void upgrade_from_version_1(struct run_record *run)
{
	static const char *const workload_words[] = {
		"exit status ",	   "timed out after ", "shell was killed", "only a part of it",
		"no frame was",	   " are listed",      "run is not whole", "wrote nothing to",
		" pass rendered ", "its output:",
	};
	AUTO_FREE char *line =
		xstrndup(text_or(run->error, ""), strcspn(text_or(run->error, ""), "\n"));
	bool is_own = false;
	for (size_t i = 0; i < ARRAY_SIZE(workload_words); i++)
		is_own |= strstr(line, workload_words[i]) && run->attempts;
	is_own &= !strstr(line, "setup: ") && !strstr(line, "cleanup: ") &&
		  !strstr(line, "disk is full");
	if (!run_record_is_ok(run) && !run->failed_by)
		run->failed_by = xstrdup(is_own ? FAILED_BY_WORKLOAD : FAILED_BY_BOARD);

	mask(&run->source, NULL);
	mask(&run->error, &run->env);
	for (size_t i = 0; i < run->commands.count; i++)
		mask(&run->commands.items[i], &run->env);
	for (size_t i = 0; i < run->env.count; i++) {
		AUTO_FREE char *plain = run->env.items[i];
		run->env.items[i] = secrets_mask_variable(plain);
	}
}

static struct error *read_run(struct json_object *object, bool may_repeat,
			      struct manifest *manifest)
{
	CLEANUP(run_record_deinit) struct run_record run = { 0 };
	TRY(fields_from_json(object, run_fields, &run));
	if (manifest->version == 1)
		upgrade_from_version_1(&run);
	if (!may_repeat || !manifest_find_run(manifest, run.source, run.side, run.round))
		manifest_add_run(manifest, &run);
	return NULL;
}

/* A run on each line. A crash may have torn the last, or left runs that the file has too. */
static struct error *read_journal(const char *path, char *text, struct manifest *manifest)
{
	size_t number = 1;
	for (char *end; text && (end = strchr(text, '\n')); text = end + 1, number++) {
		*end = '\0';
		AUTO_FREE char *place = xasprintf("%s, line %zu", path, number);
		AUTO(json_object) *run = NULL;
		TRY(jsonfile_parse(place, text, &run));
		TRY(error_prefix(read_run(run, true, manifest), "%s", place));
	}
	return NULL;
}

static struct error *read_root(struct json_object *root, struct manifest *manifest)
{
	const char *format = json_object_get_string(json_object_object_get(root, "format"));
	int version = json_object_get_int(json_object_object_get(root, "version"));
	if (!format || strcmp(format, FORMAT_NAME) || version < 1)
		return error_new("this is not the manifest of a result directory");
	if (version > MANIFEST_VERSION)
		return error_new("version %d is newer than this boardprof reads (%d): upgrade it",
				 version, MANIFEST_VERSION);
	manifest->version = version;
	TRY(fields_from_json(root, manifest_fields, manifest));
	TRY(looks_from_json(root, &manifest->looks));
	if (manifest->looks.count && looks_last_round(&manifest->looks) != manifest->rounds)
		return error_new("looks: expected the last to be after the last round");
	struct json_object *bisection = jsonfile_member(root, "bisection");
	if (bisection)
		TRY(error_prefix(bisection_record_from_json(bisection, &manifest->bisection),
				 "bisection"));
	for (size_t i = 0; i < manifest->sources.count && version == 1; i++)
		mask(&manifest->sources.items[i], NULL);

	struct json_object *sides = json_object_object_get(root, "sides");
	struct json_object *runs = json_object_object_get(root, "runs");
	if (!json_object_is_type(sides, json_type_array) ||
	    !json_object_is_type(runs, json_type_array))
		return error_new("expected the arrays \"sides\" and \"runs\"");
	for (size_t i = 0; i < json_object_array_length(sides); i++) {
		struct side_record *side = ARRAY_PUSH(manifest->sides, manifest->side_count);
		TRY(error_prefix(
			fields_from_json(json_object_array_get_idx(sides, i), side_fields, side),
			"sides[%zu]", i));
	}
	struct json_object *pictures = jsonfile_member(root, "pictures");
	for (size_t i = 0; i < jsonfile_length(pictures); i++)
		TRY(error_prefix(
			fields_from_json(json_object_array_get_idx(pictures, i), picture_fields,
					 ARRAY_PUSH(manifest->pictures, manifest->picture_count)),
			"pictures[%zu]", i));
	for (size_t i = 0; i < json_object_array_length(runs); i++)
		TRY(error_prefix(read_run(json_object_array_get_idx(runs, i), false, manifest),
				 "runs[%zu]", i));
	return NULL;
}

struct error *manifest_read(const char *dir, struct manifest **out)
{
	/* The journal comes first: should harvest remove it meanwhile, the file has its runs. */
	AUTO_FREE char *journal_path = path_join(dir, MANIFEST_JOURNAL_NAME);
	STRBUF(journal);
	AUTO(error) *unread = textfile_read_bytes(journal_path, MANIFEST_MAX_BYTES, &journal);
	if (unread && path_exists(journal_path))
		return TAKE(unread);

	AUTO_FREE char *path = path_join(dir, MANIFEST_NAME);
	AUTO(json_object) *root = NULL;
	TRY(jsonfile_read(path, MANIFEST_MAX_BYTES, &root));
	AUTO(manifest) *manifest = manifest_create();
	TRY(error_prefix(read_root(root, manifest), "%s", path));
	TRY(read_journal(journal_path, journal.data, manifest));
	*out = TAKE(manifest);
	return NULL;
}
