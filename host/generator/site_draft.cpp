#include "host/generator/site_draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <ostream>

#include "host/text/values/local_time.hpp"

namespace fairwarp {
namespace {

/// A burst of this many jobs is an array, and a smaller campaign may be a quick test.
constexpr std::uint32_t kFewestArrayTasks = 4;
/// The memory that a job asks for, in quarters of what its cores are due.
constexpr std::array<std::uint64_t, 8> kMemoryQuarters{1, 1, 2, 2, 2, 3, 4, 6};

std::uint32_t weighted_part(std::uint32_t total, const PresetKind& kind,
                            std::span<const PresetKind> kinds, std::uint32_t PresetKind::* weight) {
  std::uint64_t weights = 0;
  for (const PresetKind& each : kinds) weights += each.*weight;
  if (weights == 0) return 0;
  return static_cast<std::uint32_t>(std::uint64_t{total} * kind.*weight / weights);
}

std::string_view qos_of_campaign(const Campaign& campaign, std::uint64_t nodes) {
  const Duration limit{campaign.time_limit};
  if (limit > kNormalQosWall) return "long";
  const bool is_test = limit <= kDebugQosWall && nodes == 1 && campaign.jobs < kFewestArrayTasks;
  return is_test ? "debug" : "normal";
}

class DraftHistoryWriter {
 public:
  DraftHistoryWriter(std::uint32_t users, std::ostream& out)
      : groups_(group_count(users)), out_(out) {
    out_ << "JobID|JobIDRaw|JobName|User|Account|Partition|QOS|State|Submit|Eligible|ElapsedRaw|"
            "TimelimitRaw|ReqCPUS|ReqNodes|ReqMem|ReqTRES\n";
  }

  /// The tasks of an array come one after another.
  void write(const PartitionDraft& partition, const DraftJob& job) {
    const Campaign& campaign = partition.draft.campaigns()[job.campaign];
    const DraftRequest request = partition.request(campaign);
    const std::uint32_t run_time = partition.draft.run_time(campaign, job.job);
    const std::uint32_t task = job.job - campaign.first_job;
    const Instant submit = at_second(kFirstMonday + job.submit);

    ++number_;
    line_.clear();
    const auto to_line = std::back_inserter(line_);
    if (campaign.is_burst && campaign.jobs >= kFewestArrayTasks) {
      fmt::format_to(to_line, "{}_{}", number_ - task, task);
    } else {
      fmt::format_to(to_line, "{}", number_);
    }
    fmt::format_to(to_line, "|{}|synthetic|u{}|g{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}M|cpu={},", number_,
                   campaign.user + 1, campaign.user % groups_ + 1, partition.kind.name, request.qos,
                   run_time == campaign.time_limit ? "TIMEOUT" : "COMPLETED", clock_.format(submit),
                   clock_.format(submit + request.delay), run_time, campaign.time_limit / 60,
                   request.cpus, request.nodes, request.memory_mib, request.cpus);
    if (request.gpus > 0) fmt::format_to(to_line, "gres/gpu={},", request.gpus);
    fmt::format_to(to_line, "mem={}M,node={}\n", request.memory_mib, request.nodes);
    out_.write(line_.data(), static_cast<std::streamsize>(line_.size()));
  }

 private:
  std::uint32_t groups_;
  std::ostream& out_;
  LocalTime clock_{"UTC"};
  fmt::memory_buffer line_;
  std::uint32_t number_ = 0;
};

}  // namespace

DraftRequest PartitionDraft::request(const Campaign& campaign) const {
  const std::uint64_t slots = campaign.slots;
  const std::uint64_t nodes = std::max<std::uint64_t>(slots / slots_per_node, 1);
  const std::uint64_t cpus = slots * kind.cores / slots_per_node;
  const std::uint64_t node_mib = std::uint64_t{kind.memory_gib} * 1024;

  // A stream for each campaign, so that nothing need be kept.
  Random random(shape.seed + 1 + campaign.first_job);
  const std::uint64_t quarters = kMemoryQuarters[random.below(kMemoryQuarters.size())];
  const Duration delay = std::chrono::hours{random.chance(0.03) ? random.between(1, 6) : 0};
  return {.nodes = nodes,
          .cpus = cpus,
          .memory_mib = std::min(cpus * node_mib / kind.cores * quarters / 4, nodes * node_mib),
          .gpus = slots * kind.gpus / slots_per_node,
          .qos = qos_of_campaign(campaign, nodes),
          .delay = delay};
}

std::vector<PartitionDraft> draft_partitions(const GeneratorShape& shape,
                                             const GeneratorMachine& machine) {
  Random seeds(shape.seed);
  std::vector<std::pair<PresetKind, GeneratorShape>> parts{{machine.kinds.front(), shape}};
  for (const PresetKind& kind : machine.kinds.subspan(1)) {
    GeneratorShape part = shape;
    part.nodes = weighted_part(shape.nodes, kind, machine.kinds, &PresetKind::node_weight);
    part.jobs = weighted_part(shape.jobs, kind, machine.kinds, &PresetKind::job_weight);
    part.seed = seeds.bits();
    if (part.nodes == 0 || part.jobs == 0) continue;
    parts.front().second.nodes -= part.nodes;
    parts.front().second.jobs -= part.jobs;
    parts.emplace_back(kind, part);
  }

  std::vector<PartitionDraft> partitions;
  for (const auto& [kind, part] : parts) {
    const std::uint32_t shared_slots = kind.gpus > 0 ? kind.gpus : kind.cores;
    const std::uint32_t slots = machine.shares_nodes ? shared_slots : 1;
    partitions.push_back({kind, part, slots, JobDraft(part, slots, machine.habits, kind.name)});
  }
  return partitions;
}

void write_draft_history(std::span<const PartitionDraft> partitions, std::ostream& out) {
  DraftHistoryWriter writer(partitions.front().shape.users, out);
  std::vector<std::span<const DraftJob>> left;
  for (const PartitionDraft& partition : partitions) left.push_back(partition.draft.jobs());
  const auto next_submit = [](std::span<const DraftJob> jobs) {
    return jobs.empty() ? std::numeric_limits<std::uint32_t>::max() : jobs.front().submit;
  };
  // Of equal times the first partition's are taken, so an array stays together.
  while (true) {
    const auto next = std::ranges::min_element(left, {}, next_submit);
    if (next->empty()) return;
    writer.write(partitions[next - left.begin()], next->front());
    *next = next->subspan(1);
  }
}

}  // namespace fairwarp
