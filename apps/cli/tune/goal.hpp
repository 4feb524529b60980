#pragma once

// What `tune` looks for. Its readers throw InputError.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/results/differences.hpp"

namespace fairwarp {

/// `mean_wait_s`, or `mean_wait_s[time_limit<=1h]`.
struct TunedFigure {
  explicit TunedFigure(std::string_view text);

  std::string text() const { return group.empty() ? key : key + '[' + group + ']'; }
  Unit unit() const;
  /// Of each repeat. One that a run lacks is NaN.
  std::vector<double> values(const Variant& variant) const;
  double mean(const Variant& variant) const;

  std::string key;
  /// The conditions that confine it, or empty.
  std::string group;
};

/// `utilization>=0.8`, `p95_wait_s<=4h` or `utilization>=0.99*today`.
struct Constraint {
  explicit Constraint(std::string_view written);

  /// Its value, given the figure under today's settings.
  double bound(double today) const;
  /// How far `figure` is on the wrong side, as a part of the bound. It is not positive if it holds.
  double excess(double value, double today) const;

  std::string text;
  TunedFigure figure;
  bool is_floor = false;
  /// A formula of `today`.
  std::string formula;
};

struct Goal {
  TunedFigure figure;
  bool is_maximized = false;
  std::vector<Constraint> constraints;

  /// The lower the better.
  struct Score {
    /// Of each constraint. The last is that no more jobs than today are left without a run, which
    /// would otherwise be the easiest way to short waits.
    std::vector<double> excesses;
    double objective;

    double violation() const;
    bool operator<(const Score& other) const;
  };
  Score score(const Variant& variant, const Variant& today) const;

  /// Throws InputError if today's run lacks a figure.
  void check_figures(const Variant& today) const;
  /// The conditions of its figures.
  std::vector<std::string> groups() const;
};

}  // namespace fairwarp
