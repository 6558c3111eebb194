#include "remote/process.h"

#include <sys/socket.h>

struct error *process_open_sockets(struct process *process, int theirs[2])
{
	int io[2], errors[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, io))
		return error_errno("cannot make a socket pair");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, errors)) {
		struct error *err = error_errno("cannot make a socket pair");
		close(io[0]);
		close(io[1]);
		return err;
	}
	process->io = io[0];
	process->errors = errors[0];
	theirs[0] = io[1];
	theirs[1] = errors[1];
	return NULL;
}

void process_close_sockets(struct process *process)
{
	cleanup_close(&process->io);
	cleanup_close(&process->errors);
	process->io = process->errors = -1;
}
