// Captures a cluster whose commands are small shell scripts.

#include <cstdlib>
#include <map>
#include <sstream>

#include "apps/cli/capture/capture_folder.hpp"
#include "apps/cli/commands/capture.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp {
namespace {

namespace fs = std::filesystem;
using testing::is_line_with;
using testing::refusal;

class FakeSlurm : public testing::InputFiles {
 protected:
  void SetUp() override {
    InputFiles::SetUp();
    set_variable("PATH", folder);
    set_variable("SLURM_CONF", "");
    unsetenv("SLURM_CONF");
    for (const char* name : {"sacctmgr", "sshare", "sprio"}) fake(name, R"(echo "$*")");
    fake_scontrol("");
  }

  void TearDown() override {
    for (const auto& [name, value] : old_variables_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
    InputFiles::TearDown();
  }

  void set_variable(const char* name, const std::string& value) {
    const char* const old = std::getenv(name);
    old_variables_.try_emplace(name,
                               old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    setenv(name, value.c_str(), 1);
  }

  void fake(const std::string& name, const std::string& script) const {
    fs::permissions(
        write("#!/bin/sh\nPATH=/usr/bin:/bin\ncd " + folder.string() + '\n' + script, name),
        fs::perms::owner_all);
  }

  /// `cases` come before the usual answers.
  void fake_scontrol(const std::string& cases) const {
    fake("scontrol", "case $* in\n" + cases + R"(
      --version) echo slurm 23.11.4 ;;
      *config) printf '%s\n' 'ClusterName = c' "SLURM_CONF = $PWD/slurm.conf" 'JobCompPass = a b=c' \
        "StateSaveLocation = $PWD" 'TopologyPlugin = topology/tree' ;;
      *topology) printf '%s\n' 'SwitchName=s0 Level=0 Nodes=n[1-2]' \
        'SwitchName=top Level=1 Nodes=n[1-2] Switches=s0' ;;
      *) echo "$*" ;;
      esac)");
  }

  void capture() const { run_capture({.folder = site, .request = request}, notify); }

  std::string saved(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(site / name).rdbuf()).str();
  }

  fs::path site = folder / "new" / "site";
  CaptureRequest request;

 private:
  std::map<std::string, std::optional<std::string>> old_variables_;
};

TEST_F(FakeSlurm, SavesEachOutputAndSaysHowItWasMade) {
  set_variable("TZ", ":Europe/Amsterdam");
  write(std::string_view("\0\0\0\0\x6b\x2e\x80\xfe", 8), "priority_last_decay_ran");
  capture();
  EXPECT_EQ(saved("scontrol-job.txt"), "-a -d -o show job\n");
  EXPECT_EQ(saved("topology.conf"), "SwitchName=s0 Nodes=n[1-2]\nSwitchName=top Switches=s0\n");
  for (const char* part : {R"("format_version": 1)", R"("slurm": "slurm 23.11.4")",
                           R"("timezone": "Europe/Amsterdam")", R"("sprio.psv": "sprio -o '%i|%r|)",
                           R"("last_priority_calculation": 1798209790)"}) {
    EXPECT_NE(saved("capture.json").find(part), std::string::npos) << part;
  }
  EXPECT_TRUE(notices.empty());
}

TEST_F(FakeSlurm, SavesATopologyYamlWithoutCommentsOrUnknownKeys) {
  write("# ann's\n- topology: fabric\n  owner: ann\n  flat: true\n", "topology.yaml");
  capture();
  EXPECT_EQ(saved("topology.yaml"), "- topology: fabric\n  flat: true\n");
  EXPECT_FALSE(fs::exists(site / "topology.conf"));
}

TEST_F(FakeSlurm, LeavesOutATopologyYamlThatHoldsItself) {
  write("&loop [*loop]\n", "topology.yaml");
  capture();
  EXPECT_FALSE(fs::exists(site / "topology.yaml"));
  ASSERT_EQ(notices.size(), 1U);
  EXPECT_TRUE(is_line_with(notices.front(), "topology.yaml is left out: it is nested too deeply"));
}

TEST_F(FakeSlurm, AsksForBlocksAndTheirSizes) {
  fake_scontrol(R"(*topology) printf '%s\n' 'BlockName=b1 BlockIndex=0 Nodes=n[1-2] BlockSize=2' \
    'BlockName=b2 BlockIndex=1 Nodes=n[3-4] BlockSize=2' \
    'AggregatedBlock=b[1-2] BlockIndex=2 Nodes=n[1-4] BlockSize=4' ;;)");
  capture();
  EXPECT_EQ(saved("topology.conf"),
            "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockSizes=2,4\n");
}

