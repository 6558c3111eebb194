#include "remote/command.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "remote/random.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>

/* Reads alike in sh, bash, zsh, csh and fish. "read" takes no byte beyond its line. */
#define BOOTSTRAP "exec sh -c 'IFS= read -r s && eval \"$(printf %b \"$s\")\"'"
#define KEPT_BOOTSTRAP "exec sh"
#define START_MARK "<boardprof-output>"
#define SAY_START "printf '" START_MARK "'; printf '" START_MARK "' >&2; "
#define SIGNAL_STATUS 128
#define IDLE_TIMEOUT_NS (600 * NS_PER_S)
#define LAST_WORDS_NS NS_PER_S
#define KEPT_ERROR_BYTES 65536
#define BLOCK_BYTES (256 * 1024)
#define MAX_AT_ONCE 16

struct command_state {
	struct board *board;
	struct process process;
	struct strbuf unsent;
	uint64_t input_read;
	struct strbuf banner; /* stdout before the mark */
	bool started, input_open, output_open, errors_open;
	int64_t deadline_ns, interrupted_ns;
	int64_t deaf_until_ns; /* to Ctrl-C */

	/* In a kept shell, a line with a mark ends each output. On stdout it has the status. */
	char end_mark[40];
	struct strbuf held; /* of stdout, what may be the start of that */
	bool has_status;
	size_t known_bytes; /* of its definitions */

	char *block;
};

static bool has_hung_up(const struct process *process)
{
	return poll(&(struct pollfd){ process->io, POLLRDHUP }, 1, 0) > 0;
}

void kept_shell_close(struct kept_shell *shell)
{
	struct board *board = TAKE(shell->board);
	if (board)
		error_destroy(board->ops->finish(board, &shell->process, NULL));
}

void kept_shell_deinit(struct kept_shell *shell)
{
	kept_shell_close(shell);
	strbuf_deinit(&shell->definitions);
}

void kept_shell_define(struct kept_shell *shell, const char *text)
{
	if (!strstr(strbuf_text(&shell->definitions), text))
		strbuf_addf(&shell->definitions, "%s\n", text);
}

static bool take_shell(struct kept_shell *shell, struct process *process)
{
	if (shell->board && has_hung_up(&shell->process))
		kept_shell_close(shell);
	if (!shell->board)
		shell->known_bytes = 0;
	*process = shell->process;
	return TAKE(shell->board);
}

static struct error *keep_shell(struct board_command *command, const struct command_state *running)
{
	kept_shell_close(command->shell);
	command->shell->board = running->board;
	command->shell->process = running->process;
	command->shell->known_bytes = running->known_bytes;
	/* As when a board shuts down. */
	if (command->status > SIGNAL_STATUS && running->board->link_timeout_ns)
		return error_of(ERROR_LINK, "the shell on the board was killed");
	return NULL;
}

static struct error *finish(struct board_command *command, int *status)
{
	struct command_state *running = TAKE(command->running);
	running->process.may_outlive = command->is_cleanup;
	struct error *err =
		status && running->has_status
			? keep_shell(command, running)
			: running->board->ops->finish(running->board, &running->process, status);
	if (!err && status && !running->started)
		err = error_new("the login did not start a POSIX sh (status %d): %s%s", *status,
				strbuf_text(&running->banner), strbuf_text(&command->errors));
	strbuf_deinit(&running->unsent);
	strbuf_deinit(&running->banner);
	strbuf_deinit(&running->held);
	free(running->block);
	free(running);
	return err;
}

void command_deinit(struct board_command *command)
{
	if (command->running)
		error_destroy(finish(command, NULL));
	strbuf_deinit(&command->output);
	strbuf_deinit(&command->errors);
}

void command_add_as_line(struct strbuf *line, const char *script)
{
	for (const char *at = script; *at; at++) {
		if (*at == '\n' || *at == '\\')
			strbuf_addc(line, '\\');
		strbuf_addc(line, *at == '\n' ? 'n' : *at);
	}
	strbuf_addc(line, '\n');
}

