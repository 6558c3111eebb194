#include "chromeos/device_info.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/thread.h"
#include "chromeos/records/system.h"
#include "chromeos/uploaded.h"
#include "config/defaults.h"
#include "io/output.h"

/* In the order in which they are settled: a parent's id goes into its guest's record. */
enum record_role {
	ROLE_MACHINE,
	ROLE_PARENT,
	ROLE_SOFTWARE,
	ROLE_COUNT,
};

struct record_file {
	char *path; /* NULL if this record is not wanted */
	struct json_object *record;
	bool is_repeat;	       /* an earlier device on the same machine gave this file */
	struct output *output; /* the new content, if it has any */
};

struct survey {
	const struct device_config *device;
	struct record_file files[ROLE_COUNT];
	struct error *err;
};

struct survey_set {
	const struct device_info_config *config;
	struct payload *program; /* to upload, or NULL */
	struct survey surveys[CONFIG_MAX_DEVICES];
	size_t count;
};

static void tool_deinit(struct survey_set *tool)
{
	for (size_t i = 0; i < tool->count; i++) {
		for (enum record_role role = 0; role < ROLE_COUNT; role++) {
			struct record_file *file = &tool->surveys[i].files[role];
			free(file->path);
			json_object_put(file->record);
			output_destroy(file->output);
		}
		error_destroy(tool->surveys[i].err);
	}
	payload_destroy(tool->program);
}

static enum record_type type_of(enum record_role role)
{
	return role == ROLE_MACHINE ? RECORD_MACHINE : RECORD_SOFTWARE;
}

static char *file_path(const struct survey_set *tool, const char *kind, const char *name)
{
	AUTO_FREE char *base = xasprintf("%s_%s.json", kind, name);
	return path_join(tool->config->output_dir, base);
}

/* The first file of @tool that has the path of @file; that may be @file itself. */
static struct record_file *first_with_path(struct survey_set *tool, struct record_file *file)
{
	for (size_t i = 0; i < tool->count; i++) {
		for (enum record_role role = 0; role < ROLE_COUNT; role++) {
			struct record_file *other = &tool->surveys[i].files[role];
			if (other->path && !strcmp(other->path, file->path))
				return other;
		}
	}
	return file;
}

static struct error *plan_device(struct survey_set *tool, const struct device_config *device)
{
	const char *name = device->device.name;
	if (!name || strchr(name, '/'))
		return error_new("%s.Device.name %s", device->section,
				 name ? "is part of file names, and cannot hold a \"/\""
				      : "is missing");
	struct survey *survey = &tool->surveys[tool->count++];
	survey->device = device;
	if (tool->config->machine.enabled)
		survey->files[ROLE_MACHINE].path = file_path(tool, "machine_info", name);
	if (!tool->config->software.enabled)
		return NULL;
	if (tool->config->software.also_on_parent && device->profile.tunnel)
		survey->files[ROLE_PARENT].path = file_path(tool, "software_info_host", name);
	AUTO_FREE char *kind = xasprintf("software_info_%s", device->device.exec_env);
	struct record_file *own = &survey->files[ROLE_SOFTWARE];
	own->path = file_path(tool, kind, name);

	/* Only a host may repeat: as a device, and as its guest's parent. */
	const struct record_file *first = first_with_path(tool, own);
	if (first != own && (device->profile.tunnel || strcmp(device->device.exec_env, "host")))
		return error_new(
			"%s: two systems would be written to %s: give each its own execEnv or name",
			device->section, own->path);
	return NULL;
}

static struct error *plan(struct survey_set *tool, const struct config *config)
{
	if (!tool->config->machine.enabled && !tool->config->software.enabled)
		return error_new(
			"neither DeviceInfoTool.machine.enabled nor DeviceInfoTool.software.enabled is true");
	if (tool->config->owner)
		TRY(error_prefix(machine_check_owner(tool->config->owner), "DeviceInfoTool.owner"));
	for (size_t i = 0; i < CONFIG_MAX_DEVICES; i++) {
		const struct device_config *device = config->devices[i];
		if (device && device->device.exec_env)
			TRY(plan_device(tool, device));
		else if (device)
			log_warning("%s has no Device.execEnv, and is skipped", device->section);
	}
	return tool->count
		       ? NULL
		       : error_new("there is no TargetDevice1 or the like with a Device.execEnv");
}

