#include "apps/library/tres_list.hpp"

#include <algorithm>

#include "apps/library/checks.hpp"

namespace fairwarp::library {

TresList::TresList(std::span<const std::string_view> names, TresCatalog& catalog) {
  for (const std::string_view name : names) {
    const TresId tres = catalog.add(name);
    const Kind other = catalog.is_license(tres) ? Kind::kLicense : Kind::kAny;
    places_.push_back({tres, catalog.untyped(tres), catalog.is_gres(tres) ? Kind::kGres : other});
  }
}

std::size_t TresList::place_of(TresId tres) const {
  return std::ranges::find(places_, tres, &Place::tres) - places_.begin();
}

TresAmounts TresList::read(const std::uint64_t* amounts, Kind kind, std::uint64_t most) const {
  TresAmounts result;
  for (std::size_t i = 0; amounts != nullptr && i < size(); ++i) {
    if (amounts[i] == 0 || (kind != Kind::kAny && kind != places_[i].kind)) continue;
    result.reserve(size());
    result.at(places_[i].tres) = checked("an amount in tres", amounts[i], 0, most);
  }
  return result;
}

NodeShare TresList::read_share(std::uint32_t cpus, const std::uint64_t* amounts) const {
  NodeShare share{.cpus = cpus};
  TresAmounts devices = read(amounts, Kind::kGres, kMostOnANode);
  for (std::size_t i = 0; amounts != nullptr && i < size(); ++i) {
    const auto [tres, untyped, kind] = places_[i];
    if (tres == kMemoryTres) share.memory = checked("mem", amounts[i], 0, kMostOnANode);
    if (untyped != tres) devices.at(untyped) -= std::min(devices[untyped], amounts[i]);
  }
  for (const auto& [device, count] : devices) {
    if (count > 0) share.gres.at(device) = count;
  }
  return share;
}

std::vector<std::uint64_t> TresList::write(const TresAmounts& amounts,
                                           const TresAmounts& more) const {
  std::vector<std::uint64_t> result;
  result.reserve(size());
  for (const Place& place : places_) result.push_back(amounts[place.tres] + more[place.tres]);
  return result;
}

std::vector<std::uint64_t> TresList::write(const NodeShare& share) const {
  TresAmounts more{{kMemoryTres, share.memory}};
  // The types may add up to more than read_share() takes. It then finds none without a type anyway.
  for (const auto [tres, untyped, kind] : places_) {
    if (untyped != tres)
      more.at(untyped) = std::min(more[untyped] + share.gres[tres], kMostOnANode);
  }
  return write(share.gres, more);
}

}  // namespace fairwarp::library
