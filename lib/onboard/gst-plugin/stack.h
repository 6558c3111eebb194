/*
 * Where a thread's time goes. Pushes nest, so each thread has a stack of the calls that it is in,
 * and the time between two hooks belongs to the call on top. The frame at the bottom stands for
 * the element whose thread it is.
 */
#pragma once

#include "onboard/gst-plugin/lineage.h"

struct spent {
	int64_t wall_ns, cpu_ns;
};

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
	struct spent spent;
	GstEventType event;

	bool has_input; /* @input is what the element is working on, and is not held */
	bool input_came_out, has_pushed;
	struct parcel input;
};

struct stack {
	struct stack_frame *frames, *top, *end;
	uint32_t owner_id; /* the element of the bottom frame; 0 if unknown */
	int64_t mark_ns;   /* time up to here is accounted for */
	int64_t cpu_ns;	   /* the thread's CPU clock at the mark, in part assumed */
	int64_t assumed_ns;
};

/* A stretch this short is taken for CPU time, since the CPU clock costs a system call. */
#define SHORT_STRETCH_NS 10000

/* The calling thread's, with the time up to now given to the top frame. */
struct stack *stack_settle(void);

/* Gives the time since the mark to nobody: it was the tracer's own. */
void stack_skip(void);

/* Other frames may move. Of the new one, @input is left as it was. */
struct stack_frame *stack_enter(struct stack *stack, enum hooked_call call, GstPad *object,
				struct traced_pad *pad, struct traced_pad *peer);

/* Settles. NULL, at once, if the call was not entered. Else it is on top, for stack_leave(). */
struct stack *stack_return_to(enum hooked_call call, GstPad *object);
void stack_leave(struct stack *stack);

/* Takes what the frame has spent so far. */
struct spent stack_take(struct stack_frame *frame);

/* @pad's element calls from the bottom frame. False if the time there is not known to be its own.
 */
bool stack_claim(struct stack *stack, const struct traced_pad *pad);
