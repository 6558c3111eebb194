#include "onboard/gst-plugin/stack.h"

#include "base/clock.h"
#include "onboard/gst-plugin/threads.h"

#include <string.h>

#define FIRST_DEPTH 16

/* Asking the kernel why takes a few microseconds, so only a longer absence from the CPU is worth
 * it. */
#define LEAST_ABSENCE_NS (100 * NS_PER_US)
#define MAX_LOOKS 3

_Thread_local STACK_TLS_MODEL struct stack *stack_current;

static void stack_destroy(void *data)
{
	struct stack *stack = data;
	stack_current = NULL;
	cpu_wait_gauge_deinit(&stack->gauge);
	g_free(stack->frames);
	g_free(stack);
}

static GPrivate at_thread_exit = G_PRIVATE_INIT(stack_destroy);

struct stack *stack_create(void)
{
	struct stack *stack = g_new0(struct stack, 1);
	stack->top = stack->frames = g_new0(struct stack_frame, FIRST_DEPTH);
	stack->end = stack->frames + FIRST_DEPTH;
	cpu_wait_gauge_init(&stack->gauge);
	stack->cpu_wait_ns = cpu_wait_gauge_read(&stack->gauge);
	stack->cpu_ns = machine_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	stack->mark_ns = bpt_now();
	g_private_set(&at_thread_exit, stack);
	return stack_current = stack;
}

void stack_grow(struct stack *stack)
{
	size_t depth = stack->end - stack->frames;
	stack->frames = g_renew(struct stack_frame, stack->frames, 2 * depth);
	memset(stack->frames + depth, 0, depth * sizeof(*stack->frames));
	stack->top = stack->frames + depth - 1;
	stack->end = stack->frames + 2 * depth;
}

/*
 * A system call is where a thread is most often preempted. So the stretch ends only after them: a
 * wait for the CPU must lie in the stretch that is credited with it.
 */
static struct spent measure_long_stretch(struct stack *stack)
{
	int64_t from_ns = stack->mark_ns, cpu_from_ns = stack->cpu_ns + stack->assumed_ns;
	int64_t waited_ns = stack->cpu_wait_ns;
	struct spent spent = { 0 };
	for (int look = 0; look < MAX_LOOKS; look++) {
		stack->cpu_ns = machine_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		stack->assumed_ns = 0;
		int64_t now_ns = bpt_now();
		stack->mark_ns = MAX(now_ns, from_ns);
		spent.wall_ns = stack->mark_ns - from_ns;
		spent.cpu_ns = CLAMP(stack->cpu_ns - cpu_from_ns, 0, spent.wall_ns);
		int64_t absent_ns = spent.wall_ns - spent.cpu_ns;
		if (absent_ns < LEAST_ABSENCE_NS || waited_ns < 0)
			break;
		int64_t count_ns = cpu_wait_gauge_read(&stack->gauge);
		stack->cpu_wait_ns = MAX(stack->cpu_wait_ns, count_ns);
		spent.cpu_wait_ns = MIN(stack->cpu_wait_ns - waited_ns, absent_ns);
		int64_t own_ns = bpt_now() - stack->mark_ns;
		if (own_ns < LEAST_ABSENCE_NS) {
			stack->mark_ns += own_ns;
			stack->assumed_ns = own_ns;
			break;
		}
	}
	return spent;
}

void stack_settle_slowly(struct stack *stack, int64_t now_ns)
{
	int64_t wall_ns = MAX(now_ns - stack->mark_ns, 0);
	struct spent spent = { wall_ns, wall_ns };
	if (wall_ns >= SHORT_STRETCH_NS) {
		spent = measure_long_stretch(stack);
	} else {
		stack->mark_ns += wall_ns;
		stack->cpu_ns = machine_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		stack->assumed_ns = 0;
	}
	stack->top->spent.wall_ns += spent.wall_ns;
	stack->top->spent.cpu_ns += spent.cpu_ns;
	stack->top->spent.cpu_wait_ns += spent.cpu_wait_ns;
}

/* The thread still waited for a CPU, whoever's time it was. */
void stack_skip(void)
{
	struct stack *stack = stack_get();
	struct spent *spent = &stack->top->spent, before = *spent;
	stack_settle(stack);
	spent->wall_ns = before.wall_ns + spent->cpu_wait_ns - before.cpu_wait_ns;
	spent->cpu_ns = before.cpu_ns;
}

struct spent stack_take(struct stack_frame *frame)
{
	struct spent spent = frame->spent;
	frame->spent = (struct spent){ 0 };
	return spent;
}

bool stack_claim(struct stack *stack, const struct traced_pad *pad)
{
	if (G_LIKELY(stack->owner_id == pad->element->id))
		return true;
	stack->owner_id = pad->element->id;
	stack_take(stack->frames);
	stack->frames->has_input = false;
	threads_name_this(pad->name);
	return false;
}
