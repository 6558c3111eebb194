#include "results/hardware.h"

#include "base/strlist.h"
#include "base/text.h"
#include "io/output.h"

#include <math.h>

#define MAX_FILE_BYTES (16 << 20)

enum hardware_reading {
	AS_IS,
	AS_BYTES,
	AS_MEGAHERTZ,
	AS_CELSIUS,
	AS_DIGEST,
};

/* Each row is @member of what @path leads to: an object, or every item of a list. */
static const struct row {
	const char *label, *path, *member;
	enum property_kind kind;
	enum hardware_reading reading;
} rows[] = {
	{ "host name", "", "hostname", PROPERTY_PASSING },
	{ "board", "", "board" },
	{ "GL renderer", "gl", "renderer" },
	{ "GL driver", "gl", "driver", PROPERTY_PRODUCT },
	{ "GL vendor", "gl", "vendor" },
	{ "GL version", "gl", "version" },
	{ "Vulkan device", "vulkan", "device" },
	{ "Vulkan driver", "vulkan", "driver" },
	{ "Vulkan driver name", "vulkan", "driver_name" },
	{ "Vulkan version", "vulkan", "version" },
	{ "GPU", "gpus", "device" },
	{ "GPU kernel driver", "gpus", "driver" },
	{ "GPU kernel driver version", "gpus", "driver_version" },
	{ "GPU governor", "gpus", "governor" },
	{ "GPU lower limit", "gpus", "allowed_min_hz", .reading = AS_MEGAHERTZ },
	{ "GPU upper limit", "gpus", "allowed_max_hz", .reading = AS_MEGAHERTZ },
	{ "processor", "cpu", "model" },
	{ "architecture", "cpu", "architecture" },
	{ "CPUs", "cpu", "count" },
	{ "clusters", "cpu.clusters", "cpus" },
	{ "governor", "cpu.clusters", "governor" },
	{ "cpufreq driver", "cpu.clusters", "driver" },
	{ "CPU lowest", "cpu.clusters", "min_hz", .reading = AS_MEGAHERTZ },
	{ "CPU highest", "cpu.clusters", "max_hz", .reading = AS_MEGAHERTZ },
	{ "CPU lower limit", "cpu.clusters", "allowed_min_hz", .reading = AS_MEGAHERTZ },
	{ "CPU upper limit", "cpu.clusters", "allowed_max_hz", .reading = AS_MEGAHERTZ },
	{ "CPU now", "cpu.clusters", "current_hz", PROPERTY_PASSING, AS_MEGAHERTZ },
	{ "CPU boost", "cpu", "boost" },
	{ "memory", "", "memory_bytes", .reading = AS_BYTES },
	{ "thermal zones", "thermal_zones", "type" },
	{ "temperatures", "thermal_zones", "millicelsius", PROPERTY_PASSING, AS_CELSIUS },
	{ "OS", "", "os" },
	{ "kernel", "kernel", "release" },
	{ "kernel build", "kernel", "version" },
	{ "kernel command line", "kernel", "command_line", PROPERTY_WORDS },
	{ "replayer", "replayer", "path" },
	{ "replayer version", "replayer", "version" },
	{ "replayer SHA-256", "replayer", "sha256", .reading = AS_DIGEST },
	{ "ftrace usable", "ftrace", "usable" },
	{ "ftrace detail", "ftrace", "detail", PROPERTY_PASSING },
};

struct json_object *hardware_create(void)
{
	struct json_object *hardware = json_object_new_object();
	jsonfile_set_text(hardware, "format", HARDWARE_FORMAT);
	json_object_object_add(hardware, "version", json_object_new_int(HARDWARE_VERSION));
	return hardware;
}

bool hardware_is_description(struct json_object *json)
{
	return !strcmp(text_or(jsonfile_text(json, "format"), ""), HARDWARE_FORMAT);
}

struct error *hardware_read(const char *path, struct json_object **out)
{
	AUTO(json_object) *json = NULL;
	TRY(jsonfile_read(path, MAX_FILE_BYTES, &json));
	int version = json_object_get_int(jsonfile_member(json, "version"));
	if (!hardware_is_description(json) || version < 1)
		return error_new("%s: not a hardware description", path);
	if (version > HARDWARE_VERSION)
		return error_new(
			"%s: version %d of the hardware description needs a newer boardprof", path,
			version);
	*out = TAKE(json);
	return NULL;
}

struct error *hardware_write(const char *path, struct json_object *hardware)
{
	AUTO_FREE char *text = jsonfile_format(hardware);
	return output_save(path, text, strlen(text));
}

static void add_value(struct strlist *values, struct json_object *value,
		      enum hardware_reading reading)
{
	double number = json_object_get_double(value);
	bool is_number = json_object_is_type(value, json_type_int) ||
			 (json_object_is_type(value, json_type_double) && isfinite(number));
	if (!value)
		strlist_add(values, "n/a");
	else if (json_object_is_type(value, json_type_boolean))
		strlist_add(values, number ? "yes" : "no");
	else if (!is_number)
		strlist_addf(values, "%.*s", reading == AS_DIGEST ? 12 : -1,
			     json_object_get_string(value));
	else if (reading == AS_BYTES)
		strlist_add(values, text_bytes(number).text);
	else if (reading == AS_MEGAHERTZ)
		strlist_addf(values, "%.0f MHz", number / 1e6);
	else if (reading == AS_CELSIUS)
		strlist_addf(values, "%.1f C", number / 1e3);
	else
		strlist_addf(values, "%.15g", number);
}

/* Items that all agree give their one value. Otherwise neighbours that agree are counted. */
static char *join_values(const struct strlist *values)
{
	STRBUF(text);
	for (size_t first = 0, end = 0; first < values->count; first = end) {
		while (end < values->count && !strcmp(values->items[first], values->items[end]))
			end++;
		strbuf_addf(&text, "%s%s", first ? ", " : "", values->items[first]);
		if (end - first > 1 && end - first < values->count)
			strbuf_addf(&text, " (x%zu)", end - first);
	}
	return strbuf_take(&text);
}

static void list_row(struct json_object *holder, const struct row *row,
		     struct properties *properties)
{
	STRLIST(steps);
	strlist_split(&steps, row->path, ".");
	for (size_t i = 0; i < steps.count; i++)
		holder = jsonfile_member(holder, steps.items[i]);

	STRLIST(values);
	bool any = false;
	size_t length = jsonfile_length(holder);
	for (size_t i = 0; i < MAX(length, 1); i++) {
		struct json_object *item = length ? json_object_array_get_idx(holder, i) : holder;
		struct json_object *value = jsonfile_member(item, row->member);
		any |= value != NULL;
		add_value(&values, value, row->reading);
	}
	AUTO_FREE char *text = join_values(&values);
	if (any)
		properties_add(properties, row->label, text, row->kind);
}

void hardware_list(struct json_object *hardware, struct properties *properties)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		list_row(hardware, &rows[i], properties);
}

char *hardware_changes(struct json_object *before, struct json_object *after, size_t most)
{
	PROPERTIES(a);
	PROPERTIES(b);
	hardware_list(before, &a);
	hardware_list(after, &b);
	AUTO_FREE struct change *changes = NULL;
	size_t count = properties_compare(&a, &b, &changes);
	STRBUF(text);
	for (size_t i = 0; i < MIN(count, most); i++) {
		AUTO_FREE char *phrase = change_phrase(&changes[i]);
		strbuf_addf(&text, "%s%s", i ? "; " : "", phrase);
	}
	if (count > most)
		strbuf_addf(&text, "; and %zu more", count - most);
	return count ? strbuf_take(&text) : NULL;
}
