#include "chromeos/uploaded.h"

#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "remote/command.h"

#define FIRST_SHELL_STATUS 126 /* cannot execute, not found, or ended by a signal */

static const char uploaded_script[] = {
#include "chromeos/uploaded.sh.inc"
};

/* Busybox tries a foreign program as a script, and a loader's complaint has the status 1. */
static bool could_not_run(const struct board_command *command)
{
	const char *said = strbuf_text(&command->errors);
	return command->status >= FIRST_SHELL_STATUS ||
	       (command->status &&
		(strcasestr(said, "syntax error") || strstr(said, "(required by ")));
}

struct error *uploaded_describe(struct board *board, const struct payload *program,
				const struct strlist *arguments, enum record_type type,
				struct json_object **out, char **refusal)
{
	STRBUF(script);
	shell_assign_int(&script, "size", program->status.st_size);
	strbuf_adds(&script, "set -- ");
	shell_add_words(&script, arguments->items, arguments->count);
	strbuf_addf(&script, "\n%s", uploaded_script);
	COMMAND(command, .script = script.data, .input_fd = program->fd,
		.input_length = program->status.st_size);
	TRY(command_start(board, &command));
	TRY(command_wait(&command, 1));
	if (could_not_run(&command)) {
		AUTO(error) *why = command_check(&command);
		*refusal = xstrndup(why->message, MIN(strcspn(why->message, "\n"), 200));
		return NULL;
	}
	TRY(error_prefix(command_check(&command), "%s failed", program->path));
	if (command.errors.length)
		log_note("%s: %s", board->label, text_trim(command.errors.data));

	AUTO_FREE char *name = xasprintf("the output of %s", program->path);
	TRY(jsonfile_parse(name, strbuf_text(&command.output), out));
	return error_prefix(record_normalise(type, out), "%s", name);
}
