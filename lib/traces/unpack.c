#include "traces/unpack.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "io/input.h"
#include "io/output.h"
#include "traces/game_info.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#define BLOCK_BYTES (256 << 10)
#define MAX_INFO_BYTES (1 << 20)
#define MAX_MEMBERS 100000

static struct error *write_block(const struct unpacking *unpacking, struct output *output,
				 const char *block, size_t length, uint64_t *total)
{
	*total += length;
	if (*total > unpacking->limit_bytes)
		return error_new("unpacks to more than the limit of %s (unpackLimitGiB)",
				 text_bytes(unpacking->limit_bytes).text);
	progress_add(unpacking->progress, length);
	TRY(interrupt_check());
	return output_write(output, block, length);
}

static struct error *decompress(const struct unpacking *unpacking, const char *path,
				const char *name)
{
	AUTO(input) *input = NULL;
	TRY(input_open_binary(path, name, &input));
	if (input_is_plain(input, &(uint64_t){ 0 }))
		return error_new(
			"%s: named as if compressed, but it is not gzip, zstd, xz or bzip2", name);
	AUTO(output) *output = NULL;
	TRY(output_open(unpacking->path, &output));
	AUTO_FREE char *block = xcalloc(BLOCK_BYTES, 1);
	uint64_t total = 0;
	for (size_t length = BLOCK_BYTES; length == BLOCK_BYTES;) {
		TRY(input_read(input, block, BLOCK_BYTES, &length));
		TRY(error_prefix(write_block(unpacking, output, block, length, &total), "%s",
				 name));
	}
	return output_commit(output);
}

struct error *unpack_compressed(const struct unpacking *unpacking)
{
	return decompress(unpacking, unpacking->source->path, unpacking->source->path);
}

/* Among the members that could be the trace, the highest rank wins, and then the first name. */
enum rank {
	NOT_A_TRACE,
	ANY_TRACE,
	GAME_TRACE,
	ZSTD_TRACE,
};

struct archive_reader {
	const struct unpacking *unpacking;
	struct archive *archive;
	struct input *input; /* of a tar, which we decompress: libarchive skips gzip's checksum */
	struct error *input_error;
	bool is_zip;

	char *top; /* the directory of the members that matter */
	struct strbuf game_info, trace_info;
	enum rank rank;
	char *member;
	size_t trace_count;
	struct output *draft; /* holds that member */
	char block[BLOCK_BYTES], input_block[BLOCK_BYTES];
};

static void archive_reader_destroy(struct archive_reader *reader)
{
	archive_read_free(reader->archive);
	input_destroy(reader->input);
	error_destroy(reader->input_error);
	free(reader->top);
	strbuf_deinit(&reader->game_info);
	strbuf_deinit(&reader->trace_info);
	free(reader->member);
	output_destroy(reader->draft);
	free(reader);
}
DEFINE_AUTO(archive_reader)

static la_ssize_t read_input(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct archive_reader *reader = context;
	size_t length = 0;
	if (!reader->input_error)
		reader->input_error =
			input_read(reader->input, reader->input_block, BLOCK_BYTES, &length);
	*bytes = reader->input_block;
	return reader->input_error ? -1 : (la_ssize_t)length;
}

static struct error *damage(const struct archive_reader *reader)
{
	return error_new("damaged, or not a tar or zip archive: %s",
			 text_or(archive_error_string(reader->archive), "unreadable"));
}

static struct error *read_info(struct archive_reader *reader, const char *name, struct strbuf *text)
{
	la_ssize_t length;
	strbuf_truncate(text, 0);
	while ((length = archive_read_data(reader->archive, reader->block, BLOCK_BYTES)) > 0) {
		strbuf_add(text, reader->block, length);
		if (text->length > MAX_INFO_BYTES)
			return error_new("%s is larger than the limit of 1 MiB", name);
	}
	return length < 0 ? damage(reader) : NULL;
}

static struct error *read_trace(struct archive_reader *reader, const char *name, enum rank rank)
{
	reader->trace_count++;
	if (rank < reader->rank || (rank == reader->rank && strcmp(name, reader->member) > 0))
		return NULL;
	reader->rank = rank;
	free(reader->member);
	reader->member = xstrdup(name);
	output_destroy(TAKE(reader->draft));
	TRY(output_open(reader->unpacking->path, &reader->draft));
	uint64_t total = 0;
	la_ssize_t length;
	while ((length = archive_read_data(reader->archive, reader->block, BLOCK_BYTES)) > 0)
		TRY(write_block(reader->unpacking, reader->draft, reader->block, length, &total));
	return length < 0 ? damage(reader) : output_flush(reader->draft);
}