TEST_F(FakeSlurm, AsksALaterControllerForItsTopologiesIfItsFilesAreOutOfSight) {
  fake_scontrol(R"(--version) echo slurm 25.05.1 ;;
    *config) printf '%s\n' 'ClusterName = c' "SLURM_CONF = $PWD/slurm.conf" ;;
    *topoconf) echo '[{topology: fabric, flat: true}]' ;;)");
  capture();
  EXPECT_EQ(saved("topology.yaml"), "- topology: fabric\n  flat: true\n");
}

TEST_F(FakeSlurm, HidesPreferencesFromTheCommandsButNotTheWayToTheController) {
  for (const char* name : {"SPRIO_FORMAT", "SLURM_CLUSTERS", "SLURM_BITSTR_LEN", "SLURM_CONF"}) {
    set_variable(name, "mine");
  }
  fake("sprio", "echo $SPRIO_FORMAT,$SLURM_CLUSTERS,$SLURM_BITSTR_LEN,$SLURM_CONF");
  capture();
  EXPECT_EQ(saved("sprio.psv"), ",mine,0,mine\n");
}

TEST_F(FakeSlurm, FollowsSlurmClustersAndLeavesTheLocalFilesOut) {
  write("ClusterName=c\n", "slurm.conf");
  fake_scontrol(R"(*config) echo "ClusterName = ${SLURM_CLUSTERS:-c}"
    echo "SLURM_CONF = $PWD/slurm.conf"; echo 'SLURM_VERSION = 23.02.1' ;;)");
  set_variable("SLURM_CLUSTERS", "far");
  capture();
  EXPECT_EQ(saved("sshare.psv"), "-a -l -m -P --clusters=far\n");
  EXPECT_NE(saved("sacctmgr-assoc-wide.psv").find("cluster=far"), std::string::npos);
  EXPECT_NE(saved("capture.json").find("slurm 23.02.1"), std::string::npos);
  EXPECT_FALSE(exists(site / "slurm.conf"));

  set_variable("SLURM_CLUSTERS", "c");
  capture();
  EXPECT_TRUE(exists(site / "slurm.conf"));
  set_variable("SLURM_CLUSTERS", "c,far");
  EXPECT_TRUE(is_line_with(refusal([&] { capture(); }), "name just one"));
}

TEST_F(FakeSlurm, AsksForTheLocalClusterOfAFederation) {
  fake("sprio", "echo $SACCT_LOCAL,$SCONTROL_LOCAL,$SPRIO_LOCAL");
  capture();
  EXPECT_EQ(saved("sprio.psv"), "1,1,1\n");
}

TEST_F(FakeSlurm, AsksForTheNameOfEachRowsQosWhereSprioHasIt) {
  capture();
  EXPECT_TRUE(saved("sprio.psv").ends_with("|%t|%n\n"));
  fake_scontrol("--version) echo slurm-wlm 22.05.8 ;;");
  capture();
  EXPECT_TRUE(saved("sprio.psv").ends_with("|%t\n"));
}

TEST_F(FakeSlurm, CopiesTheConfigurationThatLedToTheController) {
  write("ClusterName=here\n", "slurm.conf");
  set_variable("SLURM_CONF", write("ClusterName=c\n", "remote.conf"));
  capture();
  EXPECT_EQ(saved("slurm.conf"), "ClusterName=c\n");
}

TEST_F(FakeSlurm, AsksAgainIfAPriorityPassFallsAmongTheCommands) {
  fake("sshare", R"(cat pass; echo new >pass
    printf '\0\0\0\0\0\0\0\7' >priority_last_decay_ran)");
  write("old\n", "pass");
  capture();
  EXPECT_EQ(saved("sshare.psv"), "new\n");
}

TEST_F(FakeSlurm, CopiesTheConfigurationWithItsIncludesAndWithoutSecrets) {
  write("# ours\n#StoragePass=old\nClusterName=c AccountingStoragePass = x\nInclude %c.conf\n",
        "slurm.conf");
  write("NodeName=n1 \\\n  CPUs=2 Reason=\"fan \\#2\"\n", "c.conf");
  capture();
  EXPECT_EQ(saved("slurm.conf"), "ClusterName=c\nNodeName=n1 CPUs=2 Reason=\"fan \\#2\"\n");
  EXPECT_EQ(saved("scontrol-config.txt").find("b=c"), std::string::npos);
}

