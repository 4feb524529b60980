#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace fairwarp {

/// The `--format` of sprio and squeue, such as `%.18i %9P|%u`. A field is `%[.][width]letter`, and
/// the dot aligns it right.
class FieldFormat {
 public:
  /// Throws InputError for a field that has none of the letters.
  FieldFormat(std::string_view format, std::string_view letters);

  /// A cell that is too wide is cut, unless its letter is among `never_cut`.
  void add_line(std::string& text, const std::function<std::string(char letter)>& cell_of,
                std::string_view never_cut = {}) const;

 private:
  struct Field {
    char letter;
    /// 0 is as wide as the cell.
    std::size_t width;
    bool is_right_aligned;
    std::string suffix;
  };

  std::string prefix_;
  std::vector<Field> fields_;
};

}  // namespace fairwarp
