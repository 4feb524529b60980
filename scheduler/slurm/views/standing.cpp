#include "scheduler/slurm/views/standing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/arithmetic/usage.hpp"
#include "scheduler/slurm/views/shares/share_report.hpp"

namespace fairwarp::slurm {
namespace {

double raw_usage(const Site& site, AssocId assoc) {
  return index(assoc) < site.usage.size() ? site.usage[assoc].raw : 0;
}

/// Scales the usage at and below `top`, and takes what that frees from its ancestors.
void scale_usage(Site& site, AssocId top, double factor) {
  const AssociationTree& tree = site.associations;
  const double freed = site.usage[top].raw * (1 - factor);
  Column<AssocId, std::uint8_t> is_below(site.usage.size(), 0);
  for (std::uint32_t i = index(top); i < site.usage.size(); ++i) {
    const AssocId assoc{i};
    is_below[assoc] = assoc == top || is_below[tree.parent(assoc)] != 0 ? 1 : 0;
    if (is_below[assoc] != 0) site.usage[assoc].raw *= factor;
  }
  for (AssocId above = top; above != kRootAssoc;) {
    above = tree.parent(above);
    site.usage[above].raw = std::max(site.usage[above].raw - freed, 0.0);
  }
}

}  // namespace

double Level::fairshare() const {
  if (shares == 0) return 0;
  return usage == 0 ? std::numeric_limits<double>::infinity() : shares / usage;
}

std::vector<Level> levels_of(const Site& site, AssocId assoc) {
  const ShareTree& tree = site.associations.shape();
  const auto parents = fairshare_parents(tree);
  const auto sibling_shares = shares_under(tree, parents);
  std::vector<Level> levels;
  for (; assoc != kRootAssoc; assoc = parents[assoc]) {
    if (tree.shares[assoc] == kParentShares) continue;
    const double all = raw_usage(site, parents[assoc]);
    levels.push_back({assoc, level_shares(tree.shares[assoc], sibling_shares[parents[assoc]]),
                      all == 0 ? 0 : raw_usage(site, assoc) / all});
  }
  std::ranges::reverse(levels);
  return levels;
}

std::optional<std::size_t> costliest_level(std::span<const Level> levels, const Config& config) {
  const auto is_over = [](const Level& level) { return level.fairshare() < 1; };
  const auto found = config.fair_tree ? std::ranges::find_if(levels, is_over)
                                      : std::ranges::min_element(levels, {}, &Level::fairshare);
  if (found == levels.end() || !is_over(*found)) return std::nullopt;
  return found - levels.begin();
}

std::optional<Recovery> recovery_of(Site& site, const Config& config, const Execution& execution,
                                    const Level& level, AssocId user) {
  // With u of the usage scaled by k, its part is uk / (1 - u + uk). That is to equal the shares s.
  const double factor = level.shares * (1 - level.usage) / (level.usage * (1 - level.shares));
  const double per_second = decay_factor(config.decay_half_life, Duration{1});
  const bool is_reachable = factor > 0 && factor < 1 && per_second < 1;
  if (!is_reachable) return std::nullopt;
  const Duration idle = std::chrono::ceil<std::chrono::hours>(
      std::chrono::duration<double>(std::log(factor) / std::log(per_second)));

  std::vector<double> before(site.usage.size());
  std::ranges::transform(site.usage, before.begin(), &Usage::raw);
  scale_usage(site, level.assoc, decay_factor(config.decay_half_life, idle));
  const double fairshare = share_report(site, config, execution)[user].fairshare.value_or(0);
  for (std::size_t i = 0; i < before.size(); ++i) site.usage[id_at<AssocId>(i)].raw = before[i];
  return Recovery{idle, fairshare};
}

}  // namespace fairwarp::slurm
