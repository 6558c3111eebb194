#include "chromeos/records/packages.h"

#include "base/shell.h"
#include "base/text.h"

#include <ctype.h>

static const char packages_script[] = {
#include "chromeos/records/packages.sh.inc"
};

/* Its texts point into the findings, and are NULL where a database does not give them. */
struct package {
	const char *name, *version;
	const char *status, *architecture, *multi_arch; /* dpkg and opkg */
	const char *path, *category, *revision;		/* Gentoo */
};

struct packages {
	struct package *items;
	size_t count;
};

struct package_field {
	const char *name;
	size_t offset;
};

#define FIELD(name, member)                                                                        \
	{                                                                                          \
		name, offsetof(struct package, member)                                             \
	}
static const struct package_field fields[] = {
	FIELD("Package", name),
	FIELD("Version", version),
	FIELD("Status", status),
	FIELD("Architecture", architecture),
	FIELD("Multi-Arch", multi_arch),
	/* license.yaml */
	FIELD("category", category),
	FIELD("name", name),
	FIELD("version", version),
	FIELD("revision", revision),
};

void packages_add_script(struct strbuf *script, const char *gentoo_db)
{
	/* The usual place always means the image's own. */
	bool is_usual = gentoo_db && !strcmp(gentoo_db, "/var/db/pkg");
	shell_assign(script, "gentoo_db", is_usual ? NULL : gentoo_db);
	strbuf_adds(script, packages_script);
}

static void set_field(struct package *package, const char *name, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!strcmp(name, fields[i].name))
			memcpy((char *)package + fields[i].offset, &value, sizeof(value));
}

static void add_package(struct json_object *record, const char *name, const char *version)
{
	struct json_object *package = jsonfile_append_object(record, "packages");
	jsonfile_set_text(package, "name", name);
	jsonfile_set_text(package, "version", version);
}

static void sort(struct packages *packages, int (*compare)(const void *, const void *))
{
	if (packages->count)
		qsort(packages->items, packages->count, sizeof(*packages->items), compare);
}

static int compare_texts(const char *a, const char *b)
{
	return strcmp(text_or(a, ""), text_or(b, ""));
}

static int by_name(const void *first, const void *second)
{
	const struct package *a = first, *b = second;
	int order = compare_texts(a->name, b->name);
	if (!order)
		order = compare_texts(a->architecture, b->architecture);
	return order ? order : compare_texts(a->version, b->version);
}

static struct packages read_stanzas(const struct findings *findings, const char *key)
{
	struct packages packages = { 0 };
	struct package *package = NULL;
	FOR_EACH_FINDING(line, findings, key) {
		char *name, *value;
		if (!finding_split(line->value, ":", &name, &value)) {
			package = NULL;
			continue;
		}
		if (!package)
			package = ARRAY_PUSH(packages.items, packages.count);
		set_field(package, name, value);
	}
	sort(&packages, by_name);
	return packages;
}

/* The rule of dpkg-query's ${binary:Package}. */
static bool needs_architecture(const struct package *package, const char *native)
{
	if (!package->architecture)
		return false;
	return !compare_texts(package->multi_arch, "same") ||
	       (native && strcmp(package->architecture, native) &&
		strcmp(package->architecture, "all"));
}

static void add_stanzas(const struct findings *findings, const char *key,
			struct json_object *record)
{
	struct packages packages = read_stanzas(findings, key);
	const char *native = NULL;
	for (size_t i = 0; i < packages.count; i++)
		if (!strcmp(key, "dpkg") && !compare_texts(packages.items[i].name, "dpkg"))
			native = packages.items[i].architecture;
	for (size_t i = 0; i < packages.count; i++) {
		const struct package *package = &packages.items[i];
		if (!package->name ||
		    text_ends_with(text_or(package->status, ""), " not-installed"))
			continue;
		AUTO_FREE char *name =
			needs_architecture(package, native)
				? xasprintf("%s:%s", package->name, package->architecture)
				: xstrdup(package->name);
		add_package(record, name, package->version);
	}
	free(packages.items);
}

/* As a walk of the tree meets them: the end of a directory's name comes before any letter. */
static int by_path(const void *first, const void *second)
{
	const char *a = ((const struct package *)first)->path;
	const char *b = ((const struct package *)second)->path;
	for (; *a && *a == *b; a++)
		b++;
	return (*a == '/' ? 1 : (unsigned char)*a) - (*b == '/' ? 1 : (unsigned char)*b);
}

/* "./media-libs/mesa-23.1.0-r2/". No name ends in a hyphen and what could be a version. */
static void read_gentoo_directory(char *path, struct arena *arena, struct packages *packages)
{
	char *name = arena_strdup(arena, path + strlen("./"));
	const char *category = strsep(&name, "/");
	if (!name || *name == '-' || *name == '.') /* a merge that is under way */
		return;
	char *hyphen = strchrnul(name, '/');
	*hyphen = '\0';
	while (hyphen > name && !(*hyphen == '-' && isdigit((unsigned char)hyphen[1])))
		hyphen--;
	if (hyphen == name)
		return;
	*hyphen = '\0';
	*ARRAY_PUSH(packages->items, packages->count) = (struct package){
		.path = path, .category = category, .name = name, .version = hyphen + 1
	};
}

/* "./PATH/license.yaml:- !!python/tuple [name, !!python/unicode 'mesa']" */
static void read_license_line(char *line, char *mark, struct packages *packages)
{
	*mark = '\0';
	char *name, *value;
	if (!finding_split(strchr(mark + 1, '[') + 1, ",", &name, &value))
		return;
	if (text_ends_with(value, "]"))
		value[strlen(value) - 1] = '\0';
	if (text_after(value, "!!python/unicode "))
		value = strchr(value, ' ');
	if (!packages->count || strcmp(packages->items[packages->count - 1].path, line))
		ARRAY_PUSH(packages->items, packages->count)->path = line;
	if (strcmp(value, "null"))
		set_field(&packages->items[packages->count - 1], name, finding_unquote(value));
}

static void add_gentoo(const struct findings *findings, struct json_object *record)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct packages packages = { 0 };
	FOR_EACH_FINDING(line, findings, "gentoo") {
		char *mark = strstr(line->value, ":- !!python/tuple [");
		if (mark)
			read_license_line(line->value, mark, &packages);
		else if (text_after(line->value, "./"))
			read_gentoo_directory(line->value, &arena, &packages);
	}
	sort(&packages, by_path);
	for (size_t i = 0; i < packages.count; i++) {
		const struct package *package = &packages.items[i];
		const char *version = text_or(package->version, "");
		if (!text_is_empty(package->revision))
			version = arena_printf(&arena, "%s-r%s", version, package->revision);
		if (package->name)
			add_package(record,
				    arena_printf(&arena, "%s/%s", text_or(package->category, ""),
						 package->name),
				    version);
	}
	free(packages.items);
}

void packages_add_to_record(const struct findings *findings, struct json_object *record)
{
	static const char *const others[] = { "rpm", "apk", "opkg", "pacman" };
	add_stanzas(findings, "dpkg", record);
	add_gentoo(findings, record);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		add_stanzas(findings, others[i], record);
}
