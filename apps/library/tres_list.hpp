#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host/site/site.hpp"

namespace fairwarp::library {

/// The caller's arrays of amounts, which go by fairwarp_config.tres. NULL is none of any.
class TresList {
 public:
  enum class Kind : std::uint8_t { kAny, kGres, kLicense };

  TresList() = default;
  /// Adds the names to the catalog.
  TresList(std::span<const std::string_view> names, TresCatalog& catalog);

  std::size_t size() const { return places_.size(); }
  /// size() if it has no place.
  std::size_t place_of(TresId tres) const;
  bool contains(TresId tres) const { return place_of(tres) < size(); }

  /// Those of that kind that are not 0. Throws InputError for one above `most`.
  TresAmounts read(const std::uint64_t* amounts, Kind kind, std::uint64_t most) const;
  /// Appends all that are not 0, in the caller's order.
  template <class Items>
  void append(const std::uint64_t* amounts, Items& items) const {
    for (std::size_t i = 0; amounts != nullptr && i < size(); ++i) {
      if (amounts[i] != 0) items.emplace_back(places_[i].tres, amounts[i]);
    }
  }
  /// Memory and GRES, with each device once: under its type, if it has one.
  NodeShare read_share(std::uint32_t cpus, const std::uint64_t* amounts) const;

  // The other way. Where both have an amount they are added.
  std::vector<std::uint64_t> write(const TresAmounts& amounts, const TresAmounts& more = {}) const;
  std::vector<std::uint64_t> write(const NodeShare& share) const;

 private:
  struct Place {
    TresId tres;
    TresId untyped;
    Kind kind;
  };

  std::vector<Place> places_;
};

/// So that a sum over fewer than kMaxNodes nodes fits in 64 bits.
inline constexpr std::uint64_t kMostOnANode = std::uint64_t{1} << 40;

}  // namespace fairwarp::library
