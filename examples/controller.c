/* A small controller that leaves its decisions to libfairwarp. It runs 24 jobs of three users on
 * eight nodes, on a clock of its own, and restarts from its saved state along the way.
 *
 *     cc controller.c $(pkg-config --cflags --libs fairwarp) -o controller && ./controller state */

#include <fairwarp.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NODES = 8, JOBS = 24, USERS = 3, FIRST_USER = 11, DEPTH = 10, TICK = 300, RESTART = 3600 };

/* A job's id is its position. */
static struct job {
  uint64_t user;
  uint32_t nodes, minutes;
  int64_t submit;
  /* When it really ends, which fairwarp is not told. 0 unless it runs. */
  int64_t end;
} jobs[JOBS];

static const uint32_t batch = 0; /* the position of the only partition */
static fairwarp_engine* engine;

static void check(fairwarp_status status) {
  if (status == FAIRWARP_OK) return;
  fprintf(stderr, "controller: %s\n", fairwarp_error());
  exit(EXIT_FAILURE);
}

static void log_notice(void* log, const char* line) {
  fprintf(log, "controller: %s\n", line);
}

static void describe_cluster(const fairwarp_options* options) {
  const char* const settings[] = {
      "PriorityWeightFairshare=10000",   "PriorityWeightAge=1000",      "PriorityMaxAge=1-0",
      "partition.batch.MaxTime=4:00:00", "SelectType=select/cons_tres", NULL};
  const fairwarp_config config = {
      .size = sizeof config, .partitions = "batch", .settings = settings};
  check(fairwarp_create(&config, options, &engine));

  /* Account 1 has users 11 and 12, and twice the shares of account 2, which has user 13. */
  const fairwarp_association tree[] = {
      {.size = sizeof *tree, .id = 1, .parent = FAIRWARP_ROOT, .shares = 2},
      {.id = 2, .parent = FAIRWARP_ROOT, .shares = 1},
      {.id = 11, .parent = 1, .is_user = 1, .user = 1001, .shares = 1},
      {.id = 12, .parent = 1, .is_user = 1, .user = 1002, .shares = 1},
      {.id = 13, .parent = 2, .is_user = 1, .user = 1003, .shares = 1}};
  check(fairwarp_put_associations(engine, tree, sizeof tree / sizeof *tree));

  for (uint64_t id = 1; id <= NODES; ++id) {
    const fairwarp_node node = {
        .size = sizeof node, .id = id, .cpus = 64, .partitions = &batch, .partition_count = 1};
    check(fairwarp_put_nodes(engine, &node, 1));
  }
}

static void submit_jobs(int64_t now) {
  for (uint64_t id = 0; id < JOBS; ++id) {
    if (jobs[id].submit != now) continue;
    const fairwarp_job job = {.size = sizeof job,
                              .id = id,
                              .association = jobs[id].user,
                              .submit = now,
                              .accrue = now,
                              .partitions = &batch,
                              .partition_count = 1,
                              .nodes = jobs[id].nodes,
                              .cpus = 64 * jobs[id].nodes,
                              .time_limit_minutes = jobs[id].minutes};
    check(fairwarp_put_jobs(engine, &job, 1));
  }
}

/* Charges the last tick, and returns how many jobs ended in it. */
static size_t charge_and_end_jobs(int64_t now) {
  fairwarp_charge charges[JOBS];
  uint64_t ended[JOBS];
  size_t running = 0, ending = 0;
  for (uint64_t id = 0; id < JOBS; ++id) {
    if (jobs[id].end == 0) continue;
    charges[running++] =
        (fairwarp_charge){sizeof *charges, jobs[id].user, TICK, 64.0 * jobs[id].nodes};
    if (jobs[id].end > now) continue;
    jobs[id].end = 0;
    ended[ending++] = id;
  }
  check(fairwarp_charge_usage(engine, TICK, charges, running));
  check(fairwarp_remove_jobs(engine, ended, ending));
  return ending;
}

static void start_jobs(int64_t now) {
  fairwarp_start starts[DEPTH] = {{.size = sizeof *starts}};
  size_t count;
  check(fairwarp_plan(engine, now, DEPTH, starts, &count));
  for (const fairwarp_start* start = starts; start < starts + count; ++start) {
    if (!start->is_now) continue;
    struct job* const job = &jobs[start->job];
    job->end = now + 45 * job->minutes;
    const fairwarp_job running = {.size = sizeof running,
                                  .id = start->job,
                                  .state = FAIRWARP_RUNNING,
                                  .end = now + 60 * job->minutes,
                                  .ranges = start->ranges,
                                  .range_count = start->range_count};
    check(fairwarp_put_jobs(engine, &running, 1));

    printf("%5" PRId64 " s: job %2" PRIu64 " of user %" PRIu64 " starts on", now, start->job,
           job->user);
    for (size_t i = 0; i < start->range_count; ++i) {
      printf(" %" PRIu64 "-%" PRIu64, start->ranges[i].first, start->ranges[i].last);
    }
    putchar('\n');
  }
}

/* Asks why a job that wants part of a node would wait. */
static void try_small_job(int64_t now) {
  const fairwarp_request request = {.size = sizeof request, .tasks = 16};
  const fairwarp_job job = {.size = sizeof job,
                            .id = JOBS,
                            .association = FIRST_USER,
                            .submit = now,
                            .accrue = now,
                            .partitions = &batch,
                            .partition_count = 1,
                            .nodes = 1,
                            .cpus = 16,
                            .time_limit_minutes = 60,
                            .request = &request};
  fairwarp_start starts[JOBS] = {{.size = sizeof *starts}};
  fairwarp_reason why = {.size = sizeof why, .job = job.id};
  size_t count;
  check(fairwarp_put_jobs(engine, &job, 1));
  check(fairwarp_plan(engine, now, JOBS, starts, &count));
  check(fairwarp_get_reasons(engine, &why, 1));
  check(fairwarp_remove_jobs(engine, &job.id, 1));
  printf("         a job of 16 CPUs would have Reason=%s\n", why.reason);
}

static void show_head_of_queue(int64_t now) {
  fairwarp_entry entries[3] = {{.size = sizeof *entries}};
  fairwarp_factors factors[3] = {{.size = sizeof *factors}};
  size_t count;
  check(fairwarp_rank(engine, now, 3, entries, factors, &count));
  for (size_t i = 0; i < count; ++i) {
    printf("         job %2" PRIu64 " waits with priority %" PRIu32 ": fairshare %.0f, age %.0f\n",
           entries[i].job, entries[i].priority, factors[i].fairshare, factors[i].age);
  }
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: controller STATE_FILE\n", stderr);
    return 2;
  }
  for (uint32_t id = 0; id < JOBS; ++id) {
    jobs[id] = (struct job){FIRST_USER + id % USERS, 1 + id * 5 % 7, 20 * (1 + id % 4),
                            TICK * (id / 3), 0};
  }
  const fairwarp_options options = {
      .size = sizeof options, .threads = 1, .notice = log_notice, .context = stderr};
  describe_cluster(&options);

  size_t left = JOBS;
  for (int64_t now = 0; left > 0; now += TICK) {
    left -= charge_and_end_jobs(now);
    submit_jobs(now);
    if (now == RESTART) {
      check(fairwarp_save(engine, argv[1]));
      fairwarp_destroy(engine);
      check(fairwarp_load(argv[1], &options, &engine));
      printf("%5" PRId64 " s: restarted\n", now);
      show_head_of_queue(now);
      try_small_job(now);
    }
    start_jobs(now);
  }
  fairwarp_destroy(engine);
  return 0;
}
