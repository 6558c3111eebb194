#include "device/hardware.h"

#include "base/shell.h"
#include "base/text.h"
#include "device/processors.h"
#include "device/release.h"
#include "results/hardware.h"

static const char hardware_script[] = {
#include "device/hardware.sh.inc"
};

/* Where a key of the script goes in an item of a list. */
static const struct item_field {
	const char *list, *key, *member;
	double scale; /* 0 for a text */
} item_fields[] = {
	{ "clusters", "related_cpus", "cpus" },
	{ "clusters", "cpuinfo_min_freq", "min_hz", 1e3 },
	{ "clusters", "cpuinfo_max_freq", "max_hz", 1e3 },
	{ "clusters", "scaling_min_freq", "allowed_min_hz", 1e3 },
	{ "clusters", "scaling_max_freq", "allowed_max_hz", 1e3 },
	{ "clusters", "scaling_cur_freq", "current_hz", 1e3 },
	{ "clusters", "scaling_governor", "governor" },
	{ "clusters", "scaling_driver", "driver" },
	{ "gpus", "name", "name" },
	{ "gpus", "device", "device" },
	{ "gpus", "driver", "driver" },
	{ "gpus", "driver_version", "driver_version" },
	{ "gpus", "gt_min_freq_mhz", "allowed_min_hz", 1e6 },
	{ "gpus", "gt_max_freq_mhz", "allowed_max_hz", 1e6 },
	{ "gpus", "min_freq", "allowed_min_hz", 1 },
	{ "gpus", "max_freq", "allowed_max_hz", 1 },
	{ "gpus", "governor", "governor" },
	{ "thermal_zones", "name", "name" },
	{ "thermal_zones", "type", "type" },
	{ "thermal_zones", "temp", "millicelsius", 1 },
	{ "vulkan", "deviceName", "device" },
	{ "vulkan", "apiVersion", "version" },
	{ "vulkan", "driverName", "driver_name" },
	{ "vulkan", "driverVersion", "driver" },
	{ "vulkan", "driverInfo", "driver" }, /* follows, and says more */
};

static void set_number(struct json_object *object, const char *member, const char *text,
		       double scale)
{
	int64_t number;
	if (text && text_to_int(text, &number) && llabs(number / 1000) < 1e15 / scale)
		json_object_object_add(object, member,
				       json_object_new_int64(number * (int64_t)scale));
}

static void add_list(struct json_object *parent, const char *list, const struct findings *findings)
{
	struct json_object *item = NULL;
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *line = &findings->items[i];
		if (!strcmp(line->key, "new"))
			item = strcmp(line->value, list) ? NULL
							 : jsonfile_append_object(parent, list);
		for (size_t j = 0; item && j < ARRAY_SIZE(item_fields); j++) {
			const struct item_field *field = &item_fields[j];
			if (strcmp(field->list, list) || strcmp(field->key, line->key))
				continue;
			if (field->scale)
				set_number(item, field->member, line->value, field->scale);
			else
				jsonfile_set_text(item, field->member, line->value);
		}
	}
}

static void copy_text(struct json_object *object, const char *member,
		      const struct findings *findings, const char *key)
{
	jsonfile_set_text(object, member, findings_text(findings, key));
}

/* A home-built PC has only placeholders where the product's name belongs. */
static char *board_name(const struct findings *findings)
{
	if (findings_text(findings, "model"))
		return xstrdup(findings_text(findings, "model"));
	const char *vendor = findings_text(findings, "sys_vendor");
	const char *name = findings_text(findings, "product_name");
	if (!name || strcasestr(name, "O.E.M.") || !strcmp(name, "System Product Name") ||
	    !strcmp(name, "Default string")) {
		vendor = findings_text(findings, "board_vendor");
		name = findings_text(findings, "board_name");
	}
	return name && vendor ? xasprintf("%s %s", vendor, name) : xstrdup(text_or(name, ""));
}

static void add_system(struct json_object *hardware, const struct findings *findings)
{
	AUTO_FREE char *board = board_name(findings);
	AUTO_FREE char *os = release_value(findings, "os", "PRETTY_NAME");
	copy_text(hardware, "hostname", findings, "hostname");
	jsonfile_set_text(hardware, "board", board);
	jsonfile_set_text(hardware, "os", os);

	struct json_object *kernel = jsonfile_add_object(hardware, "kernel");
	copy_text(kernel, "release", findings, "kernel_release");
	copy_text(kernel, "version", findings, "kernel_version");
	copy_text(kernel, "command_line", findings, "command_line");

	const char *total = text_after(text_or(findings_text(findings, "memory"), ""), "MemTotal:");
	STRLIST(words);
	strlist_split(&words, text_or(total, ""), " \t");
	if (words.count)
		set_number(hardware, "memory_bytes", words.items[0], 1024);
}

