#include "run/products.h"

#include "base/path.h"
#include "base/shell.h"
#include "run/sent_files.h"

/* Beyond the two that were used last, builds stay on the board while all take less than this. */
#define KEPT_BYTES (256 << 20)

static const char products_script[] = {
#include "run/products.sh.inc"
};

struct error *products_digest(const char *dir, char hex[65])
{
	CLEANUP(file_set_deinit) struct file_set set = { 0 };
	TRY(file_set_add_contents(&set, dir));
	if (!set.count)
		return error_new("the build line put no file in " FILES_PLACEHOLDER);
	STRBUF(all);
	for (const struct sent_file *file = set.files; file < set.files + set.count; file++) {
		const char *digest;
		TRY(payload_sha256(file->upload.payload, &digest));
		strbuf_addf(&all, "%s %c %s\n", digest,
			    file->upload.payload->status.st_mode & S_IXUSR ? 'x' : '-', file->name);
	}
	sha256_of_text(all.data, hex);
	return NULL;
}

char *products_link(const struct testbed *testbed)
{
	return path_join(testbed->lease->work_dir, "files");
}

static struct error *call(const struct testbed *testbed, const char *function, const char *name)
{
	STRBUF(script);
	lease_begin_kept_script(testbed->lease, &script);
	shell_assign(&script, "sent", testbed->files_dir);
	shell_assign(&script, "name", name);
	strbuf_addf(&script, "%s%s\n", products_script, function);
	return lease_run(testbed->lease, script.data, NULL);
}

static void drop(struct board_builds *builds, size_t index)
{
	memmove(&builds->items[index], &builds->items[index + 1],
		(--builds->count - index) * sizeof(*builds->items));
}

static struct error *make_room(struct testbed *testbed, uint64_t bytes)
{
	struct board_builds *builds = &testbed->builds;
	for (size_t i = 0; i < builds->count; i++)
		bytes += builds->items[i].bytes;
	while (builds->count > 1 && bytes > KEPT_BYTES) {
		struct board_build oldest = builds->items[0];
		bytes -= oldest.bytes;
		drop(builds, 0);
		TRY(call(testbed, "remove_build", oldest.name));
	}
	return NULL;
}

/* The files stay open across a lost link, so that their upload goes on. */
static struct error *upload(const struct side *side, uint64_t *bytes)
{
	struct testbed *testbed = side->testbed;
	struct file_set *set = &testbed->builds.under_way;
	if (testbed->builds.name_under_way != side->name) {
		testbed->builds.name_under_way = NULL;
		file_set_deinit(set);
		TRY(file_set_add_contents(set, side->products));
		testbed->builds.name_under_way = side->name;
	}
	for (size_t i = 0; i < set->count; i++)
		*bytes += set->files[i].upload.payload->status.st_size;
	TRY(make_room(testbed, *bytes));
	AUTO_FREE char *dir = xasprintf("%s/builds/%s", testbed->lease->work_dir, side->name);
	TRY(file_set_upload(set, testbed->lease, dir));
	TRY(call(testbed, "link_sent_files", side->name));
	testbed->builds.name_under_way = NULL;
	file_set_deinit(set);
	return NULL;
}

struct error *products_provide(const struct side *side)
{
	if (!side->products)
		return NULL;
	struct testbed *testbed = side->testbed;
	struct board_builds *builds = &testbed->builds;
	if (builds->generation != testbed->lease->generation)
		builds->count = 0;
	builds->generation = testbed->lease->generation;
	struct board_build build = { side->name };
	size_t index = 0;
	while (index < builds->count && builds->items[index].name != side->name)
		index++;
	if (index < builds->count) {
		build = builds->items[index];
		drop(builds, index);
	} else {
		TRY(upload(side, &build.bytes));
	}
	builds->items = xreallocarray(builds->items, builds->count + 1, sizeof(*builds->items));
	builds->items[builds->count++] = build;
	return call(testbed, "use_build", side->name);
}
