#pragma once

// The textbook policies, job for job as the pyss simulator runs them. Nodes are a count, and a
// job holds them in the plan from its start to its limit. Within a second come submissions, then
// ends in the order those jobs started, with a scheduling pass after each. So a job that ends at
// its limit is already gone for a submission in that second, and one that ends early is not.
//
// The queue is in order of submission, or in the FormulaOrder of PolicyInputs::order at each pass.

#include <memory>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp::classic {

/// Starts jobs from the head of the queue while they fit.
std::unique_ptr<Policy> make_fcfs(const PolicyInputs& inputs);

/// As fcfs, then starts in queue order each job that does not delay the head. A submission brings
/// a pass only if the new job's nodes are free.
std::unique_ptr<Policy> make_easy(const PolicyInputs& inputs);

/// A new job reserves its earliest slot. After every end each reservation, in queue order, is
/// taken out and put back at its earliest slot. Jobs start in the order they got their slots.
///
/// In a second in which the order puts a job ahead of one with a reservation, that one and all
/// after it lose theirs. The ends are applied, the other reservations are moved up once, and then
/// the rest reserve again, in order.
std::unique_ptr<Policy> make_conservative(const PolicyInputs& inputs);

}  // namespace fairwarp::classic
