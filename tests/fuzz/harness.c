#include "fuzz.h"

#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

static int messages_fd = STDERR_FILENO;

void fuzz_fail(const char *condition, const char *file, int line)
{
	dprintf(messages_fd, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

const struct target *fuzz_begin(const char *name)
{
	const struct target *const tables[] = { capture_targets, settings_targets, board_targets };
	STRBUF(names);
	const struct target *found = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct target *target = tables[i]; target->name; target++) {
			strbuf_addf(&names, "%s\n", target->name);
			found = strcmp(target->name, text_or(name, "")) ? found : target;
		}
	}
	if (!found) {
		fputs(strbuf_text(&names), stdout);
		exit(2);
	}
	messages_fd = dup(STDERR_FILENO); /* libFuzzer closes that */
	char dir[] = "scratch-XXXXXX";
	REQUIRE(mkdtemp(dir) && !chdir(dir) && !mkdir(FILES, 0700));
	AUTO_FREE char *here = get_current_dir_name();
	setenv("HOME", here, 1);
	setenv("PATH", here, 1); /* so no program is started */
	return found;
}

const char *fuzz_save(const char *path, const struct strbuf *bytes)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	REQUIRE(write(fd, strbuf_text(bytes), bytes->length) == (ssize_t)bytes->length);
	return path;
}

static void remove_files(const char *dir)
{
	STRLIST(names);
	REQUIRE(!path_list(dir, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);
		unlink(path);
	}
}

void fuzz_confine(struct strbuf *text)
{
	for (char *at = text->data; at && at < text->data + text->length; at++) {
		if (*at == '/' || *at == '~' || !strncasecmp(at, "\\u", 2))
			*at = '_';
	}
}

bool fuzz_run(const struct target *target, const void *bytes, size_t length, bool thorough)
{
	struct sample sample = { .seed = crc32_z(0, bytes, length),
				 .thorough = thorough,
				 .target = target };
	const char *at = length ? bytes : "", *end = at + length;
	for (const char *mark; sample.count + 1 < MAX_PARTS &&
			       (mark = memmem(at, end - at, PART_MARK, strlen(PART_MARK)));
	     at = mark + strlen(PART_MARK))
		strbuf_add(&sample.parts[sample.count++], at, mark - at);
	strbuf_add(&sample.parts[sample.count++], at, end - at);

	remove_files(".");
	remove_files(FILES);
	AUTO(error) *err = target->run(&sample);
	REQUIRE(!err || *err->message);
	for (size_t i = 0; i < sample.count; i++)
		strbuf_deinit(&sample.parts[i]);
	return !err;
}
