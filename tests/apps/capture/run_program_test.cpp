#include "apps/cli/capture/run_program.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>

namespace fairwarp::testing {
namespace {

ProgramResult run_script(const std::string& script, int seconds = 60) {
  return run_program({"sh", "-c", script}, {"PATH=/usr/bin:/bin"}, std::chrono::seconds{seconds});
}

TEST(RunProgram, PassesOnArgumentsAndVariablesAsTheyAre) {
  const ProgramResult result =
      run_program({"sh", "-c", R"(printf '%s|' "$0" "$1" "$A" "${B-unset}" "${HOME-unset}")",
                   R"("a" b)", R"(\"$x)"},
                  {"A=x=1:2", "B="}, std::chrono::seconds{60});
  EXPECT_EQ(result.output, R"("a" b|\"$x|x=1:2||unset|)");
}

TEST(RunProgram, ReadsBothOutputsWhicheverFillsFirstAndGivesNoInput) {
  const ProgramResult result = run_script("head -c 300000 /dev/zero >&2; cat; seq 2");
  EXPECT_EQ(result.end, ProgramResult::End::kSucceeded);
  EXPECT_EQ(result.errors.size(), 300'000);
  EXPECT_EQ(result.output, "1\n2\n");
}

TEST(RunProgram, TakesAStatusOrASignalAsAFailure) {
  EXPECT_EQ(run_script("exit 3").end, ProgramResult::End::kFailed);
  EXPECT_EQ(run_script("kill -KILL $$").end, ProgramResult::End::kFailed);
}

TEST(RunProgram, EndsAProgramThatHangsWithItsOutputsClosedAndLeavesNoZombie) {
  EXPECT_EQ(run_script("exec sleep 600 >&- 2>&-", 1).end, ProgramResult::End::kTimedOut);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

}  // namespace
}  // namespace fairwarp::testing
