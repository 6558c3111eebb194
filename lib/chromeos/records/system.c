#include "chromeos/records/system.h"

#include "base/text.h"
#include "chromeos/records/packages.h"
#include "device/release.h"

#include <time.h>

#define SHOW_BIOS "show bios /var/log/bios_info.txt\n"

struct release_field {
	const char *field, *variable;
	bool is_number;
};

static const struct release_field chromeos_fields[] = {
	{ "board", "CHROMEOS_RELEASE_BOARD" },
	{ "branchNumber", "CHROMEOS_RELEASE_BRANCH_NUMBER", true },
	{ "builderPath", "CHROMEOS_RELEASE_BUILDER_PATH" },
	{ "buildNumber", "CHROMEOS_RELEASE_BUILD_NUMBER", true },
	{ "buildType", "CHROMEOS_RELEASE_BUILD_TYPE" },
	{ "chromeMilestone", "CHROMEOS_RELEASE_CHROME_MILESTONE", true },
	{ "description", "CHROMEOS_RELEASE_DESCRIPTION" },
	{ "keyset", "CHROMEOS_RELEASE_KEYSET" },
	{ "name", "CHROMEOS_RELEASE_NAME" },
	{ "patchNumber", "CHROMEOS_RELEASE_PATCH_NUMBER" },
	{ "track", "CHROMEOS_RELEASE_TRACK" },
	{ "version", "CHROMEOS_RELEASE_VERSION" },
};

static const struct release_field os_fields[] = {
	{ "buildId", "BUILD_ID" },
	{ "codename", "VERSION_CODENAME" },
	{ "id", "ID" },
	{ "name", "NAME" },
	{ "prettyName", "PRETTY_NAME" },
	{ "versionId", "VERSION_ID" },
	{ "version", "VERSION" },
};

static void add_firmware_value(struct json_object *record, const char *field,
			       const struct findings *findings, const char *key, const char *name)
{
	AUTO_FREE char *value = firmware_value(findings, key, name);
	jsonfile_set_text(record, field, value);
}

/* Adds the message @key if its file exists, and returns how many of the fields that gave. */
static size_t add_release(struct json_object *record, const struct findings *findings,
			  const char *key, const struct release_field *fields, size_t count)
{
	if (!findings_next(findings, key, NULL))
		return 0;
	struct json_object *release = jsonfile_add_object(record, key);
	size_t found = 0;
	for (const struct release_field *field = fields; field < fields + count; field++) {
		AUTO_FREE char *value = release_value(findings, key, field->variable);
		found += value != NULL;
		int64_t number;
		if (!field->is_number)
			jsonfile_set_text(release, field->field, value);
		else if (value && text_to_int(value, &number) && number == (uint32_t)number)
			json_object_object_add(release, field->field,
					       json_object_new_int64(number));
	}
	return found;
}

static struct error *begin_record(const char *id_key, const char *id, struct json_object **out)
{
	AUTO_FREE char *random_id = NULL;
	if (text_is_empty(id))
		TRY(record_new_id(&random_id));
	*out = json_object_new_object();
	record_set_id(*out, id_key, text_or(id, random_id));
	record_set_time(*out, "createTime", time(NULL));
	return NULL;
}

struct error *machine_check_owner(const char *owner)
{
	if (text_is_empty(text_after(owner, "user/")) && text_is_empty(text_after(owner, "lab/")))
		return error_new("the owner must be user/NAME or lab/NAME, not \"%s\"", owner);
	return NULL;
}

struct error *machine_describe(const struct probe_site *site, const char *name, const char *owner,
			       struct json_object **out)
{
	AUTO_FREE char *user = NULL;
	if (text_is_empty(owner))
		TRY(probe_user(site, &user));
	AUTO_FREE char *chosen = user ? xasprintf("user/%s", user) : xstrdup(owner);
	TRY(machine_check_owner(chosen));
	FINDINGS(findings);
	TRY(probe_run(site, SHOW_BIOS, &findings));

	TRY(begin_record("name", name, out));
	jsonfile_set_text(*out, "owner", chosen);
	add_firmware_value(*out, "hwid", &findings, "bios", "hwid");
	return record_normalise(RECORD_MACHINE, out);
}

struct error *software_describe(const struct probe_site *site,
				const struct software_options *options, struct json_object **out)
{
	STRBUF(script);
	strbuf_adds(&script, "show_kernel\nshow_os\nshow chromeos /etc/lsb-release\n" SHOW_BIOS
			     "show ec /var/log/ec_info.txt\n");
	if (!options->skip_packages)
		packages_add_script(&script, options->gentoo_db);
	FINDINGS(findings);
	TRY(probe_run(site, script.data, &findings));

	TRY(begin_record("id", options->id, out));
	packages_add_to_record(&findings, *out);
	jsonfile_set_text(*out, "kernelRelease", findings_text(&findings, "kernel_release"));
	jsonfile_set_text(*out, "kernelVersion", findings_text(&findings, "kernel_version"));
	size_t wanted = ARRAY_SIZE(chromeos_fields);
	size_t found = add_release(*out, &findings, "chromeos", chromeos_fields, wanted);
	if (found && found < wanted)
		strlist_addf(site->warnings,
			     "/etc/lsb-release has only %zu of the %zu CHROMEOS_RELEASE_ values",
			     found, wanted);
	add_release(*out, &findings, "os", os_fields, ARRAY_SIZE(os_fields));
	add_firmware_value(*out, "biosVersion", &findings, "bios", "fwid");
	add_firmware_value(*out, "ecVersion", &findings, "ec", "fw_version");
	return record_normalise(RECORD_SOFTWARE, out);
}
