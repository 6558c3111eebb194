// What record.sh samples: two threads, a template, overloads, recursion, a child and page faults.
#include <cstdlib>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))
#define BURN(count) for (volatile long left = (count); left > 0; left = left - 1)

namespace scene {
template <int N> struct Grid {
	FUNCTION static void fill() { BURN(N * 20000000); }
};
FUNCTION void scale(int) { BURN(30000000); }
FUNCTION void scale(float) { BURN(30000000); Grid<4>::fill(); }
FUNCTION static void descend(int depth)
{
	BURN(20000000);
	if (depth)
		descend(depth - 1);
}
} // namespace scene

FUNCTION static void touch_pages()
{
	volatile char *pages = (char *)malloc(1 << 20);
	for (int i = 0; i < 1 << 20; i += 4096)
		pages[i] = 1;
}

FUNCTION static void *work(void *)
{
	pthread_setname_np(pthread_self(), "worker 1");
	scene::descend(3);
	return nullptr;
}

int main()
{
	if (!fork()) {
		scene::Grid<2>::fill();
		_exit(0);
	}
	pthread_t thread;
	pthread_create(&thread, nullptr, work, nullptr);
	touch_pages();
	scene::scale(1);
	scene::scale(1.0f);
	pthread_join(thread, nullptr);
	wait(nullptr);
}
