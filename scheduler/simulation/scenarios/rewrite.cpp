#include "scheduler/simulation/scenarios/rewrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "host/jobs/withdrawn_jobs.hpp"
#include "host/site/association_index.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "scheduler/simulation/scenarios/job_match.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"

namespace fairwarp {
namespace {

Duration changed_time(Duration time, const RewriteRule::TimeChange& change) {
  if (change.value) return *change.value;
  if (time == kUnlimitedTime || change.factor == 1) return time;
  const std::int64_t seconds = std::llround(static_cast<double>(time.count()) * change.factor);
  return Duration{std::clamp<std::int64_t>(seconds, 1, kMaxSeconds)};
}

/// Slurm refuses a `--time-min` above the limit.
void set_time_limit(JobTable& jobs, JobId job, Duration limit) {
  jobs.time_limit[job] = limit;
  if (jobs.details_of(job).time_min <= limit) return;
  JobDetails details = jobs.details_of(job);
  details.time_min = Duration::zero();
  jobs.set_details(job, std::move(details));
}

bool lets_in(const AccessList& list, const std::string& name) {
  return list.allowed.empty() ? std::ranges::count(list.denied, name) == 0
                              : std::ranges::count(list.allowed, name) > 0;
}

/// Applies one rule's changes, a job at a time.
class Rewriter {
 public:
  Rewriter(Workload& workload, const RewriteRule& rule, const Notify& notify)
      : site_(workload.site), jobs_(workload.jobs), rule_(rule), names_(site_.associations) {
    // What the rule names and the site lacks is created, as a setting would create it.
    const auto create = [&](const std::string& key, const std::string& value) {
      slurm::override_site(site_, Setting{key, value}, notify);
    };
    for (const std::string& name : rule.partitions) {
      if (!find_named(site_.partitions, name)) create("partition." + name + ".State", "UP");
      partitions_.push_back(find_named(site_.partitions, name).value_or(PartitionId{}));
    }
    if (!rule.qos.empty()) {
      if (!find_named(site_.qos, rule.qos)) create("qos." + rule.qos + ".Priority", "0");
      qos_ = site_.ensure_qos(rule.qos);
    }
    if (!rule.account.empty()) {
      if (!names_.account(rule.account)) create("account." + rule.account + ".Fairshare", "1");
      names_.catch_up();
      account_ = names_.account(rule.account);
    }
  }

  void change(JobId job) {
    change_times(job);
    if (rule_.nice || rule_.rejects) {
      JobDetails details = jobs_.details_of(job);
      details.nice = rule_.nice.value_or(details.nice);
      details.is_filtered_out = rule_.rejects.value_or(details.is_filtered_out);
      jobs_.set_details(job, std::move(details));
    }
    const auto [place, is_new] = moves_.try_emplace({jobs_.assoc[job], jobs_.request[job]});
    if (is_new) place->second = moved(place->first);
    std::tie(jobs_.assoc[job], jobs_.request[job]) = place->second;
  }

  /// What the changes led to, with `; ` before each point.
  Message consequences() const {
    std::string text;
    if (killed_ > 0) text += fmt::format("; {} of them are now killed at their limit", killed_);
    if (new_associations_ > 0) {
      text += fmt::format("; associations added, with 1 share each: {}", new_associations_);
    }
    for (const auto& [qos, count] : grants_) {
      text += fmt::format("; associations that lacked QOS {} and are given it: {}", qos, count);
    }
    Message all = text;
    for (const auto& [partition, qos] : bars_) {
      all = all + fmt::format("; partition {} does not allow QOS {}, which ", partition, qos) +
            set_option(fmt::format("partition.{}.AllowQos=ALL", partition)) + " changes";
    }
    return all;
  }

 private:
  using Placement = std::pair<AssocId, RequestId>;

  void change_times(JobId job) {
    set_time_limit(jobs_, job, changed_time(jobs_.time_limit[job], rule_.time_limit));
    const Duration run_time = changed_time(jobs_.run_time[job], rule_.run_time);
    jobs_.run_time[job] = std::min(run_time, jobs_.time_limit[job]);
    if (is_withdrawn(jobs_, job)) return;
    if (run_time > jobs_.time_limit[job] && jobs_.ending[job] != Ending::kTimeout) {
      jobs_.ending[job] = Ending::kTimeout;
      ++killed_;
    }
  }

