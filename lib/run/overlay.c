#include "run/overlay.h"

#include "base/text.h"

static const char overlay_script[] = {
#include "run/overlay.sh.inc"
};

void overlay_add_probe(struct strbuf *script)
{
	strbuf_adds(script, overlay_script);
}

void overlay_enable(struct run *run, const char *path)
{
	const char *layers = text_or(env_value(&run->side->env, "VK_INSTANCE_LAYERS"), "");
	strlist_addf(&run->env, "VK_INSTANCE_LAYERS=%s%sVK_LAYER_MESA_overlay", layers,
		     *layers ? ":" : "");
	STRBUF(escaped); /* its options are parted by these */
	for (; *path; path++)
		strbuf_addf(&escaped, strchr(",:;= \\", *path) ? "\\%c" : "%c", *path);
	/* With any other period, a row is the sum of many frames. */
	strlist_addf(
		&run->env,
		"VK_LAYER_MESA_OVERLAY_CONFIG=output_file=%s,fps_sampling_period=0,no_display=1,frame",
		escaped.data);
}