static void list_arguments(const struct device_info_config *config, enum record_type type,
			   const char *id, struct strlist *arguments)
{
	if (type == RECORD_MACHINE)
		strlist_split(arguments, "machine-info -name", " ");
	else if (config->software.skip_packages)
		strlist_split(arguments, "software-info -skip-packages -id", " ");
	else
		strlist_split(arguments, "software-info -id", " ");
	strlist_add(arguments, id);
	if (type == RECORD_MACHINE && config->owner) {
		strlist_add(arguments, "-owner");
		strlist_add(arguments, config->owner);
	}
}

/* A system that records are taken from. */
struct system {
	struct board *board;
	bool refuses_program;
};

static void system_deinit(struct system *system)
{
	board_destroy(system->board);
}

static struct error *describe(const struct survey_set *tool, struct system *system,
			      enum record_type type, const char *id, struct json_object **record)
{
	const struct device_info_config *config = tool->config;
	const char *label = system->board->label;
	log_detail("%s: collecting the %s record", label, record_type_name(type));
	TRY(board_connect(system->board));
	if (tool->program && !system->refuses_program) {
		STRLIST(arguments);
		list_arguments(config, type, id, &arguments);
		AUTO_FREE char *refusal = NULL;
		TRY(uploaded_describe(system->board, tool->program, &arguments, type, record,
				      &refusal));
		if (!refusal)
			return record_id(type, *record)
				       ? NULL
				       : error_new("%s gave a record without an id",
						   config->binary);
		log_warning("%s cannot run %s (%s), and is probed through SSH instead", label,
			    config->binary, refusal);
		system->refuses_program = true;
	}

	STRLIST(warnings);
	struct probe_site site = { .board = system->board, .warnings = &warnings };
	struct software_options options = { .id = id,
					    .skip_packages = config->software.skip_packages };
	TRY(type == RECORD_MACHINE ? machine_describe(&site, id, config->owner, record)
				   : software_describe(&site, &options, record));
	for (size_t i = 0; i < warnings.count; i++)
		log_warning("%s: %s", label, warnings.items[i]);
	return NULL;
}

static struct error *collect(const struct survey_set *tool, struct survey *survey)
{
	const struct device_config *device = survey->device;
	CLEANUP(system_deinit) struct system host = { 0 };
	CLEANUP(system_deinit) struct system guest = { 0 };
	TRY(board_create_host(device, &host.board));
	if (device->profile.tunnel)
		TRY(board_create(device, &guest.board));
	AUTO_FREE char *id = NULL;
	TRY(record_new_id(&id));
	AUTO_FREE char *parent_id = xasprintf("%s_host", id);

	const char *ids[ROLE_COUNT] = { device->device.name, parent_id, id };
	for (enum record_role role = 0; role < ROLE_COUNT; role++) {
		struct system *system = role == ROLE_SOFTWARE && guest.board ? &guest : &host;
		if (survey->files[role].path)
			TRY(describe(tool, system, type_of(role), ids[role],
				     &survey->files[role].record));
	}
	return NULL;
}

static void collect_task(void *context, size_t index)
{
	struct survey_set *tool = context;
	struct survey *survey = &tool->surveys[index];
	survey->err = error_prefix(collect(tool, survey), "%s", survey->device->device.name);
}

static bool is_same(enum record_type type, struct json_object *a, struct json_object *b)
{
	AUTO(json_object) *substance_a = record_substance(type, a);
	AUTO(json_object) *substance_b = record_substance(type, b);
	return json_object_equal(substance_a, substance_b);
}

/* Leaves in @file the record that it ends up with, and drafts the new content if that is needed. */
static struct error *settle(struct survey_set *tool, struct record_file *file,
			    enum record_type type)
{
	const struct record_file *first = first_with_path(tool, file);
	AUTO(json_object) *old = NULL;
	STRLIST(warnings);
	file->is_repeat = first != file;
	if (file->is_repeat)
		old = json_object_get(first->record);
	else if (path_exists(file->path))
		TRY(error_append(record_read(file->path, type, &warnings, &old),
				 "; mend it or remove it"));

