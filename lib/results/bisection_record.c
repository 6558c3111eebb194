#include "results/bisection_record.h"

#include "base/text.h"
#include "results/fields.h"

#include <stdio.h>

static const struct field bisection_fields[] = {
	{ FIELD(bisection_record, range), FIELD_TEXT, true },
	{ FIELD(bisection_record, verdict_trial), FIELD_INT },
	{ 0 },
};

static const struct field line_fields[] = {
	{ FIELD(line_record, merge), FIELD_TEXT },
	{ 0 },
};

static const struct field commit_fields[] = {
	{ FIELD(commit_record, hash), FIELD_TEXT, true },
	{ FIELD(commit_record, subject), FIELD_TEXT, true },
	{ FIELD(commit_record, is_merge), FIELD_BOOL },
	{ 0 },
};

static const struct field build_fields[] = {
	{ FIELD(build_record, commit), FIELD_TEXT, true },
	{ FIELD(build_record, log), FIELD_TEXT },
	{ FIELD(build_record, files), FIELD_TEXT },
	{ FIELD(build_record, sha256), FIELD_TEXT },
	{ FIELD(build_record, error), FIELD_TEXT },
	{ 0 },
};

static const struct field trial_fields[] = {
	{ FIELD(trial_record, source), FIELD_TEXT, true },
	{ FIELD(trial_record, line), FIELD_INT, true },
	{ FIELD(trial_record, before), FIELD_TEXT, true },
	{ FIELD(trial_record, after), FIELD_TEXT, true },
	{ FIELD(trial_record, first_round), FIELD_INT, true },
	{ FIELD(trial_record, last_round), FIELD_INT },
	{ FIELD(trial_record, same_within_pct), FIELD_REAL },
	{ 0 },
};

void line_record_deinit(struct line_record *line)
{
	for (size_t i = 0; i < line->count; i++)
		fields_free(commit_fields, &line->commits[i]);
	fields_free(line_fields, line);
	free(line->commits);
}

void build_record_deinit(struct build_record *build)
{
	fields_free(build_fields, build);
}

void bisection_record_destroy(struct bisection_record *record)
{
	if (!record)
		return;
	for (size_t i = 0; i < record->line_count; i++)
		line_record_deinit(&record->lines[i]);
	for (size_t i = 0; i < record->build_count; i++)
		build_record_deinit(&record->builds[i]);
	for (size_t i = 0; i < record->trial_count; i++)
		fields_free(trial_fields, &record->trials[i]);
	fields_free(bisection_fields, record);
	looks_deinit(&record->looks);
	free(record->lines);
	free(record->builds);
	free(record->trials);
	free(record);
}

struct commit_name commit_name(const char *hash)
{
	struct commit_name name;
	snprintf(name.text, sizeof(name.text), "%.*s", COMMIT_NAME_DIGITS, hash);
	return name;
}

struct build_record *bisection_find_build(const struct bisection_record *record, const char *hash)
{
	for (size_t i = 0; i < record->build_count; i++)
		if (text_after(record->builds[i].commit, hash))
			return &record->builds[i];
	return NULL;
}

size_t line_find_commit(const struct line_record *line, const char *hash)
{
	size_t index = 0;
	while (index < line->count && !text_after(line->commits[index].hash, hash))
		index++;
	return index;
}

void bisection_record_to_json(struct json_object *object, const struct bisection_record *record)
{
	fields_to_json(object, bisection_fields, record);
	looks_to_json(object, &record->looks);
	for (size_t i = 0; i < record->line_count; i++) {
		const struct line_record *line = &record->lines[i];
		struct json_object *json =
			fields_to_json(jsonfile_append_object(object, "lines"), line_fields, line);
		for (size_t j = 0; j < line->count; j++)
			fields_to_json(jsonfile_append_object(json, "commits"), commit_fields,
				       &line->commits[j]);
	}
	for (size_t i = 0; i < record->build_count; i++)
		fields_to_json(jsonfile_append_object(object, "builds"), build_fields,
			       &record->builds[i]);
	for (size_t i = 0; i < record->trial_count; i++)
		fields_to_json(jsonfile_append_object(object, "trials"), trial_fields,
			       &record->trials[i]);
}

