#include "host/workload/swf_workload.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/formats/swf.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/workload/history/site_mapping.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp {
namespace {

/// A group and a user; -1 for none.
using Owner = std::pair<std::int64_t, std::int64_t>;

/// A record that can run on a large enough machine. Every record is held like this until the last
/// is read, so it is packed.
struct TraceJob {
  std::int64_t number;
  std::uint32_t submit;
  std::uint32_t run_time;
  /// 0 if there is none.
  std::uint32_t requested_time;
  std::uint32_t procs;
  /// An index into the loader's owners.
  std::uint32_t owner;
  std::optional<std::uint32_t> wait;

  auto operator<=>(const TraceJob&) const = default;
};

/// The default partition, as if each of its nodes had the commonest number of CPUs.
Cluster cluster_like(const Site& site) {
  const NodeList nodes = site.partitions.empty() ? NodeList{{NodeId{0}, site.nodes.size()}}
                                                 : site.partitions[default_partition(site)].nodes;
  std::map<std::uint32_t, std::uint32_t> by_cpus{{1, 0}};
  for_each_node(nodes, [&](NodeId node) { ++by_cpus[site.nodes.kind_of(node).cpus]; });
  const auto commonest =
      std::ranges::max_element(by_cpus, {}, [](const auto& each) { return each.second; });
  return checked_cluster(node_count(nodes), commonest->first);
}

class Loader {
 public:
  Loader(Site site, const MachineRequest& machine, const Notify& notify)
      : cores_per_node_(machine.cores_per_node.value_or(1)),
        notify_(notify),
        workload_{.site = std::move(site)} {
    if (machine.nodes) cluster_ = checked_cluster(*machine.nodes, cores_per_node_);
    if (machine.procs) cluster_ = cluster_of_procs(*machine.procs, cores_per_node_, notify);
  }

  void read(LineReader trace) {
    const std::string name = trace.name();
    SwfReader reader(std::move(trace), notify_);
    while (const auto record = reader.next()) {
      if (++workload_.records > kMaxRecords) {
        throw InputError(fmt::format("{} takes the workload over the limit of {} records; split it",
                                     name, kMaxRecords));
      }
      record->is_partial ? add_part(*record) : add(*record);
    }
    origin_ = std::max(origin_, reader.start_time());
    if (const auto procs = reader.max_procs()) header_procs_.push_back(*procs);
  }

  /// `source` names the files in messages.
  SwfWorkload finish(const std::string& source) && {
    add_jobs_in_parts();
    if (candidates_.empty())
      reject_all(source, "a job needs field 2 at least 0, and field 4 and field 5 or 8 above 0");
    if (workload_.site.nodes.size() > 0) {
      cluster_ = cluster_like(workload_.site);
    } else {
      if (!cluster_) cluster_ = cluster_from_headers(source);
      cluster_->install(workload_.site);
    }
    drop_too_large(source);
    order_by_submission();
    fill_job_table();
    return {std::move(workload_), origin_};
  }

 private:
  /// A job's later parts have no submit time of their own.
  void add_part(const SwfRecord& record) {
    const auto [job, is_first] = in_parts_.try_emplace(record.number, record);
    if (is_first) return;
    job->second.run_time = std::min(std::max<std::int64_t>(job->second.run_time, 0) +
                                        std::max<std::int64_t>(record.run_time, 0),
                                    kMaxSeconds);
    skip("partial_execution", 1);
  }

  /// A trace may also have a record for the whole of such a job, which then stands for it.
  void add_jobs_in_parts() {
    for (auto job = candidates_.begin(); job != candidates_.end() && !in_parts_.empty(); ++job) {
      skip("partial_execution", in_parts_.erase(job->number));
    }
    for (const auto& [number, record] : in_parts_) add(record);
  }

