#pragma once

#include <cstdint>

namespace fairwarp {

/// The memory that reading one file may fill under `ulimit -v`: a third of what was free. A table
/// that doubles then still has room, so endless rows are refused before an allocation fails.
class MemoryBudget {
 public:
  MemoryBudget();

  /// It costs nothing where there is no cap.
  bool is_spent() const;
  std::uint64_t mib() const { return bytes_ >> 20; }

 private:
  /// 0 if there is no cap.
  std::uint64_t bytes_ = 0;
  std::uint64_t used_before_ = 0;
};

}  // namespace fairwarp
