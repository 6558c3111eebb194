/*
 * A stand-in for a driver with a regression. Preloaded into a GL replay, it checks its state before
 * each clear, and with -DREGRESSION one of its helpers does far more than it needs to.
 *
 *	cc -O1 -fno-omit-frame-pointer -shared -fPIC -o libdriver.so driver.c
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>

#ifdef REGRESSION
#define BINDINGS 1500000
#else
#define BINDINGS 100000
#endif
#define UNIFORMS 200000

static volatile unsigned state = 1;

static __attribute__((noinline)) void validate_bindings(void)
{
	for (int i = 0; i < BINDINGS; i++)
		state = state * 31 + 7;
}

static __attribute__((noinline)) void upload_uniforms(void)
{
	for (int i = 0; i < UNIFORMS; i++)
		state = state * 33 + 5;
}

static __attribute__((noinline)) void update_state(void)
{
	validate_bindings();
	upload_uniforms();
}

void glClear(unsigned mask);

void glClear(unsigned mask)
{
	static void (*real_clear)(unsigned);
	if (!real_clear)
		*(void **)&real_clear = dlsym(dlopen("libGL.so.1", RTLD_LAZY), "glClear");
	update_state();
	real_clear(mask);
}
