#include "scheduler/slurm/simulated/starting_usage.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/text/words.hpp"
#include "scheduler/slurm/priority/usage_reset.hpp"
#include "scheduler/slurm/simulated/as_captured.hpp"

namespace fairwarp::slurm {
namespace {

/// Undoing more decay would multiply every error in the recorded charges by over sixteen.
constexpr int kMostHalfLivesUndone = 4;
/// The charges are worked out from the jobs' requests, so a smaller remainder is only their error.
constexpr double kLeastRemainder = 0.03;

double half_lives_in(Duration time, const Config& config) {
  const Duration half_life = config.decay_half_life;
  return half_life == Duration::zero()
             ? 0
             : static_cast<double>(time.count()) / static_cast<double>(half_life.count());
}

/// What runs would have added to every association and QOS by one moment.
class Charges {
 public:
  Charges(Controller& controller, const Workload& workload, Instant at)
      : controller_(controller), recorded_(controller, workload), at_(at) {}

  void add_run(const JobTable& jobs, JobId job, Interval during) {
    if (during.begin >= during.end) return;
    const Config& config = controller_.config();
    const auto length = static_cast<double>((during.end - during.begin).count());
    const double own = half_lives_in(during.end - during.begin, config) * std::numbers::ln2;
    const Alike alike{&recorded_.of(jobs, job), jobs.assoc[job]};
    const auto [place, is_new] = places_.try_emplace(alike, runs_.size());
    if (is_new) runs_.push_back({alike, {}});
    Seconds& seconds = runs_[place->second].second;
    seconds.plain += length;
    seconds.decayed += length * (own > 0 ? -std::expm1(-own) / own : 1) *
                       std::exp2(-half_lives_in(at_ - during.end, config));
  }

  /// Fills in `associations` and `qos`.
  void sum_up() {
    const Site& site = controller_.site();
    associations.resize(site.associations.size());
    qos.resize(site.qos.size());
    for (const auto& [key, seconds] : runs_) {
      const RunningJob& job = *key.first;
      for (AssocId assoc = key.second;; assoc = site.associations.parent(assoc)) {
        add_to(associations[assoc], job, seconds.decayed);
        if (assoc == kRootAssoc) break;
      }
      const auto add_to_qos = [&](QosId id, const Seconds& ran) {
        add_to(qos[id], job, site.qos[id].no_decay ? ran.plain : ran.decayed);
      };
      add_to_qos(job.qos, seconds);
      const std::optional<QosId> of_partition =
          find_named(site.qos, site.partitions[job.partition].qos);
      if (of_partition && of_partition != job.qos) add_to_qos(*of_partition, seconds);
    }
  }

  Column<AssocId, Usage> associations;
  Column<QosId, Usage> qos;

 private:
  using Alike = std::pair<const RunningJob*, AssocId>;
  struct Seconds {
    double plain = 0;
    double decayed = 0;
  };

  static void add_to(Usage& usage, const RunningJob& job, double seconds) {
    const double minutes = seconds / 60;
    usage.raw += seconds * job.billing * job.usage_factor;
    usage.wall_minutes += minutes;
    for (const auto& [tres, amount] : job.tres) {
      usage.tres_minutes.at(tres) +=
          std::llround(static_cast<double>(amount) * minutes * job.usage_factor);
    }
  }