TEST_F(FakeSlurm, LeavesOutAConfigurationThatItCannotCopyWhole) {
  write("StorageHost=db\n", "slurmdbd.conf");
  for (const std::string name : {"missing.conf", "slurmdbd.conf", "slurm.conf"}) {
    write("include " + name + '\n', "slurm.conf");
    notices.clear();
    capture();
    EXPECT_FALSE(exists(site / "slurm.conf"));
    ASSERT_EQ(notices.size(), 1);
    EXPECT_TRUE(is_line_with(notices[0], "slurm.conf is left out: " + folder.string()));
  }
}

TEST_F(FakeSlurm, PutsEachJobOnOneLine) {
  fake_scontrol(
      R"(*job) printf 'JobId=1 JobName=a\nJobId=9 b\r UserId=u1\nJobId=2 JobName=c\n' ;;)");
  capture();
  EXPECT_EQ(saved("scontrol-job.txt"),
            "JobId=1 JobName=a JobId=9 b  UserId=u1\nJobId=2 JobName=c\n");
}

TEST_F(FakeSlurm, FetchesHistoryByTheDayAndKeepsEachRunOnce) {
  fake("sacct", R"(shift 6; echo $((${3#uts} - ${1#uts})) >>spans
    printf '%s\n' JobID,JobIDRaw,,,,,,,,,,,Submit,Constraints '1,1,two|' 'lines,,,,,,,,,,t0,a|b' \
      "2,2,,,,,,,,,,,t$(wc -l <spans)," | tr , '\037')");
  request.history = std::chrono::days{2};
  capture();
  EXPECT_EQ(saved("sacct.psv"),
            "JobID|JobIDRaw|||||||||||Submit|Constraints\n1|1|two  lines||||||||||t0|a|b\n"
            "2|2|||||||||||t1|\n2|2|||||||||||t2|\n");
  EXPECT_EQ(saved("../../spans"), "86400\n86400\n");

  request.history = {};
  write("mine", "new/site/notes.txt");
  capture();
  EXPECT_FALSE(exists(site / "sacct.psv") || exists(site / "sacctmgr-event.psv"));
  EXPECT_EQ(saved("notes.txt"), "mine");
}

TEST_F(FakeSlurm, GoesOnWithANoticeForEachCommandThatFailsOrHangs) {
  fake("sshare", "echo trying >&2; echo 'not a supported plugin' >&2; exit 1");
  fake("sprio", "echo half; exec sleep 600");
  request.time_limit = std::chrono::seconds{3};
  capture();
  EXPECT_EQ(notices,
            (std::vector<std::string>{
                "sshare.psv is left out: `sshare -a -l -m -P` failed: not a supported plugin",
                "sprio.psv is left out: `sprio -o` was ended after 3 s without an answer"}));
  EXPECT_FALSE(exists(site / "sshare.psv") || exists(site / "sprio.psv"));
  EXPECT_TRUE(exists(site / "scontrol-node.txt"));
}

TEST_F(FakeSlurm, LeavesNothingBehindWithoutSlurmOrItsController) {
  fake_scontrol("*config) echo Unable to contact >&2; exit 1 ;;");
  EXPECT_TRUE(is_line_with(refusal([&] { capture(); }), "failed: Unable to contact; see whether"));
  fs::remove(folder / "scontrol");
  EXPECT_TRUE(is_line_with(refusal([&] { capture(); }), "cannot run scontrol: No such file"));
  EXPECT_FALSE(exists(folder / "new"));
}

TEST_F(FakeSlurm, KeepsTheEarlierCaptureIfTheNextFails) {
  capture();
  const std::string description = saved("capture.json");
  fake_scontrol("*job) exit 1 ;;");
  EXPECT_TRUE(is_line_with(refusal([&] { capture(); }), "show job` failed: it gave no reason"));
  EXPECT_EQ(saved("capture.json"), description);
}

TEST_F(FakeSlurm, RefusesAFolderWithAConfigurationOfItsOwn) {
  site = write("A=1\n", "slurm.conf").parent_path();
  EXPECT_TRUE(
      is_line_with(refusal([&] { capture(); }), "slurm.conf is not a file that fairwarp wrote"));
  EXPECT_EQ(saved("slurm.conf"), "A=1\n");
}

TEST_F(FakeSlurm, ATemporaryCaptureIsPrivateAndHasOnlyThePartsAsked) {
  request.parts = {.accounting = Need::kRequired};
  {
    const TemporaryCapture temporary(capture_cluster(request, notify));
    site = temporary.path();
    EXPECT_EQ(status(site).permissions(), fs::perms::owner_all);
    EXPECT_EQ(saved("sshare.psv"), "-a -l -m -P\n");
    EXPECT_FALSE(exists(site / "scontrol-job.txt") || exists(site / "scontrol-node.txt"));
  }
  EXPECT_FALSE(exists(site));
}

}  // namespace
}  // namespace fairwarp
