#include "run/sent_files.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/products.h"
#include "run/template.h"

#define MAX_DEPTH 20

static const char sent_files_script[] = {
#include "run/sent_files.sh.inc"
};

/* A link is followed. */
static struct error *add_entry(struct file_set *set, const char *local, const char *name, int depth)
{
	if (set->count == MAX_SENT_FILES || depth > MAX_DEPTH)
		return error_new(
			"%s passes the limit of %d files, %d folders deep: send an archive, and unpack it in a variant's setup",
			local, MAX_SENT_FILES, MAX_DEPTH);
	if (strchr(name, '\n'))
		return error_new("%s has a newline in its name", local);
	if (!path_is_dir(local)) {
		strlist_add(&set->names, name);
		struct sent_file *file = ARRAY_PUSH(set->files, set->count);
		file->name = xstrdup(name);
		return payload_open(local, &file->upload.payload);
	}
	if (*name)
		strlist_addf(&set->names, "%s/", name);
	STRLIST(names);
	TRY(path_list(local, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *from = path_join(local, names.items[i]),
			       *to = path_join(name, names.items[i]);
		TRY(add_entry(set, from, to, depth + 1));
	}
	return NULL;
}

struct error *file_set_add_contents(struct file_set *set, const char *dir)
{
	return add_entry(set, dir, "", 0);
}

void file_set_deinit(struct file_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		payload_destroy(set->files[i].upload.payload);
		free(set->files[i].name);
		free(set->files[i].path);
	}
	free(set->files);
	strlist_deinit(&set->names);
	*set = (struct file_set){ 0 };
}

struct error *file_set_upload(struct file_set *set, struct lease *lease, const char *dir)
{
	for (struct sent_file *file = set->files; file < set->files + set->count; file++) {
		if (!file->path)
			file->upload.path = file->path = path_join(dir, file->name);
		TRY(upload_run(lease, &file->upload));
		file->upload.force = false;
	}
	return NULL;
}

static char *own_name(const char *path)
{
	AUTO_FREE char *trimmed = xstrdup(path);
	while (strlen(trimmed) > 1 && text_ends_with(trimmed, "/"))
		*strrchr(trimmed, '/') = '\0';
	const char *base = path_base(trimmed);
	AUTO_FREE char *real =
		!strcmp(base, ".") || !strcmp(base, "..") ? realpath(path, NULL) : NULL;
	return xstrdup(text_or(real ? path_base(real) : base, "root"));
}

struct error *sent_files_list(struct testbed *testbed)
{
	const struct strlist *paths = &testbed->profiler->send;
	STRLIST(names);
	for (size_t i = 0; i < paths->count; i++) {
		AUTO_FREE char *name = own_name(paths->items[i]);
		if (strlist_has(&names, name))
			return error_of(ERROR_USAGE,
					"two would be " FILES_PLACEHOLDER
					"/%s: rename one, or send the folders that hold them",
					name);
		strlist_add(&names, name);
		TRY(add_entry(&testbed->sent, paths->items[i], name, 0));
	}
	for (size_t i = 0; i < testbed->sent.count; i++)
		testbed->sent.files[i].upload.force = testbed->options.reinstall_tools;
	return NULL;
}

static struct error *make_room(struct testbed *testbed)
{
	struct lease *lease = testbed->lease;
	STRBUF(wanted);
	STRBUF(programs);
	for (size_t i = 0; i < testbed->sent.names.count; i++)
		strbuf_addf(&wanted, "%s\n", testbed->sent.names.items[i]);
	for (size_t i = 0; i < testbed->sent.count; i++)
		if (testbed->sent.files[i].upload.payload->status.st_mode & S_IXUSR)
			strbuf_addf(&programs, "%s\n", testbed->sent.files[i].name);
	STRBUF(script);
	lease_begin_script(lease, &script);
	shell_assign(&script, "traces", lease->trace_dir);
	shell_assign_int(&script, "number", lease->number); /* two boards may be one machine */
	shell_assign(&script, "wanted", wanted.data);
	shell_assign(&script, "programs", programs.data);
	strbuf_adds(&script, sent_files_script);
	STRBUF(answer);
	TRY(board_run(lease->board, script.data, &answer));
	if (!testbed->files_dir)
		testbed->files_dir = answer_text(&answer, "dir");
	return testbed->files_dir ? NULL : error_new("the board named no directory");
}

