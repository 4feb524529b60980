#pragma once

// The name under which each figure is stored. Writers and readers both go through these, so each
// takes its figures as const or not, and calls visit(key, figure).

#include <string>

namespace fairwarp {

/// `mean_wait_s`, `median_wait_s` and so on, for the subject `wait`.
template <class Waits, class Visit>
void visit_waits(Waits& waits, const std::string& subject, Visit visit) {
  visit("mean_" + subject + "_s", waits.mean_s);
  visit("median_" + subject + "_s", waits.median_s);
  visit("p95_" + subject + "_s", waits.p95_s);
  visit("max_" + subject + "_s", waits.max_s);
}

template <class Group, class Visit>
void visit_group(Group& group, Visit visit) {
  visit("runs", group.runs);
  visit("stuck", group.stuck);
  visit_waits(group.wait, "wait", visit);
  visit("mean_eligible_wait_s", group.mean_eligible_wait_s);
  visit("mean_bounded_slowdown", group.mean_bounded_slowdown);
  visit("cpu_hours", group.cpu_hours);
}

template <class Group, class Visit>
void visit_account(Group& account, Visit visit) {
  visit_group(account, visit);
  visit("delivered_share", account.delivered_share);
  visit("entitled_share", account.entitled_share);
}

template <class AllFigures, class Visit>
void visit_overall(AllFigures& figures, Visit visit) {
  visit_group(figures.all, visit);
  visit_waits(figures.eligible_wait, "eligible_wait", visit);
  visit("utilization", figures.utilization);
  visit("gpu_utilization", figures.gpu_utilization);
  visit("mean_queue_length", figures.mean_queue_length);
  visit("backfilled_share", figures.backfilled_share);
  visit("requeues", figures.requeues);
}

/// A run stores only those that it has.
template <class Energy, class Visit>
void visit_energy(Energy& energy, Visit visit) {
  visit("energy_kwh", energy.kwh);
  visit("peak_power_kw", energy.peak_kw);
  visit("energy_cost", energy.cost);
  visit("carbon_kg", energy.carbon_kg);
  visit("node_resumes", energy.resumes);
}

template <class Machine, class Visit>
void visit_machine(Machine& machine, Visit visit) {
  visit("nodes", machine.nodes);
  visit("nodes_down", machine.nodes_down);
  visit("cpus", machine.cpus);
  visit("gpus", machine.gpus);
  visit("memory_mib", machine.memory_mib);
}

template <class Row, class Visit>
void visit_timeline_row(Row& row, Visit visit) {
  visit("begin", row.during.begin);
  visit("end", row.during.end);
  visit("utilization", row.utilization);
  visit("gpu_utilization", row.gpu_utilization);
  visit("running_jobs", row.running_jobs);
  visit("queue_length", row.queue_length);
  visit("recorded_utilization", row.recorded_utilization);
  visit("recorded_queue_length", row.recorded_queue_length);
}

}  // namespace fairwarp
