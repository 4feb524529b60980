#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scheduler/slurm/selection/tally.hpp"

namespace fairwarp::slurm {

/// The latest offers to jobs with devices. Those are dear to work out, and a backfill cycle asks
/// for the same ones trial after trial. An offer depends on nothing but the arguments of
/// node_offer(), so none is ever outdated.
class KnownOffers {
 public:
  struct Offer {
    Terms terms;
    Amount wealth = 0;
  };

  /// The needs and the shape outlive it.
  const Offer& of(const Needs& needs, const NodeShape& shape, Row used, bool in_full, Reach reach) {
    const Question question{&needs, &shape, in_full, reach};
    std::uint64_t hash = reinterpret_cast<std::uintptr_t>(&needs) +
                         reinterpret_cast<std::uintptr_t>(&shape) + (in_full ? 1 : 0) +
                         (reach == Reach::kAny ? 2 : 0);
    for (const Amount amount : used) hash = hash * 129 + amount;
    const std::size_t place = hash * 0x9e3779b97f4a7c15 >> (64 - kPlaceBits);

    answers_.resize(std::size_t{1} << kPlaceBits);
    rows_.resize(answers_.size() * used.size());
    Answer& answer = answers_[place];
    Amount* const row = &rows_[place * used.size()];
    Amount differences = 0;
    for (std::size_t i = 0; i < used.size(); ++i) differences |= row[i] ^ used[i];
    if (differences != 0 || answer.question != question) {
      std::ranges::copy(used, row);
      const NodeOffer offer = node_offer(needs, shape, used, in_full, reach);
      answer = {question, {Terms(needs, offer), offer.wealth}};
    }
    return answer.offer;
  }

 private:
  static constexpr unsigned kPlaceBits = 11;

  struct Question {
    const Needs* needs = nullptr;
    const NodeShape* shape = nullptr;
    bool in_full = false;
    Reach reach = Reach::kAny;

    bool operator==(const Question&) const = default;
  };
  struct Answer {
    Question question;
    Offer offer;
  };

  std::vector<Answer> answers_;
  std::vector<Amount> rows_;
};

}  // namespace fairwarp::slurm
