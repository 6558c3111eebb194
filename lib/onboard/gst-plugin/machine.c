#include "onboard/gst-plugin/machine.h"

#include "base/clock.h"
#include "onboard/gst-plugin/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_CPUS 8192

int64_t machine_clock_ns(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) ? -1 : now.tv_sec * NS_PER_S + now.tv_nsec;
}

struct cpu {
	int64_t busy, all;
};

/* From the numbers of a line of /proc/stat. Those after steal repeat parts of user and nice. */
static struct cpu parse_cpu(char *numbers)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		STEAL
	};
	struct cpu cpu = { 0 };
	for (int column = USER; column <= STEAL; column++) {
		int64_t ticks = g_ascii_strtoll(numbers, &numbers, 10);
		cpu.all += ticks;
		cpu.busy += column == IDLE || column == IOWAIT ? 0 : ticks;
	}
	return cpu;
}

void machine_sample_cpus(int64_t now_ns, int64_t span_ns)
{
	static GArray *cpus;
	g_autofree char *text = NULL;
	if (!g_file_get_contents("/proc/stat", &text, NULL, NULL))
		return;
	if (!cpus)
		cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu));
	for (char *line = text; (line = strstr(line, "\ncpu"));) {
		guint64 number = g_ascii_strtoull(line + strlen("\ncpu"), &line, 10);
		if (number >= MAX_CPUS)
			continue;
		if (number >= cpus->len)
			g_array_set_size(cpus, number + 1);
		struct cpu *before = &g_array_index(cpus, struct cpu, number),
			   now = parse_cpu(line);
		/* The count of iowait can go back. */
		int64_t all = now.all - before->all, busy = CLAMP(now.busy - before->busy, 0, all);
		if (span_ns && before->all && all > 0) {
			RECORD_SAFELY(CPU, now_ns, number, busy, all);
			if (output_logs)
				output_log("cpuusage, number=(uint)%u, load=(double)%s;",
					   (unsigned)number, LOG_REAL(100.0 * busy / all));
		}
		*before = now;
	}
}

static int64_t resident_bytes(void)
{
	g_autofree char *text = NULL;
	if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL) || !strchr(text, ' '))
		return GSTREC_UNKNOWN;
	return g_ascii_strtoll(strchr(text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

struct sampled_thread {
	char *full_name;
	int64_t cpu_ns;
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

void machine_name_thread(const char *name)
{
	if (!(settings.tracers & GSTREC_THREADMONITOR))
		return;
	g_mutex_lock(&threads_lock);
	struct sampled_thread *thread = find_thread((int)syscall(SYS_gettid));
	g_free(thread->full_name);
	thread->full_name = g_strdup(name);
	g_mutex_unlock(&threads_lock);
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
	g_autofree char *path = g_strdup_printf("/proc/self/task/%d/comm", tid), *name = NULL;
	int64_t cpu_ns = machine_clock_ns(cpu_clock_of(tid));
	if (cpu_ns < 0 || !g_file_get_contents(path, &name, NULL, NULL))
		return;
	name[strcspn(name, "\n")] = '\0';

	g_mutex_lock(&threads_lock);
	struct sampled_thread *thread = find_thread(tid);
	int64_t used_ns = cpu_ns >= thread->cpu_ns ? cpu_ns - thread->cpu_ns : cpu_ns;
	thread->cpu_ns = cpu_ns;
	if (thread->full_name && g_str_has_prefix(thread->full_name, name)) {
		g_free(name);
		name = g_strdup(thread->full_name);
	}
	g_mutex_unlock(&threads_lock);

	if (!span_ns)
		return;
	RECORD_SAFELY(THREAD, now_ns, tid, used_ns, span_ns, output_text(name));
	if (output_logs)
		output_log(
			"threadmonitor, name=(string)%s, cpu_usage=(double)%s, memory_usage=(double)%s;",
			name, LOG_REAL(100.0 * used_ns / span_ns), LOG_REAL(memory_pct));
}

void machine_sample_threads(int64_t now_ns, int64_t span_ns)
{
	g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
	double memory_pct =
		100.0 * resident_bytes() / sysconf(_SC_PAGESIZE) / sysconf(_SC_PHYS_PAGES);
	for (const char *tid; tasks && (tid = g_dir_read_name(tasks));)
		sample_thread((int)g_ascii_strtoll(tid, NULL, 10), now_ns, span_ns, memory_pct);
	g_mutex_lock(&threads_lock);
	if (threads)
		g_hash_table_foreach_remove(threads, has_ended, NULL);
	g_mutex_unlock(&threads_lock);
}

void machine_sample_process(int64_t now_ns, int64_t span_ns)
{
	static int64_t before_ns;
	int64_t cpu_ns = machine_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	if (span_ns)
		RECORD_SAFELY(TICK, now_ns, span_ns, cpu_ns - before_ns, resident_bytes());
	before_ns = cpu_ns;
}
