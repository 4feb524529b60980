#include "kernels/ensemble.hpp"

#include <algorithm>

namespace fairwarp {

std::size_t Ensemble::total_jobs() const {
  std::size_t total = 0;
  for (const Member& member : members) total += member.jobs;
  return total;
}

EnsembleResults::EnsembleResults(const Ensemble& ensemble) : figures(ensemble.members.size()) {
  for (const Member& member : ensemble.members) {
    schedule_begins.push_back(schedule_begins.back() +
                              (ensemble.keeps_schedules ? member.jobs : 0));
  }
  schedules.resize(schedule_begins.back());
}

std::span<const ScheduledJob> EnsembleResults::schedule(std::size_t member) const {
  const std::size_t room = schedule_begins[member + 1] - schedule_begins[member];
  return std::span(schedules).subspan(schedule_begins[member],
                                      std::min<std::size_t>(room, figures[member].jobs));
}

std::span<ScheduledJob> EnsembleResults::room_for_schedule(std::size_t member) {
  return std::span(schedules).subspan(schedule_begins[member],
                                      schedule_begins[member + 1] - schedule_begins[member]);
}

}  // namespace fairwarp
