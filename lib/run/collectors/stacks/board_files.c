#include "run/collectors/stacks/board_files.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "io/input.h"

#include <inttypes.h>

#define KEY_DIGITS 16

static const char files_script[] = {
#include "run/collectors/stacks/board_files.sh.inc"
};

static struct lease *lease_of(const struct board_files *files)
{
	return files->run->side->testbed->lease;
}

struct file_request {
	const struct board_files *files;
	const char *path;
	uint64_t limit;
	struct download download;
	struct strbuf *kernel;
};

static struct error *call(const struct file_request *request, const char *function,
			  struct strbuf *answer)
{
	const struct board_files *files = request->files;
	STRBUF(script);
	lease_begin_kept_script(lease_of(files), &script);
	shell_assign(&script, "path", request->path);
	shell_assign_int(&script, "limit", (long long)request->limit);
	strbuf_addf(&script, files->pid ? "root=/proc/%" PRId64 "/root\n" : "root=\n", files->pid);
	strbuf_addf(&script, "%s%s; true", files_script, function);
	return lease_run(lease_of(files), script.data, answer);
}

/* A lost link runs a variant's cleanup, which may put other files in place. */
static bool has_changed(const struct board_files *files)
{
	const struct run *run = files->run;
	return strcmp(run->boot_id, lease_of(files)->boot_id) != 0 ||
	       (run->side->variant->cleanup && run->generation != lease_of(files)->generation);
}

static struct error *persist(struct error *(*step)(void *context), struct file_request *request)
{
	TRY(lease_persist(lease_of(request->files), step, request));
	return has_changed(request->files)
		       ? error_of(ERROR_LINK, "the board was reset before the samples had names")
		       : NULL;
}

static struct error *try_fetch(void *context)
{
	struct file_request *request = context;
	struct download *download = &request->download;
	if (has_changed(request->files))
		return NULL;
	STRBUF(answer);
	TRY(call(request, strcmp(request->path, BOARD_VDSO) ? "offer_file" : "offer_vdso",
		 &answer));
	AUTO_FREE char *place = answer_text(&answer, "place");
	int64_t size;
	if (!place || !answer_int(&answer, "size", &size))
		size = 0;
	if (download->done && (uint64_t)size < download->size)
		return error_new("%s has changed on the board", request->path);
	download->size = size;
	download->path = place;
	struct error *err = download_run(lease_of(request->files), download);
	download->path = NULL;
	return err;
}

static struct error *fetch(const struct board_files *files, const char *path, uint64_t limit,
			   struct output *output)
{
	struct file_request request = {
		files, path, limit, { .title = path_base(path), .output = output }
	};
	return persist(try_fetch, &request);
}

static struct error *try_describe_kernel(void *context)
{
	const struct file_request *request = context;
	strbuf_deinit(request->kernel);
	return call(request, "describe_kernel", request->kernel);
}

static struct error *copy_file(const char *path, struct output *output)
{
	AUTO(input) *input = NULL;
	TRY(input_open_binary(path, NULL, &input));
	for (char block[64 << 10];;) {
		size_t length;
		TRY(input_read(input, block, sizeof(block), &length));
		if (!length)
			return NULL;
		TRY(output_write(output, block, length));
	}
}

static void remove_all_with(const char *dir, const char *prefix)
{
	STRLIST(names);
	error_destroy(path_list(dir, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);
		if (text_after(names.items[i], prefix))
			unlink(path);
	}
}

/* The cache has one for each board, named BOARD-KERNEL. Where there can be none, each run fetches.
 */
static struct error *fetch_kallsyms(const struct board_files *files, struct output *output)
{
	STRBUF(kernel);
	TRY(persist(try_describe_kernel, &(struct file_request){ files, .kernel = &kernel }));
	strbuf_adds(&kernel, files->run->boot_id);
	char board_key[65], kernel_key[65];
	sha256_of_text(text_or(lease_of(files)->board->label, ""), board_key);
	sha256_of_text(kernel.data, kernel_key);
	board_key[KEY_DIGITS] = kernel_key[KEY_DIGITS] = '\0';
	AUTO_FREE char *cache = path_user_dir("XDG_CACHE_HOME", ".cache");
	AUTO_FREE char *dir = path_join(cache, "kallsyms");
	AUTO_FREE char *path = xasprintf("%s/%s-%s", dir, board_key, kernel_key);
	if (!access(path, R_OK))
		return copy_file(path, output);

	remove_all_with(dir, board_key);
	AUTO(output) *kept = NULL;
	AUTO(error) *no_cache = path_make_dirs(dir);
	if (no_cache || (no_cache = output_open(path, &kept)))
		return fetch(files, BOARD_KALLSYMS, 0, output);
	/* A kernel hides its addresses from other users. */
	fchmod(fileno(output_stream(kept)), 0600);
	TRY(fetch(files, BOARD_KALLSYMS, 0, kept));
	TRY(output_flush(kept));
	TRY(copy_file(output_draft_path(kept), output));
	error_destroy(output_commit(kept));
	return NULL;
}

struct error *board_files_fetch(void *context, const char *path, uint64_t limit,
				struct output *output)
{
	if (!strcmp(path, BOARD_KALLSYMS) && !limit)
		return fetch_kallsyms(context, output);
	/* An answer is a line. */
	if ((*path != '/' && strcmp(path, BOARD_VDSO) != 0) || strpbrk(path, "\r\n"))
		return NULL;
	const struct board_files *files = context;
	struct strlist *absent = &files->run->side->testbed->sampler.absent;
	bool may_come = files->run->side->variant->setup ||
			!(text_after(path, "/usr/lib") || text_after(path, "/lib")) ||
			!text_ends_with(path, ".debug");
	if (!may_come && strlist_has(absent, path))
		return NULL;
	TRY(fetch(files, path, limit, output));
	if (!may_come && !ftello(output_stream(output)))
		strlist_add(absent, path);
	return NULL;
}
