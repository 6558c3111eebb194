#include "remote/link.h"

#include "base/clock.h"
#include "base/strbuf.h"
#include "base/thread.h"

#include <errno.h>
#include <libssh/callbacks.h>
#include <libssh/server.h> /* ssh_send_keepalive */
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

/* libssh makes the window it offers as large as the count that is asked of a read. */
#define RECEIVE_BYTES (4 << 20)
#define SEND_BYTES (128 << 10)
#define KEEPALIVES_PER_TIMEOUT 8
#define STALL_NS NS_PER_S

enum stream_state {
	STREAM_OPENING,
	STREAM_REQUESTING,
	STREAM_RUNNING,
	STREAM_ENDED,
};

/* Bytes taken from one side, which the other side has not taken yet. */
struct backlog {
	struct strbuf bytes;
	size_t done;
};

struct link_stream {
	struct link_stream *next;
	struct stream_request request;
	enum stream_state state;
	ssh_channel channel;
	struct ssh_channel_callbacks_struct callbacks;
	int fds[2]; /* our ends of the process's two sockets */
	struct backlog outgoing, incoming[2];
	bool input_ended, closed_by_peer, released;
	int status;
	int64_t opened_ns, beat_ns;
	struct error *failure;
};

struct ssh_link {
	pthread_t thread;
	pthread_mutex_t lock; /* over all that follows, the session included */
	int wake_fd;
	bool stopping;
	ssh_session session;
	struct ssh_counter_struct counter;
	struct link_stream *streams;
	int64_t timeout_ns, heard_ns, asked_ns, watched_ns, round_trip_ns;
	size_t window_bytes;
	struct error *failure;
	char *block;
};

static void on_exit_status(ssh_session session, ssh_channel channel, int status, void *stream)
{
	(void)session, (void)channel;
	((struct link_stream *)stream)->status = status;
}

static void on_close(ssh_session session, ssh_channel channel, void *stream)
{
	(void)session, (void)channel;
	((struct link_stream *)stream)->closed_by_peer = true;
}

static void stream_end(struct link_stream *stream, struct error *failure)
{
	stream->failure = error_first(stream->failure, failure);
	if (stream->state == STREAM_ENDED)
		return;
	stream->state = STREAM_ENDED;
	if (stream->channel) {
		ssh_remove_channel_callbacks(stream->channel, &stream->callbacks);
		ssh_channel_free(TAKE(stream->channel));
	}
	for (int i = 0; i < 2; i++) {
		close(stream->fds[i]);
		strbuf_deinit(&stream->incoming[i].bytes);
	}
	strbuf_deinit(&stream->outgoing.bytes);
}

static void stream_destroy(struct link_stream *stream)
{
	stream_end(stream, NULL);
	error_destroy(stream->failure);
	free(stream);
}

static bool is_alive(const struct ssh_link *link)
{
	return ssh_is_connected(link->session) &&
	       !(ssh_get_status(link->session) & SSH_CLOSED_ERROR);
}

static int open_channel(struct ssh_link *link, struct link_stream *stream)
{
	const struct stream_request *request = &stream->request;
	if (!stream->channel) {
		stream->channel = ssh_channel_new(link->session);
		if (!stream->channel)
			return SSH_ERROR;
		ssh_callbacks_init(&stream->callbacks);
		stream->callbacks.userdata = stream;
		stream->callbacks.channel_exit_status_function = on_exit_status;
		stream->callbacks.channel_close_function = on_close;
		ssh_set_channel_callbacks(stream->channel, &stream->callbacks);
		stream->opened_ns = clock_now_ns();
	}
	if (request->command)
		return ssh_channel_open_session(stream->channel);
	return ssh_channel_open_forward(stream->channel, request->host, request->port, "127.0.0.1",
					0);
}

static void negotiate(struct ssh_link *link, struct link_stream *stream)
{
	int result = SSH_OK;
	if (stream->state == STREAM_OPENING && (result = open_channel(link, stream)) == SSH_OK) {
		int64_t took_ns = clock_now_ns() - stream->opened_ns;
		link->round_trip_ns =
			link->round_trip_ns ? MIN(link->round_trip_ns, took_ns) : took_ns;
		stream->state = STREAM_REQUESTING;
	}
	if (result == SSH_OK && stream->request.command)
		result = ssh_channel_request_exec(stream->channel, stream->request.command);
	if (result == SSH_OK) {
		stream->state = STREAM_RUNNING;
		stream->beat_ns = clock_now_ns();
	} else if (result != SSH_AGAIN && is_alive(link)) {
		stream_end(stream,
			   error_of(stream->request.command ? ERROR_FAILURE : ERROR_LINK,
				    "the server refused: %s", ssh_get_error(link->session)));
	}
}

static size_t backlog_size(const struct backlog *backlog)
{
	return backlog->bytes.length - backlog->done;
}

