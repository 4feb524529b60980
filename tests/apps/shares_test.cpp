#include <array>
#include <cmath>
#include <iostream>
#include <sstream>

#include "apps/cli/slurm/projects.hpp"
#include "apps/cli/slurm/sshare.hpp"
#include "kernels/arithmetic/usage.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

constexpr const char* kNesi = "data/sites/nesi";
constexpr std::string_view kProjectsHeader =
    "rank  project  institution  entitlement  expected_share  actual_share  level_fairshare     "
    "score\n";

class ShareCommands : public InputFiles {
 protected:
  template <class Options>
  std::string printed(void (*run)(const Options&), Options options) {
    if (!options.site.site) options.site.site = kNesi;
    options.site.execution.notify = notify;
    const std::ostringstream text;
    std::streambuf* const terminal = std::cout.rdbuf(text.rdbuf());
    const std::string error = refusal([&] { run(options); });
    std::cout.rdbuf(terminal);
    return text.str().empty() ? error : text.str();
  }

  std::string sshare(const SshareOptions& options) { return printed(run_sshare, options); }
  std::string projects(const ProjectsOptions& options) { return printed(run_projects, options); }

  /// NeSI's, with another row for p2.
  std::filesystem::path allocations_with(const std::string& p2) const {
    return write(
        "institution,entitlement,project,allocation,start,end\n"
        "X,60,p1,300000,2026-01-01,2026-12-30\nY,40,p3,50000,2026-01-01,2026-12-30\n"
        "Y,40,p4,150000,2026-01-01,2026-12-30\n" +
            p2 + '\n',
        "allocations.csv");
  }
};