  Controller& controller_;
  RecordedCharges recorded_;
  Instant at_;
  /// In the order met, so that the sums do not depend on a hash.
  std::vector<std::pair<Alike, Seconds>> runs_;
  absl::flat_hash_map<Alike, std::size_t> places_;
};

Usage before(const Usage& captured, const Usage& since, double growth) {
  const auto rest = [growth](double all, double added) {
    return all - added < kLeastRemainder * added ? 0 : (all - added) * growth;
  };
  Usage usage{rest(captured.raw, since.raw), rest(captured.wall_minutes, since.wall_minutes)};
  for (const auto& [tres, minutes] : captured.tres_minutes) {
    const double left =
        rest(static_cast<double>(minutes), static_cast<double>(since.tres_minutes[tres]));
    if (left >= 1) usage.tres_minutes.at(tres) = static_cast<std::uint64_t>(std::min(left, 0x1p62));
  }
  return usage;
}

/// Calls visit(table, row, during) for each recorded run.
template <class Visit>
void for_each_run(const JobTable& jobs, const Record& record, Visit visit) {
  for (const JobTable* const table : {&jobs, &record.other_runs}) {
    for (std::uint32_t i = 0; i < table->size(); ++i) {
      const JobId job{i};
      const Instant start = table->recorded_start[job];
      if (start == kNever || (table != &jobs && table->ending[job] != Ending::kRequeued)) continue;
      visit(*table, job, Interval{start, start + table->run_time[job]});
    }
  }
}

/// Each run counts up to `from`, and again as far before the history's beginning as it was after.
Charges mirrored_charges(Controller& controller, const Workload& workload, const Record& record,
                         Instant begin, Instant from) {
  const JobTable& jobs = workload.jobs;
  const Instant reset =
      between_resets(controller.config().usage_reset, LocalTime(workload.site.time_zone), from)
          .begin;
  Charges charges(controller, workload, from);
  for_each_run(jobs, record, [&](const JobTable& table, JobId job, Interval during) {
    during.begin = std::max(during.begin, begin);
    const Interval mirrored{begin - (during.end - begin), begin - (during.begin - begin)};
    for (const Interval part : {during, mirrored}) {
      charges.add_run(table, job, {std::max(part.begin, reset), std::min(part.end, from)});
    }
  });
  charges.sum_up();
  return charges;
}

}  // namespace

void take_usage_back(Site& site, const Workload& workload, const Record& record, Instant from,
                     std::string_view version, const Notify& notify) {
  if (!record.usage) return;
  const Record::CapturedUsage& captured = *record.usage;
  const JobTable& jobs = workload.jobs;
  Controller controller = controller_as_captured(site, version);
  const Config& config = controller.config();
  if (captured.last_pass < captured.at) site.last_priority_pass = captured.last_pass;
  const double half_lives = half_lives_in(std::max(captured.last_pass - from, Duration{0}), config);
  const bool was_reset =
      between_resets(config.usage_reset, LocalTime(site.time_zone), captured.at).begin > from;
  Charges since(controller, workload, captured.last_pass);
  for_each_run(jobs, record, [&](const JobTable& table, JobId job, Interval during) {
    // A job is charged as it ends, and until then by each pass.
    if (during.end >= captured.at) during.end = captured.last_pass;
    since.add_run(table, job, {std::max(during.begin, from), during.end});
  });
  since.sum_up();
  if (was_reset || half_lives > kMostHalfLivesUndone) {
    const Instant begin = std::max(site.history_begin.value_or(Instant{}), jobs.submit.front());
    Charges charges = mirrored_charges(controller, workload, record, std::min(begin, from), from);
    site.usage = std::move(charges.associations);
    for (std::uint32_t i = 0; i < site.qos.size(); ++i) {
      const QosId id{i};
      const bool is_exact = site.qos[id].no_decay && !was_reset && i < captured.qos.size();
      site.qos[id].usage = is_exact ? before(captured.qos[id], since.qos[id], 1) : charges.qos[id];
    }
    return notify(std::string("the captured usage is ") +
                  (was_reset ? "from after a reset" : "over four half-lives after the start") +
                  ", so usage starts as if the time before the history had been like it");
  }

  const double growth = std::exp2(half_lives);
  site.usage.assign(site.associations.size(), {});
  for (std::uint32_t i = 0; i < captured.associations.size(); ++i) {
    const AssocId assoc{i};
    site.usage[assoc] = before(captured.associations[assoc], since.associations[assoc], growth);
  }
  for (std::uint32_t i = 0; i < captured.qos.size(); ++i) {
    Qos& qos = site.qos[QosId{i}];
    qos.usage = before(captured.qos[QosId{i}], since.qos[QosId{i}], qos.no_decay ? 1 : growth);
  }
}

void estimate_usage(Site& site, const Workload& workload, const Record& record, Instant from,
                    std::string_view version) {
  if (record.usage) return take_usage_back(site, workload, record, from, version, say_nothing);
  Controller controller = controller_as_captured(site, version);
  const Instant begin = std::min(record.begin.value_or(workload.jobs.submit.front()), from);
  site.usage = mirrored_charges(controller, workload, record, begin, from).associations;
}

}  // namespace fairwarp::slurm