  void add(const SwfRecord& record) {
    const std::int64_t procs =
        record.requested_procs > 0 ? record.requested_procs : record.allocated_procs;
    if (record.submit < 0) return skip("no_submit_time", 1);
    if (record.run_time <= 0) return skip("no_run_time", 1);
    if (procs <= 0) return skip("no_processors", 1);

    const auto narrow = [](std::int64_t value) { return static_cast<std::uint32_t>(value); };
    candidates_.push_back(
        {.number = record.number,
         .submit = narrow(record.submit),
         .run_time = narrow(record.run_time),
         .requested_time = narrow(std::max<std::int64_t>(record.requested_time, 0)),
         .procs = narrow(procs),
         .owner = owner_of(record),
         .wait = record.wait < 0 ? std::nullopt : std::optional(narrow(record.wait))});
  }

  std::uint32_t owner_of(const SwfRecord& record) {
    const Owner owner{std::max<std::int64_t>(record.group, -1),
                      std::max<std::int64_t>(record.user, -1)};
    // Most jobs follow another of the same user.
    if (!candidates_.empty() && owners_[candidates_.back().owner] == owner) {
      return candidates_.back().owner;
    }
    const auto [found, is_new] = owner_index_.try_emplace(owner, owners_.size());
    if (is_new) owners_.push_back(owner);
    return found->second;
  }

  void skip(const char* reason, std::size_t records) {
    if (records > 0) workload_.skipped[reason] += records;
  }

  [[noreturn]] void reject_all(const std::string& source, const Message& remedy) const {
    throw InputError(FileLine{source},
                     fmt::format("no record can run ({}); ", skipped_text(workload_)) + remedy);
  }

  Cluster cluster_from_headers(const std::string& source) const {
    if (header_procs_.empty()) {
      const TraceJob largest = std::ranges::max(candidates_, {}, &TraceJob::procs);
      throw InputError(FileLine{source}, "no MaxProcs header gives the machine's size; give " +
                                             option("procs") +
                                             fmt::format(" (the largest job, number {}, needs {})",
                                                         largest.number, largest.procs));
    }
    const auto [least, most] = std::ranges::minmax(header_procs_);
    if (least != most) {
      notify_(fmt::format("the traces give MaxProcs from {} to {}; using {}", least, most, most));
    }
    return cluster_of_procs(most, cores_per_node_, notify_);
  }

  void drop_too_large(const std::string& source) {
    const std::uint32_t procs = known_value(cluster_).procs();
    const std::uint32_t largest = std::ranges::max(candidates_, {}, &TraceJob::procs).procs;
    if (largest <= procs) return;
    skip("larger_than_machine",
         std::erase_if(candidates_, [procs](const TraceJob& job) { return job.procs > procs; }));
    if (candidates_.empty()) {
      reject_all(source, fmt::format("the machine has {} processors, so try ", procs) +
                             option("procs", std::to_string(largest)));
    }
  }

  void order_by_submission() {
    if (has_repeated_number()) make_numbers_unique();
    const auto key = [](const TraceJob& job) { return std::pair(job.submit, job.number); };
    if (!std::ranges::is_sorted(candidates_, {}, key)) std::ranges::sort(candidates_, {}, key);
  }

  bool has_repeated_number() const {
    std::vector<std::int64_t> numbers(candidates_.size());
    std::ranges::transform(candidates_, numbers.begin(), &TraceJob::number);
    // A trace has long ascending stretches, which suit a merge sort and defeat a quicksort.
    if (!std::ranges::is_sorted(numbers)) std::ranges::stable_sort(numbers);
    return std::ranges::adjacent_find(numbers) != numbers.end();
  }

  void make_numbers_unique() {
    std::ranges::sort(candidates_);
    const auto copies = std::ranges::unique(candidates_);
    skip("duplicate", copies.size());
    candidates_.erase(copies.begin(), copies.end());

    const std::int64_t highest = candidates_.back().number;
    std::int64_t last_given = highest;
    std::int64_t previous = -1;
    for (TraceJob& job : candidates_) {
      if (std::exchange(previous, job.number) == job.number) job.number = ++last_given;
    }
    if (last_given > highest) {
      notify_(fmt::format("jobs that repeat an earlier job's number are renumbered from {} to {}",
                          highest + 1, last_given));
    }
  }