  void change_memory(Request& request) const {
    if (rule_.memory) {
      request.memory = *rule_.memory;
      request.memory_per_gpu = 0;
    }
    // 0 stands for the default or for all, and so stays.
    for (std::uint64_t* const mib : {&request.memory.mib, &request.memory_per_gpu}) {
      *mib = static_cast<std::uint64_t>(std::ceil(static_cast<double>(*mib) * rule_.memory_factor));
    }
  }

  Placement moved(const Placement& old) {
    Request request = site_.requests[old.second];
    if (qos_) request.qos = {*qos_};
    if (!partitions_.empty()) request.partitions = partitions_;
    if (rule_.is_exclusive) request.is_exclusive = *rule_.is_exclusive;
    if (rule_.features) request.features = *rule_.features;
    change_memory(request);
    // What the controller showed had the old memory, and the old partition's defaults and billing.
    if (request.partitions != site_.requests[old.second].partitions || rule_.memory ||
        rule_.memory_factor != 1)
      request.shown_tres.clear();

    const bool is_moved = account_ || !partitions_.empty();
    const AssocId assoc = is_moved ? association_for(old.first, request) : old.first;
    for (const QosId qos : request.qos) {
      if (qos_ || assoc != old.first) allow(assoc, qos);
      if (qos_ || !partitions_.empty()) note_bars(request, site_.qos[qos].name);
    }
    return {assoc, site_.requests.add(request)};
  }

  AssocId association_for(AssocId old, const Request& request) {
    AssociationTree& tree = site_.associations;
    const AssocId account = account_.value_or(tree.parent(old));
    const std::string& partition = site_.partitions[request.partitions.front()].name;
    if (const auto known = names_.for_job(tree.name(old), tree.name(account), partition)) {
      return *known;
    }
    const AssocId added = tree.add_user(tree.name(old), account);
    names_.catch_up();
    ++new_associations_;
    return added;
  }

  void allow(AssocId assoc, QosId qos) {
    auto allowed = site_.associations.inherited(assoc, &AssociationRules::qos);
    if (!allowed || std::ranges::count(*allowed, qos) > 0) return;
    allowed->push_back(qos);
    site_.associations.edit_rules(assoc).qos = std::move(allowed);
    ++grants_[site_.qos[qos].name];
  }

  void note_bars(const Request& request, const std::string& qos) {
    for (const PartitionId id : request.partitions) {
      const Partition& partition = site_.partitions[id];
      if (!lets_in(partition.qos_access, qos)) bars_.emplace(partition.name, qos);
    }
  }

  Site& site_;
  JobTable& jobs_;
  const RewriteRule& rule_;
  AssociationIndex names_;
  std::vector<PartitionId> partitions_;
  std::optional<QosId> qos_;
  std::optional<AssocId> account_;
  std::map<Placement, Placement> moves_;

  std::size_t killed_ = 0;
  std::size_t new_associations_ = 0;
  std::map<std::string, std::size_t> grants_;
  std::set<std::pair<std::string, std::string>> bars_;
};

}  // namespace

void rewrite_jobs(Workload& workload, std::string_view rule, const Notify& notify) {
  const RewriteRule parsed = read_rewrite_rule(rule, LocalTime(workload.site.time_zone));
  const std::vector<JobId> matches = matching_jobs(workload, parsed.conditions);
  if (parsed.memory &&
      std::ranges::max(workload.site.nodes.kinds, {}, &NodeKind::memory).memory == 0) {
    throw InputError(
        RunOption{"rewrite", excerpt(rule)},
        "this machine's memory is not known; give its slurm.conf with " + option("site"));
  }
  Rewriter rewriter(workload, parsed, notify);
  for (const JobId job : matches) rewriter.change(job);
  notify(fmt::format("the rewrite '{}' matches {} of {} jobs", rule, matches.size(),
                     workload.jobs.size()) +
         rewriter.consequences());
}

void make_estimates_exact(JobTable& jobs) {
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    set_time_limit(jobs, id_at<JobId>(i), jobs.run_time[id_at<JobId>(i)]);
  }
}

}  // namespace fairwarp
