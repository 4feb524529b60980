#include "plugins/slurm/common/slurm_plugin.h"

#include <dlfcn.h>
#include <string.h>

#include "plugins/slurm/common/release.h"

/// It tells our plugins from Slurm's, whose file name one of them has.
EXPORTED const bool fairwarp_plugin = true;

void* open_slurm_plugin(const char* file) {
  char* folders = xstrdup(slurm_conf.plugindir);
  char* rest = folders;
  void* plugin = NULL;
  while (rest && !plugin) {
    char* path = xstrdup_printf("%s/%s", strsep(&rest, ":"), file);
    plugin = dlopen(path, RTLD_LAZY);
    xfree(path);
    if (!plugin || !dlsym(plugin, "fairwarp_plugin")) continue;
    dlclose(plugin);
    plugin = NULL;
  }
  xfree(folders);
  if (!plugin) error("fairwarp: Slurm's own %s is in no folder of PluginDir; add its folder", file);
  return plugin;
}

void* start_slurm_plugin(const char* file) {
  void* const plugin = open_slurm_plugin(file);
  if (!plugin || ((int (*)(void))dlsym(plugin, "init"))() == SLURM_SUCCESS) return plugin;
  error("fairwarp: Slurm's own %s did not start", file);
  dlclose(plugin);
  return NULL;
}

/// Slurm's backfill starts afresh only if its statics do, so the file must be closed.
void stop_slurm_plugin(void* plugin) {
  ((void (*)(void))dlsym(plugin, "fini"))();
  dlclose(plugin);
}
