#pragma once

#include <string>
#include <vector>

#include "apps/cli/output/table.hpp"

namespace fairwarp {

/// Sentences under short headings, each with its main figure for programs to read.
class Topics {
 public:
  void add(std::string topic, std::string text, Table::Cell value = {});
  /// One that, as text, stands under the heading before it.
  void add_detail(std::string topic, std::string text, Table::Cell value = {});

  /// As text a heading is not repeated, and lines are folded to fit a terminal. CSV and JSON have
  /// the columns `topic`, `value` and `text`.
  std::string render(TableFormat format) const;

 private:
  struct Line {
    std::string topic;
    std::string text;
    Table::Cell value;
    bool is_detail = false;
  };

  std::vector<Line> lines_;
};

}  // namespace fairwarp
