#include "host/formats/swf.hpp"

#include <sstream>

#include "host/text/lines/fields.hpp"
#include "kernels/core/random.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using Records = std::vector<SwfRecord>;

constexpr SwfRecord kRecord{7, 1704067200, 5, 90, 4, 2, 2147483647, 12, -1};

std::string record(std::string_view separator = " ") {
  std::string line;
  for (const char byte : std::string_view("7 1704067200 5 90 4 88.50 -1 2 2147483647 -1 1 12 -1 "
                                          "3 1 -1 -1 -1")) {
    line += byte == ' ' ? separator : std::string_view(&byte, 1);
  }
  return line;
}

std::string record_with_run_time(std::string_view text) {
  return record().replace(record().find("90"), 2, text);
}

class Swf : public InputFiles {
 protected:
  Records read(const std::string& text) {
    Records records;
    SwfReader reader(LineReader(write(text)), notify);
    while (const auto each = reader.next()) records.push_back(*each);
    max_procs = reader.max_procs();
    return records;
  }

  std::string refusal_of(const std::string& text) {
    return refusal([&] { read(text); });
  }

  std::optional<std::uint64_t> max_procs;
};

TEST_F(Swf, ReadsARecordHoweverItWasSaved) {
  for (const std::string& text :
       {record(), record("      "), record("\t"), record(","), record(", "), record(";"),
        record(" ; "), record(",") + ",,", '"' + record("\",\"") + '"',
        '"' + record("\"\t\"") + '"', "  " + record() + " ; a remark",
        "\n \n,,,\n;;;\n# note\n" + record() + "\n\n",
        ";" + record() + "\n# " + record() + "\n" + record(), record_with_run_time("90.00"),
        record_with_run_time("9e1"), record_with_run_time("+90")}) {
    EXPECT_EQ(read(text), Records{kRecord}) << text;
  }
  EXPECT_TRUE(notices.empty());
}

TEST_F(Swf, PassesOverATitleAndColumnNamesWithOneNotice) {
  EXPECT_EQ(read("Jobs of 2024,,,\n\njob,submit,wait\n" + record(",")), Records{kRecord});
  ASSERT_EQ(notices.size(), 1);
  EXPECT_TRUE(is_line_with(notices[0], "trace.swf:1: passed over 2 lines"));
}

TEST_F(Swf, RoundsFractionsWithOneNotice) {
  const std::string line = "1 10.9 0.5 0.2 1.5 -1 -1 -0.5 60.1 -1 1 2.0 3 -1 -1 -1 -1 -1\n";
  EXPECT_EQ(read(line + line).at(0), (SwfRecord{1, 10, 0, 1, 2, -1, 61, 2, 3}));
  ASSERT_EQ(notices.size(), 1);
  EXPECT_TRUE(is_line_with(notices[0], "trace.swf:1: fractions"));
}

TEST_F(Swf, NoticesFewerRecordsThanTheHeaderCounts) {
  read("; MaxRecords: 1\n" + record());
  EXPECT_TRUE(notices.empty());
  read("; MaxRecords: 2\n" + record());
  EXPECT_TRUE(is_line_with(notices.at(0), "has 1 of its header's 2 MaxRecords"));
}

TEST_F(Swf, DoesNotDropAUnitFromMaxProcs) {
  read("; MaxProcs: 4k\n" + record());
  EXPECT_FALSE(max_procs);
  EXPECT_TRUE(is_line_with(notices.at(0), "MaxProcs is '4k'"));
}

TEST_F(Swf, FindsMaxProcs) {
  for (const char* header : {"; MaxProcs: 338", ";maxprocs:338 (batch; 512 in all)",
                             "\"; MAXPROCS: 338\",,,", ";,MaxProcs:,338,,", "; MaxProcs = 338"}) {
    read(header + ("\n" + record()));
    EXPECT_EQ(max_procs, 338) << header;
  }
  for (const char* header : {"; MaxProcs: -1", "; MaxNodes: 5", "; MaxProcs counts 2 racks"}) {
    read(header + ("\n" + record()));
    EXPECT_EQ(max_procs, std::nullopt) << header;
  }
  EXPECT_TRUE(notices.empty());

  read("; MaxProcs: 1,024\n" + record());
  EXPECT_EQ(max_procs, std::nullopt);
  EXPECT_TRUE(is_line_with(notices.at(0), "MaxProcs is '1,024'"));
}

