#include "scheduler/metrics/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "host/jobs/withdrawn_jobs.hpp"
#include "kernels/arithmetic/slowdown.hpp"
#include "scheduler/metrics/starvation.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kExampleJobs = 3;

/// By powers of four: 1, 2 to 4, 5 to 16 and so on.
constexpr std::size_t size_class(std::uint64_t cpus) {
  return (std::bit_width(std::clamp<std::uint64_t>(cpus, 1, kUnlimitedCount) - 1) + 1) / 2;
}

std::string size_class_name(std::size_t size) {
  if (size == 0) return "1 CPU";
  const std::uint64_t most = std::uint64_t{1} << (2 * size);
  return fmt::format("{}-{} CPUs", most / 4 + 1, most);
}

constexpr std::array<std::string_view, 3> kTimeLimitClasses{"up to 1 h", "1 to 24 h", "over 24 h"};

std::size_t time_limit_class(Duration limit) {
  return (limit > std::chrono::hours{1} ? 1 : 0) + (limit > std::chrono::hours{24} ? 1 : 0);
}

constexpr std::array<std::string_view, 6> kGpuClasses{"no GPU",   "1 GPU",    "2 GPUs",
                                                      "3-4 GPUs", "5-8 GPUs", "over 8 GPUs"};

std::size_t gpu_class(double gpus) {
  if (gpus < 1) return 0;
  return 1 + std::bit_width(static_cast<std::uint32_t>(std::min(gpus, 16.0)) - 1);
}

double length_s(Interval during) {
  return in_seconds(during.end - during.begin);
}

}  // namespace

Metrics::Metrics(const Scope& scope, const ActiveAccounts& accounts)
    : scope_(scope),
      active_(accounts),
      sizes_(size_class(kUnlimitedCount) + 1),
      accounts_(accounts.accounts.size()),
      partitions_(scope.workload().site.partitions.size()),
      qos_(scope.workload().site.qos.size()),
      time_limits_(kTimeLimitClasses.size()),
      gpu_counts_(kGpuClasses.size()),
      users_(scope.workload().site.associations.size()),
      end_(scope.begin()) {}

GroupFigures Metrics::Tally::figures(std::string name) const {
  return {.name = std::move(name),
          .runs = runs,
          .stuck = stuck,
          .mean_eligible_wait_s = ratio(eligible_wait_s, static_cast<double>(runs))};
}

void Metrics::list_users(Figures& figures) const {
  const AssociationTree& tree = scope_.workload().site.associations;
  for (const ActiveAccounts::Account& account : active_.accounts) {
    if (account.users.size() < 2) continue;
    const std::string suffix = account.assoc == kRootAssoc ? "" : " in " + tree.name(account.assoc);
    for (const AssocId user : account.users) {
      figures.users.push_back(users_[user].figures(tree.name(user) + suffix));
    }
  }
}

std::array<Metrics::Group*, 7> Metrics::groups_of(const Run& run) {
  const JobTable& jobs = scope_.jobs();
  const Start::Grant& grant = Scope::grant_of(run);
  return {&all_,
          &sizes_[size_class(grant.cpus)],
          &accounts_[active_.position[jobs.assoc[run.job]]],
          &partitions_[grant.partition],
          &qos_[grant.qos],
          &time_limits_[time_limit_class(jobs.time_limit[run.job])],
          &gpu_counts_[gpu_class(scope_.gpus_of(run))]};
}

void Metrics::add(const Run& run) {
  if (run.during.end < scope_.begin()) return;
  if (run.during.end != kNever) end_ = std::max(end_, run.during.end);
  queued_seconds_ += length_s(scope_.queued(run));

  const auto groups = groups_of(run);
  const double held_s = length_s(scope_.clipped({run.start(), run.during.end}));
  const double cpu_seconds = held_s * static_cast<double>(Scope::grant_of(run).cpus);
  if (scope_.gpus_of(run) > 0) add_gpu_time(run, held_s);
  for (Group* group : groups) {
    group->has_jobs = true;
    group->cpu_seconds += cpu_seconds;
  }
  if (run.has_run() && is_withdrawn(scope_.jobs(), run.job)) {
    ++withdrawn_runs_;
    withdrawn_cpu_seconds_ += cpu_seconds;
  }
  if (scope_.is_measured(run)) add_start(run, groups);
  if (!run.has_run()) add_never_ran(run, groups);
}

