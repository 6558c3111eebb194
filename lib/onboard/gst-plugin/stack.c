#include "onboard/gst-plugin/stack.h"

#include "base/clock.h"
#include "onboard/gst-plugin/machine.h"

#define FIRST_DEPTH 16

/* The CPU clock is read after this much in short stretches too, so that errors cannot add up. */
#define MAX_ASSUMED_NS (500 * NS_PER_US)

static _Thread_local struct stack *current;

static void stack_destroy(void *data)
{
	struct stack *stack = data;
	current = NULL;
	g_free(stack->frames);
	g_free(stack);
}

static GPrivate at_thread_exit = G_PRIVATE_INIT(stack_destroy);

static struct stack *stack_create(void)
{
	struct stack *stack = g_new0(struct stack, 1);
	stack->top = stack->frames = g_new0(struct stack_frame, FIRST_DEPTH);
	stack->end = stack->frames + FIRST_DEPTH;
	stack->cpu_ns = machine_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	stack->mark_ns = bpt_now();
	g_private_set(&at_thread_exit, stack);
	return stack;
}

static inline struct stack *this_stack(void)
{
	if (G_UNLIKELY(!current))
		current = stack_create();
	return current;
}

static inline struct spent advance(struct stack *stack)
{
	int64_t now_ns = bpt_now(), wall_ns = MAX(now_ns - stack->mark_ns, 0);
	stack->mark_ns += wall_ns;
	if (G_LIKELY(wall_ns < SHORT_STRETCH_NS && stack->assumed_ns < MAX_ASSUMED_NS)) {
		stack->assumed_ns += wall_ns;
		stack->cpu_ns += wall_ns;
		return (struct spent){ wall_ns, wall_ns };
	}
	int64_t before_ns = stack->cpu_ns;
	stack->cpu_ns = machine_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	stack->assumed_ns = 0;
	if (wall_ns < SHORT_STRETCH_NS)
		return (struct spent){ wall_ns, wall_ns };
	return (struct spent){ wall_ns, CLAMP(stack->cpu_ns - before_ns, 0, wall_ns) };
}

static inline void settle(struct stack *stack)
{
	struct spent spent = advance(stack);
	stack->top->spent.wall_ns += spent.wall_ns;
	stack->top->spent.cpu_ns += spent.cpu_ns;
}

struct stack *stack_settle(void)
{
	struct stack *stack = this_stack();
	settle(stack);
	return stack;
}

void stack_skip(void)
{
	advance(this_stack());
}

struct stack_frame *stack_enter(struct stack *stack, enum hooked_call call, GstPad *object,
				struct traced_pad *pad, struct traced_pad *peer)
{
	if (G_UNLIKELY(++stack->top == stack->end)) {
		size_t depth = stack->end - stack->frames;
		stack->frames = g_renew(struct stack_frame, stack->frames, 2 * depth);
		stack->top = stack->frames + depth;
		stack->end = stack->top + depth;
	}
	struct stack_frame *frame = stack->top;
	frame->call = call;
	frame->object = object;
	frame->pad = pad;
	frame->peer = peer;
	frame->element = peer ? peer->element : NULL;
	frame->spent = (struct spent){ 0 };
	frame->has_input = frame->input_came_out = frame->has_pushed = false;
	return frame;
}

struct stack *stack_return_to(enum hooked_call call, GstPad *object)
{
	struct stack *stack = current;
	if (!stack)
		return NULL;
	struct stack_frame *frame = stack->top;
	/* Some versions of GStreamer leave out the second hook when an event is refused. */
	while (frame->call == CALL_EVENT && (frame->object != object || call != CALL_EVENT))
		frame--;
	if (frame->call != call || frame->object != object)
		return NULL;
	stack->top = frame;
	settle(stack);
	return stack;
}

void stack_leave(struct stack *stack)
{
	stack->top--;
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
	machine_name_thread(pad->name);
	return false;
}
