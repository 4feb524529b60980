#include "plugins/slurm/common/agent.h"

#include <errno.h>
#include <time.h>

#include "plugins/slurm/common/release.h"

static double clock_ms(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

double wall_ms(void) {
  return clock_ms(CLOCK_MONOTONIC);
}

double cpu_ms(void) {
  return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

void start_agent(agent* self, void* (*work)(void*)) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&self->wake, &attributes);
  pthread_condattr_destroy(&attributes);
  pthread_mutex_init(&self->lock, NULL);
  self->must_stop = false;
  self->is_running = true;
  errno = pthread_create(&self->thread, NULL, work, NULL);
  if (errno != 0) fatal("fairwarp: cannot start a thread: %m");
}

void stop_agent(agent* self) {
  if (!self->is_running) return;
  pthread_mutex_lock(&self->lock);
  self->must_stop = true;
  pthread_cond_signal(&self->wake);
  pthread_mutex_unlock(&self->lock);
  pthread_join(self->thread, NULL);
  pthread_cond_destroy(&self->wake);
  pthread_mutex_destroy(&self->lock);
  self->is_running = false;
}

bool sleep_until(agent* self, double wall_ms_then) {
  const long long ms = (long long)wall_ms_then;
  const struct timespec then = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
  pthread_mutex_lock(&self->lock);
  while (!self->must_stop && pthread_cond_timedwait(&self->wake, &self->lock, &then) == 0) {
  }
  const bool goes_on = !self->must_stop;
  pthread_mutex_unlock(&self->lock);
  return goes_on;
}
