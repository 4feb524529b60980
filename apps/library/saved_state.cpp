// A saved state is the config, and then lists of associations, usage, nodes, jobs and the floors of
// INCR_ONLY. Version 2 adds switches, licences, reservations and the usage of limits.
// Version 3 adds fields to requests and jobs.

#include "apps/library/saved_state.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "apps/library/saved_records.hpp"
#include "apps/library/sealed_file.hpp"
#include "kernels/arithmetic/usage.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp::library {
namespace {

std::vector<fairwarp_range> c_ranges(const slurm::KeyRanges& keyed) {
  std::vector<fairwarp_range> ranges;
  for (const auto [first, last] : keyed) ranges.push_back({first, last});
  return ranges;
}

std::vector<std::uint32_t> c_partitions(std::span<const PartitionId> partitions) {
  std::vector<std::uint32_t> positions;
  for (const PartitionId partition : partitions) positions.push_back(index(partition));
  return positions;
}

constexpr std::uint32_t c_flag(bool flag) {
  return flag ? 1 : 0;
}

template <class T>
InputArray<T> just(const T& record) {
  return InputArray<T>(std::span(&record, 1));
}

}  // namespace

/// Writes the controller's records as the caller would put them, and reads them back through the
/// same calls and checks.
class SavedState {
 public:
  explicit SavedState(Engine& engine)
      : engine_(engine), controller_(engine.controller_), tres_(engine.tres_) {}

  std::string write() {
    controller_.apply_changes();
    write_(engine_.text_);
    const std::vector<AssocId> associations = write_associations();
    write_nodes();
    write_jobs();
    write_cluster();
    write_limit_usage(associations);
    return std::move(write_.bytes);
  }

  /// What follows the config.
  void read(RecordReader& reader) {
    read_associations(reader);
    read_each<SavedNode>(reader, [&](SavedNode& node) {
      point_at_partitions(node);
      node.tres = amounts_in(node.own_tres);
      node.features = node.own_features.c_str();
      engine_.put_nodes(just<fairwarp_node>(node));
    });
    read_jobs(reader);
    if (reader.version >= 2) read_cluster(reader);
    if (!reader.rest.empty()) throw InputError("there is more after its last record");
  }

 private:
  const Site& site() const { return controller_.site(); }

  /// Returns them in the order written, with the root before them.
  std::vector<AssocId> write_associations() {
    const ShareTree& tree = site().associations.shape();
    std::vector<AssocId> all = top_down(tree);
    std::erase_if(all, [&](AssocId assoc) {
      return engine_.associations_.find(engine_.id_of(assoc)).assoc != assoc;
    });
    write_(std::uint64_t{all.size() - 1});
    for (const AssocId assoc : std::span(all).subspan(1)) {
      const auto limits = engine_.limit_texts_.find(engine_.id_of(assoc));
      write_(SavedAssociation{
          {.id = engine_.id_of(assoc),
           .parent = engine_.id_of(tree.parent[assoc]),
           .user = static_cast<std::uint64_t>(controller_.live_site().user_of(assoc)),
           .is_user = tree.is_user[assoc],
           .shares = tree.shares[assoc],
           .order = tree.stored_order[assoc],
           .priority = site().associations.rules(assoc).priority.value_or(0)},
          limits == engine_.limit_texts_.end() ? "" : limits->second});
    }
    for (const auto usage :
         {controller_.accounting().usage(), controller_.accounting().usage_before()}) {
      write_(std::uint64_t{all.size()});
      for (const AssocId assoc : all) write_(usage[index(assoc)]);
    }
    return all;
  }

  void write_nodes() {
    const slurm::Layout& layout = controller_.layout();
    write_(std::uint64_t{layout.nodes()});
    for (std::uint32_t i = 0; i < layout.nodes(); ++i) {
      const NodeId id{i};
      const NodeKind& kind = site().nodes.kind_of(id);
      SavedNode node{{.id = controller_.live_site().node_keys()[id],
                      .cpus = kind.cpus,
                      .is_down = c_flag(site().nodes.state[id] != NodeState::kUp),
                      .weight = kind.weight,
                      .cpus_per_core = kind.cpus_per_core,
                      .cpus_per_socket = kind.cpus_per_socket},
                     {},
                     tres_.write(known_value(kind.shown_tres)),
                     fmt::format("{}", fmt::join(kind.features, ","))};
      for (std::uint32_t partition = 0; partition < site().partitions.size(); ++partition) {
        if (layout.members(PartitionId{partition}).contains(id))
          node.own_partitions.push_back(partition);
      }
      write_(node);
    }
  }