/*
 * The bootstrap reads one line, a byte at a time. A script that needs stdin has to be in that line,
 * escaped for printf %b. Any other follows it, in braces, so that half of it is a syntax error.
 */
static void encode_script(const struct board_command *command, struct strbuf *input)
{
	strbuf_adds(input, SAY_START);
	if (!command->input_length && !command->ready) {
		strbuf_addf(input, "eval \"$(cat)\"\n{ :\n%s\n}", command->script);
		return;
	}
	command_add_as_line(input, command->script);
}

/* A kept shell reads its commands from stdin. The mark is random, so that no output can hold it. */
static void encode_for_kept_shell(const struct board_command *command,
				  struct command_state *running)
{
	snprintf(running->end_mark, sizeof(running->end_mark), "<boardprof-end-%016" PRIx64 ">",
		 random_bits());
	const struct kept_shell *shell = command->shell;
	running->known_bytes = shell->definitions.length;
	strbuf_addf(&running->unsent, "{ %s%s(eval ", running->started ? "" : SAY_START,
		    strbuf_text(&shell->definitions) + shell->known_bytes);
	shell_add_word(&running->unsent, command->script);
	strbuf_addf(&running->unsent, ") </dev/null; echo \"%s$?\"; echo '%s' >&2; }\n",
		    running->end_mark, running->end_mark);
}

static int64_t allowed_ns(const struct board_command *command)
{
	return command->timeout_ns ? command->timeout_ns : IDLE_TIMEOUT_NS;
}

void command_set_timeout(struct board_command *command, int64_t timeout_ns)
{
	command->timeout_ns = timeout_ns;
	command->running->deadline_ns = clock_now_ns() + allowed_ns(command);
}

struct error *command_start(struct board *board, struct board_command *command)
{
	struct process process;
	bool is_reused = command->shell && take_shell(command->shell, &process);
	if (!is_reused)
		TRY(board->ops->start(board, command->shell ? KEPT_BOOTSTRAP : BOOTSTRAP,
				      command->ready != NULL, &process));
	struct command_state *running = xcalloc(1, sizeof(*running));
	running->board = board;
	running->process = process;
	running->started = is_reused;
	running->input_open = running->output_open = running->errors_open = true;
	running->block = xreallocarray(NULL, BLOCK_BYTES, 1);
	if (command->shell)
		encode_for_kept_shell(command, running);
	else
		encode_script(command, &running->unsent);
	command->running = running;
	command_set_timeout(command, command->timeout_ns);
	return NULL;
}

