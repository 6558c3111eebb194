/* Samples itself, on any processor and without a C library: it prints the pc, the stack pointer,
 * the frame pointer and the link register of leaf(), as 64 bits each, and then its stack. */
#define FUNCTION __attribute__((noinline, used))

#if defined __x86_64__
#define REGISTERS "lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2; mov $0, %3"
#define START                                                                                      \
	".cfi_undefined rip; call main; mov $1, %edi; mov $out, %esi; mov $2080, %edx;"            \
	"mov $1, %eax; syscall; mov $0, %edi; mov $60, %eax; syscall"
#elif defined __i386__
#define REGISTERS "mov $., %0; mov %%esp, %1; mov %%ebp, %2; mov $0, %3"
#define START                                                                                      \
	".cfi_undefined eip; call main; mov $1, %ebx; mov $out, %ecx; mov $2080, %edx;"            \
	"mov $4, %eax; int $0x80; mov $0, %ebx; mov $1, %eax; int $0x80"
#elif defined __aarch64__
#define REGISTERS "adr %0, .; mov %1, sp; mov %2, x29; mov %3, x30"
#define START                                                                                      \
	".cfi_undefined x30; bl main; mov x0, 1; ldr x1, =out; mov x2, 2080; mov x8, 64;"          \
	"svc 0; mov x0, 0; mov x8, 93; svc 0"
#else
#define REGISTERS "mov %3, lr; mov %0, pc; mov %1, sp; mov %2, r7"
#define START                                                                                      \
	".cfi_undefined lr; bl main; mov r0, #1; ldr r1, =out; movw r2, #2080; mov r7, #4;"        \
	"svc 0; mov r0, #0; mov r7, #1; svc 0"
#endif

volatile struct {
	unsigned long long registers[4];
	char stack[2048];
} out;
volatile int size = 100;

FUNCTION static void leaf(void)
{
	unsigned long pc, sp, fp, lr;
	__asm__ volatile(REGISTERS : "=r"(pc), "=r"(sp), "=r"(fp), "=r"(lr));
	out.registers[0] = pc, out.registers[1] = sp, out.registers[2] = fp, out.registers[3] = lr;
	for (int i = 0; i < 600; i++)
		out.stack[i] = ((char *)sp)[i]; /* NOLINT(performance-no-int-to-ptr) */
}

FUNCTION static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf();
	size++;
}

/* Its frame has no fixed size, so only the frame pointer finds its caller. */
FUNCTION static void grow(void)
{
	volatile char *bytes = __builtin_alloca(size);
	recurse(size / 50);
	bytes[0] = 0;
}

FUNCTION int main(void)
{
	grow();
	return size;
}

__asm__(".text; .globl _start; .type _start, %function; _start: .cfi_startproc;" START
	"; .cfi_endproc");
