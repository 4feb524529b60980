#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "scheduler/tiers/standings.hpp"

namespace fairwarp::tiers {
namespace {

/// The waiting jobs that may start. Those of one shape all fit or all do not, so only the first of
/// each matters.
class ShapeQueue {
 public:
  void insert(const Entrant& entrant, Tier tier) {
    if (tier == Tier::kHeld) return;
    Shape& shape = shapes_[key_of(*entrant.needs)];
    shape.needs = entrant.needs;
    shape.jobs.insert(turn_of(entrant, tier));
    by_age_.insert(entrant.job);
  }

  void erase(const Entrant& entrant, Tier tier) {
    if (tier == Tier::kHeld) return;
    const auto shape = shapes_.find(key_of(*entrant.needs));
    shape->second.jobs.erase(turn_of(entrant, tier));
    if (shape->second.jobs.empty()) shapes_.erase(shape);
    by_age_.erase(entrant.job);
  }

  std::optional<JobId> first(Tier worst, std::uint64_t most_slots,
                             const Standings::Suits& suits) const {
    std::optional<JobId> found;
    Turn best{~(priority_of(worst, false) - 1), JobId{0}};
    for (const auto& [key, shape] : shapes_) {
      if (shape.needs->slots > most_slots) break;
      if (*shape.jobs.begin() >= best || !suits(*shape.needs)) continue;
      best = *shape.jobs.begin();
      found = best.second;
    }
    return found;
  }

  bool has_older_than(JobId job) const { return !by_age_.empty() && *by_age_.begin() < job; }

 private:
  /// The least goes first.
  using Turn = std::pair<std::uint32_t, JobId>;
  using ShapeKey =
      std::tuple<std::uint32_t, MaskId, std::uint32_t, std::uint32_t, std::uint32_t, bool>;

  struct Shape {
    const SlotNeeds* needs = nullptr;
    std::set<Turn> jobs;
  };

  static Turn turn_of(const Entrant& entrant, Tier tier) {
    return {~priority_of(tier, entrant.has_precedence), entrant.job};
  }

  static ShapeKey key_of(const SlotNeeds& needs) {
    return {needs.slots,          needs.pool->id,      needs.min_nodes,
            needs.least_per_node, needs.most_per_node, needs.is_exclusive};
  }

  /// The smallest first.
  std::map<ShapeKey, Shape> shapes_;
  std::set<JobId> by_age_;
};

class TunedStandings final : public Standings {
 public:
  explicit TunedStandings(OnPromotion on_promotion) : on_promotion_(std::move(on_promotion)) {}

  void set_allowance(UserId user, Allowance allowance) override {
    line_of(user).allowance = allowance;
    settle(line_of(user));
  }

  /// It joins the band that keeps the waiting in order, and settle() then passes the last ones on.
  void add(const Entrant& entrant) override {
    Line& line = line_of(entrant.user);
    std::size_t band = 0;
    const auto ends_before = [&](const Band& jobs) {
      return jobs.empty() || jobs.rbegin()->second < entrant.job;
    };
    while (band < kRest && ends_before(line.waiting[band])) ++band;
    enter(line, jobs_[entrant.job] = {entrant}, band);
    settle(line);
  }

  void start(JobId id, Instant since) override {
    Standing& job = jobs_.at(id);
    Line& line = lines_[job.entrant.user];
    leave(line, job);
    job.since = since;
    enter(line, job, job.band);
    settle(line);
  }

  void remove(JobId id) override {
    const Standing job = jobs_.extract(id).mapped();
    leave(lines_[job.entrant.user], job);
    settle(lines_[job.entrant.user]);
  }

  Tier tier(JobId id) const override { return jobs_.at(id).tier(); }

  std::optional<JobId> first(Tier worst, std::uint64_t most_slots,
                             const Suits& suits) const override {
    return queue_.first(worst, most_slots, suits);
  }

  bool has_older_than(JobId id) const override { return queue_.has_older_than(id); }

 private:
  /// A user's Normal jobs, the Overflow ones, or the rest: by start, and then by id.
  using Band = std::set<std::pair<Instant, JobId>>;
  static constexpr std::size_t kRest = 2;

  struct Standing {
    Entrant entrant;
    Instant since = kNever;
    std::size_t band = kRest;

    bool waits() const { return since == kNever; }
    Tier tier() const {
      const bool is_held = band == kRest && waits() && !entrant.may_be_opportunistic;
      return is_held ? Tier::kHeld : static_cast<Tier>(band);
    }
  };

  struct Line {
    Allowance allowance;
    std::array<Band, kRest + 1> running;
    std::array<Band, kRest + 1> waiting;
  };

  Line& line_of(UserId user) {
    if (index(user) >= lines_.size()) lines_.resize(index(user) + 1);
    return lines_[user];
  }

  void enter(Line& line, Standing& job, std::size_t band) {
    job.band = band;
    (job.waits() ? line.waiting : line.running)[band].emplace(job.since, job.entrant.job);
    if (job.waits()) queue_.insert(job.entrant, job.tier());
  }

  void leave(Line& line, const Standing& job) {
    (job.waits() ? line.waiting : line.running)[job.band].erase({job.since, job.entrant.job});
    if (job.waits()) queue_.erase(job.entrant, job.tier());
  }

  void move(Line& line, JobId id, std::size_t band) {
    Standing& job = jobs_.at(id);
    const bool is_promoted = !job.waits() && job.band == kRest;
    leave(line, job);
    enter(line, job, band);
    if (is_promoted) on_promotion_(id);
  }

  /// Moves the first jobs of the later bands up until this one has `places`, or they are empty.
  void fill(Line& line, std::array<Band, kRest + 1>& bands, std::size_t band,
            std::uint64_t places) {
    for (std::size_t later = band + 1; later <= kRest; ++later) {
      while (bands[band].size() < places && !bands[later].empty()) {
        move(line, bands[later].begin()->second, band);
      }
    }
  }

  void settle(Line& line) {
    const auto left_of = [](std::uint64_t places, std::uint64_t taken) {
      return places - std::min(places, taken);
    };
    const std::uint64_t normal = line.allowance.normal;
    const std::uint64_t both = normal + line.allowance.overflow;
    fill(line, line.running, 0, normal);
    fill(line, line.running, 1, left_of(both, line.running[0].size()));

    std::uint64_t ahead = 0;
    for (const Band& band : line.running) ahead += band.size();
    for (const std::size_t band : {0, 1}) {
      const std::uint64_t places = left_of(band == 0 ? normal : both, ahead);
      const Band& jobs = line.waiting[band];
      while (jobs.size() > places) move(line, jobs.rbegin()->second, band + 1);
      fill(line, line.waiting, band, places);
      ahead += jobs.size();
    }
  }

  OnPromotion on_promotion_;
  Column<UserId, Line> lines_;
  absl::flat_hash_map<JobId, Standing> jobs_;
  ShapeQueue queue_;
};

}  // namespace

std::unique_ptr<Standings> make_tuned_standings(Standings::OnPromotion on_promotion) {
  return std::make_unique<TunedStandings>(std::move(on_promotion));
}

}  // namespace fairwarp::tiers