static bool would_block(ssize_t result)
{
	return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static struct error *read_input(struct board_command *command)
{
	struct command_state *running = command->running;
	size_t wanted = MIN(command->input_length - running->input_read, (uint64_t)BLOCK_BYTES);
	ssize_t length = pread(command->input_fd, running->block, wanted,
			       command->input_offset + running->input_read);
	if (length <= 0)
		return length ? error_errno("cannot read the file")
			      : error_new("the file shrank while it was being sent");
	strbuf_add(&running->unsent, running->block, length);
	running->input_read += length;
	progress_add(command->progress, length);
	return NULL;
}

static bool has_input(const struct board_command *command)
{
	const struct command_state *running = command->running;
	return running->input_open &&
	       (running->unsent.length || running->input_read < command->input_length);
}

static struct error *send_input(struct board_command *command)
{
	struct command_state *running = command->running;
	if (!running->unsent.length)
		TRY(read_input(command));
	ssize_t sent = send(running->process.io, running->unsent.data, running->unsent.length,
			    MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent > 0)
		strbuf_drop_front(&running->unsent, sent);
	else if (!would_block(sent))
		running->input_open = false; /* it has ended, and its status will tell why */
	if (!has_input(command) && !command->ready && !command->shell)
		shutdown(running->process.io, SHUT_WR);
	return NULL;
}

/* Drops all up to the end of the mark, if @text holds one. */
static bool cut_at_mark(struct strbuf *text)
{
	const char *mark = memmem(strbuf_text(text), text->length, START_MARK, strlen(START_MARK));
	if (mark)
		strbuf_drop_front(text, mark - text->data + strlen(START_MARK));
	return mark != NULL;
}

static void keep_end(struct strbuf *text)
{
	if (text->length > KEPT_ERROR_BYTES)
		strbuf_drop_front(text, text->length - KEPT_ERROR_BYTES);
}

static struct error *deliver(struct board_command *command, const char *bytes, size_t length)
{
	if (command->sink)
		return command->sink(command->context, bytes, length);
	strbuf_add(&command->output, bytes, length);
	if (command->output.length > COMMAND_MAX_OUTPUT_BYTES)
		return error_new("the board's answer passes the limit of %d MiB",
				 COMMAND_MAX_OUTPUT_BYTES >> 20);
	return NULL;
}

/* Where @mark begins in @text, whole or cut off by the text's end; else the text's length. */
static size_t find_mark(const struct strbuf *text, const char *mark)
{
	const char *bytes = strbuf_text(text);
	const char *whole = memmem(bytes, text->length, mark, strlen(mark));
	if (whole)
		return whole - bytes;
	size_t at = text->length - MIN(text->length, strlen(mark));
	while (at < text->length && memcmp(bytes + at, mark, text->length - at))
		at++;
	return at;
}

static struct error *deliver_up_to_end(struct board_command *command, const char *bytes,
				       size_t length)
{
	struct command_state *running = command->running;
	struct strbuf *held = &running->held;
	strbuf_add(held, bytes, length);
	size_t plain = find_mark(held, running->end_mark);
	if (plain) {
		TRY(deliver(command, held->data, plain));
		strbuf_drop_front(held, plain);
	}
	if (strchr(strbuf_text(held), '\n')) {
		command->status = (int)strtol(held->data + strlen(running->end_mark), NULL, 10);
		running->has_status = true;
		running->output_open = false;
	}
	return NULL;
}

static struct error *receive_output(struct board_command *command)
{
	struct command_state *running = command->running;
	const char *bytes = running->block;
	ssize_t length = recv(running->process.io, running->block, BLOCK_BYTES, MSG_DONTWAIT);
	running->output_open = length > 0 || would_block(length);
	if (length <= 0)
		return NULL;
	if (!running->started) {
		strbuf_add(&running->banner, bytes, length);
		running->started = cut_at_mark(&running->banner);
		if (!running->started) {
			keep_end(&running->banner);
			return NULL;
		}
		bytes = strbuf_text(&running->banner);
		length = running->banner.length;
	}
	return command->shell ? deliver_up_to_end(command, bytes, length)
			      : deliver(command, bytes, length);
}

static void receive_errors(struct board_command *command)
{
	struct command_state *running = command->running;
	ssize_t length = recv(running->process.errors, running->block, BLOCK_BYTES, MSG_DONTWAIT);
	running->errors_open = length > 0 || would_block(length);
	if (length <= 0)
		return;
	strbuf_add(&command->errors, running->block, length);
	cut_at_mark(&command->errors);
	keep_end(&command->errors);
	size_t end = find_mark(&command->errors, running->end_mark);
	if (command->shell && end + strlen(running->end_mark) < command->errors.length) {
		strbuf_truncate(&command->errors, end);
		running->errors_open = false;
	}
}

/* Tells, once, why a Ctrl-C is taking long. */
static void explain_delay(struct command_state *running, int64_t now_ns)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;
	if (!running->interrupted_ns)
		running->interrupted_ns = now_ns;
	if (now_ns - running->interrupted_ns > NS_PER_S && !atomic_flag_test_and_set(&told))
		log_note("Tidying up; another Ctrl-C stops waiting for that");
}

