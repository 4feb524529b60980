#include "host/formats/allocations.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/tables/spreadsheet_values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using std::chrono::January;
using std::chrono::March;
using std::chrono::sys_days;
using namespace std::chrono_literals;

class Tables : public InputFiles {
 protected:
  /// `name=size;` for each row.
  std::string names_and_sizes(std::string_view text) const {
    TableReader table(write(text, "table"), {"Name", "RawSize|Size"}, "save it again");
    std::string rows;
    while (table.next()) {
      rows.append(table[table.find("name")]).append("=");
      rows.append(table[table.find("RawSize|Size")]).append(";");
    }
    return rows;
  }

  std::string table_refusal(std::string_view text) const {
    return refusal([&] { names_and_sizes(text); });
  }

  Allocations allocations(const std::string& rows) const {
    return read_allocations(write(
        "Institution;Entitlement;Project;ProjectAllocation;Start date;End date\n" + rows, "a.csv"));
  }
};

TEST_F(Tables, EveryWayOfSavingGivesTheSameRows) {
  for (const char* text : {
           "Name|Size\na b|1\nc|22\n",
           "Name|Size|\na b|1|\nc|22|",
           "\xEF\xBB\xBFsize\tNAME\r\n1\ta b\r\n22\tc\r\n",
           "Report of sizes;;\n\nName;Raw size;\n a b ; 1;\n;;\nc;22;\n",
           "$ list -o Id,Name,Size\n\"Name\",\"Size\"\n\"a b\",\"1\"\n\"Name\",\"Size\"\nc,22\n",
           "Name,Size\n\"a\nb\",1\nc,22\n",
           "Name   Raw Size \n------ -------- \na b           1 \nc            22\n",
           "  Name  Size\n   a b     1\n     c    22\n",
       }) {
    EXPECT_EQ(names_and_sizes(text), "a b=1;c=22;") << text;
  }
}

TEST_F(Tables, QuotesHoldSeparatorsButSlurmsOpenQuotesAreText) {
  EXPECT_EQ(names_and_sizes("Name,Size\n\"a,\"\"b\"\"\",1\n"), "a,\"b\"=1;");
  EXPECT_EQ(names_and_sizes("Name|Size\n\"a|1\n"), "\"a=1;");
}

TEST_F(Tables, AWideNumberPushesTheRestOfItsRow) {
  EXPECT_EQ(names_and_sizes("Size Gap Name\n---- --- ----\n1234567        a\n"), "a=1234567;");
}

TEST_F(Tables, FindsEachOfTwoColumnsWithOneName) {
  const TableReader table(write("Age|Name|Age\n"), {"Name"}, "");
  EXPECT_EQ(table.find("AGE"), 0);
  EXPECT_EQ(table.find("AGE", 1), 2);
}

TEST_F(Tables, RefusesWhatIsCutOffOrMissing) {
  EXPECT_TRUE(is_line_with(table_refusal("Name|Size\na|1\nb"), "table:3: the row has 1 of"));
  EXPECT_TRUE(is_line_with(table_refusal("Name|Size|\na|1"), "table:2: the row has 2 of"));
  EXPECT_TRUE(is_line_with(table_refusal("Name,Size\na,1,000\n"), "table:2: the row has 3 cells"));
  EXPECT_TRUE(is_line_with(table_refusal("Name,Size\n\"a,1\nb,2\n"), "table:2: a quote is not"));
  EXPECT_TRUE(
      is_line_with(table_refusal("Name Size\n---- ----\n   a 12"), "table:3: the file stops"));
  EXPECT_TRUE(is_line_with(table_refusal("\nName|Age\n"),
                           "table:2: the header has no column RawSize; save it again"));
}

TEST(SpreadsheetValues, ReadsGroupedNumbers) {
  for (const char* text :
       {"1234567.5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "1'234'567.5"}) {
    EXPECT_EQ(read_figure<read_real>(text), 1234567.5) << text;
  }
  EXPECT_EQ(read_figure<read_real>("300,000"), 300'000);
  EXPECT_EQ(read_figure<read_real>("0.125"), 0.125);
  EXPECT_TRUE(
      is_line_with(refusal([] { read_figure<read_real>("300.000"); }), "decimals or thousands"));
}

TEST(SpreadsheetValues, ReadsCommonDates) {
  for (const char* text : {"2026-03-29", "2026/3/29 00:00", "2026-03-29T00:00:00", "20260329",
                           "29/03/2026", "29.3.26", "29-Mar-26", "March 29, 2026", "46110"}) {
    EXPECT_EQ(read_written_day(text).day_first, sys_days(2026y / March / 29)) << text;
  }
  EXPECT_TRUE(is_line_with(refusal([] { read_written_day("2026-02-30"); }), "expected a date"));
}

TEST_F(Tables, OneDateSettlesTheOrderOfDayAndMonth) {
  const Allocations read =
      allocations("X;0,6;P1;10;01/02/2026;12/31/2026\nx;;p2;5;1/1/26;1/1/27\n");
  EXPECT_EQ(read.rows[0].first_day, sys_days(2026y / January / 2));
  EXPECT_EQ(read.rows[0].project, "p1");
  EXPECT_EQ(read.entitlements, (std::map<std::string, double>{{"x", 0.6}}));
}

TEST_F(Tables, RefusesAllocationsThatAreAmbiguousOrContradictory) {
  const auto why = [&](const char* rows) { return refusal([&] { allocations(rows); }); };
  EXPECT_TRUE(is_line_with(why("x;60;p;1;01/02/2026;01/03/2026\n"),
                           "a.csv:2: the day or the month may come first"));
  EXPECT_TRUE(
      is_line_with(why("x;60;p;1;2026-02-01;2026-01-01\n"), "a.csv:2: the allocation ends"));
  EXPECT_TRUE(is_line_with(why("x;;p;1;2026-01-01;2026-02-01\n"), "a.csv:2: no row gives"));
  EXPECT_TRUE(is_line_with(why("x;60%;p;1;1.1.26;1.2.26\nx;50%;q;1;1.1.26;1.2.26\n"),
                           "a.csv:3: Entitlement is '50%': an earlier row gives 'x' 60"));
}

}  // namespace
}  // namespace fairwarp::testing
