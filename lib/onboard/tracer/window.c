#include "onboard/tracer/window.h"

#include "onboard/tracer/host.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CLOSE_ON_EXEC 1 /* MFD_CLOEXEC, which older C libraries lack, like the function */

static void create(struct bpt_file *file, const char *prefix, const char *producer, uint64_t serial)
{
	char name[96];
	snprintf(name, sizeof(name), "%s%s.%" PRIu64, prefix, producer, serial);
	file->fd = -1;
	if (bpt_file_take(file, (int)syscall(SYS_memfd_create, name, CLOSE_ON_EXEC)) == 0)
		fcntl(file->fd, F_SETFL, O_APPEND);
}

void bpt_window_init(struct bpt_window *window, const char *producer, uint64_t serial)
{
	create(&window->data, BPT_WINDOW_DATA, producer, serial);
	create(&window->request, BPT_WINDOW_REQUEST, producer, serial);
}

void bpt_window_deinit(struct bpt_window *window)
{
	bpt_file_close(&window->request);
	bpt_file_close(&window->data);
}

bool bpt_window_is_wanted(struct bpt_window *window, bool is_open, int64_t now_ns)
{
	off_t bytes = bpt_file_size(&window->request);
	char last = BPT_WINDOW_STOP;
	if (bytes <= 0)
		return false;
	if (bytes != window->heard_bytes) {
		window->heard_bytes = bytes;
		window->heard_ns = now_ns;
	}
	window->is_abandoned = now_ns - window->heard_ns > BPT_WINDOW_PATIENCE_S * BPT_NS_PER_S;
	bool is_wanted = !window->is_abandoned &&
			 pread(window->request.fd, &last, 1, bytes - 1) == 1 &&
			 last != BPT_WINDOW_STOP &&
			 bpt_file_size(&window->data) < (is_open ? BPT_WINDOW_MAX_BYTES : 1);
	if (!is_wanted && !is_open)
		bpt_window_finish(window);
	return is_wanted;
}

void bpt_window_prepare(struct bpt_window *window, struct bpt_sink *sink)
{
	snprintf(sink->path, sizeof(sink->path), "a window");
	sink->first = window->data;
	sink->rotated.fd = -1;
	sink->error = 0;
	sink->used = 0;
}

void bpt_window_finish(struct bpt_window *window)
{
	if (window->is_abandoned)
		bpt_file_empty(&window->data);
	bpt_file_empty(&window->request);
	window->heard_bytes = 0;
}