/* "0 1 2 3 6" becomes "0-3,6". */
static char *as_ranges(const char *numbers)
{
	STRLIST(words);
	STRBUF(ranges);
	strlist_split(&words, numbers, " ");
	for (size_t first = 0, last = 0; first < words.count; first = ++last) {
		while (last + 1 < words.count && strtoull(words.items[last + 1], NULL, 10) ==
							 strtoull(words.items[last], NULL, 10) + 1)
			last++;
		strbuf_addf(&ranges, "%s%s", first ? "," : "", words.items[first]);
		if (last > first)
			strbuf_addf(&ranges, "-%s", words.items[last]);
	}
	return strbuf_take(&ranges);
}

static void add_cpu(struct json_object *cpu, const struct findings *findings)
{
	CLEANUP(processors_deinit) struct processors processors = processors_read(findings);
	AUTO_FREE char *models = processors_models(&processors);
	copy_text(cpu, "architecture", findings, "architecture");
	jsonfile_set_text(cpu, "model", models);
	if (processors.count)
		json_object_object_add(cpu, "count", json_object_new_int64(processors.count));
	const char *boost = findings_text(findings, "boost");
	const char *no_turbo = findings_text(findings, "no_turbo");
	if (boost || no_turbo)
		json_object_object_add(
			cpu, "boost",
			json_object_new_boolean(boost ? *boost == '1' : *no_turbo == '0'));

	add_list(cpu, "clusters", findings);
	struct json_object *clusters = jsonfile_member(cpu, "clusters");
	for (size_t i = 0; i < jsonfile_length(clusters); i++) {
		struct json_object *cluster = json_object_array_get_idx(clusters, i);
		AUTO_FREE char *cpus = as_ranges(text_or(jsonfile_text(cluster, "cpus"), ""));
		jsonfile_set_text(cluster, "cpus", cpus);
		if (*cpus)
			jsonfile_set_text(
				cluster, "model",
				processors_model_of(&processors, strtoll(cpus, NULL, 10)));
	}
}

/* "4.5 (Compatibility Profile) Mesa 22.3.6", "OpenGL ES 3.2 v1.r32p1": the standard's version,
 * then whatever the driver says of itself. */
static void add_gl_version(struct json_object *gl, const char *text)
{
	const char *end = text + strcspn(text, "0123456789");
	end += strcspn(end, " ");
	if (text_after(end, " (") && strchr(end, ')'))
		end = strchr(end, ')') + 1;
	AUTO_FREE char *version = xstrndup(text, end - text);
	jsonfile_set_text(gl, "version", version);
	jsonfile_set_text(gl, "driver", end + strspn(end, " -"));
}

/* glxinfo's "renderer string" or eglinfo's "core profile renderer". The first of each counts. */
static void add_gl(struct json_object *gl, const struct findings *findings)
{
	FOR_EACH_FINDING(line, findings, "gl") {
		char *name, *value;
		if (!finding_split(line->value, ":", &name, &value) || strstr(name, "shading"))
			continue;
		if (strstr(name, "vendor") && !jsonfile_member(gl, "vendor"))
			jsonfile_set_text(gl, "vendor", value);
		if (strstr(name, "renderer") && !jsonfile_member(gl, "renderer"))
			jsonfile_set_text(gl, "renderer", value);
		if (strstr(name, "version") && !jsonfile_member(gl, "version"))
			add_gl_version(gl, value);
	}
}

static void add_tools(struct json_object *hardware, const struct findings *findings)
{
	struct json_object *replayer = jsonfile_add_object(hardware, "replayer");
	copy_text(replayer, "path", findings, "replayer_path");
	copy_text(replayer, "version", findings, "replayer_version");
	copy_text(replayer, "sha256", findings, "replayer_sha256");

	const char *answer = findings_text(findings, "ftrace");
	if (!answer || !strchr(answer, ' '))
		return;
	struct json_object *ftrace = jsonfile_add_object(hardware, "ftrace");
	json_object_object_add(ftrace, "usable", json_object_new_boolean(*answer == 'y'));
	jsonfile_set_text(ftrace, "detail", strchr(answer, ' ') + 1);
}

static void drop_empty_objects(struct json_object *hardware)
{
	json_object_object_foreach(hardware, key, member) {
		if (json_object_is_type(member, json_type_object) &&
		    !json_object_object_length(member))
			json_object_object_del(hardware, key);
	}
}

struct error *hardware_describe(const struct probe_site *site,
				const struct hardware_options *options, struct json_object **out)
{
	STRBUF(script);
	shell_assign_path(&script, "replayer", text_or(options->replayer, ""));
	strbuf_adds(&script, "enter_environment() {\n");
	if (options->env)
		shell_export(&script, options->env);
	if (!text_is_empty(options->assignments))
		strbuf_addf(&script, "export %s\n", options->assignments);
	strbuf_addf(&script, ":\n}\n%s", hardware_script);
	FINDINGS(findings);
	TRY(probe_run(site, script.data, &findings));

	struct json_object *hardware = *out = hardware_create();
	add_system(hardware, &findings);
	add_cpu(jsonfile_add_object(hardware, "cpu"), &findings);
	add_list(hardware, "gpus", &findings);
	add_gl(jsonfile_add_object(hardware, "gl"), &findings);
	add_list(hardware, "vulkan", &findings);
	add_list(hardware, "thermal_zones", &findings);
	add_tools(hardware, &findings);
	drop_empty_objects(hardware);
	return NULL;
}