static void backlog_advance(struct backlog *backlog, size_t length)
{
	backlog->done += length;
	if (!backlog_size(backlog)) {
		strbuf_truncate(&backlog->bytes, 0);
		backlog->done = 0;
	}
}

/* Waiting for the socket to drain keeps libssh's own buffer, which has no limit, small. */
static bool can_send(const struct ssh_link *link, const struct link_stream *stream)
{
	return !stream->input_ended && !stream->closed_by_peer && stream->status < 0 &&
	       ssh_channel_window_size(stream->channel) &&
	       !(ssh_get_poll_flags(link->session) & SSH_WRITE_PENDING);
}

/* These two return whether they moved anything. */
static bool copy_to_channel(struct ssh_link *link, struct link_stream *stream)
{
	if (!can_send(link, stream))
		return false;
	size_t window = ssh_channel_window_size(stream->channel);
	link->window_bytes = MAX(link->window_bytes, window);
	struct backlog *backlog = &stream->outgoing;
	if (!backlog_size(backlog)) {
		ssize_t length = recv(stream->fds[0], link->block, SEND_BYTES, MSG_DONTWAIT);
		int64_t period_ns = stream->request.heartbeat_ns;
		if (length > 0) {
			strbuf_add(&backlog->bytes, link->block, length);
		} else if (!length || (errno != EAGAIN && errno != EINTR)) {
			stream->input_ended = true;
			ssh_channel_send_eof(stream->channel);
			return true;
		} else if (period_ns && clock_now_ns() - stream->beat_ns >= period_ns) {
			stream->beat_ns = clock_now_ns();
			strbuf_addc(&backlog->bytes, '\n');
		} else {
			return false;
		}
	}
	int sent = ssh_channel_write(stream->channel, backlog->bytes.data + backlog->done,
				     MIN(backlog_size(backlog), window));
	backlog_advance(backlog, MAX(sent, 0));
	return sent > 0;
}