  SavedRequest saved_request(const Submission& submission) const {
    const Request& request = site().requests[submission.request];
    const auto [per, mib] = request.memory;
    const auto reservation = std::ranges::find(engine_.reservations_, request.reservation,
                                               [](const auto& each) { return each.second; });
    const slurm::NodeKeys& keys = controller_.live_site().node_keys();
    std::vector<fairwarp_range> required = c_ranges(keys.ranges_of(request.required_nodes));
    // No cluster has a node for every id.
    if (request.lacks_required_node) required = {{0, UINT64_MAX}};
    return {{.max_nodes = request.max_nodes,
             .tasks = request.cpus / request.cpus_per_task,
             .tasks_per_node = request.tasks_per_node,
             .cpus_per_task = request.cpus_per_task,
             .memory_per_node = per != Memory::Per::kNode ? 0
                                : mib == 0                ? FAIRWARP_ALL_MEMORY
                                                          : mib,
             .memory_per_cpu = per == Memory::Per::kCpu ? mib : 0,
             .reservation = request.reservation ? reservation->first : 0,
             .time_min_minutes =
                 static_cast<std::uint32_t>(submission.details->time_min / std::chrono::minutes{1}),
             .is_exclusive = c_flag(request.is_exclusive),
             .is_contiguous = c_flag(request.is_contiguous),
             .is_spread = c_flag(request.is_spread),
             .memory_per_gpu = request.memory_per_gpu,
             .cpus_per_gpu = request.cpus_per_gpu,
             .min_cpus_per_node = request.min_cpus_per_node,
             .tasks_per_core = request.tasks_per_core,
             .threads_per_core = request.threads_per_core,
             .is_exclusive_to_user = c_flag(request.is_exclusive_to_user),
             .allows_oversubscription = c_flag(request.allows_oversubscription),
             .counts_tasks = c_flag(request.counts_tasks),
             .names_cpus_per_task = c_flag(request.names_cpus_per_task)},
            tres_.write(request.gres_per_node),
            tres_.write(request.gres_per_task),
            tres_.write(request.gres_per_job, request.licenses),
            request.features,
            std::move(required),
            c_ranges(keys.ranges_of(request.excluded_nodes))};
  }

  /// With what waiting and running jobs have in common.
  SavedJob saved_job(slurm::JobKey key, const Submission& submission) const {
    const Request& request = site().requests[submission.request];
    const std::uint64_t array = id_with_number(submission.number);
    SavedJob job{{.id = key.value,
                  .qos = index(request.qos.front()),
                  .association = engine_.id_of(submission.assoc),
                  .array = array == key.value ? 0 : array,
                  .throttle = submission.details->throttle},
                 c_partitions(request.partitions)};
    if (!request.takes_any_size) job.own_request = {saved_request(submission)};
    return job;
  }

  void write_running(slurm::JobKey key, const slurm::RunningJob& running) {
    SavedJob job =
        running.is_anonymous ? SavedJob{{.id = key.value}} : saved_job(key, running.submission);
    job.state = FAIRWARP_RUNNING;
    job.priority = running.priority;
    job.start = epoch_seconds(running.start);
    job.end = seconds_or_never(running.limit_ends);
    job.grace_end = running.grace_ends == kNever ? 0 : epoch_seconds(running.grace_ends);
    job.own_ranges = c_ranges(known_value(running.keyed).ranges);
    for (const NodeShare& share : known_value(running.keyed).shares) {
      job.own_shares.push_back({{.cpus = share.cpus}, tres_.write(share)});
    }
    write_(job);
  }