	bool same = old && record_id(type, old) && is_same(type, old, file->record);
	if (file->is_repeat && !same)
		log_warning("%s: devices of this name disagree, and the first one's record is kept",
			    file->path);
	if (same || file->is_repeat) {
		json_object_put(file->record);
		file->record = TAKE(old);
		return NULL;
	}
	TRY(record_normalise(type, &file->record));
	AUTO_FREE char *text = jsonfile_format(file->record);
	TRY(output_open(file->path, &file->output));
	TRY(output_write(file->output, text, strlen(text)));
	return output_sync(file->output);
}

static struct error *settle_step(struct survey_set *tool, struct survey *survey,
				 enum record_role role)
{
	struct json_object *parent = survey->files[ROLE_PARENT].record;
	if (role == ROLE_SOFTWARE && parent)
		record_set_id(survey->files[role].record, "parent",
			      record_id(RECORD_SOFTWARE, parent));
	return settle(tool, &survey->files[role], type_of(role));
}

static struct error *commit_step(struct survey_set *tool, struct survey *survey,
				 enum record_role role)
{
	(void)tool;
	struct record_file *file = &survey->files[role];
	if (file->output)
		TRY(output_commit(file->output));
	log_result("%s %s", file->output ? "Wrote" : "Unchanged:", file->path);
	return NULL;
}

static struct error *upload_step(struct survey_set *tool, struct survey *survey,
				 enum record_role role)
{
	const struct device_info_config *config = tool->config;
	const struct record_config *wish =
		role == ROLE_MACHINE ? &config->machine : &config->software;
	if (strcmp(text_or(wish->upload_to_db, "no"), "yes"))
		return NULL;
	const char *path = survey->files[role].path;
	const char *uploader = text_or(config->upload_script, DEFAULT_UPLOAD_SCRIPT);
	AUTO_FREE char *operand = xasprintf("%s%s", *path == '-' ? "./" : "", path);
	const char *words[] = {
		"exec", uploader, "--deduplicate", "--message", record_type_name(type_of(role)),
		operand
	};
	STRBUF(script);
	shell_add_words(&script, (char *const *)words, ARRAY_SIZE(words));
	AUTO(board) *here = board_create_local();
	COMMAND(command, .script = script.data);
	struct error *err = command_run(here, &command);
	if (command.output.length)
		log_note("%s", text_trim(command.output.data));
	if (err)
		return error_prefix(err, "%s could not upload %s", uploader, path);
	if (command.errors.length)
		log_note("%s", text_trim(command.errors.data));
	log_result("Uploaded %s", path);
	return NULL;
}

static struct error *for_each_file(struct survey_set *tool,
				   struct error *(*step)(struct survey_set *, struct survey *,
							 enum record_role))
{
	for (struct survey *survey = tool->surveys; survey < tool->surveys + tool->count; survey++)
		for (enum record_role role = 0; role < ROLE_COUNT; role++)
			if (survey->files[role].path && !survey->files[role].is_repeat)
				TRY(step(tool, survey, role));
	return NULL;
}

struct error *device_info_run(const struct config *config)
{
	CLEANUP(tool_deinit) struct survey_set tool = { .config = &config->device_info };
	TRY(error_prefix(plan(&tool, config), "%s", config->path));
	for (size_t i = 0; i < tool.count; i++)
		TRY(config_check_device(config, tool.surveys[i].device));
	if (tool.config->binary)
		TRY(error_prefix(payload_open(tool.config->binary, &tool.program),
				 "DeviceInfoTool.getDeviceInfoBinPath"));
	if (tool.config->output_dir)
		TRY(path_make_dirs(tool.config->output_dir));

	thread_each(tool.count, collect_task, &tool);
	TRY(interrupt_check());
	size_t failures = 0;
	for (size_t i = 0; i < tool.count; i++)
		failures += log_error(TAKE(tool.surveys[i].err));
	if (failures)
		return error_new(
			"%zu of %zu devices could not be described, so no file was changed",
			failures, tool.count);

	TRY(for_each_file(&tool, settle_step));
	TRY(for_each_file(&tool, commit_step));
	return for_each_file(&tool, upload_step);
}
