#include "apps/library/planned_cycle.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "apps/library/checks.hpp"
#include "kernels/core/known_value.hpp"
#include "scheduler/slurm/views/availability.hpp"

namespace fairwarp::library {
namespace {

/// What a job without a time limit is taken to need, as in the views.
constexpr Duration kLongestRun = std::chrono::days{365};

/// Takes the nodes in `ranges` out of `unclaimed`, and returns those that were there.
NodeList claim_nodes(std::span<const fairwarp_range> ranges, std::span<const std::uint64_t> ids,
                     NodeSet& unclaimed) {
  NodeList nodes;
  for (const auto [first, last] : ranges) {
    for (auto id = std::ranges::lower_bound(ids, first); id != ids.end() && *id <= last; ++id) {
      const auto node = id_at<NodeId>(id - ids.begin());
      if (unclaimed.contains(node)) append(nodes, node);
      unclaimed.erase(node);
    }
  }
  normalize(nodes);
  return nodes;
}

std::vector<fairwarp_range> ranges_of(const NodeList& nodes, std::span<const std::uint64_t> ids) {
  std::vector<fairwarp_range> ranges;
  for (const NodeRun run : nodes) {
    for (auto rest = ids.subspan(run.begin_index(), run.count); !rest.empty();) {
      // Ids ascend, so the ones that follow the first without a gap are a prefix.
      const auto follows = [&](std::size_t i) { return rest[i] - rest[0] == i; };
      const auto places = std::views::iota(std::size_t{0}, rest.size());
      const auto count =
          static_cast<std::size_t>(std::ranges::partition_point(places, follows) - places.begin());
      ranges.push_back({rest[0], rest[count - 1]});
      rest = rest.subspan(count);
    }
  }
  return ranges;
}

}  // namespace

PlannedCycle::PlannedCycle(State& state, std::span<const Ranked> head, Instant now,
                           const Execution& execution)
    : now_(now), nodes_(state.nodes.numbered()), site_(nodes_->site) {
  if (nodes_->ids.empty()) return;
  // Jobs ask for a number of whole nodes, so all nodes are of one kind.
  site_.nodes.kinds = {NodeKind{}};
  std::ranges::fill(site_.nodes.kind, KindId{0});

  const Submissions submissions = submissions_of(state, head);
  for (const auto& [job, submission] : submissions) jobs_.push_back(job);
  for (const auto& [job, running] : state.running) jobs_.push_back(job);
  std::ranges::sort(jobs_);

  controller_.emplace(site_, state.setup.config, execution, 0);
  adopt_running(state);
  rehearse(state, head, submissions);
}

/// Adds their requests and users to the site.
PlannedCycle::Submissions PlannedCycle::submissions_of(const State& state,
                                                       std::span<const Ranked> head) {
  std::map<std::uint64_t, Request> requests;
  for (const Ranked& entry : head) {
    const WaitingJobs::Row& row = state.waiting.rows()[entry.id];
    const Request request{.qos = {row.qos},
                          .min_nodes = row.nodes,
                          .max_nodes = row.nodes,
                          .cpus = row.nodes,
                          .is_exclusive = true};
    requests.try_emplace(row.job, request).first->second.partitions.push_back(row.partition);
  }

  Submissions submissions;
  absl::flat_hash_map<std::uint64_t, AssocId> users;
  for (const Ranked& entry : head) {
    const WaitingJobs::Row& row = state.waiting.rows()[entry.id];
    const auto [user, is_new] = users.try_emplace(row.association);
    if (is_new) {
      const std::uint64_t name = state.associations.at(row.association).user;
      user->second = site_.associations.add_user(std::to_string(name), kRootAssoc);
    }
    submissions[row.job] = {.assoc = user->second,
                            .request = site_.requests.add(requests[row.job]),
                            .time_limit = std::chrono::minutes{row.time_limit_minutes},
                            .submit = row.submit};
  }
  return submissions;
}

JobId PlannedCycle::id_of(std::uint64_t job) const {
  return id_at<JobId>(std::ranges::lower_bound(jobs_, job) - jobs_.begin());
}

void PlannedCycle::adopt_running(const State& state) {
  std::vector<std::pair<Instant, std::uint64_t>> ends;
  for (const auto& [job, running] : state.running) {
    ends.emplace_back(std::min(at_second(running.end), now_ + kLongestRun), job);
  }
  std::ranges::sort(ends);

  // A node that jobs share goes to the last of them to end.
  NodeSet unclaimed = NodeSet::all(site_.nodes.size());
  std::vector<NodeList> held(ends.size());
  for (std::size_t i = ends.size(); i-- > 0;) {
    held[i] = claim_nodes(state.running.at(ends[i].second).ranges, nodes_->ids, unclaimed);
  }
  // In the machine's own order, so that each goes to its end.
  for (std::size_t i = 0; i < ends.size(); ++i) {
    if (held[i].empty()) continue;
    known_value(controller_)
        .dispatch()
        .adopt(id_of(ends[i].second),
               {.allocation = {std::move(held[i])}, .start = now_, .expected_end = ends[i].first});
  }
}

void PlannedCycle::rehearse(const State& state, std::span<const Ranked> head,
                            const Submissions& submissions) {
  for (const auto& [job, submission] : submissions) {
    waiting_.emplace(job, known_value(controller_).draft(id_of(job), submission));
  }
  std::vector<slurm::Entry> order;
  for (const auto [id, priority] : head) {
    const WaitingJobs::Row& row = state.waiting.rows()[id];
    slurm::WaitingJob& job = waiting_.at(row.job);
    job.eligible = row.accrue == kNever ? row.submit : row.accrue;
    for (auto [entry, bar] : known_value(controller_).draft_entries(job)) {
      entry.priority = priority;
      if (entry.partition() == row.partition && bar == slurm::Cause::kNone) order.push_back(entry);
    }
  }

  std::vector<Start> started;
  known_value(controller_).rehearse(now_, order, order.size(), started, forecast_.estimates);

  // A job in several partitions has the soonest of its starts.
  Column<JobId, slurm::Estimate> soonest(jobs_.size(), {.start = kNever});
  for (const slurm::Estimate& estimate : forecast_.estimates) {
    if (estimate.start < soonest[estimate.job].start) soonest[estimate.job] = estimate;
  }
  for (const Start& start : started) {
    const PartitionId partition =
        known_value(controller_).dispatch().running().at(start.job).partition;
    soonest[start.job] = {start.job, now_, start.nodes, partition};
  }
  for (const slurm::Entry& entry : order) {
    const slurm::Estimate found = std::exchange(soonest[entry.job->id], {.start = kNever});
    if (found.start == kNever) continue;
    // The ranges stay where they are when their vector is moved.
    const auto& ranges = ranges_.emplace_back(ranges_of(found.nodes, nodes_->ids));
    starts_.push_back({.job = jobs_[found.job],
                       .partition = index(found.partition),
                       .is_now = entry.job->tasks_started,
                       .time = epoch_seconds(found.start),
                       .ranges = ranges.data(),
                       .range_count = ranges.size()});
  }
}

std::vector<Instant> PlannedCycle::probe(std::span<const fairwarp_shape> shapes,
                                         const Execution& execution) const {
  std::vector<slurm::JobShape> wanted;
  check_each("shapes", shapes, [&](const fairwarp_shape& shape) {
    checked<std::size_t>("partition", shape.partition, 0, site_.partitions.size() - 1);
    wanted.push_back({PartitionId{shape.partition}, checked("nodes", shape.nodes, 1, UINT32_MAX),
                      Duration{checked("duration", shape.duration, 1, kLatestTime)}});
  });
  // The jobs that started still run in the controller.
  return controller_
             ? slurm::earliest_starts(forecast_, controller_->dispatch(), now_, wanted, execution)
             : std::vector(wanted.size(), kNever);
}

}  // namespace fairwarp::library