  void write_waiting(const slurm::WaitingJob& waiting) {
    const Submission& submission = waiting.submission;
    const auto& [is_blocked, cpus, tres] = known_value(submission.outside);
    SavedJob job = saved_job(waiting.id, submission);
    job.state = is_blocked ? FAIRWARP_BLOCKED : FAIRWARP_QUEUED;
    job.submit = epoch_seconds(submission.submit);
    job.accrue = seconds_or_never(waiting.accrue);
    job.nodes = site().requests[submission.request].min_nodes;
    job.cpus = cpus;
    TresAmounts amounts;
    for (const auto [each, amount] : tres) amounts.at(each) = amount;
    job.own_tres = tres_.write(amounts);
    job.time_limit_minutes =
        static_cast<std::uint32_t>(submission.time_limit / std::chrono::minutes{1});
    job.priority = submission.details->fixed_priority.value_or(0);
    job.own_priorities = submission.details->fixed_by_partition;
    job.nice = submission.details->nice;
    job.site_factor = submission.details->site_factor;
    job.task_count = static_cast<std::uint32_t>(submission.tasks.size());
    write_(job);
  }

  void write_jobs() {
    std::vector<const slurm::WaitingJob*> waiting;
    controller_.queue().for_each_job(
        [&](const slurm::WaitingJob& job) { waiting.push_back(&job); });
    write_(std::uint64_t{controller_.running().size() + waiting.size()});
    for (const auto& [key, job] : controller_.running()) write_running(key, job);
    for (const slurm::WaitingJob* const job : waiting) write_waiting(*job);
    write_(std::uint64_t{controller_.entry_count()});
    for (const slurm::WaitingJob* const job : waiting) {
      for (std::uint32_t i = 0; i < job->entries; ++i) {
        write_(controller_.queue().floor(EntryId{index(job->first_entry) + i}));
      }
    }
  }

  void write_cluster() {
    std::vector<SavedSwitch> switches;
    for (const auto& [parent, nodes] : controller_.live_site().switches()) {
      switches.push_back({{.parent = parent.value_or(FAIRWARP_UNLIMITED)}, c_ranges(nodes)});
    }
    std::vector<SavedReservation> reservations;
    for (const auto& [id, place] : engine_.reservations_) {
      const Reservation& each = site().reservations[place];
      if (each.during.end <= each.during.begin) continue;
      reservations.push_back({{.id = id,
                               .start = epoch_seconds(each.during.begin),
                               .end = seconds_or_never(each.during.end),
                               .period = each.period.count(),
                               .is_flexible = c_flag(each.is_flexible),
                               .takes_any_nodes = c_flag(each.takes_any_nodes),
                               .is_maintenance = c_flag(each.is_maintenance),
                               .may_overlap = c_flag(each.may_overlap),
                               .closes_partitions = c_flag(each.closes_partitions)},
                              c_ranges(controller_.live_site().nodes_of(place))});
    }
    write_(switches, tres_.write(site().licenses), reservations);
  }

  void write_limit_usage(std::span<const AssocId> associations) {
    std::vector<SavedLimitUsage> rows;
    const auto add = [&](std::uint64_t id, bool is_qos, const Usage& usage) {
      if (usage.wall_minutes == 0 && usage.tres_minutes.empty()) return;
      rows.push_back({{.id = id,
                       .is_qos = c_flag(is_qos),
                       .wall_minutes = static_cast<std::uint64_t>(usage.wall_minutes)},
                      tres_.write(usage.tres_minutes)});
    };
    for (const AssocId assoc : associations) {
      if (index(assoc) < site().usage.size()) add(engine_.id_of(assoc), false, site().usage[assoc]);
    }
    for (std::uint32_t i = 0; i < site().qos.size(); ++i) add(i, true, site().qos[QosId{i}].usage);
    write_(rows);
  }