/* Hashes name folders, and are given to git. */
static struct error *check_hash(const char *hash)
{
	size_t digits = strspn(hash, "0123456789abcdef");
	return hash[digits] || (digits != 40 && digits != 64)
		       ? error_new("expected the hash of a commit, found \"%.80s\"", hash)
		       : NULL;
}

static struct error *read_line(struct json_object *object, struct line_record *line)
{
	TRY(fields_from_json(object, line_fields, line));
	struct json_object *commits = jsonfile_member(object, "commits");
	if (!jsonfile_length(commits) || jsonfile_length(commits) > BISECTION_MAX_COMMITS + 1)
		return error_new("expected 1 to %d commits", BISECTION_MAX_COMMITS + 1);
	for (size_t i = 0; i < jsonfile_length(commits); i++) {
		struct commit_record *commit = ARRAY_PUSH(line->commits, line->count);
		TRY(error_prefix(fields_from_json(json_object_array_get_idx(commits, i),
						  commit_fields, commit)
					 ?: check_hash(commit->hash),
				 "commits[%zu]", i));
	}
	return NULL;
}

static struct error *read_build(struct json_object *object, struct build_record *build)
{
	TRY(fields_from_json(object, build_fields, build));
	if (!build->error && (!build->files || !build->sha256))
		return error_new("expected files and sha256, or an error");
	return check_hash(build->commit);
}

static struct error *read_trial(struct json_object *object, struct bisection_record *record)
{
	struct trial_record *trial = ARRAY_PUSH(record->trials, record->trial_count);
	TRY(fields_from_json(object, trial_fields, trial));
	TRY(check_hash(trial->before) ?: check_hash(trial->after));
	if (trial->line < 0 || (size_t)trial->line >= record->line_count)
		return error_new("its line is none of the lines");
	const struct line_record *line = &record->lines[trial->line];
	size_t after = line_find_commit(line, trial->after);
	if (after == line->count || line_find_commit(line, trial->before) >= after)
		return error_new("expected two commits of its line, in their order");
	if (trial->first_round < 1 || trial->first_round > INT32_MAX ||
	    (trial->last_round &&
	     (trial->last_round < trial->first_round ||
	      trial->last_round - trial->first_round >= looks_last_round(&record->looks))))
		return error_new("its rounds do not fit the looks");
	return NULL;
}

struct error *bisection_record_from_json(struct json_object *object, struct bisection_record **out)
{
	AUTO(bisection_record) *record = xcalloc(1, sizeof(*record));
	TRY(fields_from_json(object, bisection_fields, record));
	TRY(looks_from_json(object, &record->looks));
	struct json_object *lines = jsonfile_member(object, "lines");
	struct json_object *builds = jsonfile_member(object, "builds");
	struct json_object *trials = jsonfile_member(object, "trials");
	if (!record->looks.count || looks_last_round(&record->looks) > INT32_MAX ||
	    !jsonfile_length(lines))
		return error_new("expected the arrays \"looks\" and \"lines\"");
	for (size_t i = 0; i < jsonfile_length(lines); i++)
		TRY(error_prefix(read_line(json_object_array_get_idx(lines, i),
					   ARRAY_PUSH(record->lines, record->line_count)),
				 "lines[%zu]", i));
	for (size_t i = 0; i < jsonfile_length(builds); i++)
		TRY(error_prefix(read_build(json_object_array_get_idx(builds, i),
					    ARRAY_PUSH(record->builds, record->build_count)),
				 "builds[%zu]", i));
	for (size_t i = 0; i < jsonfile_length(trials); i++)
		TRY(error_prefix(read_trial(json_object_array_get_idx(trials, i), record),
				 "trials[%zu]", i));
	if (record->verdict_trial < 0 || (size_t)record->verdict_trial > record->trial_count)
		return error_new("verdict_trial is none of the trials");
	*out = TAKE(record);
	return NULL;
}
