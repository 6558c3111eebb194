#include "traces/trace_id.h"

#include "base/path.h"
#include "base/text.h"

static bool never(const char *dir)
{
	(void)dir;
	return false;
}

static bool always(const char *dir)
{
	return !never(dir);
}

static bool unless_copied(const char *dir)
{
	return strcmp(dir, "steam.copied") != 0;
}

static bool if_digits(const char *dir)
{
	return *dir && !dir[strspn(dir, "0123456789")];
}

static const struct {
	const char *url, *id;
	bool (*has_dir)(const char *dir);
} collections[] = {
	{ "gs://chromeos-gfx/traces/Steam/steam.game.reports/", "tvc_", never },
	{ "gs://chromeos-gfx-traces-incoming/", "tvc_uncurated_", unless_copied },
	{ "gs://chromeos-gfx/traces/Steam/steam.sona.incoming/", "tvc_uncurated_sona_", never },
	{ "gs://chromeos-gfx/traces/LunarG/", "lunarg_", if_digits },
	{ "gs://chromeos-gfx/traces/", "misc_", always },
};

char *trace_id(const char *entry)
{
	for (size_t i = 0; i < ARRAY_SIZE(collections); i++) {
		if (strncasecmp(entry, collections[i].url, strlen(collections[i].url)))
			continue;
		AUTO_FREE char *parent = path_dir(entry);
		const char *dir = path_base(parent), *name = path_base(entry);
		bool has_dir = collections[i].has_dir(dir);
		return xasprintf("%s%s%s%.*s", collections[i].id, has_dir ? dir : "",
				 has_dir ? "_" : "", (int)strcspn(name, "."), name);
	}
	return xstrdup("");
}