TEST_F(Swf, NamesTheLineAndValueOfABadField) {
  for (const std::string value : {"1:30", "nan", "inf", "9x", "-", "1,5", "4294967296"}) {
    EXPECT_TRUE(is_line_with(refusal_of("; header\n" + record_with_run_time(value)),
                             "trace.swf:2: field 4 (run time) is '" + value + "'"));
  }
  EXPECT_TRUE(is_line_with(refusal_of("-" + record()), "field 1 (job number) is '-7'"));
  EXPECT_TRUE(is_line_with(refusal_of("0." + record()), "must be a whole number"));
  EXPECT_TRUE(is_line_with(refusal_of("x" + record()), "field 1 (job number) is 'x7'"));
  EXPECT_TRUE(is_line_with(refusal_of("#N/A" + record(",").substr(1)), "is '#N/A'"));
  EXPECT_TRUE(is_line_with(refusal_of("job " + record(",")), "has 2 fields"));
  EXPECT_TRUE(is_line_with(refusal_of("1.00" + record(";")), "may group thousands"));
}

TEST_F(Swf, RefusesALineThatIsNotOneWholeRecord) {
  const std::string good = record() + "\n";
  EXPECT_TRUE(is_line_with(refusal_of(good + "8 17040"), "cut short"));
  EXPECT_TRUE(is_line_with(refusal_of(good + "8 17040\n"), "trace.swf:2: '8 17040' has 2 fields"));
  EXPECT_TRUE(is_line_with(refusal_of(good + "Total\n"), "'Total' has 1 field,"));
  EXPECT_TRUE(is_line_with(refusal_of("0," + record(",")), "has 19 fields"));
}

TEST_F(Swf, NamesOtherKindsOfFile) {
  EXPECT_TRUE(is_line_with(refusal_of("JobID|User|Submit\n1|ann|2024-01-01T00:00:00\n"), "sacct"));
  EXPECT_TRUE(is_line_with(refusal_of("JobID  State\n---- ----\n1 2 3 COMPLETED\n"), "sacct"));
  EXPECT_TRUE(is_line_with(refusal_of("{\n  \"jobs\": [\n    1,\n    2\n  ]\n}\n"), "JSON"));
  EXPECT_TRUE(is_line_with(refusal_of("Dear all,\n"), "trace.swf:1: 'Dear all,' is not an SWF"));
  EXPECT_TRUE(is_line_with(refusal_of("; MaxProcs: 4\n"), "has no job records"));
}

TEST(Fields, SplitAsAStreamDoesAndHoldTheirValues) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    std::string line;
    for (std::uint32_t runs = random.below(12); runs > 0; --runs) {
      const std::string_view bytes = runs % 2 == seed % 2 ? " \t" : "-0123456789012345678/:\xB1";
      for (std::uint32_t left = random.between(1, random.chance(0.2) ? 140 : 10); left > 0;
           --left) {
        line += bytes[random.below(static_cast<std::uint32_t>(bytes.size()))];
      }
    }
    const std::string padded = line + std::string(LineReader::kPaddingBytes, '1');
    std::vector<std::string_view> fields(6);
    fields.resize(split_at_blanks({padded.data(), line.size()}, fields));

    std::istringstream words(line);
    std::string word;
    for (const std::string_view field : fields) {
      ASSERT_TRUE(words >> word);
      ASSERT_EQ(field, word);
      const std::string digits = word.substr(word.starts_with('-') ? 1 : 0);
      const bool is_short = !digits.empty() && digits.size() <= 8 &&
                            digits.find_first_not_of("0123456789") == std::string::npos;
      ASSERT_EQ(short_integer(field), is_short ? std::optional(std::stoi(word)) : std::nullopt);
    }
    ASSERT_FALSE(words >> word);
  }
}

}  // namespace
}  // namespace fairwarp::testing
