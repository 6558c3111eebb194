#include "compare.h"

#include "base/text.h"
#include "chromeos/records/record.h"
#include "results/hardware.h"

static const struct table_column columns[] = {
	{ "what", "what", UNIT_TEXT },
	{ "a", "A", UNIT_TEXT },
	{ "b", "B", UNIT_TEXT },
	{ 0 },
};
static const struct table_schema schema = { .name = "differences",
					    .columns = columns,
					    .audience = FOR_PROGRAMS };

static struct error *load(const char *path, struct strlist *warnings, const char **kind,
			  struct properties *properties)
{
	AUTO(json_object) *json = NULL;
	if (text_ends_with(path, ".json"))
		TRY(jsonfile_read(path, RECORD_MAX_BYTES, &json));
	AUTO(json_object) *description = NULL;
	if (hardware_is_description(json)) {
		TRY(hardware_read(path, &description));
		*kind = "hardware description";
		hardware_list(description, properties);
		return NULL;
	}
	enum record_type type;
	TRY(record_read_any(path, &type, warnings, &description));
	*kind = record_type_name(type);
	AUTO(json_object) *substance = record_substance(type, description);
	properties_add_json(properties, "", substance);
	return NULL;
}

struct error *descriptions_compare(const char *path_a, const char *path_b, struct strlist *warnings,
				   struct report *report)
{
	PROPERTIES(a);
	PROPERTIES(b);
	const char *kind_a, *kind_b;
	TRY(load(path_a, warnings, &kind_a, &a));
	TRY(load(path_b, warnings, &kind_b, &b));
	if (strcmp(kind_a, kind_b))
		return error_new("%s is a %s, but %s is a %s", path_a, kind_a, path_b, kind_b);

	AUTO_FREE struct change *changes = NULL;
	size_t count = properties_compare(&a, &b, &changes);
	struct table *table = report_table(report, &schema);
	for (const struct change *change = changes; change < changes + count; change++) {
		TABLE_ADD(table, cell_text(change->label), cell_text(change->before),
			  cell_text(change->after));
		AUTO_FREE char *phrase = change_phrase(change);
		report_line(report, "%s", phrase);
	}
	if (!count)
		report_line(report, "No differences.");
	return NULL;
}
