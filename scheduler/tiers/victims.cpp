#include "scheduler/tiers/victims.hpp"

namespace fairwarp::tiers {

void Victims::add(JobId job, Instant start, Instant protected_until, std::uint64_t slots) {
  all_[job] = {start, protected_until, slots};
  protected_.emplace(protected_until, job);
}

void Victims::remove(JobId job) {
  const auto held = all_.extract(job);
  if (!held || protected_.erase({held.mapped().protected_until, job}) > 0) return;
  exposed_.erase({held.mapped().start, ~index(job)});
  sizes_.erase(sizes_.find(held.mapped().slots));
}

void Victims::advance(Instant now) {
  while (next_exposure() <= now) {
    const JobId job = protected_.extract(protected_.begin()).value().second;
    const Stoppable& candidate = all_.at(job);
    exposed_.emplace(candidate.start, ~index(job));
    sizes_.insert(candidate.slots);
  }
}

Instant Victims::protected_until(JobId job) const {
  const auto found = all_.find(job);
  return found == all_.end() ? kNever : found->second.protected_until;
}

}  // namespace fairwarp::tiers
