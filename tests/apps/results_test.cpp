#include <gtest/gtest.h>

#include <cmath>
#include <sstream>
#include <thread>

#include "apps/cli/output/jobs_csv.hpp"
#include "apps/cli/results/differences.hpp"
#include "apps/cli/results/record_run.hpp"
#include "host/workload/trace_machine.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp {
namespace {

/// Each account has one job, and they queue for the one node.
Workload workload_of_accounts(const std::vector<std::string>& accounts) {
  const Cluster cluster{1};
  Workload workload{.records = accounts.size()};
  cluster.install(workload.site);
  AssociationTree& tree = workload.site.associations;
  for (const std::string& account : accounts) {
    workload.jobs.add({.number = static_cast<std::int64_t>(workload.jobs.size()) + 1,
                       .assoc = tree.add_user("u", tree.add_account(account, kRootAssoc)),
                       .request = workload.site.requests.add(cluster.request_for(1)),
                       .time_limit = Duration{60}},
                      {.run_time = Duration{7}});
  }
  return workload;
}

RunResult record_in(const std::filesystem::path& out, const std::vector<std::string>& accounts,
                    bool is_brief = false) {
  Simulation simulation(workload_of_accounts(accounts), {.policy = "fcfs"}, {});
  return record_run(simulation, {.out = out, .is_brief = is_brief});
}

TEST(JobsCsv, LeavesTheTimesOfAJobThatNeverRanEmpty) {
  Workload workload = workload_of_accounts({"=1+1"});
  workload.jobs.task.front() = 3;
  const Scope scope(workload);
  std::ostringstream out;
  JobsCsv csv(scope, out);
  out.str("");
  const Start asked{.grant = Start::Grant{.time_limit = kUnlimitedTime, .eligible = kNever}};
  csv.write({asked, {kNever, at_second(5)}, Ending::kRejected, "a, b"});
  EXPECT_EQ(out.str(), "1_3,u,'=1+1,batch,0,,,1,1,,REJECTED,normal,,,,0,,\"a, b\",0\n");
}

using RunFolders = testing::InputFiles;

TEST_F(RunFolders, ReadBackAsTheyWereWrittenOnSeveralThreads) {
  const std::vector<std::string> accounts{"=1+1", "</script>", "a,\"b\"", "'c", "-", "account"};
  std::vector<Variant> written{{"full", {{}}}, {"brief", {{}}}};
  {
    const std::jthread other([&] { written[0].repeats = {record_in(folder / "full", accounts)}; });
    written[1].repeats = {record_in(folder / "brief", accounts, true)};
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "brief" / "jobs.csv"));
  const std::vector<Variant> read{{"full", {read_run_result(folder / "full")}},
                                  {"brief", {read_run_result(folder / "brief")}}};
  EXPECT_EQ(read[0].repeats[0].figures.accounts.size(), accounts.size());
  EXPECT_EQ(render_comparison(read, TableFormat::kCsv),
            render_comparison(written, TableFormat::kCsv));
  EXPECT_TRUE(comparison_report(read) == comparison_report(written));
}

TEST_F(RunFolders, KeepNamesAsText) {
  record_in(folder, {"=1+1", "</script><b>"});
  const auto holds = [&](const char* file, std::string_view part) {
    std::ostringstream text;
    text << std::ifstream(folder / file).rdbuf();
    return text.str().find(part) != std::string::npos;
  };
  EXPECT_TRUE(holds("accounts.csv", "\n'=1+1,"));
  EXPECT_TRUE(holds("report.html", R"("\u003c/script>\u003cb>")"));
  EXPECT_FALSE(holds("report.html", "</script><b>"));
}

TEST_F(RunFolders, HaveAReportThatDoesNotGrowWithJobsOrAccounts) {
  std::vector<std::string> accounts(5'000);
  for (std::size_t i = 0; i < accounts.size(); ++i) accounts[i] = "a" + std::to_string(i);
  record_in(folder / "many", accounts);
  accounts.resize(50);
  record_in(folder / "few", accounts);
  EXPECT_LT(file_size(folder / "many" / "report.html"),
            file_size(folder / "few" / "report.html") + 5'000);
}

TEST(Outcomes, HaveStudentsIntervalAndWelchsVerdict) {
  const std::vector<std::vector<double>> values{
      {90, 100, 110}, {95, 105, kNoFigure, 115}, {190, 200, 210}, {50}, {}};
  const std::vector<Outcome> outcomes = outcomes_of(values);
  EXPECT_NEAR(outcomes[0].margin, 4.303 * 10 / std::sqrt(3), 1e-9);
  EXPECT_EQ(outcome_text(outcomes[0], Unit::kSeconds), "100 s ±25 s");
  EXPECT_EQ(outcome_text(outcomes[1], Unit::kSeconds), "105 s ±25 s (~+5.0%)");
  EXPECT_EQ(outcome_text(outcomes[2], Unit::kNumber), "200 ±24.84 (+100%)");
  EXPECT_EQ(outcomes[2].is_noise, false);
  EXPECT_EQ(outcome_text(outcomes[3], Unit::kNumber), "50 (-50%)");
  EXPECT_EQ(outcomes[3].is_noise, std::nullopt);
  EXPECT_EQ(outcome_text(outcomes[4], Unit::kNumber), "-");
}

TEST(Outcomes, CallAChangeNoiseUpToTheEdgeOfItsInterval) {
  // The standard error of the change is sqrt(200 / 3) and t(4) is 2.776, so the edge is at 22.67.
  const std::vector<std::vector<double>> values{{90, 100, 110}, {112, 122, 132}, {113, 123, 133}};
  EXPECT_EQ(outcomes_of(values)[1].is_noise, true);
  EXPECT_EQ(outcomes_of(values)[2].is_noise, false);
}

}  // namespace
}  // namespace fairwarp
