#include "symbols/demangle.h"

/* libiberty.h, which this would include, declares other functions under the names of base/mem.h. */
#define LIBIBERTY_H
#include "base/text.h"

#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

char *symbol_demangle(const char *symbol)
{
	AUTO_FREE char *bare = xstrndup(symbol, strcspn(symbol, "@"));
	AUTO_FREE char *plain = NULL;
	/* Rust's older names are also well-formed as those of C++. */
	if (text_after(bare, "_Z") || text_after(bare, "_R"))
		plain = rust_demangle(bare, DMGL_NO_OPTS) ?: cplus_demangle_v3(bare, DMGL_NO_OPTS);
	return xasprintf("%s%s", plain ?: bare, text_ends_with(symbol, "@plt") ? "@plt" : "");
}
