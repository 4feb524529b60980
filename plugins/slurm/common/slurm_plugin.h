// Slurm's own plugins, to which ours hand the work that they do not model.

#ifndef FAIRWARP_PLUGINS_SLURM_PLUGIN_H
#define FAIRWARP_PLUGINS_SLURM_PLUGIN_H

/// The first file of this name in PluginDir that is not one of ours, as a handle for dlsym(). It is
/// not initialised. If there is none, it logs what to do and returns NULL.
void* open_slurm_plugin(const char* file);
/// The same, after its init() has succeeded.
void* start_slurm_plugin(const char* file);
/// Calls its fini(), which waits for its thread. So hold none of slurmctld's locks.
void stop_slurm_plugin(void* plugin);

#endif
