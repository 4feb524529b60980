// A plugin's own thread, and its clocks.

#ifndef FAIRWARP_PLUGINS_AGENT_H
#define FAIRWARP_PLUGINS_AGENT_H

#include <pthread.h>
#include <stdbool.h>

typedef struct {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  bool is_running;
  bool must_stop;
} agent;

void start_agent(agent* self, void* (*work)(void*));
/// Waits for its work to return. It does nothing unless the agent was started.
void stop_agent(agent* self);
/// For the agent's own thread. Returns false as soon as the agent must stop.
bool sleep_until(agent* self, double wall_ms_then);

/// On a clock that is never set.
double wall_ms(void);
/// The CPU time of the calling thread.
double cpu_ms(void);

#endif
