/* This machine as a board. Commands start in the current directory. */
#include "remote/board.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

static struct error *local_connect(struct board *board)
{
	(void)board;
	return NULL;
}

static void local_disconnect(struct board *board)
{
	(void)board;
}

static int spawn_shell(const char *command, int io, int errors, pid_t *pid)
{
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, io, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, io, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);

	/* A session of its own keeps the terminal's Ctrl-C away: it is ours to pass on. */
	posix_spawnattr_t attributes;
	sigset_t all;
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

	char *const argv[] = { "sh", "-c", (char *)command, NULL };
	int code = posix_spawn(pid, "/bin/sh", &files, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return code;
}

static struct error *local_start(struct board *board, const char *command, bool heartbeat,
				 struct process *process)
{
	(void)board, (void)heartbeat;
	int theirs[2];
	TRY(process_open_sockets(process, theirs));
	int code = spawn_shell(command, theirs[0], theirs[1], &process->pid);
	close(theirs[0]);
	close(theirs[1]);
	if (!code)
		return NULL;
	process_close_sockets(process);
	errno = code;
	return error_errno("cannot start /bin/sh");
}

static struct error *local_finish(struct board *board, struct process *process, int *status)
{
	(void)board;
	process_close_sockets(process);
	bool leave = !status && process->may_outlive;
	if (!status && !leave)
		kill(-process->pid, SIGKILL);
	int how = 0;
	while (waitpid(process->pid, &how, leave ? WNOHANG : 0) < 0 && errno == EINTR)
		continue;
	if (status)
		*status = WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
	return NULL;
}

static void local_destroy(struct board *board)
{
	free(board->label);
	free(board);
}

struct board *board_create_local(void)
{
	static const struct board_ops ops = {
		.connect = local_connect,
		.disconnect = local_disconnect,
		.start = local_start,
		.finish = local_finish,
		.destroy = local_destroy,
	};
	struct board *board = xcalloc(1, sizeof(*board));
	board->ops = &ops;
	board->label = xstrdup("local");
	return board;
}
