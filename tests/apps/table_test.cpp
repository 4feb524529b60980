#include "apps/cli/output/table.hpp"

#include <gtest/gtest.h>

namespace fairwarp {
namespace {

TEST(Table, IsRenderedInEachFormat) {
  const Table table{{"name", "n", "x"}, {{"a,b", std::int64_t{-12}, 0.123456}}};
  EXPECT_EQ(render(table, TableFormat::kText), "name    n       x\n a,b  -12  0.1235\n");
  EXPECT_EQ(render(table, TableFormat::kCsv), "name,n,x\n\"a,b\",-12,0.123456\n");
  EXPECT_EQ(render(table, TableFormat::kJson),
            "[\n  {\n    \"name\": \"a,b\",\n    \"n\": -12,\n    \"x\": 0.123456\n  }\n]\n");
}

TEST(CsvField, KeepsTextAsText) {
  EXPECT_EQ(csv_field(""), "");
  EXPECT_EQ(csv_field("a-b"), "a-b");
  EXPECT_EQ(csv_field("=1+1"), "'=1+1");
  EXPECT_EQ(csv_field("say \"hi\""), "\"say \"\"hi\"\"\"");
}

}  // namespace
}  // namespace fairwarp
