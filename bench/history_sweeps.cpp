// How many rows of sacct's text are read in a second, from the file to the workload.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "host/text/values/local_time.hpp"
#include "host/workload/load_workload.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kHistoryRows = 500'000;
constexpr const char* kHistoryZone = "Europe/Amsterdam";

/// The columns that `capture` saves, for a year of 500 users. A job has one of 4,000 requests, and
/// a name and command line of its own.
void write_history(const std::filesystem::path& path, bool has_submit_line) {
  std::ofstream file(path);
  file << "JobID|JobIDRaw|JobName|User|UID|Account|AssocID|Partition|QOS|State|ExitCode|Priority|"
          "Submit|Eligible|Start|End|ElapsedRaw|TimelimitRaw|ReqCPUS|ReqNodes|ReqMem|ReqTRES|"
          "AllocTRES|NNodes|NCPUS|NodeList|Reason|Flags|SubmitLine|Reservation|Constraints\n";
  const LocalTime clock(kHistoryZone);
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same file each time
  Instant submit = at_second(1'767'225'600);
  for (std::size_t job = 1; job <= kHistoryRows; ++job) {
    submit += Duration{random() % 126};
    const Instant start = submit + Duration{random() % 7'200};
    const Duration elapsed{1 + random() % 14'000};
    const auto user = random() % 500;
    const auto cpus = 1 + (user + random() % 4) % 40;
    const auto gib = 1 + (user / 5 + random() % 4) % 100;
    const std::string tres = fmt::format("billing={0},cpu={0},mem={1}G,node=1", cpus, gib);
    const std::string line =
        fmt::format("sbatch -J run{} -n {} --mem={}G -t 240 -o out/%j.log run.sh", job, cpus, gib);
    file << fmt::format(
        "{0}|{0}|run{0}|u{1}|{1}|a{2}|{1}|batch|normal|COMPLETED|0:0|{3}|{4}|{4}|{5}|{6}|{7}|240|"
        "{8}|1|{9}G|{10}|{10}|1|{8}|n{11}|None|SchedMain|{12}||\n",
        job, user, user / 10, random() % 100'000, clock.format(submit), clock.format(start),
        clock.format(start + elapsed), elapsed.count(), cpus, gib, tres, random() % 100,
        has_submit_line ? line : "");
  }
}

void read_sacct_history(benchmark::State& state) {
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() / fmt::format("fairwarp-history-{}.psv", getpid());
  write_history(file, state.range(0) != 0);
  for ([[maybe_unused]] const auto iteration : state) {
    const Workload workload =
        load_workload({&file, 1}, {}, [](std::string_view) {}, {.timezone = kHistoryZone});
    if (workload.jobs.size() != kHistoryRows) state.SkipWithError("jobs were lost");
  }
  state.SetItemsProcessed(state.iterations() * std::int64_t{kHistoryRows});
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(file_size(file)));
  remove(file);
}

BENCHMARK(read_sacct_history)
    ->ArgName("submit_line")
    ->Arg(0)
    ->Arg(1)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace fairwarp
