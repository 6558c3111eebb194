#include "onboard/meter/events.h"

#include "onboard/meter/process.h"
#include "onboard/meter/times.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Any user may lock the first for each CPU. It holds seconds of samples, or 60 ms of copies. */
#define RING_BYTES (512 << 10)
#define COPIES_RING_BYTES (8 << 20)
#define LEAST_RING_BYTES (64 << 10)
#define MAX_ATTEMPTS 5

/* Those that unwinding needs, by the numbers of asm/perf_regs.h. They are the ones perf takes. */
#if defined(__x86_64__)
#define USER_REGISTERS UINT64_C(0xff0fff)
#elif defined(__aarch64__)
#define USER_REGISTERS ((UINT64_C(1) << 33) - 1)
#elif defined(__arm__)
#define USER_REGISTERS UINT64_C(0xffff)
#else
#define USER_REGISTERS 0
#endif

static size_t page_bytes(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static struct perf_event_attr wanted_attr(unsigned rate_hz, unsigned copy_bytes)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = METER_NS_PER_S / rate_hz,
		.sample_type = RECORDING_SAMPLE_TYPE,
		.disabled = 1,
		.inherit = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.watermark = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
#ifdef PERF_RECORD_MISC_MMAP_BUILD_ID
		.build_id = 1,
#endif
	};
#ifdef __aarch64__
	/* A function that calls no other has its caller only in the link register. */
	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = UINT64_C(1) << 30;
#endif
	if (copy_bytes && USER_REGISTERS != 0) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = USER_REGISTERS;
		attr.sample_stack_user = copy_bytes;
		attr.exclude_callchain_user = 1;
	}
	return attr;
}

/* Gives up what may have caused @refusal, the newest feature first. Returns whether there was any.
 */
static bool ask_for_less(struct perf_event_attr *attr, int refusal)
{
	if ((refusal == EACCES || refusal == EPERM) && !attr->exclude_kernel) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		return true;
	}
	if (refusal != EINVAL)
		return false;
#ifdef PERF_RECORD_MISC_MMAP_BUILD_ID
	if (attr->build_id) { /* Linux 5.12 */
		attr->build_id = 0;
		return true;
	}
#endif
	if (attr->use_clockid) { /* Linux 4.1 */
		attr->use_clockid = 0;
		attr->clockid = 0;
		return true;
	}
	return false;
}

static int open_event(struct perf_event_attr *attr, pid_t thread, size_t cpu)
{
	int fd;
	do
		fd = (int)syscall(SYS_perf_event_open, attr, thread, (int)cpu, -1,
				  PERF_FLAG_FD_CLOEXEC);
	while (fd < 0 && ask_for_less(attr, errno));
	return fd;
}

/* ENOBUFS stands for a ring that is too large, which the kernel has several words for. */
static int join_ring(struct events *events, struct ring *ring, int fd)
{
	if (ring->page)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? errno : 0;
	void *page = mmap(NULL, page_bytes() + events->ring_bytes, PROT_READ | PROT_WRITE,
			  MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return ENOBUFS;
	*ring = (struct ring){ fd, page };
	return 0;
}

static int follow_thread(struct events *events, pid_t thread)
{
	for (size_t cpu = 0; cpu < events->cpu_count; cpu++) {
		int fd = open_event(&events->attr, thread, cpu);
		if (fd < 0 && errno == ESRCH) /* it has just ended */
			return 0;
		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return errno;
		events->fds[events->fd_count++] = fd;
		int refusal = join_ring(events, &events->rings[cpu], fd);
		if (refusal)
			return refusal;
		/* All, since the one that has the ring falls silent when its thread ends. */
		struct epoll_event wish = { EPOLLIN | EPOLLET };
		if (epoll_ctl(events->ready_fd, EPOLL_CTL_ADD, fd, &wish))
			return errno;
	}
	return 0;
}

static int follow_all(struct events *events, const struct threads *threads)
{
	events->attr.wakeup_watermark = (uint32_t)(events->ring_bytes / 4);
	events->fds = calloc(threads->count * events->cpu_count + 1, sizeof(*events->fds));
	events->rings = calloc(events->cpu_count, sizeof(*events->rings));
	events->ready_fd = epoll_create1(EPOLL_CLOEXEC);
	if (!events->fds || !events->rings || events->ready_fd < 0)
		return errno;
	for (size_t i = 0; i < threads->count; i++) {
		int refusal = follow_thread(events, threads->ids[i]);
		if (refusal)
			return refusal;
	}
	return events->fd_count ? 0 : ESRCH;
}

/* A thread that began meanwhile may or may not have inherited: *@is_whole says that none did. */
static int follow_process(struct events *events, pid_t pid, bool *is_whole)
{
	struct threads before = process_list_threads(pid);
	int refusal = follow_all(events, &before);
	struct threads after = process_list_threads(pid);
	*is_whole = threads_include(&before, &after);
	free(before.ids);
	free(after.ids);
	return refusal;
}

static void allow_many_files(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int events_open(struct events *events, pid_t pid, unsigned rate_hz, unsigned copy_bytes)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	*events = (struct events){
		.attr = wanted_attr(rate_hz, copy_bytes),
		.cpu_count = cpus > 0 ? (size_t)cpus : 1,
		.ring_bytes = copy_bytes ? COPIES_RING_BYTES : RING_BYTES,
	};
	allow_many_files();
	for (int attempts = 1;; events_close(events)) {
		bool is_whole;
		int refusal = follow_process(events, pid, &is_whole);
		if (refusal == ENOBUFS && events->ring_bytes > LEAST_RING_BYTES)
			events->ring_bytes /= 2;
		else if (refusal || is_whole || attempts++ == MAX_ATTEMPTS)
			return refusal;
	}
}

void events_close(struct events *events)
{
	for (size_t cpu = 0; events->rings && cpu < events->cpu_count; cpu++)
		if (events->rings[cpu].page)
			munmap(events->rings[cpu].page, page_bytes() + events->ring_bytes);
	while (events->fd_count)
		close(events->fds[--events->fd_count]);
	if (events->ready_fd >= 0)
		close(events->ready_fd);
	free(events->fds);
	free(events->rings);
	events->fds = NULL;
	events->rings = NULL;
	events->ready_fd = -1;
}

void events_enable(const struct events *events)
{
	for (size_t i = 0; i < events->fd_count; i++)
		ioctl(events->fds[i], PERF_EVENT_IOC_ENABLE, 0);
}

/* Records are multiples of 8 bytes, so one may wrap around, but never its header. */
static void drain_ring(struct perf_event_mmap_page *page, size_t size, struct recording *recording)
{
	static union record record;
	const char *data = (const char *)page + page_bytes();
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	for (uint64_t tail = page->data_tail; tail < head;) {
		size_t offset = (size_t)(tail & (size - 1));
		memcpy(&record.header, data + offset, sizeof(record.header));
		size_t length = record.header.size;
		if (length < sizeof(record.header))
			break;
		size_t first = length < size - offset ? length : size - offset;
		memcpy(&record, data + offset, first);
		memcpy((char *)&record + first, data, length - first);
		tail += length;
		__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
		recording_add(recording, &record);
	}
}

void events_drain(const struct events *events, struct recording *recording)
{
	struct epoll_event heard[64];
	int room = sizeof(heard) / sizeof(*heard);
	while (epoll_wait(events->ready_fd, heard, room, 0) == room)
		continue;
	for (size_t cpu = 0; cpu < events->cpu_count; cpu++)
		if (events->rings[cpu].page)
			drain_ring(events->rings[cpu].page, events->ring_bytes, recording);
	recording_end_round(recording);
}
