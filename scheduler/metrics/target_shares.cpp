#include "scheduler/metrics/target_shares.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace fairwarp {

TargetShares::TargetShares(const Scope& scope, std::vector<ShareTarget> targets)
    : scope_(scope), targets_(std::move(targets)) {}

void TargetShares::add(const Run& run) {
  if (targets_.empty()) return;
  const JobTable& jobs = scope_.jobs();
  const bool has_group = !jobs.details_of(run.job).group.empty();
  const auto [known, is_new] = class_ids_.try_emplace(
      {jobs.assoc[run.job], jobs.request[run.job], has_group ? jobs.details[run.job] : kNoDetails},
      static_cast<std::uint32_t>(classes_.size()));
  if (is_new) classes_.push_back({run.job});
  const std::uint32_t id = known->second;

  const auto add_stay = [&](Interval during, std::int64_t cpus, std::int32_t waiting) {
    if (during.begin == during.end) return;
    changes_.push_back({during.begin, cpus, id, waiting});
    changes_.push_back({during.end, -cpus, id, -waiting});
  };
  add_stay(scope_.queued(run), 0, 1);
  if (!run.has_run()) return;
  const Interval held = scope_.clipped(run.during);
  const auto cpus = static_cast<std::int64_t>(Scope::grant_of(run).cpus);
  classes_[id].cpu_seconds += in_seconds(held.end - held.begin) * static_cast<double>(cpus);
  add_stay(held, cpus, 0);
}

std::vector<TargetShares::Side> TargetShares::sides_of(const ShareTarget& target) const {
  std::vector<Side> sides;
  sides.reserve(classes_.size());
  for (const Class& alike : classes_) {
    const bool counts = !target.among || target.among(alike.example);
    sides.push_back(counts && target.covers(alike.example) ? Side::kCovered
                    : counts                               ? Side::kOther
                                                           : Side::kOutside);
  }
  return sides;
}

void TargetShares::add_contention(const std::vector<Side>& sides, TargetFigures& figures) const {
  // Both arrays are indexed by Side.
  std::array<std::int64_t, 3> cpus{};
  std::array<std::int64_t, 3> waiting{};
  double covered_cpu_seconds = 0;
  double other_cpu_seconds = 0;
  figures.contended_s = 0;
  Instant last{};
  for (const Change& change : changes_) {
    if (change.time > last && waiting[0] > 0 && waiting[1] > 0) {
      const double seconds = in_seconds(change.time - last);
      figures.contended_s += seconds;
      covered_cpu_seconds += seconds * static_cast<double>(cpus[0]);
      other_cpu_seconds += seconds * static_cast<double>(cpus[1]);
    }
    last = change.time;
    const auto side = static_cast<std::size_t>(sides[change.of_class]);
    cpus[side] += change.cpus;
    waiting[side] += change.waiting;
  }
  figures.contended_share = ratio(covered_cpu_seconds, covered_cpu_seconds + other_cpu_seconds);
}

std::vector<TargetFigures> TargetShares::figures() {
  std::vector<std::pair<TargetFigures, const ShareTarget*>> found;
  for (const ShareTarget& target : targets_) {
    const std::vector<Side> sides = sides_of(target);
    if (std::ranges::count(sides, Side::kCovered) == 0) continue;
    std::array<double, 3> held{};
    for (std::size_t i = 0; i < sides.size(); ++i) {
      held[static_cast<std::size_t>(sides[i])] += classes_[i].cpu_seconds;
    }
    found.push_back({{.name = target.name,
                      .target_share = target.fraction,
                      .is_floor = target.bound == ShareTarget::Bound::kAtLeast,
                      .is_ceiling = target.bound == ShareTarget::Bound::kAtMost,
                      .cpu_hours = held[0] / in_seconds(std::chrono::hours{1}),
                      .delivered_share = ratio(held[0], held[0] + held[1])},
                     &target});
  }
  std::ranges::stable_sort(found, std::greater{}, [](auto& each) { return each.first.cpu_hours; });
  std::ranges::sort(changes_, {}, &Change::time);
  std::vector<TargetFigures> all;
  for (auto& [each, target] : found) {
    if (all.size() < kMostContended) add_contention(sides_of(*target), each);
    all.push_back(std::move(each));
  }
  return all;
}

}  // namespace fairwarp
