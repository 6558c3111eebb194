/* Registers the tracer "boardprof" and, unless GstShark or TAPPAS is installed, their names too. */
#include "onboard/gst-plugin/session.h"
#include "onboard/gst-plugin/settings.h"

#include <dlfcn.h>

#define PACKAGE PLUGIN_NAME

/* As deep as GStreamer looks for plugins. */
#define MAX_FOLDER_DEPTH 10

static const char *peer_files[] = { "libgstsharktracers.so", "libgsthailotracers.so", NULL };
static const char *path_variables[] = { "GST_PLUGIN_PATH_1_0", "GST_PLUGIN_PATH",
					"GST_PLUGIN_SYSTEM_PATH_1_0", "GST_PLUGIN_SYSTEM_PATH",
					NULL };

struct tracer_class {
	GstTracerClass parent;
	const char *name;
};

static GObjectClass *parent_class;

static void tracer_constructed(GObject *object)
{
	parent_class->constructed(object);
	g_autofree char *params = NULL;
	g_object_get(object, "params", &params, NULL);
	session_join(GST_TRACER(object), ((struct tracer_class *)G_OBJECT_GET_CLASS(object))->name,
		     params);
}

static void tracer_finalize(GObject *object)
{
	session_leave(GST_TRACER(object));
	parent_class->finalize(object);
}

static void tracer_class_init(void *class, void *name)
{
	parent_class = g_type_class_peek_parent(class);
	((struct tracer_class *)class)->name = name;
	G_OBJECT_CLASS(class)->constructed = tracer_constructed;
	G_OBJECT_CLASS(class)->finalize = tracer_finalize;
}

/* A tracer is not told the name that it was asked for by, so each name needs a type. */
static bool register_tracer(GstPlugin *plugin, const char *name)
{
	g_autofree char *type_name = g_strconcat("BoardprofTracer-", name, NULL);
	const GTypeInfo info = {
		.class_size = sizeof(struct tracer_class),
		.class_init = tracer_class_init,
		.class_data = name,
		.instance_size = sizeof(GstTracer),
	};
	GType type = g_type_register_static(GST_TYPE_TRACER, type_name, &info, 0);
	return type && gst_tracer_register(plugin, name, type);
}

static bool folder_has_peer(const char *folder, unsigned depth)
{
	g_autoptr(GDir) entries = depth < MAX_FOLDER_DEPTH ? g_dir_open(folder, 0, NULL) : NULL;
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (g_strv_contains(peer_files, name))
			return true;
		if (*name == '.' || g_str_has_suffix(name, ".so"))
			continue;
		g_autofree char *path = g_build_filename(folder, name, NULL);
		if (folder_has_peer(path, depth + 1))
			return true;
	}
	return false;
}

static bool any_has_peer(const char *const *folders)
{
	while (*folders && !folder_has_peer(*folders, 0))
		folders++;
	return *folders;
}

/*
 * Of two features with one name, the registry keeps whichever it scanned last, and the scanner does
 * not see the other. So we look for the peers' files, and have GStreamer scan us again if they come
 * or go.
 */
static bool is_peer_installed(GstPlugin *plugin)
{
	Dl_info core;
	g_autofree char *libraries =
		g_path_get_dirname(dladdr(gst_init, &core) ? core.dli_fname : "/usr/lib/.");
	g_autofree char *system = g_build_filename(libraries, "gstreamer-1.0", NULL);
	g_autofree char *own =
		g_build_filename(g_get_user_data_dir(), "gstreamer-1.0", "plugins", NULL);
	const char *folders[] = { system, own, NULL };
	gst_plugin_add_dependency(plugin, path_variables, folders, peer_files,
				  GST_PLUGIN_DEPENDENCY_FLAG_RECURSE);

	for (const char **variable = path_variables; *variable; variable++) {
		const char *value = g_getenv(*variable);
		g_auto(GStrv) named = g_strsplit(value ? value : "", G_SEARCHPATH_SEPARATOR_S, -1);
		if (any_has_peer((const char *const *)named))
			return true;
	}
	return any_has_peer(folders);
}

static bool is_taken(const char *name)
{
	g_autoptr(GstPluginFeature) feature = gst_registry_lookup_feature(gst_registry_get(), name);
	return feature && g_strcmp0(gst_plugin_feature_get_plugin_name(feature), PLUGIN_NAME);
}

static gboolean plugin_init(GstPlugin *plugin)
{
	bool takes_names = !is_peer_installed(plugin);
	for (unsigned i = 0; takes_names && i < TRACER_COUNT; i++) {
		if (!is_taken(tracer_names[i]) && !register_tracer(plugin, tracer_names[i]))
			return FALSE;
	}
	return register_tracer(plugin, PLUGIN_NAME);
}

/* Older versions refuse a plugin that names a later one, and this needs nothing after 1.16. */
#undef GST_VERSION_MINOR
#define GST_VERSION_MINOR 16

__attribute__((visibility("default"))) const GstPluginDesc *gst_plugin_boardprof_get_desc(void);
__attribute__((visibility("default"))) void gst_plugin_boardprof_register(void);

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, boardprof, "Profiles pipelines",
		  plugin_init, BOARDPROF_VERSION, "MIT/X11", PACKAGE, PACKAGE)
