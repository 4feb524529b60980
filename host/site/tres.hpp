#pragma once

// Trackable resources: CPUs, memory, nodes, generic resources such as GPUs, and licences.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/column.hpp"

namespace fairwarp {

enum class TresId : std::uint32_t {};

// Every site has these, in Slurm's order, in which 2 is energy. Memory is in MiB.
inline constexpr TresId kCpuTres{0};
inline constexpr TresId kMemoryTres{1};
inline constexpr TresId kNodeTres{3};
inline constexpr TresId kBillingTres{4};

/// The names of a site's resources, in lower case: `cpu`, `gres/gpu:a100`, `license/matlab`.
class TresCatalog {
 public:
  /// Starts with the eight that Slurm always tracks.
  TresCatalog();

  /// The resource of that name in any letter case, added if it is new. A typed GRES brings its
  /// untyped form along.
  TresId add(std::string_view name);
  /// Likewise, for one that accounting tracks: Slurm's tables list only those.
  TresId track(std::string_view name);
  std::optional<TresId> find(std::string_view name) const;

  std::size_t size() const { return entries_.size(); }
  const std::string& name(TresId tres) const { return entries_[tres].name; }
  /// In the order in which they were first tracked.
  const std::vector<TresId>& tracked() const { return tracked_; }
  bool is_gres(TresId tres) const { return name(tres).starts_with("gres/"); }
  bool is_gpu(TresId tres) const { return name(untyped(tres)) == "gres/gpu"; }
  bool is_license(TresId tres) const { return name(tres).starts_with("license/"); }
  /// `gres/gpu` for `gres/gpu:a100`. Any other resource is its own.
  TresId untyped(TresId tres) const { return entries_[tres].untyped; }

 private:
  struct Entry {
    std::string name;
    TresId untyped;
  };

  Column<TresId, Entry> entries_;
  std::vector<TresId> tracked_;
};

/// A figure for each of a few resources, by ascending id. One that is not listed counts as 0.
template <class Value>
class ByTres {
 public:
  struct Item {
    TresId tres;
    Value value;

    auto operator<=>(const Item&) const = default;
  };

  ByTres() = default;
  ByTres(std::initializer_list<Item> items) {
    for (const auto& [tres, value] : items) at(tres) = value;
  }

  Value operator[](TresId tres) const {
    for (const Item& item : items_) {
      if (item.tres == tres) return item.value;
    }
    return 0;
  }

  /// Lists the resource if it is not yet.
  Value& at(TresId tres) {
    auto item = items_.begin();
    while (item != items_.end() && item->tres < tres) ++item;
    if (item == items_.end() || item->tres != tres) item = items_.insert(item, {tres, 0});
    return item->value;
  }

  bool empty() const { return items_.empty(); }
  void clear() { items_.clear(); }
  void reserve(std::size_t count) { items_.reserve(count); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  auto operator<=>(const ByTres&) const = default;

 private:
  std::vector<Item> items_;
};

using TresAmounts = ByTres<std::uint64_t>;
/// PriorityWeightTRES or TRESBillingWeights.
using TresWeights = ByTres<double>;

/// Counts the GPUs of every type.
std::uint64_t gpus_among(const TresAmounts& amounts, const TresCatalog& catalog);

}  // namespace fairwarp