TEST_F(ShareCommands, Nz1UsageHalvesInTwoWeeks) {
  const slurm::Config config = open_site({.site = kNesi}, {}).config;
  EXPECT_EQ(config.decay_half_life / config.calc_period, 4'032);
  const double per_window = decay_factor(config.decay_half_life, config.calc_period);
  EXPECT_NEAR(per_window, 0.999828139720436, 1e-13);
  double left = 1;
  for (const double expected : {0.500073, 0.250074, 0.125055}) {
    for (int window = 0; window < 4'032; ++window) left = decayed(left, per_window);
    EXPECT_NEAR(left, expected, 5e-7);
  }
}

TEST_F(ShareCommands, Nz2ALightInstitutionsProjectsComeFirst) {
  EXPECT_EQ(projects({}), std::string(kProjectsHeader) +
                              "   1       p4            y       40.00%          30.00%        "
                              "10.00%         2.250000  1.000000\n"
                              "   2       p3            y       40.00%          10.00%        "
                              "20.00%         0.375000  0.750000\n"
                              "   3       p1            x       60.00%          45.00%        "
                              "50.00%         1.050000  0.500000\n"
                              "   4       p2            x       60.00%          15.00%        "
                              "20.00%         0.875000  0.250000\n");
  EXPECT_EQ(notices, std::vector<std::string>{});
}

TEST_F(ShareCommands, Nz2SharesFollowSizeOverDuration) {
  const auto expected_shares = [&](const char* p2) {
    std::istringstream rows(
        projects({.site = {.format = TableFormat::kCsv}, .allocations = allocations_with(p2)}));
    std::map<std::string, long> percent;
    for (std::string row; std::getline(rows, row);) {
      std::istringstream cells(row);
      std::array<std::string, 5> cell;
      for (std::string& each : cell) std::getline(cells, each, ',');
      if (cell[0] != "rank") percent[cell[1]] = std::lround(10'000 * std::stod(cell[4]));
    }
    return std::vector{percent["p1"], percent["p2"], percent["p3"], percent["p4"]};
  };
  EXPECT_EQ(expected_shares("X,60,p2,300000,2026-01-01,2026-12-30"),
            (std::vector{3000L, 3000L, 1000L, 3000L}));
  EXPECT_EQ(expected_shares("X,60,p2,100000,2026-01-01,2026-07-01"),
            (std::vector{3600L, 2400L, 1000L, 3000L}));
  EXPECT_EQ(expected_shares("X,60,p2,100000,2025-01-01,2025-12-31"),
            (std::vector{6000L, 0L, 1000L, 3000L}));
  ASSERT_EQ(notices.size(), 1);
  EXPECT_TRUE(is_line_with(notices[0], "allocations.csv:5: the allocation is over"));
}

// The tree is flat, so the projects and their usage also have to move under the institutions.
TEST_F(ShareCommands, Nz3EqualShares) {
  write(
      "Account|User|RawShares|RawUsage\nroot|||1000\n p1||9|0\n  p1|u1|1|0\n p2||1|100\n"
      "  p2|u2|1|100\n p3||1|300\n  p3|u3|1|300\n p4||1|600\n  p4|u4|1|600\n",
      "sshare.psv");
  allocations_with("X,60,p2,100000,2026-01-01,2026-12-30");
  EXPECT_EQ(projects({.site = {.site = folder, .now = "2026-03-01"}, .equal_shares = true}),
            std::string(kProjectsHeader) +
                "   1       p1            x       50.00%          25.00%         0.00%             "
                " inf  1.000000\n"
                "   2       p2            x       50.00%          25.00%        10.00%         "
                "2.500000  0.750000\n"
                "   3       p3            y       50.00%          25.00%        30.00%         "
                "0.833333  0.500000\n"
                "   4       p4            y       50.00%          25.00%        60.00%         "
                "0.416667  0.250000\n");
}

TEST_F(ShareCommands, SacctmgrCommandsQuoteOrRefuseNames) {
  const auto commands = [&](const char* row) {
    return projects({.allocations = allocations_with(row), .sacctmgr = true});
  };
  EXPECT_NE(commands("X,60,new one,100000,2026-01-01,2026-12-30")
                .find("sacctmgr -i add account name='new one' cluster=nesi parent=x\n"
                      "sacctmgr -i modify account where name='new one' cluster=nesi set "
                      "fairshare=25000000\n"),
            std::string::npos);
  EXPECT_TRUE(is_line_with(commands("X,60,a;b,1,2026-01-01,2026-12-30"), "'a;b' is not safe"));
}

TEST_F(ShareCommands, SshareListsAccountsAndTheCallersRows) {
  EXPECT_EQ(sshare({.layout = {.columns = {"acc%-4", "User%5", "RawShares", "LevelFS%7"}},
                    .accounts = {"x", "P1"}}),
            "Acco  User  RawShares LevelFS \n"
            "---- ----- ---------- ------- \n"
            "x                  60 8.6e-01 \n"
            " p1                75 1.1e+00 \n"
            "  p1    u1     parent         \n");
  EXPECT_EQ(
      sshare(
          {.layout = {.no_header = true, .parsable = true}, .users = {"u5"}, .users_only = true}),
      "p3|u5|parent|0.250000|150|0.750000|0.750000|\n");
  EXPECT_TRUE(is_line_with(sshare({.layout = {.columns = {"Score"}}}),
                           "--format 'Score': expected one of Account"));
}

TEST_F(ShareCommands, SshareComparesAndFollowsOverrides) {
  EXPECT_TRUE(sshare({.compare = true}).ends_with("\n15 of 15 rows agree with Slurm's\n"));
  EXPECT_TRUE(sshare({.site = {.settings = {{"account.p2.Fairshare", "75"}}}, .compare = true})
                  .ends_with("\n9 of 15 rows agree with Slurm's\n"));
}

TEST_F(ShareCommands, AHiddenTreeShowsTheCapturedFigures) {
  const std::string row = "lab|u1|1|0.004831|13|0.000213|0.269231\n";
  const auto saved = write(
      "Account|User|RawShares|NormShares|RawUsage|EffectvUsage|FairShare\n" + row, "sshare.psv");
  EXPECT_EQ(sshare({.site = {.site = saved},
                    .layout = {.no_header = true, .parsable2 = true},
                    .all_users = true}),
            row);
  EXPECT_TRUE(is_line_with(notices.back(), "so these are the captured figures"));
}

}  // namespace
}  // namespace fairwarp::testing