/// A run does not say which GPUs it had, so it is taken to have had an even part of those on its
/// nodes that would do.
void Metrics::add_gpu_time(const Run& run, double held_s) {
  const double gpu_seconds = held_s * scope_.gpus_of(run);
  gpu_seconds_ += gpu_seconds;
  const Site& site = scope_.workload().site;
  const Request& request = site.requests[scope_.jobs().request[run.job]];
  TresAmounts there;
  for_each_node(run.nodes, [&](NodeId node) {
    for (const auto& [type, count] : scope_.gpus_on(site.nodes.kind[node])) there.at(type) += count;
  });
  TresAmounts named;
  for (const auto& [type, count] : there) {
    if (request.gres_per_node[type] + request.gres_per_job[type] + request.gres_per_task[type] >
        0) {
      named.at(type) = count;
    }
  }
  const TresAmounts& usable = named.empty() ? there : named;
  double all = 0;
  for (const auto& [type, count] : usable) all += static_cast<double>(count);
  for (const auto& [type, count] : usable) {
    gpu_seconds_by_type_[type] += gpu_seconds * static_cast<double>(count) / all;
  }
}

void Metrics::list_utilization(Figures& figures) const {
  const Site& site = scope_.workload().site;
  const double span_s = length_s(figures.span);
  for (GroupFigures& group : figures.partitions) {
    const auto id = id_at<PartitionId>(
        std::ranges::find(site.partitions, group.name, &Partition::name) - site.partitions.begin());
    double cpus = 0;
    for_each_node(site.partitions[id].nodes, [&](NodeId node) {
      if (site.nodes.state[node] != NodeState::kFuture) cpus += site.nodes.kind_of(node).cpus;
    });
    group.utilization = ratio(partitions_[id].cpu_seconds, span_s * cpus);
  }
  for (const auto& [type, count] : scope_.gpus_by_type()) {
    const std::string& name = site.tres.name(type);
    const auto held = gpu_seconds_by_type_.find(type);
    const auto gpus = static_cast<double>(count);
    figures.gpu_types.push_back(
        {name.substr(name.find_last_of("/:") + 1), gpus,
         ratio(held == gpu_seconds_by_type_.end() ? 0 : held->second, span_s * gpus)});
  }
}

void Metrics::add_start(const Run& run, std::span<Group* const> groups) {
  const JobTable& jobs = scope_.jobs();
  const Instant start = run.start();
  const Duration wait = start - jobs.submit[run.job];
  const Duration eligible_wait = std::max(Duration{0}, start - Scope::grant_of(run).eligible);
  const double slowdown = bounded_slowdown(wait, run.during.end - start);
  for (Group* group : groups) {
    group->waits.add(wait);
    group->eligible_wait_s += in_seconds(eligible_wait);
    group->slowdown += slowdown;
  }
  Tally& user = users_[jobs.assoc[run.job]];
  ++user.runs;
  user.eligible_wait_s += in_seconds(eligible_wait);
  eligible_waits_.add(eligible_wait);
  if (eligible_wait > kStarvedJobWait) note_long_wait(eligible_wait, run.job);
  backfilled_ += run.backfilled ? 1 : 0;
  requeues_ += run.ending == Ending::kRequeued ? 1 : 0;

  if (!scope_.has_recorded_start(run)) return;
  const Instant recorded = jobs.recorded_start[run.job];
  recorded_waits_.add(recorded - jobs.submit[run.job]);
  simulated_waits_.add(wait);
  start_errors_.add(std::chrono::abs(start - recorded));
}

void Metrics::add_never_ran(const Run& run, std::span<Group* const> groups) {
  const bool has_left = run.ending == Ending::kCancelled || run.ending == Ending::kDeadline;
  for (Group* group : groups) group->stuck += has_left ? 0 : 1;
  users_[scope_.jobs().assoc[run.job]].stuck += has_left ? 0 : 1;
  NeverRan& alike = never_ran_[{run.ending, run.reason}];
  if (alike.count++ == 0) {
    alike.ending = run.ending;
    alike.reason = run.reason;
  }
  if (alike.examples.size() < kExampleJobs) alike.examples.push_back(run.job);
}