  template <class Saved, class Take>
  static void read_each(RecordReader& reader, Take take) {
    for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
      auto record = reader.read<Saved>();
      take(record);
    }
  }

  const std::uint64_t* amounts_in(const SavedAmounts& amounts) const {
    checked("the count of tres", amounts.size(), tres_.size(), tres_.size());
    return amounts.data();
  }
  template <class Saved>
  static void point_at_partitions(Saved& record) {
    record.partitions = record.own_partitions.data();
    record.partition_count = record.own_partitions.size();
  }
  template <class Saved>
  static void point_at_ranges(Saved& record) {
    record.ranges = record.own_ranges.data();
    record.range_count = record.own_ranges.size();
  }

  void read_associations(RecordReader& reader) {
    constexpr double kMostSavedUsage = 0x1p100;
    std::vector<AssocId> ids{kRootAssoc};
    read_each<SavedAssociation>(reader, [&](SavedAssociation& each) {
      each.limits = each.own_limits.c_str();
      engine_.put_associations(just<fairwarp_association>(each));
      ids.push_back(engine_.association(each.id).assoc);
    });
    const auto read_usage = [&] {
      auto usage = reader.read<std::vector<double>>();
      checked("the count of usage", usage.size(), ids.size(), ids.size());
      for (double& value : usage) value = decayed(checked("usage", value, 0, kMostSavedUsage), 1);
      return usage;
    };
    controller_.accounting().set_usage(ids, read_usage());
    const std::vector<double> before = read_usage();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      controller_.accounting().set_usage_before(ids[i], before[i]);
    }
  }

  void read_jobs(RecordReader& reader) {
    read_each<SavedJob>(reader, [&](SavedJob& job) {
      point_at_partitions(job);
      point_at_ranges(job);
      if (job.state != FAIRWARP_RUNNING) job.tres = amounts_in(job.own_tres);
      checked("the count of requests", job.own_request.size(), 0, 1);
      for (SavedRequest& request : job.own_request) {
        request.size = sizeof(fairwarp_request);
        request.tres_per_node = amounts_in(request.per_node);
        request.tres_per_task = amounts_in(request.per_task);
        request.tres_per_job = amounts_in(request.per_job);
        request.features = request.own_features.c_str();
        request.required = request.own_required.data();
        request.required_count = request.own_required.size();
        request.excluded = request.own_excluded.data();
        request.excluded_count = request.own_excluded.size();
        job.request = &request;
      }
      if (const std::size_t count = job.own_priorities.size(); count > 0) {
        checked("the count of priorities", count, job.partition_count, job.partition_count);
        job.priorities = job.own_priorities.data();
      }
      std::vector<fairwarp_share> shares;
      shares.reserve(job.own_shares.size());
      for (const SavedShare& share : job.own_shares) {
        shares.push_back({sizeof(fairwarp_share), share.cpus, amounts_in(share.own_tres)});
      }
      if (!shares.empty())
        checked("the count of shares", shares.size(), job.range_count, job.range_count);
      job.shares = shares.empty() ? nullptr : shares.data();
      if (controller_.has_job({job.id}))
        throw InputError(fmt::format("job {} is there twice", job.id));
      engine_.put_jobs(just<fairwarp_job>(job));
    });
    const auto floors = reader.read<std::vector<std::uint32_t>>();
    checked("the count of floors", floors.size(), controller_.entry_count(),
            controller_.entry_count());
    for (std::uint32_t i = 0; i < floors.size(); ++i)
      controller_.queue().set_floor(EntryId{i}, floors[i]);
  }

  void read_cluster(RecordReader& reader) {
    auto saved = reader.read<std::vector<SavedSwitch>>();
    std::vector<fairwarp_switch> switches;
    for (SavedSwitch& each : saved) {
      point_at_ranges(each);
      switches.push_back(static_cast<fairwarp_switch&>(each));
    }
    engine_.set_switches(InputArray<fairwarp_switch>(switches));
    engine_.set_licenses(amounts_in(reader.read<SavedAmounts>()));
    read_each<SavedReservation>(reader, [&](SavedReservation& each) {
      point_at_ranges(each);
      engine_.put_reservations(just<fairwarp_reservation>(each));
    });
    read_each<SavedLimitUsage>(reader, [&](SavedLimitUsage& row) {
      row.tres_minutes = amounts_in(row.own_tres);
      engine_.set_limit_usage(just<fairwarp_limit_usage>(row));
    });
  }

  Engine& engine_;
  slurm::Controller& controller_;
  const TresList& tres_;
  RecordWriter write_;
};

void save_state(Engine& engine, const std::string& path) {
  write_sealed(path, kStateVersion, SavedState(engine).write());
}

std::unique_ptr<Engine> load_state(const std::string& path, const Execution& execution) {
  const auto [version, contents] = read_sealed(path);
  try {
    RecordReader reader{contents, version};
    auto engine =
        std::make_unique<Engine>(Setup(reader.read<SetupText>(), execution.notify), execution);
    SavedState(*engine).read(reader);
    return engine;
  } catch (const InputError& error) {
    throw BadFile(fmt::format("{} is not a sound state: {}", path, error.what()));
  }
}

}  // namespace fairwarp::library
