// The targets that read text.

#include <string>
#include <utility>
#include <vector>

#include "apps/cli/capture/anonymize/anonymize.hpp"
#include "apps/cli/capture/conf_copy.hpp"
#include "apps/cli/capture/slurm_text.hpp"
#include "apps/cli/inputs/open_scenario.hpp"
#include "apps/cli/inputs/open_site.hpp"
#include "apps/cli/inputs/open_workload.hpp"
#include "apps/cli/offload/steered_jobs.hpp"
#include "apps/cli/results/comparison.hpp"
#include "apps/cli/slurm/field_format.hpp"
#include "apps/cli/sweep/grid.hpp"
#include "apps/cli/tune/goal.hpp"
#include "apps/cli/tune/space.hpp"
#include "host/formats/allocations.hpp"
#include "host/formats/slurm/queue/sbatch_options.hpp"
#include "host/formats/slurm/queue/sbatch_words.hpp"
#include "host/formats/tariff.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/host_list.hpp"
#include "scheduler/slurm/views/shares/allocated_shares.hpp"
#include "scheduler/slurm/views/shares/share_report.hpp"
#include "scheduler/slurm/views/snapshot.hpp"
#include "tests/fuzz/targets.hpp"

namespace fairwarp::fuzz {
namespace {

/// More nodes or jobs than this are read but not scheduled, which would only slow the search.
constexpr std::size_t kMostScheduled = 256;
constexpr int kMostSteps = 40;

void ignore_notice(std::string_view /*notice*/) {}

Execution one_thread() {
  return {.threads = 1};
}

std::vector<Setting> settings_in(const Input& input) {
  std::vector<Setting> settings;
  for (const std::string& text : input.values("--set")) {
    const std::size_t equals = text.find('=');
    settings.push_back({text.substr(0, equals), text.substr(equals + 1)});
  }
  return settings;
}

OpenSite open_slurm_site(const Input& input, SiteParts parts) {
  const std::string now = input.value("--now");
  return open_site({.site = input.folder(),
                    .now = now.empty() ? "2026-03-02T12:00:00" : now,
                    .slurm_version = input.value("--slurm-version"),
                    .settings = settings_in(input),
                    .execution = one_thread()},
                   parts);
}

bool is_small(const Site& site) {
  std::size_t tasks = site.jobs.size();
  for (const CapturedJob& job : site.jobs) tasks += job.submission.tasks.size();
  return site.nodes.size() <= kMostScheduled && tasks <= kMostScheduled;
}

/// Plans the queue, and the job that `--sbatch` describes.
void forecast(const Input& input, OpenSite& open) {
  if (!input.has("--sbatch")) {
    if (is_small(open.site))
      slurm::Snapshot(open.site, open.config, one_thread(), open.now).forecast();
    return;
  }
  std::vector<std::string> words = split_command_line(input.value("--sbatch"));
  if (!parse_sbatch_words(words).script.empty()) throw InputError("the script must be job.sh");
  if (input.has("job.sh")) words.push_back(input.path("job.sh"));
  const SbatchJob job = read_sbatch_job(words, "ann", open.now, open.site, ignore_notice);
  if (!job.refusal.empty() || !is_small(open.site)) return;
  slurm::Snapshot(open.site, open.config, one_thread(), open.now, &job.submission)
      .try_job(job.submission);
}

/// As `capture --anonymize` treats the replies of Slurm's commands.
void rewrite_replies(const Input& input) {
  Capture capture{.user = input.value("--anonymize")};
  for (const std::filesystem::path& file : input.files("s")) {
    const std::string name = file.filename();
    std::string text = input.text(name);
    if (name == "slurm.conf") text = copy_conf_file(file, ignore_notice);
    if (name == "scontrol-config.txt") text = copy_shown_config(text);
    if (name == "scontrol-job.txt") text = one_job_a_line(text);
    if (name == "scontrol-topology.txt") text = topology_conf_from(text);
    capture.files.push_back({name, "", std::move(text)});
  }
  capture.files.push_back({"assoc_mgr.txt", "", input.text("assoc_mgr.txt")});
  anonymize(capture);
}

void compare_results(const Input& input) {
  const RunResult result = read_run_result(input.folder());
  const std::vector<Variant> variants{{"a", {result}}, {"b", {result}}};
  render_comparison(variants, TableFormat::kText);
  comparison_report(variants);
}

}  // namespace

void read_slurm_machine(const Input& input) {
  OpenSite open = open_slurm_site(input, {Need::kRequired, Need::kIfPresent, Need::kIfPresent});
  forecast(input, open);
}

void read_slurm_accounting(const Input& input) {
  OpenSite open = open_slurm_site(input, {.accounting = Need::kIfPresent});
  if (!open.site.hidden.usage.empty()) return;
  if (open.files.allocations) {
    const auto today = std::chrono::floor<std::chrono::days>(open.now);
    slurm::apply_share_plan(slurm::allocated_shares(read_allocations(*open.files.allocations),
                                                    today, false, ignore_notice),
                            open.site);
  }
  slurm::share_report(open.site, open.config, one_thread());
}

void read_slurm_queue(const Input& input) {
  OpenSite open = open_slurm_site(input, {Need::kRequired, Need::kIfPresent, Need::kRequired});
  forecast(input, open);
}

void replay_workload(const Input& input) {
  WorkloadOptions options{.files = input.files("workload"),
                          .format = input.value("--format"),
                          .fields = input.values("--fields"),
                          .columns = input.values("--column"),
                          .timezone = input.value("--timezone")};
  if (input.has("--site")) options.site = input.folder();
  if (input.has("--nodes")) options.machine = {.nodes = 8, .cores_per_node = 4};
  Workload workload = open_workload(options, ignore_notice);
  std::vector<ScenarioLine> lines = flag_lines({.settings = settings_in(input)});
  if (input.has("scenario")) add_scenario_file(lines, input.path("scenario"), ignore_notice);
  if (workload.site.nodes.size() > kMostScheduled || workload.jobs.size() > kMostScheduled) return;
  Simulation simulation = open_simulation(std::move(workload), lines, one_thread());
  for (int step = 0; step < kMostSteps && !simulation.done(); ++step) simulation.step();
}

void read_own_files(const Input& input) {
  if (input.has("summary.json")) compare_results(input);
  if (input.has("steered.csv")) const SteeredJobs jobs(input.path("steered.csv"));
  if (input.has("--anonymize")) rewrite_replies(input);
  if (input.has("--vary")) {
    make_grid({.files = input.files("scenario")}, input.values("--vary"), 1, ignore_notice);
  }
  if (input.has("--search")) {
    const SearchSpace space(input.values("--search"), {{"order", input.value("--order")}});
    for (const double place : {0.0, 0.3, 1.0})
      space.point_at(std::vector(space.axes().size(), place));
  }
  for (const std::string& text : input.values("--subject-to")) Constraint(text).excess(1, 2);
  if (input.has("prices.csv")) {
    const LocalTime clock("Europe/Berlin");
    read_tariff(input.path("prices.csv"), "price", clock)
        .at(Instant{Duration{1'774'746'000}}, clock);
  }
  if (input.has("workload")) replay_workload(input);
  for (const std::string& text : input.values("--output-format")) {
    std::string line;
    FieldFormat(text, "iPuT").add_line(line, [](char letter) { return std::string(3, letter); });
  }
}

}  // namespace fairwarp::fuzz
