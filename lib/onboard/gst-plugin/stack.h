/*
 * Where a thread's time goes. Pushes nest, so each thread has a stack of the calls that it is in,
 * and the time between two hooks belongs to the call on top. The frame at the bottom stands for
 * the element whose thread it is.
 */
#pragma once

#include "onboard/gst-plugin/lineage.h"
#include "onboard/gst-plugin/machine.h"

struct spent {
	int64_t wall_ns;
	int64_t cpu_ns, cpu_wait_ns; /* parts of that; for the rest the thread slept */
};

static inline int64_t spent_asleep_ns(struct spent spent)
{
	return spent.wall_ns - spent.cpu_ns - spent.cpu_wait_ns;
}

enum hooked_call {
	CALL_NONE,
	CALL_PUSH,
	CALL_PULL,
	CALL_EVENT
};

struct stack_frame {
	enum hooked_call call;
	GstPad *object;			/* as the hooks name it */
	struct traced_pad *pad, *peer;	/* the caller's and the callee's; the latter may be NULL */
	struct traced_element *element; /* the callee */
	unsigned epoch;			/* the graph's, when those were found for a push; else 0 */
	struct spent spent;
	GstEventType event;

	bool has_input; /* @input is what the element is working on */
	bool input_came_out, input_is_held, has_pushed;
	bool may_start_workers;
	struct parcel input;
};

struct stack {
	struct stack_frame *frames, *top, *end;
	uint32_t owner_id;   /* the element of the bottom frame; 0 if unknown */
	int64_t mark_ns;     /* time up to here is accounted for */
	int64_t cpu_ns;	     /* the thread's CPU clock, when last read */
	int64_t assumed_ns;  /* what it is taken to have gained from then to the mark */
	int64_t cpu_wait_ns; /* the kernel's count, when last read; negative if it keeps none */
	struct cpu_wait_gauge gauge;
};

/* A stretch this short is taken for CPU time, since the CPU clock costs a system call. */
#define SHORT_STRETCH_NS 10000

/* On x86-64 the default model makes each access a call; see the tracer's threads.c. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define STACK_TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define STACK_TLS_MODEL
#endif

/* The calling thread's, or NULL. */
extern _Thread_local STACK_TLS_MODEL struct stack *stack_current;

/* The CPU clock is read after this much in short stretches too, so that errors cannot add up. */
#define MAX_ASSUMED_NS 500000

struct stack *stack_create(void);
void stack_grow(struct stack *stack);
void stack_settle_slowly(struct stack *stack, int64_t now_ns);

static inline struct stack *stack_get(void)
{
	return G_LIKELY(stack_current) ? stack_current : stack_create();
}

/* Gives the time up to now to the top frame. */
static inline void stack_settle(struct stack *stack)
{
	int64_t now_ns = bpt_now(), wall_ns = now_ns - stack->mark_ns;
	if (G_UNLIKELY((uint64_t)wall_ns >= SHORT_STRETCH_NS ||
		       stack->assumed_ns >= MAX_ASSUMED_NS)) {
		stack_settle_slowly(stack, now_ns);
		return;
	}
	stack->mark_ns = now_ns;
	stack->assumed_ns += wall_ns;
	stack->top->spent.wall_ns += wall_ns;
	stack->top->spent.cpu_ns += wall_ns;
}

/* Gives the time since the mark to nobody: it was the tracer's own. */
void stack_skip(void);

/* Other frames may move. Of the new one, @input is left as it was. */
static inline struct stack_frame *stack_enter(struct stack *stack, enum hooked_call call,
					      GstPad *object, struct traced_pad *pad,
					      struct traced_pad *peer)
{
	struct stack_frame *frame = ++stack->top;
	frame->call = call;
	frame->object = object;
	frame->pad = pad;
	frame->peer = peer;
	frame->element = peer ? peer->element : NULL;
	frame->epoch = 0;
	frame->spent = (struct spent){ 0 };
	frame->has_input = frame->input_came_out = frame->input_is_held = frame->has_pushed = false;
	frame->may_start_workers = false;
	if (G_UNLIKELY(frame + 1 == stack->end))
		stack_grow(stack);
	return stack->top;
}

/* The last call from the top frame, or a frame of zeros. */
static inline const struct stack_frame *stack_last_call(const struct stack *stack)
{
	return stack->top + 1;
}

/* Settles. NULL, at once, if the call was not entered. Else it is on top, for stack_leave(). */
static inline struct stack *stack_return_to(enum hooked_call call, GstPad *object)
{
	struct stack *stack = stack_current;
	if (!stack)
		return NULL;
	struct stack_frame *frame = stack->top;
	/* Some versions of GStreamer leave out the second hook when an event is refused. */
	while (frame->call == CALL_EVENT && (frame->object != object || call != CALL_EVENT))
		frame--;
	if (frame->call != call || frame->object != object)
		return NULL;
	stack->top = frame;
	stack_settle(stack);
	return stack;
}

static inline void stack_leave(struct stack *stack)
{
	stack->top--;
}

/* Takes what the frame has spent so far. */
struct spent stack_take(struct stack_frame *frame);

/* @pad's element calls from the bottom frame. False if the time there is not known to be its own.
 */
bool stack_claim(struct stack *stack, const struct traced_pad *pad);