struct error *sent_files_upload(struct testbed *testbed)
{
	if (!testbed->profiler->send.count)
		return NULL;
	TRY(error_prefix(make_room(testbed), "send"));
	return file_set_upload(&testbed->sent, testbed->lease, testbed->files_dir);
}

/* Where a side has shell lines, and lists of literal texts. */
struct placeholder_sites {
	const char **lines[9];
	struct strlist *lists[2];
};

static struct placeholder_sites sites_of(struct side *side, struct variant_config *variant,
					 struct profiler_config *profiler)
{
	return (struct placeholder_sites){
		{ &side->command, &variant->command, &variant->replayer, &variant->setup,
		  &variant->cleanup, &profiler->command, &profiler->replayer,
		  &profiler->kill_command },
		{ &profiler->env, &profiler->fetch },
	};
}

static bool any_names_them(const struct strlist *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		if (strstr(texts->items[i], FILES_PLACEHOLDER))
			return true;
	return false;
}

bool sent_files_are_named(const struct side *side)
{
	struct side copy = *side;
	struct variant_config variant = *side->variant;
	struct profiler_config profiler = *side->testbed->profiler;
	struct placeholder_sites sites = sites_of(&copy, &variant, &profiler);
	for (const char ***line = sites.lines; *line; line++)
		if (strstr(text_or(**line, ""), FILES_PLACEHOLDER))
			return true;
	return any_names_them(&side->env) || any_names_them(&profiler.fetch);
}

static char *replace_literally(const char *text, const char *dir)
{
	STRBUF(replaced);
	for (const char *at; (at = strstr(text, FILES_PLACEHOLDER));
	     text = at + strlen(FILES_PLACEHOLDER))
		strbuf_addf(&replaced, "%.*s%s", (int)(at - text), text, dir);
	return xasprintf("%s%s", strbuf_text(&replaced), text);
}

/* The config's own list is left as it is. */
static void place_in_list(struct testbed *testbed, struct strlist *list, const char *dir)
{
	char **items = (char **)arena_alloc(&testbed->arena, (list->count + 1) * sizeof(*items));
	for (size_t i = 0; i < list->count; i++) {
		AUTO_FREE char *placed = replace_literally(list->items[i], dir);
		items[i] = arena_strdup(&testbed->arena, placed);
	}
	list->items = items;
}

struct error *sent_files_place(struct side *side)
{
	struct testbed *testbed = side->testbed;
	AUTO_FREE char *link = testbed->options.has_builds ? products_link(testbed) : NULL;
	const char *dir = link ?: testbed->files_dir;
	if (!dir || !sent_files_are_named(side))
		return NULL;
	struct variant_config *variant = arena_alloc(&testbed->arena, sizeof(*variant));
	struct profiler_config *profiler = arena_alloc(&testbed->arena, sizeof(*profiler));
	*variant = *side->variant;
	*profiler = *testbed->profiler;
	struct placeholder_sites sites = sites_of(side, variant, profiler);
	for (const char ***line = sites.lines; *line; line++) {
		AUTO_FREE char *placed = NULL;
		if (**line)
			TRY(template_place(**line, FILES_PLACEHOLDER, dir, &placed));
		**line = placed ? arena_strdup(&testbed->arena, placed) : NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(sites.lists); i++)
		place_in_list(testbed, sites.lists[i], dir);
	for (size_t i = 0; i < side->env.count; i++) {
		AUTO_FREE char *before = side->env.items[i];
		side->env.items[i] = replace_literally(before, dir);
	}
	side->variant = variant;
	testbed->profiler = profiler;
	return NULL;
}