static bool copy_from_channel(struct ssh_link *link, struct link_stream *stream, int is_stderr)
{
	struct backlog *backlog = &stream->incoming[is_stderr];
	if (!backlog_size(backlog)) {
		int length = ssh_channel_read_timeout(stream->channel, link->block,
						      is_stderr ? SEND_BYTES : RECEIVE_BYTES,
						      is_stderr, 0);
		if (length <= 0)
			return false;
		strbuf_add(&backlog->bytes, link->block, length);
	}
	ssize_t sent = send(stream->fds[is_stderr], backlog->bytes.data + backlog->done,
			    backlog_size(backlog), MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	backlog_advance(backlog, sent < 0 ? backlog_size(backlog) : (size_t)sent);
	return true;
}

static bool serve_stream(struct ssh_link *link, struct link_stream *stream)
{
	if (stream->state < STREAM_RUNNING)
		negotiate(link, stream);
	if (stream->state != STREAM_RUNNING)
		return false;

	/* Noted before the reads, during which more data and the close may both arrive. A forwarded
	 * port is over at its EOF, but a command's status comes after that. */
	bool was_over = stream->closed_by_peer ||
			(!stream->request.command && ssh_channel_is_eof(stream->channel));
	bool moved = copy_from_channel(link, stream, 0);
	moved |= copy_from_channel(link, stream, 1);
	if (was_over && !moved && !backlog_size(&stream->incoming[0]) &&
	    !backlog_size(&stream->incoming[1])) {
		stream_end(stream, NULL);
		return true;
	}
	return copy_to_channel(link, stream) || moved;
}

static void watch_link(struct ssh_link *link, bool heard)
{
	int64_t now_ns = clock_now_ns();
	/* While we ourselves were stopped, nobody asked the board to speak. */
	if (heard || now_ns - link->watched_ns > STALL_NS)
		link->heard_ns = now_ns;
	link->watched_ns = now_ns;
	if (!is_alive(link)) {
		link->failure = error_of(ERROR_LINK, "the connection was cut");
	} else if (now_ns - link->heard_ns > link->timeout_ns) {
		link->failure = error_of(ERROR_LINK, "the link has been silent for %lld s",
					 (long long)(link->timeout_ns / NS_PER_S));
	} else if (now_ns - MAX(link->heard_ns, link->asked_ns) >
		   link->timeout_ns / KEEPALIVES_PER_TIMEOUT) {
		link->asked_ns = now_ns;
		ssh_send_keepalive(link->session); /* every other call only collects the reply */
	}
}

/* Returns whether there may be more to do at once. */
static bool serve_link(struct ssh_link *link, ssh_event event)
{
	uint64_t bytes_before = link->counter.in_bytes;
	bool moved = false;
	if (!link->failure)
		ssh_event_dopoll(event, 0);
	for (struct link_stream **place = &link->streams; *place;) {
		struct link_stream *stream = *place;
		if (stream->released) {
			*place = stream->next;
			stream_destroy(stream);
			continue;
		}
		if (!link->failure)
			moved |= serve_stream(link, stream);
		else if (stream->state != STREAM_ENDED)
			stream_end(stream, error_of(ERROR_LINK, "%s", link->failure->message));
		place = &stream->next;
	}
	if (link->failure)
		return false;
	bool heard = link->counter.in_bytes != bytes_before;
	watch_link(link, heard);
	return moved || heard || link->failure;
}

static void list_waits(const struct ssh_link *link, struct pollfd **fds, size_t *count)
{
	*ARRAY_PUSH(*fds, *count) = (struct pollfd){ link->wake_fd, POLLIN };
	if (link->failure)
		return;
	bool writing = ssh_get_poll_flags(link->session) & SSH_WRITE_PENDING;
	*ARRAY_PUSH(*fds, *count) =
		(struct pollfd){ ssh_get_fd(link->session), POLLIN | (writing ? POLLOUT : 0) };
	for (const struct link_stream *stream = link->streams; stream; stream = stream->next) {
		if (stream->state != STREAM_RUNNING)
			continue;
		if (can_send(link, stream))
			*ARRAY_PUSH(*fds, *count) = (struct pollfd){ stream->fds[0], POLLIN };
		for (int i = 0; i < 2; i++)
			if (backlog_size(&stream->incoming[i]))
				*ARRAY_PUSH(*fds, *count) =
					(struct pollfd){ stream->fds[i], POLLOUT };
	}
}

static void *pump(void *argument)
{
	struct ssh_link *link = argument;
	ssh_event event = ssh_event_new();
	ssh_event_add_session(event, link->session);
	for (bool stopping = false; !stopping;) {
		AUTO_FREE struct pollfd *fds = NULL;
		size_t count = 0;
		pthread_mutex_lock(&link->lock);
		bool busy = serve_link(link, event);
		list_waits(link, &fds, &count);
		stopping = link->stopping;
		pthread_mutex_unlock(&link->lock);

		eventfd_t wakes;
		if (poll(fds, count, busy || stopping ? 0 : 100) > 0 && fds[0].revents)
			eventfd_read(link->wake_fd, &wakes);
	}
	ssh_event_remove_session(event, link->session);
	ssh_event_free(event);
	return NULL;
}

struct ssh_link *link_create(ssh_session session, int64_t timeout_ns)
{
	struct ssh_link *link = xcalloc(1, sizeof(*link));
	link->session = session;
	link->timeout_ns = timeout_ns;
	link->heard_ns = clock_now_ns();
	link->block = xcalloc(RECEIVE_BYTES, 1);
	link->wake_fd = eventfd(0, EFD_CLOEXEC);
	pthread_mutex_init(&link->lock, NULL);
	ssh_set_blocking(session, false);
	ssh_set_counters(session, &link->counter, NULL);
	link->thread = thread_start(pump, link);
	return link;
}

void link_destroy(struct ssh_link *link)
{
	if (!link)
		return;
	pthread_mutex_lock(&link->lock);
	link->stopping = true;
	pthread_mutex_unlock(&link->lock);
	eventfd_write(link->wake_fd, 1);
	pthread_join(link->thread, NULL);

	while (link->streams) {
		struct link_stream *stream = link->streams;
		link->streams = stream->next;
		stream_destroy(stream);
	}
	/* Without ssh_disconnect(), after which it is unclear who closes the socket. */
	ssh_free(link->session);
	error_destroy(link->failure);
	pthread_mutex_destroy(&link->lock);
	close(link->wake_fd);
	free(link->block);
	free(link);
}

struct error *link_open(struct ssh_link *link, const struct stream_request *request,
			struct process *process)
{
	AUTO_FREE struct link_stream *stream = xcalloc(1, sizeof(*stream));
	TRY(process_open_sockets(process, stream->fds));
	stream->request = *request;
	stream->status = -1;
	process->stream = stream;

	pthread_mutex_lock(&link->lock);
	stream->next = link->streams;
	link->streams = TAKE(stream);
	pthread_mutex_unlock(&link->lock);
	eventfd_write(link->wake_fd, 1);
	return NULL;
}

struct error *link_finish(struct ssh_link *link, struct process *process, int *status)
{
	pthread_mutex_lock(&link->lock);
	struct link_stream *stream = TAKE(process->stream);
	struct error *err = TAKE(stream->failure);
	if (status)
		*status = stream->status;
	if (!err && status && *status < 0) /* as when a board shuts down */
		err = error_of(ERROR_LINK, "the shell on the board was killed");
	stream->released = true;
	process_close_sockets(process);
	pthread_mutex_unlock(&link->lock);
	eventfd_write(link->wake_fd, 1);
	return err;
}

void link_describe(struct ssh_link *link, int64_t *round_trip_ns, size_t *window_bytes)
{
	pthread_mutex_lock(&link->lock);
	*round_trip_ns = link->round_trip_ns;
	*window_bytes = link->window_bytes;
	pthread_mutex_unlock(&link->lock);
}
