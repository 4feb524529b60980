#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace fairwarp {

/// What the cells of one column may hold.
struct CellRule {
  enum class Kind : std::uint8_t {
    kUnread,  ///< one cell, which nobody reads
    kValue,   ///< one cell, which must not be mistaken
    kText,    ///< may hold separators and line ends
    kList,    ///< may hold separators, and is likelier to than text
  };

  Kind kind = Kind::kUnread;
  /// Whether a cell looks like a value of this column. If it is null, every cell does.
  bool (*fits)(std::string_view cell) = nullptr;
};

/// Puts together the values that a separator inside them has split. Slurm quotes nothing, so only
/// what the other columns must hold can tell which values those are.
class SplitValueJoiner {
 public:
  explicit SplitValueJoiner(std::vector<CellRule> rules) : rules_(std::move(rules)) {}

  const std::vector<CellRule>& rules() const { return rules_; }

  /// Whether the cells of the last so many kValue columns look right. Each column has one cell.
  bool fits(const std::vector<std::string_view>& cells, std::size_t values = SIZE_MAX) const;

  /// Leaves one cell for each column. The cells must be consecutive pieces of one text. Returns
  /// false, and changes nothing, if no reading fits, or if two that are as likely differ in a
  /// kValue column.
  bool join(std::vector<std::string_view>& cells);

 private:
  static constexpr std::uint32_t kUnreached = 0xffffffff;

  /// The best reading of the columns so far that uses up a certain number of the surplus cells.
  struct Reading {
    /// Counts the values that begin or end with a separator, which real ones seldom do.
    std::uint32_t unlikely_values = kUnreached;
    std::uint32_t separators_in_text = 0;
    /// A hash of where the kValue columns were found.
    std::uint64_t places = 0;
    std::uint32_t surplus_before = 0;
    bool is_ambiguous = false;

    void offer(const Reading& other);
  };

  void extend(const std::vector<std::string_view>& cells, std::size_t column, std::size_t used);
  Reading& reading(std::size_t columns, std::size_t used) {
    return readings_[columns * (surplus_ + 1) + used];
  }

  std::vector<CellRule> rules_;
  std::size_t surplus_ = 0;
  std::vector<Reading> readings_;
};

}  // namespace fairwarp
