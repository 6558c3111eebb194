#include "onboard/gst-plugin/threads.h"

#include "onboard/gst-plugin/machine.h"
#include "onboard/gst-plugin/output.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL_NAME_BYTES 16

struct sampled_thread {
	char *full_name;
	int64_t cpu_ns, cpu_wait_ns;
	bool is_placed; /* its owner has been looked for */
	uint32_t owner_id;
	unsigned watches;
};

static GMutex threads_lock;
static GHashTable *threads; /* by tid */

static void thread_destroy(void *data)
{
	struct sampled_thread *thread = data;
	g_free(thread->full_name);
	g_free(thread);
}

static struct sampled_thread *find_thread(int tid)
{
	if (!threads)
		threads = g_hash_table_new_full(NULL, NULL, NULL, thread_destroy);
	struct sampled_thread *thread = g_hash_table_lookup(threads, GINT_TO_POINTER(tid));
	if (!thread)
		g_hash_table_insert(threads, GINT_TO_POINTER(tid),
				    thread = g_new0(struct sampled_thread, 1));
	return thread;
}

void threads_name_this(const char *name)
{
	if (!(settings.tracers & GSTREC_THREADMONITOR))
		return;
	g_mutex_lock(&threads_lock);
	struct sampled_thread *thread = find_thread((int)syscall(SYS_gettid));
	g_free(thread->full_name);
	thread->full_name = g_strdup(name);
	thread->is_placed = true;
	thread->owner_id = 0;
	g_mutex_unlock(&threads_lock);
}

/* NULL if the thread has ended. */
static char *read_kernel_name(int tid)
{
	g_autofree char *path = g_strdup_printf("/proc/self/task/%d/comm", tid);
	char *name = NULL;
	if (g_file_get_contents(path, &name, NULL, NULL))
		name[strcspn(name, "\n")] = '\0';
	return name;
}

/* The kernel cuts names short, so another thread with this one may be starting workers too. */
static gboolean is_rival(void *tid, void *other, void *name)
{
	const struct sampled_thread *thread = other;
	return thread->watches && thread->full_name &&
	       GPOINTER_TO_INT(tid) != syscall(SYS_gettid) &&
	       !strncmp(thread->full_name, name, KERNEL_NAME_BYTES - 1);
}

static void place_new_threads(uint32_t owner_id, int watches)
{
	if (!(settings.tracers & GSTREC_THREADMONITOR))
		return;
	char own_name[KERNEL_NAME_BYTES] = "";
	prctl(PR_GET_NAME, own_name);
	g_mutex_lock(&threads_lock);
	struct sampled_thread *self = find_thread((int)syscall(SYS_gettid));
	self->watches += watches;
	/* The application's own threads share their name, and start others when they please. */
	if (!self->full_name || strncmp(self->full_name, own_name, KERNEL_NAME_BYTES - 1) ||
	    g_hash_table_find(threads, is_rival, own_name))
		owner_id = 0;
	g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
	for (const char *entry; tasks && (entry = g_dir_read_name(tasks));) {
		int tid = (int)g_ascii_strtoll(entry, NULL, 10);
		struct sampled_thread *thread = find_thread(tid);
		g_autofree char *name = thread->is_placed ? NULL : read_kernel_name(tid);
		if (name && !strcmp(name, own_name)) {
			thread->is_placed = true;
			thread->owner_id = owner_id;
		}
	}
	g_mutex_unlock(&threads_lock);
}

void threads_begin_watch(uint32_t owner_id)
{
	place_new_threads(owner_id, 1);
}

void threads_end_watch(uint32_t owner_id)
{
	place_new_threads(owner_id, -1);
}

/* As pthread_getcpuclockid() makes it, which needs a pthread_t. */
static clockid_t cpu_clock_of(int tid)
{
	enum {
		PER_THREAD = 4,
		SCHEDULER = 2
	};
	return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD | SCHEDULER);
}

static gboolean has_ended(void *tid, void *thread G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	return machine_clock_ns(cpu_clock_of(GPOINTER_TO_INT(tid))) < 0;
}

static void sample_thread(int tid, int64_t now_ns, int64_t span_ns, double memory_pct)
{
	int64_t cpu_ns = machine_clock_ns(cpu_clock_of(tid));
	g_autofree char *name = read_kernel_name(tid);
	if (cpu_ns < 0 || !name)
		return;

	g_mutex_lock(&threads_lock);
	struct sampled_thread *thread = find_thread(tid);
	int64_t used_ns = cpu_ns >= thread->cpu_ns ? cpu_ns - thread->cpu_ns : cpu_ns;
	thread->cpu_ns = cpu_ns;
	uint32_t owner_id = thread->owner_id;
	int64_t count_ns = owner_id ? machine_cpu_wait_ns(tid) : -1;
	int64_t waited_ns = count_ns < 0 ? GSTREC_UNKNOWN : MAX(count_ns - thread->cpu_wait_ns, 0);
	thread->cpu_wait_ns = MAX(count_ns, 0);
	if (thread->full_name && g_str_has_prefix(thread->full_name, name)) {
		g_free(name);
		name = g_strdup(thread->full_name);
	}
	g_mutex_unlock(&threads_lock);

	if (!span_ns)
		return;
	RECORD_SAFELY(THREAD, now_ns, tid, used_ns, span_ns, output_text(name), owner_id,
		      waited_ns);
	if (output_logs)
		output_log(
			"threadmonitor, name=(string)%s, cpu_usage=(double)%s, memory_usage=(double)%s;",
			name, LOG_REAL(100.0 * used_ns / span_ns), LOG_REAL(memory_pct));
}

void threads_sample(int64_t now_ns, int64_t span_ns)
{
	g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
	double memory_pct =
		100.0 * machine_resident_bytes() / sysconf(_SC_PAGESIZE) / sysconf(_SC_PHYS_PAGES);
	for (const char *tid; tasks && (tid = g_dir_read_name(tasks));)
		sample_thread((int)g_ascii_strtoll(tid, NULL, 10), now_ns, span_ns, memory_pct);
	g_mutex_lock(&threads_lock);
	if (threads)
		g_hash_table_foreach_remove(threads, has_ended, NULL);
	g_mutex_unlock(&threads_lock);
}