static enum rank rank_of(const struct archive_reader *reader, const char *name)
{
	if (text_ends_with(name, ".zst"))
		return ZSTD_TRACE;
	if (!strcmp(name, "game.trace"))
		return GAME_TRACE;
	return reader->is_zip && text_ends_with(name, ".trace") ? ANY_TRACE : NOT_A_TRACE;
}

static struct error *read_member(struct archive_reader *reader, struct archive_entry *entry)
{
	const char *path = text_or(archive_entry_pathname(entry), "");
	STRLIST(parts);
	strlist_split(&parts, path, "/");
	if (*path == '/' || strlist_has(&parts, ".."))
		return error_new("the member %s points outside the archive", path);
	size_t depth = parts.count - (parts.count && !strcmp(parts.items[0], "."));
	const char *name = path_base(path);
	if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
	    depth > 2 || text_after(name, "._")) /* macOS adds such twins */
		return NULL;

	struct strbuf *info = !strcmp(name, "game_info.json")	 ? &reader->game_info
			      : !strcmp(name, "trace_info.json") ? &reader->trace_info
								 : NULL;
	enum rank rank = rank_of(reader, name);
	if (!info && rank == NOT_A_TRACE)
		return NULL;
	const char *top = depth == 2 ? parts.items[parts.count - 2] : ".";
	if (!reader->top)
		reader->top = xstrdup(top);
	if (strcmp(reader->top, top))
		return error_new(
			"expected the game's files in one directory, found them in %s/ and %s/",
			reader->top, top);
	return info ? read_info(reader, name, info) : read_trace(reader, name, rank);
}

static struct error *read_members(struct archive_reader *reader)
{
	const struct payload *source = reader->unpacking->source;
	archive_read_support_format_tar(reader->archive);
	archive_read_support_format_zip(reader->archive);
	if (reader->is_zip ? archive_read_open_fd(reader->archive, source->fd, BLOCK_BYTES)
			   : archive_read_open(reader->archive, reader, NULL, read_input, NULL))
		return damage(reader);

	struct archive_entry *entry;
	int result, count = 0;
	while ((result = archive_read_next_header(reader->archive, &entry)) != ARCHIVE_EOF) {
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return damage(reader);
		if (++count > MAX_MEMBERS)
			return error_new("more members than the limit of %d", MAX_MEMBERS);
		if ((uint64_t)archive_entry_size(entry) > reader->unpacking->limit_bytes)
			return error_new("a member is larger than the limit of %s (unpackLimitGiB)",
					 text_bytes(reader->unpacking->limit_bytes).text);
		TRY(read_member(reader, entry));
	}
	/* The checksum of a compressed tar comes after its last member. */
	while (!reader->is_zip && read_input(NULL, reader, &(const void *){ NULL }) > 0)
		continue;
	return NULL;
}

static struct error *finish_trace(struct archive_reader *reader, char **stem)
{
	bool lone_trace = reader->is_zip && !reader->game_info.length && reader->trace_count == 1;
	if (!reader->game_info.length && !lone_trace)
		return error_new("expected game_info.json%s, at the top or in one directory",
				 reader->is_zip ? " or a single trace" : "");
	if (!reader->draft)
		return error_new("expected a .zst file or game.trace beside game_info.json");
	if (lone_trace) {
		const char *end = strstr(reader->member, ".trace");
		*stem = xstrndup(reader->member,
				 (end ? end : strrchr(reader->member, '.')) - reader->member);
	} else {
		TRY(game_info_stem(&reader->game_info, stem));
	}

	if (reader->rank != ZSTD_TRACE)
		TRY(output_commit(reader->draft));
	else
		TRY(decompress(reader->unpacking, output_draft_path(reader->draft),
			       reader->member));
	if (!reader->trace_info.length)
		return NULL;
	return game_info_verify(&reader->trace_info, reader->unpacking->path);
}

struct error *unpack_archive(const struct unpacking *unpacking, char **stem)
{
	AUTO(archive_reader) *reader = xcalloc(1, sizeof(*reader));
	reader->unpacking = unpacking;
	reader->archive = archive_read_new();
	char magic[5] = "";
	reader->is_zip = pread(unpacking->source->fd, magic, 4, 0) == 4 && !strcmp(magic, "PK\3\4");
	if (!reader->is_zip)
		TRY(input_open_binary(unpacking->source->path, NULL, &reader->input));

	/* In any other locale, libarchive yields no name that is not ASCII. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);
	struct error *err = read_members(reader);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	if (reader->input_error)
		return error_first(TAKE(reader->input_error), err);
	return error_prefix(err ? err : finish_trace(reader, stem), "%s", unpacking->source->path);
}
