// The header from C++, with events before main(), in an exception's path, and after main().
#include <boardprof_tracer.h>

struct Global {
	Global() { bpt_instant(BPT_TYPE("constructed")); }
	~Global() { bpt_instant(BPT_TYPE("destroyed")); }
} global;

template <int N> void fail()
{
	BPT_SCOPE("outer");
	BPT_SCOPE("inner");
	throw N;
}

int main()
{
	try {
		fail<3>();
	} catch (int number) {
		bpt_counter(BPT_TYPE("caught"), number);
	}
}