  void fill_job_table() {
    Site& site = workload_.site;
    SiteMapping mapping(site, site.partitions.empty());
    const PartitionId partition = mapping.partitions_of({}).front();
    std::vector<std::pair<AssocId, QosId>> charges(owners_.size(), {kRootAssoc, {}});
    absl::flat_hash_map<std::pair<std::uint32_t, QosId>, RequestId> requests;
    std::size_t without_request = 0;
    std::size_t cut = 0;
    workload_.jobs.reserve(candidates_.size());
    for (const TraceJob& job : candidates_) {
      auto& [assoc, qos] = charges[job.owner];
      if (assoc == kRootAssoc) {
        const auto [group, user] = owners_[job.owner];
        assoc = mapping.association_of(user < 0 ? "" : fmt::format("u{}", user),
                                       group < 0 ? "" : fmt::format("g{}", group), partition);
        qos = mapping.qos_of("", assoc, partition, false).front();
      }
      without_request += job.requested_time == 0 ? 1 : 0;
      const std::uint32_t limit = job.requested_time == 0 ? job.run_time : job.requested_time;
      cut += job.run_time > limit ? 1 : 0;
      const auto [request, is_new] = requests.try_emplace({job.procs, qos});
      if (is_new) request->second = site.requests.add(request_for(job.procs, partition, qos));
      const Instant submit = at_second(job.submit);
      workload_.jobs.add({.number = job.number,
                          .assoc = assoc,
                          .request = request->second,
                          .time_limit = Duration{limit},
                          .submit = submit},
                         {.run_time = Duration{std::min(job.run_time, limit)},
                          .procs = job.procs,
                          .nodes = known_value(cluster_).nodes_for(job.procs),
                          .recorded_start = job.wait ? submit + Duration{*job.wait} : kNever,
                          .ending = job.run_time > limit ? Ending::kTimeout : Ending::kCompleted});
    }
    mapping.report(notify_);
    if (without_request > 0) {
      notify_(fmt::format("jobs with no requested time are given their run time as limit: {} of {}",
                          without_request, candidates_.size()));
    }
    if (cut > 0) {
      notify_(fmt::format("{} of {} jobs ran over their requested time, and are cut at it", cut,
                          candidates_.size()));
    }
  }

  Request request_for(std::uint32_t procs, PartitionId partition, QosId qos) const {
    Request request = known_value(cluster_).request_for(procs);
    request.partitions = {partition};
    request.qos = {qos};
    // Where nodes differ, it may take more of the smaller ones.
    if (workload_.site.nodes.kinds.size() > 1) request.max_nodes = kUnlimitedCount;
    return request;
  }

  std::uint32_t cores_per_node_;
  const Notify& notify_;
  /// The machine as the run's options give it.
  std::optional<Cluster> cluster_;
  std::vector<std::uint64_t> header_procs_;

  /// A deque grows without copying.
  std::deque<TraceJob> candidates_;
  /// By number, the sum of the partial executions of each job.
  std::map<std::int64_t, SwfRecord> in_parts_;
  Instant origin_{};
  std::vector<Owner> owners_;
  std::map<Owner, std::uint32_t> owner_index_;
  Workload workload_;
};

}  // namespace

std::string skipped_text(const Workload& workload) {
  std::string reasons;
  for (const auto& [reason, count] : workload.skipped) {
    reasons += fmt::format("{}{} {}", reasons.empty() ? "" : ", ", count, reason);
  }
  return reasons;
}

SwfWorkload load_swf_workload(const std::function<std::optional<LineReader>()>& next_trace,
                              const std::string& source, Site site, const MachineRequest& machine,
                              const Notify& notify) {
  Loader loader(std::move(site), machine, notify);
  while (std::optional<LineReader> trace = next_trace()) loader.read(std::move(*trace));
  return std::move(loader).finish(source);
}

}  // namespace fairwarp