static struct error *serve(struct board_command *command, const struct pollfd fds[2])
{
	struct command_state *running = command->running;
	if (fds[0].revents && has_input(command))
		TRY(send_input(command));
	if (fds[0].revents & ~POLLOUT)
		TRY(receive_output(command));
	if (fds[1].revents)
		receive_errors(command);
	if (!running->output_open && !running->errors_open)
		return finish(command, &command->status);

	progress_add(command->progress, 0);
	int64_t now_ns = clock_now_ns();
	if (!command->timeout_ns && (fds[0].revents || fds[1].revents))
		running->deadline_ns = now_ns + IDLE_TIMEOUT_NS;
	if (command->timeout_ns >= 0 && now_ns > running->deadline_ns)
		return error_of(ERROR_TIMEOUT, "timed out after %lld s",
				(long long)(allowed_ns(command) / NS_PER_S));
	if (interrupt_count() > command->is_cleanup && now_ns > running->deaf_until_ns)
		return error_of(ERROR_INTERRUPTED, "interrupted");
	if (interrupt_count() == 1 && command->is_cleanup)
		explain_delay(running, now_ns);
	return command->tick ? command->tick(command->context) : NULL;
}

static bool is_awaited(const struct board_command *command)
{
	return command->running &&
	       !(command->ready && text_ends_with(strbuf_text(&command->output), command->ready));
}

struct error *command_wait(struct board_command *commands, size_t count)
{
	if (count > MAX_AT_ONCE)
		return error_new("more than %d commands at once", MAX_AT_ONCE);
	for (;;) {
		struct pollfd fds[2 * MAX_AT_ONCE];
		size_t used = 0;
		for (struct board_command *command = commands; command < commands + count;
		     command++) {
			if (!is_awaited(command))
				continue;
			const struct command_state *running = command->running;
			fds[used++] =
				(struct pollfd){ running->output_open ? running->process.io : -1,
						 POLLIN | (has_input(command) ? POLLOUT : 0) };
			fds[used++] = (struct pollfd){
				running->errors_open ? running->process.errors : -1, POLLIN
			};
		}
		if (!used)
			return NULL;
		poll(fds, used, 100);
		used = 0;
		for (struct board_command *command = commands; command < commands + count;
		     command++) {
			if (is_awaited(command)) {
				TRY(serve(command, &fds[used]));
				used += 2;
			}
		}
	}
}

struct error *command_dismiss(struct board_command *command, const char *words)
{
	if (!command->running)
		return NULL;
	command->ready = NULL;
	command->running->deaf_until_ns = clock_now_ns() + LAST_WORDS_NS;
	command_set_timeout(command, 0);
	strbuf_adds(&command->running->unsent, words);
	TRY(command_wait(command, 1));
	return command_check(command);
}

bool command_is_gone(const struct board_command *command)
{
	return !command->running || has_hung_up(&command->running->process);
}

struct error *command_check(const struct board_command *command)
{
	if (!command->status)
		return NULL;
	AUTO_FREE char *copy = xstrdup(strbuf_text(&command->errors));
	const char *text = text_trim(copy);
	return *text ? error_new("%s", text) : error_new("exit status %d", command->status);
}

struct error *command_run(struct board *board, struct board_command *command)
{
	TRY(command_start(board, command));
	TRY(command_wait(command, 1));
	return command_check(command);
}

struct error *board_run(struct board *board, const char *script, struct strbuf *output)
{
	COMMAND(command, .script = script);
	TRY(command_run(board, &command));
	if (output)
		strbuf_add(output, command.output.data, command.output.length);
	return NULL;
}

char *answer_text(const struct strbuf *output, const char *key)
{
	for (const char *line = strbuf_text(output); *line;) {
		const char *end = strchrnul(line, '\n'), *value = text_after(line, key);
		if (value && *value == ' ')
			return xstrndup(value + 1, end - value - 1);
		line = end + (*end == '\n');
	}
	return NULL;
}

bool answer_int(const struct strbuf *output, const char *key, int64_t *value)
{
	AUTO_FREE char *text = answer_text(output, key);
	return text && text_to_int(text_trim(text), value);
}
