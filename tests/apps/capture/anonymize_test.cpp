#include "apps/cli/capture/anonymize/anonymize.hpp"

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

namespace fairwarp {
namespace {

using Texts = std::vector<std::string>;

Texts anonymized(const std::vector<std::pair<std::string, std::string>>& files) {
  Capture capture{.user = "root"};
  for (const auto& [name, text] : files) capture.files.push_back({name, "", text});
  anonymize(capture);
  Texts texts;
  for (const CapturedFile& file : capture.files) texts.push_back(file.text);
  return texts;
}

std::string anonymized(const std::string& name, const std::string& text) {
  return anonymized({{name, text}}).front();
}

TEST(Anonymize, NumbersAccountsInTheOrderOfTheDatabase) {
  EXPECT_EQ(anonymized("sshare.psv", "Account\nroot\n b_x\n b\n bz\n  B1\n b-x\n BZ\n"),
            "Account\nroot\n account5\n account2\n account4\n  account3\n account1\n account4\n");
}

TEST(Anonymize, KeepsATopologyYamlAsItWasSaved) {
  const std::string yaml = "- topology: fabric\n  flat: true\n";
  EXPECT_EQ(anonymized("topology.yaml", yaml), yaml);
}

TEST(Anonymize, KeepsUsersOnTheirSideOfRoot) {
  EXPECT_EQ(anonymized("sprio.psv", "USER|NICE\nu1|-5\nroot|0\nbatch|7\nroot_2|1\nroot-2|2\n"),
            "USER|NICE\nuser4|-5\nroot|0\nperson1|7\nuser3|1\nperson2|2\n");
}

TEST(Anonymize, PadsNumbersSoThatTheySortAsText) {
  std::string users = "User\n";
  for (char letter = 'a'; letter < 'k'; ++letter) users += std::string("u") + letter + '\n';
  const std::string text = anonymized("sshare.psv", users);
  EXPECT_TRUE(text.starts_with("User\nuser01\nuser02\n")) << text;
  EXPECT_TRUE(text.ends_with("user09\nuser10\n")) << text;
}

TEST(Anonymize, GivesANameOnePseudonymInAllFilesAndLeavesItsNamesakesAlone) {
  const Texts texts = anonymized({
      {"slurm.conf",
       "# ask u7\nSlurmctldHost=head(10.0.0.1)\nPriorityWeightAge = 10 # u7 says\n"
       "Prolog=/home/u7/p\nNodeName=n1 NodeAddr=10.0.0.2 CPUs=4 Reason=\"u7 broke it\"\n"
       "PartitionName=batch Nodes=n1 AllowAccounts=Phys,bio AllowGroups=staff\n"},
      {"scontrol-reservation.txt",
       "ReservationName=course Nodes=n1 Users=-n1,-batch Accounts=(null) Comment=for "
       "Nodes=u7\n"},
      {"assoc_mgr.txt",
       "Association Records\n"
       "ClusterName=c Account=phys UserName=n1(502) Partition=batch ID=4 ParentAccount=bio(3) "
       "Lineage=/bio/phys/0-n1/batch/ GrpJobs=N(1) Comment=of u7\n"
       "QOS=normal(1) Account Limits= phys={MaxJobsPA=N(1)} bio={MaxJobsPA=N(0)} "
       "User Limits= 502={MaxJobsPU=5(1)} batch(77)={MaxJobsPU=5(0)}\n"},
      {"sacct.psv",
       "JobID|User|UID|Partition|State|SubmitLine|Reservation|Constraints\n"
       "7_[1-3]|batch|77|batch|CANCELLED by 502|sbatch x|course|a|b\n"},
      {"sacctmgr-event.psv", "NodeName|User|Reason\nn1|n1(502)|u7 | broke\nit again\n"},
      {"sacctmgr-reservation.psv", "Name|Flags|NodeName\ncourse|MAINT|n1\n"},
  });
  EXPECT_EQ(texts[0],
            "PriorityWeightAge=10\nNodeName=n1 CPUs=4 Reason=redacted\n"
            "PartitionName=batch Nodes=n1 AllowAccounts=account2,account1 AllowGroups=group1\n");
  EXPECT_EQ(texts[1],
            "ReservationName=reservation1 Nodes=n1 Users=-person2,-person1 Accounts=(null) "
            "Comment=redacted\n");
  EXPECT_EQ(texts[2],
            "Association Records\n"
            "ClusterName=c Account=account2 UserName=person2(100002) Partition=batch ID=4 "
            "ParentAccount=account1(3) Lineage=/account1/account2/0-person2/batch/ GrpJobs=N(1) "
            "Comment=redacted\n"
            "QOS=normal(1) Account Limits= account2={MaxJobsPA=N(1)} account1={MaxJobsPA=N(0)} "
            "User Limits= 100002={MaxJobsPU=5(1)} person1(100001)={MaxJobsPU=5(0)}\n");
  EXPECT_EQ(texts[3],
            "JobID|User|UID|Partition|State|SubmitLine|Reservation|Constraints\n"
            "7_[1-3]|person1|100001|batch|CANCELLED by 100002|redacted|reservation1|a|b\n");
  EXPECT_EQ(texts[4], "NodeName|User|Reason\nn1|person2(100002)|redacted\n");
  EXPECT_EQ(texts[5], "Name|Flags|NodeName\nreservation1|MAINT|n1\n");
}

TEST(Anonymize, TakesNoTextOfAJobForAField) {
  EXPECT_EQ(
      anonymized("scontrol-job.txt",
                 "JobId=1 JobName=a UserId=x(1) Partition=secret UserId=u1(501) GroupId=g(20) "
                 "MCS_label=N/A Reason=Account_not_permitted_(p_allows_secret) Partition=p "
                 "AllocNode:Sid=secret:12 Novel=secret Count=3 Command=/secret Pin=1234 "
                 "Comment=x Features=secret TresPerNode=gres:gpu:1 secret MailUser=secret@x\n"),
      "JobId=1 JobName=job1 UserId=user1(100001) GroupId=group1(100001) MCS_label=N/A "
      "Reason=Account_not_permitted_ Partition=p Count=3 Command=redacted "
      "TresPerNode=gres:gpu:1\n");
}

TEST(Anonymize, LeavesAnEmptyQueueAsItIs) {
  EXPECT_EQ(anonymized("scontrol-job.txt", "No jobs in the system\n"), "No jobs in the system\n");
}

TEST(Anonymize, KeepsEqualJobNamesEqual) {
  EXPECT_EQ(anonymized("sacct.psv", "JobName\nrun\nRun\nrun\n"), "JobName\njob2\njob1\njob2\n");
}

TEST(Anonymize, KeepsOnlySettingsThatAreHarmlessOrPlain) {
  EXPECT_EQ(anonymized("scontrol-config.txt",
                       "KillWait = 30 sec\nMailDomain = example.org\nSlurmUser = slurm(400)\n"
                       "SchedulerParameters = bf_window=60\n\nSlurmctld(primary) at head is UP\n"),
            "KillWait = 30 sec\nSlurmUser = user1(100001)\nSchedulerParameters = bf_window=60\n");
  EXPECT_EQ(anonymized("slurm.conf", "PartitionName=all AllowAccounts=all\n"),
            "PartitionName=all AllowAccounts=all\n");
  EXPECT_EQ(anonymized("gres.conf", "Name=gpu Type=a100 File=/home/u7/gpu[0,2-3]\n"),
            "Name=gpu Type=a100 File=/dev/gpu[0,2-3]\n");
}

TEST(Anonymize, RenamesWhoeverMadeTheCapture) {
  Capture capture{.user = "u2", .files = {{"sshare.psv", "", "User\nu1\nu2\n"}}};
  anonymize(capture);
  EXPECT_EQ(capture.user, "user2");
}

}  // namespace
}  // namespace fairwarp
