#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "host/formats/tiers/rules.hpp"
#include "scheduler/slots/slot_needs.hpp"

namespace fairwarp::tiers {

/// From the best to the worst.
enum class Tier : std::uint8_t { kNormal, kOverflow, kOpportunistic, kHeld };

constexpr std::string_view tier_name(Tier tier) {
  constexpr std::array<std::string_view, 4> kNames{"Normal", "Overflow", "Opportunistic", "Held"};
  return kNames[static_cast<std::size_t>(tier)];
}

/// A person, whatever account a job is charged to.
enum class UserId : std::uint32_t {};

/// What the standings know of a job.
struct Entrant {
  JobId job{};
  UserId user{};
  /// Whether it goes before other people's Normal jobs, while it is Normal itself.
  bool has_precedence = false;
  /// Whether it is short or resumable. If not, it is Held past its owner's allowances.
  bool may_be_opportunistic = true;
  const SlotNeeds* needs = nullptr;
};

/// Waiting jobs start from the highest, and among equals by id, which is the order of submission.
/// It is 4 for an administrator's Normal job, and 0 for a Held one.
constexpr std::uint32_t priority_of(Tier tier, bool has_precedence) {
  const auto below_normal = static_cast<std::uint32_t>(tier);
  return 3 - below_normal + (has_precedence && tier == Tier::kNormal ? 1 : 0);
}

/// The tier of every unfinished job, kept up to date at each change.
///
/// A user's jobs stand in line: the running ones by tier, start and id, and then the waiting ones
/// by id. The first places are Normal and the next Overflow. A running job only ever moves up.
class Standings {
 public:
  /// Told of each running job that stops being Opportunistic.
  using OnPromotion = std::function<void(JobId)>;
  using Suits = std::function<bool(const SlotNeeds&)>;

  virtual ~Standings() = default;

  /// A user starts with none.
  virtual void set_allowance(UserId user, Allowance allowance) = 0;
  /// Adds a job that waits.
  virtual void add(const Entrant& entrant) = 0;
  /// It keeps its tier, or becomes Opportunistic if it was Held and runs nonetheless.
  virtual void start(JobId job, Instant since) = 0;
  virtual void remove(JobId job) = 0;

  virtual Tier tier(JobId job) const = 0;
  /// The first waiting job of that tier or a better one whose needs suit. No needs of more than
  /// `most_slots` do.
  virtual std::optional<JobId> first(Tier worst, std::uint64_t most_slots,
                                     const Suits& suits) const = 0;
  /// Whether a job that is older than this one waits, and is not Held.
  virtual bool has_older_than(JobId job) const = 0;
};

/// Sorts a user's whole line at each change, and tries every waiting job.
std::unique_ptr<Standings> make_plain_standings(Standings::OnPromotion on_promotion);
/// Moves only the jobs at the edge of a tier, and tries the first job of each shape that is small
/// enough.
std::unique_ptr<Standings> make_tuned_standings(Standings::OnPromotion on_promotion);

}  // namespace fairwarp::tiers
