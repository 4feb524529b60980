// How a controller takes changes to its site, and what it then brings up to date.

#include <algorithm>

#include "scheduler/slurm/controller/controller.hpp"
#include "scheduler/slurm/jobs/keyed_allocation.hpp"

namespace fairwarp::slurm {

const Layout& Controller::layout() {
  apply_changes();
  return site_.layout();
}

Ledger& Controller::ledger() {
  apply_changes();
  return ledger_;
}

PendingQueue& Controller::queue() {
  apply_changes();
  return queue_;
}

const Needs& Controller::needs(RequestId request, PartitionId partition) {
  apply_changes();
  return resolver_.needs(request, partition);
}

LiveSite& Controller::own_site() {
  if (site_.unshare()) forget_needs();
  return site_;
}

/// The machine knows Needs by their addresses.
void Controller::forget_needs() {
  drop_machine();
  queue_.unresolve_all();
}

void Controller::drop_machine() {
  schedulers_.reset();
  dispatch_.drop_machine();
}

void Controller::put_node(NodeKey key, NodeRecord node) {
  own_site().put_node(key, std::move(node));
}

void Controller::remove_node(NodeKey key) {
  own_site().remove_node(key);
}

void Controller::set_switches(std::vector<SwitchRecord> switches) {
  own_site().set_switches(std::move(switches));
}

void Controller::put_partition(PartitionId id, Partition partition) {
  auto& partitions = own_site().edit().partitions;
  if (id == partitions.next_id()) partitions.emplace_back();
  partition.nodes = std::move(partitions[id].nodes);
  partitions[id] = std::move(partition);
  note_partition_or_qos();
}

/// The machine goes at once, since it has a table of which partitions or QOS may be preempted.
void Controller::note_partition_or_qos() {
  drop_machine();
  stale_.partitions_or_qos = stale_.limits = true;
  site_.note_change();
}

void Controller::remove_partition(PartitionId id) {
  apply_changes();
  put_partition(id, {.state = PartitionState::kInactive, .is_hidden = true, .job_factor = 0});
  site_.edit().partitions[id].nodes.clear();
}

void Controller::put_qos(QosId id, Qos qos) {
  auto& all = own_site().edit().qos;
  if (id == all.next_id()) all.emplace_back();
  qos.usage = std::move(all[id].usage);
  all[id] = std::move(qos);
  note_partition_or_qos();
}

void Controller::set_licenses(TresAmounts licenses) {
  if (licenses == site().licenses) return;
  drop_machine();
  dispatch_.change_all([&](RunningJobs&) { own_site().edit().licenses = std::move(licenses); });
  site_.note_change();
}

void Controller::put_reservation(ReservationId id, Reservation reservation, KeyRanges nodes) {
  own_site().put_reservation(id, std::move(reservation), std::move(nodes));
  stale_.gates = true;
}

/// One that holds at no time is in no job's way, and lets none of its own in.
void Controller::remove_reservation(ReservationId id) {
  put_reservation(id, {}, {});
}

void Controller::set_backfill_rules(const Config& config) {
  site_.edit_layout().edit_config() = config;
  schedulers_.reset();
}

AssocId Controller::add_association(Association association, UserId user) {
  if (free_associations_.empty()) {
    free_associations_.push_back(dependents_.next_id());
    dependents_.push_back(0);
  }
  const AssocId assoc = free_associations_.back();
  free_associations_.pop_back();
  stale_.limits |=
      config().enforce_limits && !ledger_.is_in_force() && !association.rules.limits.empty();
  ++dependents_[association.parent];
  own_site().put_association(assoc, std::move(association), user);
  accounting_.note_change(assoc);
  queue_.read_association(assoc, false);
  return assoc;
}

void Controller::put_association(AssocId assoc, Association association, UserId user) {
  const AssociationTree& tree = own_site().site().associations;
  const bool is_new_user = user != site_.user_of(assoc);
  stale_.limits |= is_new_user || association.parent != tree.parent(assoc) ||
                   association.name != tree.name(assoc) ||
                   association.rules.limits != tree.rules(assoc).limits ||
                   association.rules.qos != tree.rules(assoc).qos;
  if (is_new_user && dependents(assoc) > 0) give_jobs_to(user, assoc);
  --dependents_[tree.parent(assoc)];
  ++dependents_[association.parent];
  const ShareTree& shape = tree.shape();
  // The name decides between tied siblings in a tree that is not resolved.
  const bool changes_fairshare =
      association.parent != shape.parent[assoc] || association.shares != shape.shares[assoc] ||
      association.stored_order != shape.stored_order[assoc] ||
      association.serial != shape.serial[assoc] || association.name != tree.name(assoc);
  own_site().put_association(assoc, std::move(association), user);
  if (changes_fairshare) accounting_.note_change(assoc);
  queue_.read_association(assoc,
                          dependents(assoc) > 0 && (tree.is_user(assoc) || !tree.is_resolved));
}

void Controller::remove_association(AssocId assoc) {
  Site& site = own_site().edit();
  --dependents_[site.associations.parent(assoc)];
  site.associations.remove(assoc);
  if (index(assoc) < site.usage.size()) site.usage[assoc] = {};
  free_associations_.push_back(assoc);
  ledger_.forget(assoc);
  accounting_.note_change(assoc);
  queue_.read_association(assoc, false);
}

void Controller::set_limit_usage(std::span<const std::pair<AssocId, Usage>> associations,
                                 std::span<const std::pair<QosId, Usage>> qos) {
  Site& site = own_site().edit();
  for (const auto& [assoc, usage] : associations) {
    if (index(assoc) >= site.usage.size()) site.usage.resize(index(assoc) + 1);
    site.usage[assoc] = usage;
    ledger_.load_usage(std::nullopt, assoc);
  }
  for (const auto& [id, usage] : qos) {
    site.qos[id].usage = usage;
    ledger_.load_usage(id, kRootAssoc);
  }
  if (schedulers_) schedulers_->backfill.forget_last_cycle();
}

RequestId Controller::add_request(const Request& request) {
  if (const std::optional<RequestId> known = site().requests.find(request)) return *known;
  if (request.reservation && index(*request.reservation) >= site().reservations.size()) {
    remove_reservation(*request.reservation);
  }
  return own_site().edit().requests.add(request);
}

void Controller::take_additions(const Site& grown) {
  if (grown.tres.size() > site().tres.size()) own_site().edit().tres = grown.tres;
  while (site().qos.size() < grown.qos.size()) {
    put_qos(site().qos.next_id(), grown.qos[site().qos.next_id()]);
  }
  const AssociationTree& tree = grown.associations;
  while (dependents_.size() < tree.size()) {
    const AssocId assoc = dependents_.next_id();
    AssocId namesake{0};
    while (namesake != assoc &&
           !(tree.is_user(namesake) && tree.name(namesake) == tree.name(assoc))) {
      namesake = AssocId{index(namesake) + 1};
    }
    add_association({.name = tree.name(assoc),
                     .parent = tree.parent(assoc),
                     .is_user = tree.is_user(assoc),
                     .shares = tree.shape().shares[assoc],
                     .rules = tree.rules(assoc)},
                    namesake == assoc ? UserId{index(assoc)} : site_.user_of(namesake));
  }
  while (site().requests.size() < grown.requests.size()) {
    add_request(grown.requests[id_at<RequestId>(site().requests.size())]);
  }
}

bool Controller::forget_unused_requests() {
  constexpr std::size_t kJobsPerRequest = 8;
  constexpr std::size_t kFewRequests = 8'192;
  const std::size_t jobs = waiting_.size() + running().size();
  if (site().requests.count() < 2 * requests_searched_ + jobs / kJobsPerRequest + kFewRequests) {
    return false;
  }

  RequestTable& requests = own_site().edit().requests;
  Column<RequestId, std::uint8_t> is_used(requests.size(), 0);
  waiting_.for_each([&](const WaitingJob& job) { is_used[job.submission.request] = 1; });
  for (const auto& [key, job] : running()) is_used[job.submission.request] = 1;
  for (std::uint32_t i = 0; i < requests.size(); ++i) {
    if (is_used[RequestId{i}] == 0 && requests.contains(RequestId{i}))
      requests.remove(RequestId{i});
  }
  requests_searched_ = requests.count();
  forget_needs();
  return true;
}

void Controller::apply_changes() {
  if (!site_.has_changes() && !stale_.limits) return;
  forget_needs();
  if (site_.has_changes()) {
    if (site_.has_node_changes()) {
      for (auto& [key, job] : dispatch_.running()) {
        if (!job.keyed) job.keyed = keyed(job.allocation, site_);
      }
      stale_.allocations = !running().empty();
    }
    site_.unshare();
    site_.apply_changes();
    queue_.read_machine(!std::exchange(stale_.partitions_or_qos, false));
  }
  if (stale_.limits) recount_limits();
}

/// It also works out again what jobs are billed, and whose they are.
void Controller::recount_limits() {
  dispatch_.change_all([&](RunningJobs& jobs) {
    stale_.limits = false;
    ledger_.read_limits();
    for (auto& [key, job] : jobs) count_submitted(job);
  });
  stale_.allocations |= lists_.has_keyed_jobs;

  accrual_ = Accrual(ledger_);
  lists_.out_of_line.clear();
  queue_.for_each_job([&](WaitingJob& job) {
    job.user = site_.user_of(job.submission.assoc);
    job.rules = kNoRules;
    job.reason = {};
    count_submitted(job);
    if (job.submission.outside || job.eligible == kNever) return;
    job.accrue == kNever ? lists_.out_of_line.push_back(job.key())
                         : ledger_.count(job.rules, Measure::kAccruingJobs, 1);
  });
}

void Controller::find_allocation(RunningJob& job) const {
  if (!job.keyed) return;
  if (job.is_anonymous) {
    job.allocation = numbered(*job.keyed, std::nullopt, site_);
    return;
  }
  const Request& request = site().requests[job.submission.request];
  job.allocation =
      numbered(*job.keyed, site_.layout().sharing().tenancy_of(request, job.partition), site_);
  if (!job.submission.outside) return;
  job.tres = tres_held(job.allocation, request.licenses, job.partition, site_.layout());
}

void Controller::find_allocations() {
  drop_machine();
  dispatch_.change_all([&](RunningJobs& jobs) {
    for (auto& [key, job] : jobs) {
      if (!job.keyed) job.keyed = keyed(job.allocation, site_);
      find_allocation(job);
    }
    lists_.has_overlaps = settle_overlaps(jobs, site_.layout());
  });
  stale_.allocations = false;
}

Dispatch& Controller::dispatch() {
  apply_changes();
  if (stale_.allocations) find_allocations();
  const bool counts_nodes = dispatch_.takes_shortcuts() && site_.layout().is_one_pool() &&
                            resolver_.all_want_counts() && !dispatch_.has_shared_nodes();
  if (!dispatch_.has_machine() || counts_nodes != dispatch_.counts_nodes()) {
    drop_machine();
    dispatch_.build_machine(counts_nodes);
  }
  return dispatch_;
}

Controller::Schedulers& Controller::schedulers() {
  dispatch();
  // Each job of a cycle waits for the one before it, which would leave a GPU idle.
  if (!schedulers_) schedulers_ = std::make_unique<Schedulers>(dispatch_, on_host(execution_));
  return *schedulers_;
}

}  // namespace fairwarp::slurm
