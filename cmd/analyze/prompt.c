#include "prompt.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "console/complete.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <sys/stat.h>

#define HISTORY_LINES 1000
#define MAX_LISTED 200

struct prompt {
	const struct workspace *workspace;
	FILE *screen;
	EditLine *editor;
	History *history;
	char *history_path; /* NULL once it has proved unwritable */
};

static char *prompt_text(EditLine *editor)
{
	(void)editor;
	static char text[] = "-> ";
	return text;
}

static void list_choices(FILE *screen, const struct strlist *choices)
{
	size_t count = MIN(choices->count, MAX_LISTED), width = 0;
	for (size_t i = 0; i < count; i++)
		width = MAX(width, readable_width(choices->items[i]));
	width += 2;
	size_t columns = MAX(1, (terminal_columns(fileno(screen)) ?: 80) / width);
	size_t rows = (count + columns - 1) / columns;
	for (size_t row = 0; row < rows; row++) {
		fputc('\n', screen);
		for (size_t i = row; i < count; i += rows) {
			size_t gap =
				i + rows < count ? width - readable_width(choices->items[i]) : 0;
			fprintf(screen, "%s%*s", choices->items[i], (int)gap, "");
		}
	}
	if (count < choices->count)
		fprintf(screen, "\n... and %zu more", choices->count - count);
	fputc('\n', screen);
}

static unsigned char on_tab(EditLine *editor, int key)
{
	(void)key;
	struct prompt *prompt;
	el_get(editor, EL_CLIENTDATA, &prompt);
	const LineInfo *info = el_line(editor);
	AUTO_FREE char *line = xstrndup(info->buffer, info->cursor - info->buffer);
	CLEANUP(completion_deinit)
	struct completion completion = complete_line(prompt->workspace, line);
	const char *typed = line + completion.start;
	if (!completion.replacement)
		return CC_ERROR;
	if (!strcmp(typed, completion.replacement)) {
		list_choices(prompt->screen, &completion.choices);
		return CC_REDISPLAY;
	}
	el_deletestr(editor, (int)mbstowcs(NULL, typed, 0));
	el_insertstr(editor, completion.replacement);
	return CC_REFRESH;
}

static History *read_history(const char *path)
{
	History *lines = history_init();
	HistEvent event;
	if (lines) {
		history(lines, &event, H_SETSIZE, HISTORY_LINES);
		history(lines, &event, H_SETUNIQUE, 1);
		history(lines, &event, H_LOAD, path);
	}
	return lines;
}

/* Adds to the file as it is now, so that consoles open at once keep each other's lines. */
static struct error *save_line(const char *path, const char *line)
{
	AUTO_FREE char *dir = path_dir(path);
	TRY(path_make_dirs(dir));
	History *lines = read_history(path);
	if (!lines)
		return error_new("out of memory");
	HistEvent event;
	history(lines, &event, H_ENTER, line);
	struct error *err =
		history(lines, &event, H_SAVE, path) < 0 ? error_errno("%s", path) : NULL;
	history_end(lines);
	return err;
}

static void remember(struct prompt *prompt, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	const char *text = text_trim(copy);
	if (!*text)
		return;
	HistEvent event;
	history(prompt->history, &event, H_ENTER, text);
	AUTO(error) *err = prompt->history_path ? save_line(prompt->history_path, text) : NULL;
	if (err) {
		log_warning("the history is not kept: %s", err->message);
		free(TAKE(prompt->history_path));
	}
}

struct error *prompt_create(const struct workspace *workspace, FILE *screen, struct prompt **out)
{
	/* In the plain C locale libedit would drop every character outside ASCII. */
	const char *locale = setlocale(LC_CTYPE, "");
	if (!locale || !strcmp(locale, "C"))
		setlocale(LC_CTYPE, "C.UTF-8");

	AUTO(prompt) *prompt = xcalloc(1, sizeof(*prompt));
	AUTO_FREE char *dir = path_user_dir("XDG_STATE_HOME", ".local/state");
	prompt->workspace = workspace;
	prompt->screen = screen;
	prompt->history_path = path_join(dir, "analyze_history");
	prompt->history = read_history(prompt->history_path);
	EditLine *editor = prompt->editor = el_init("analyze", stdin, screen, stderr);
	if (!editor || !prompt->history)
		return error_new("cannot set up line editing");
	el_set(editor, EL_CLIENTDATA, prompt);
	el_set(editor, EL_PROMPT, prompt_text);
	el_set(editor, EL_EDITOR, "emacs");
	el_set(editor, EL_SIGNAL, 1);
	el_set(editor, EL_HIST, history, prompt->history);
	/* The narrow form would leak its copies of the two strings. */
	el_wset(editor, EL_ADDFN, L"complete", L"Complete a word", on_tab);
	static const char *const keys[][2] = {
		{ "^R", "em-inc-search-prev" },	     { "^W", "ed-delete-prev-word" },
		{ "\\e[3~", "ed-delete-next-char" }, { "\\e[1;5C", "em-next-word" },
		{ "\\e[1;5D", "ed-prev-word" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		el_set(editor, EL_BIND, keys[i][0], keys[i][1], NULL);
	el_source(editor, NULL);
	el_set(editor, EL_BIND, "^I", "complete", NULL);
	*out = TAKE(prompt);
	return NULL;
}

void prompt_destroy(struct prompt *prompt)
{
	if (!prompt)
		return;
	if (prompt->editor)
		el_end(prompt->editor);
	if (prompt->history)
		history_end(prompt->history);
	free(prompt->history_path);
	free(prompt);
}

const char *prompt_read(struct prompt *prompt)
{
	for (;;) {
		interrupt_clear();
		/* Before the prompt shows, or the terminal would handle the first keys itself. */
		el_set(prompt->editor, EL_PREP_TERM, 1);
		int length;
		const char *line = el_gets(prompt->editor, &length);
		if (line) {
			interrupt_clear();
			remember(prompt, line);
			return line;
		}
		bool again = length < 0 && errno == EINTR;
		fputc('\n', prompt->screen);
		if (!again)
			return NULL;
	}
}
