#include "formats/ftrace/prev_state.h"

#include <ctype.h>
#include <string.h>

#define MAX_NESTING 32

enum sched_leave leave_from_letters(const char *letters, size_t length)
{
	if (*letters == 'R' && (length == 1 || (length == 2 && letters[1] == '+')))
		return LEAVE_RUNNABLE;
	if (length == 1 && *letters == 'S')
		return LEAVE_SLEEP;
	/* The first that is present decides. trace-cmd prints an idle sleep as W. */
	static const struct {
		char letter;
		enum sched_leave leave;
	} meanings[] = {
		{ 'X', LEAVE_EXIT },  { 'Z', LEAVE_EXIT },    { 'x', LEAVE_EXIT },
		{ 'I', LEAVE_IDLE },  { 'N', LEAVE_IDLE },    { 'D', LEAVE_DISK },
		{ 'S', LEAVE_SLEEP }, { 'T', LEAVE_STOPPED }, { 't', LEAVE_STOPPED },
		{ 'W', LEAVE_IDLE },
	};
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (memchr(letters, meanings[i].letter, length))
			return meanings[i].leave;
	}
	return LEAVE_OTHER;
}

enum sched_leave leave_from_number(uint64_t state)
{
	switch (state) {
	case 0:
	case 256:
	case 1024:
	case 2048:
	case 4096:
		return LEAVE_RUNNABLE;
	case 1:
		return LEAVE_SLEEP;
	case 2:
	case 130:
		return LEAVE_DISK;
	case 4:
	case 8:
		return LEAVE_STOPPED;
	case 16:
	case 32:
		return LEAVE_EXIT;
	case 128:
	case 1026:
		return LEAVE_IDLE;
	default:
		return LEAVE_OTHER;
	}
}

/* A constant in which macros have put brackets round every operation. 0 if it is anything else. */
static uint64_t evaluate(const char *text)
{
	struct {
		uint64_t value;
		char operation;
	} stack[MAX_NESTING] = { { 0, '+' } }, *top = stack;
	while (*text != '?') {
		uint64_t operand;
		if (*text == '(' && top + 1 < stack + MAX_NESTING) {
			top++;
			top->value = 0;
			top->operation = '+';
			text++;
			continue;
		}
		if (*text && strchr(" |+-<", *text)) {
			if (*text != ' ')
				top->operation = *text;
			text++;
			continue;
		}
		if (*text == ')' && top > stack) {
			operand = top->value;
			top--;
			text++;
		} else if (isdigit((unsigned char)*text)) {
			operand = strtoull(text, (char **)&text, 0);
		} else {
			return 0;
		}
		top->value = top->operation == '|'   ? top->value | operand
			     : top->operation == '+' ? top->value + operand
			     : top->operation == '-' ? top->value - operand
						     : top->value << (operand & 63);
	}
	return stack->value;
}

static bool is_one_bit(uint64_t value)
{
	return value && !(value & (value - 1));
}

struct state_bits state_bits_parse(const char *print_format)
{
	struct state_bits bits = { 0 };
	for (const char *at = print_format; (at = strchr(at, '{'));) {
		char *end;
		uint64_t bit = strtoull(++at, &end, 0);
		end += strspn(end, ", ");
		if (is_one_bit(bit) && *end == '"' && end[1]) {
			bits.letters[__builtin_ctzll(bit)] = end[1];
			bits.preempted = MAX(bits.preempted, bit << 1);
		}
	}
	/* "REC->prev_state & BIT ? "+" : """. Where BIT is a name, it follows the last letter's. */
	const char *plus = strstr(print_format, "? \"+\"");
	const char *mask = plus ? memrchr(print_format, '&', plus - print_format) : NULL;
	uint64_t stated = mask ? evaluate(mask + 1) : 0;
	if (is_one_bit(stated))
		bits.preempted = stated;
	return bits;
}

enum sched_leave leave_from_bits(const struct state_bits *bits, uint64_t state)
{
	if (!bits->preempted)
		return leave_from_number(state);
	state &= bits->preempted - 1;
	if (!state)
		return LEAVE_RUNNABLE;
	char letters[sizeof(bits->letters)];
	size_t count = 0;
	for (; state; state &= state - 1)
		letters[count++] = bits->letters[__builtin_ctzll(state)];
	return leave_from_letters(letters, count);
}