void Metrics::note_long_wait(Duration wait, JobId job) {
  const std::pair entry{wait, job};
  longest_waits_.insert(std::ranges::lower_bound(longest_waits_, entry, std::greater{}), entry);
  if (longest_waits_.size() > kExampleJobs) longest_waits_.pop_back();
}

GroupFigures Metrics::figures_of(const Group& group, std::string name) const {
  const auto runs = static_cast<double>(group.waits.size());
  return {.name = std::move(name),
          .runs = group.waits.size(),
          .stuck = group.stuck,
          .wait = group.waits.figures(),
          .mean_eligible_wait_s = ratio(group.eligible_wait_s, runs),
          .mean_bounded_slowdown = ratio(group.slowdown, runs),
          .cpu_hours = group.cpu_seconds / in_seconds(std::chrono::hours{1}),
          .delivered_share = ratio(group.cpu_seconds, all_.cpu_seconds)};
}

void Metrics::list_groups(Figures& figures) const {
  const Site& site = scope_.workload().site;
  const auto list = [this](const std::vector<Group>& groups, const auto& name_of) {
    std::vector<GroupFigures> listed;
    for (std::uint32_t i = 0; i < groups.size(); ++i) {
      if (groups[i].has_jobs) listed.push_back(figures_of(groups[i], name_of(i)));
    }
    return listed;
  };
  figures.sizes = list(sizes_, size_class_name);
  figures.partitions =
      list(partitions_, [&](std::uint32_t i) { return site.partitions[PartitionId{i}].name; });
  figures.qos = list(qos_, [&](std::uint32_t i) { return site.qos[QosId{i}].name; });
  figures.time_limits =
      list(time_limits_, [](std::uint32_t i) { return std::string(kTimeLimitClasses[i]); });
  figures.gpu_counts =
      list(gpu_counts_, [](std::uint32_t i) { return std::string(kGpuClasses[i]); });
  if (figures.gpu_counts.size() == 1 && gpu_counts_.front().has_jobs) figures.gpu_counts.clear();
  for (std::size_t i = 0; i < accounts_.size(); ++i) {
    const ActiveAccounts::Account& account = active_.accounts[i];
    figures.accounts.push_back(figures_of(accounts_[i], site.associations.name(account.assoc)));
    figures.accounts.back().entitled_share = account.entitled_share;
  }
}

LongWaits Metrics::long_waits(const WaitFigures& eligible_wait) const {
  if (eligible_waits_.size() == 0) return {kStarvedJobWait};
  const Duration far_longer{std::llround(kStarvedFactor * eligible_wait.p95_s)};
  LongWaits found{std::max(kStarvedJobWait, far_longer)};
  found.count = eligible_waits_.size() - eligible_waits_.count_up_to(found.threshold);
  for (const auto& [wait, job] : longest_waits_) {
    if (wait > found.threshold) found.examples.push_back(job);
  }
  return found;
}

Figures Metrics::figures() const {
  const Interval span{scope_.begin(), end_};
  Figures figures{.span = span,
                  .all = figures_of(all_, ""),
                  .eligible_wait = eligible_waits_.figures(),
                  .utilization = ratio(all_.cpu_seconds, length_s(span) * scope_.cpus()),
                  .gpu_utilization = ratio(gpu_seconds_, length_s(span) * scope_.gpus()),
                  .mean_queue_length = ratio(queued_seconds_, length_s(span)),
                  .backfilled_share = ratio(static_cast<double>(backfilled_),
                                            static_cast<double>(all_.waits.size())),
                  .requeues = requeues_,
                  .withdrawn_runs = withdrawn_runs_,
                  .withdrawn_share = ratio(withdrawn_cpu_seconds_, all_.cpu_seconds)};
  if (recorded_waits_.size() > 0) {
    figures.recorded = {recorded_waits_.size(), recorded_waits_.figures(),
                        simulated_waits_.figures(), start_errors_.figures()};
  }
  for (const auto& entry : never_ran_) figures.never_ran.push_back(entry.second);
  std::ranges::stable_sort(figures.never_ran, std::greater{}, &NeverRan::count);
  figures.long_waits = long_waits(figures.eligible_wait);
  list_groups(figures);
  list_users(figures);
  list_utilization(figures);
  return figures;
}

}  // namespace fairwarp
