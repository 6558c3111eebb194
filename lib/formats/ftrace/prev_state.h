/* The prev_state of a switch, whose bits differ from one kernel to the next. */
#pragma once

#include "model/sched.h"

/* From text: "R+", "D|K". */
enum sched_leave leave_from_letters(const char *letters, size_t length);

/* From a number alone, by what it means in the kernels that have it. */
enum sched_leave leave_from_number(uint64_t state);

/* What one kernel's print format says of the bits. */
struct state_bits {
	uint64_t preempted; /* the "+"; 0 if the format does not tell */
	char letters[64];
};
struct state_bits state_bits_parse(const char *print_format);
enum sched_leave leave_from_bits(const struct state_bits *bits, uint64_t state);
