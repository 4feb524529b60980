#include "host/formats/slurm/accounting/read_accounting.hpp"

#include <fmt/format.h>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/site/association_index.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using enum LimitKind;

class ReadAccounting : public InputFiles {
 protected:
  void read() { read_accounting(files, Need::kRequired, site, notify); }

  std::string table_refusal(const std::string& rows) {
    files.associations = write("Cluster|Account|User|ParentName|Share\nc|root|||1\n" + rows, "t");
    return refusal([&] { read(); });
  }

  AssocId account(std::string_view name) const {
    return AssociationIndex(site.associations).account(name).value();
  }
  AssocId user(std::string_view name, std::size_t which = 0) const {
    return AssociationIndex(site.associations).of_user(name)[which];
  }
  const AssociationRules& rules(AssocId assoc) const { return site.associations.rules(assoc); }
  std::uint32_t shares(AssocId assoc) const { return site.associations.shape().shares[assoc]; }
  const Qos& qos(std::string_view name) { return site.qos[site.ensure_qos(name)]; }

  std::string qos_names(AssocId assoc) const {
    std::string names;
    for (const QosId id : site.associations.inherited(assoc, &AssociationRules::qos).value()) {
      names += site.qos[id].name + ' ';
    }
    return names;
  }

  SiteFiles files;
  Site site;
};

std::string manager_record(const char* account, const char* user, const char* parent, int id,
                           double usage, const char* gap = " ") {
  return fmt::format(
      "ClusterName=c Account={1} UserName={2} Partition= Priority=0 ID={4}{0}"
      "SharesRaw/Norm/Level/Factor=7/0.00/1/0.00{0}UsageRaw/Norm/Efctv={5:.2f}/1.00/1.00{0}"
      "ParentAccount={3} Lft=1 DefAssoc=Yes{0}GrpJobs=4(1) GrpWall=N(1.50){0}"
      "GrpTRESMins=cpu=90(29),gres/gpu=N(0){0}GrpTRESRunMins=cpu=N(0),gres/gpu=N(59){0}"
      "MaxJobs= MaxWallPJ=30{0}MinPrioThresh=5\n",
      gap, account, user, parent, id, usage);
}

TEST_F(ReadAccounting, TresLimitsMergeAndMinusOneClearsOne) {
  const QosId normal{0};
  EXPECT_TRUE(set_qos_key(site, normal, "maxtrespu", "cpu=8,mem=1.5G"));
  EXPECT_TRUE(set_qos_key(site, normal, "MaxTRESPerUser", "cpu=-1,gres/gpu=2"));
  EXPECT_TRUE(set_qos_key(site, normal, "MaxJobs", "3"));
  const Limits& limits = site.qos[normal].limits;
  EXPECT_EQ(limits.find(kMaxTresPerUser, kCpuTres), std::nullopt);
  EXPECT_EQ(limits.find(kMaxTresPerUser, kMemoryTres), 1536);
  EXPECT_EQ(limits.find(kMaxTresPerUser, site.tres.add("gres/gpu")), 2);
  EXPECT_EQ(limits.find(kMaxJobsPerUser), 3);
  EXPECT_EQ(limit_name(kMaxJobsPerUser), "MaxJobsPU");
  EXPECT_FALSE(set_qos_key(site, normal, "UsageThreshold", "0.5"));
  EXPECT_TRUE(is_line_with(refusal([&] { set_qos_key(site, normal, "GrpTRES", "gpu=1"); }),
                           "such as cpu=4 or gres/gpu=2"));
}

TEST_F(ReadAccounting, QosTableGivesFlagsAndListsWhatIsNotModelled) {
  files.qos = write(
      "Name|Priority|GraceTime|Preempt|PreemptMode|Flags|UsageThres|UsageFactor|MaxWall\n"
      "High|9|00:02:00|normal|requeue|DenyOnLimit,NoDecay|0.1|2.000000|1-00:00:00\n"
      "normal|0|00:00:00||cluster||0.2|1.000000|\n");
  read_accounting(files, Need::kIfPresent, site, notify);
  EXPECT_EQ(qos("high").priority, 9);
  EXPECT_EQ(qos("high").usage_factor, 2);
  EXPECT_EQ(qos("high").grace_time, Duration{120});
  EXPECT_EQ(qos("high").limits.find(kMaxWall), 1440);
  EXPECT_EQ(qos("high").preempts, std::vector<std::string>{"normal"});
  EXPECT_TRUE(qos("high").deny_on_limit && qos("high").no_decay);
  ASSERT_EQ(site.unmodelled.size(), 2);
  EXPECT_EQ(site.unmodelled[0].name, "UsageThres");
  EXPECT_EQ(site.unmodelled[0].holder, "high");
  EXPECT_TRUE(is_line_with(site.unmodelled[0].detail, ":2: '0.1'"));
}

TEST_F(ReadAccounting, ChildrenKeepOnlyWhatTheyWouldNotInherit) {
  files.associations = write(
      "ID|ParentID|Account|User|Share|Priority|QOS|GrpJobs|MaxTRES\n"
      "9|4|lab|u1|parent|5|high,normal|2|cpu=4,node=1\n"
      "4|1|lab||3|5|high,normal|2|cpu=4,node=2\n"
      "1|0|root||1||normal||\n");
  read();
  EXPECT_EQ(site.associations.parent(user("u1")), account("lab"));
  EXPECT_EQ(site.associations.serial(user("u1")), 9);
  EXPECT_EQ(shares(user("u1")), kParentShares);
  const AssociationRules& own = rules(user("u1"));
  EXPECT_EQ(std::vector(own.limits.begin(), own.limits.end()),
            (std::vector<Limit>{{kGrpJobs, kCpuTres, 2}, {kMaxTres, kNodeTres, 1}}));
  EXPECT_EQ(own.priority, std::nullopt);
  set_association_key(site, account("lab"), "QOS-", "high");
  EXPECT_EQ(qos_names(user("u1")), "normal ");
}

TEST_F(ReadAccounting, ABrokenTreeGetsItsLineAndCause) {
  EXPECT_TRUE(is_line_with(table_refusal("c|a||b|1\nc|b||a|1\n"), "t:3: the tree has a cycle"));
  EXPECT_TRUE(is_line_with(table_refusal("c|a||z|1\n"), "t:3: the account 'a' lies under 'z'"));
  EXPECT_TRUE(is_line_with(table_refusal("c|z|u1||1\n"), "t:3: the user 'u1' in 'z' lies under"));
  EXPECT_TRUE(is_line_with(table_refusal("c|a||root|1\nc|A||root|2\n"),
                           "t:4: the account 'A' is on line 3"));
  EXPECT_TRUE(is_line_with(table_refusal("c|a||root|many\n"), "t:3: Share is 'many'"));
}

TEST_F(ReadAccounting, OfSeveralClustersTheSitesIsKept) {
  const std::string rows = "c|a||root|1\nd|root|||1\nd|a||root|8\n";
  EXPECT_TRUE(is_line_with(table_refusal(rows), "t:4: the file has the clusters 'c' and 'd'"));
  site.settings.push_back({"ClusterName", "d"});
  read();
  EXPECT_EQ(site.associations.size(), 2);
  EXPECT_EQ(shares(account("a")), 8);
}

TEST_F(ReadAccounting, ReadsADump) {
  files.dump = write(
      "# A comment's quote is harmless.\n"
      "QOS - 'high':Description='a: b':Priority=9\n"
      "Cluster - 'c':Fairshare=1:QOS='normal'\n"
      "Parent - 'root'\n"
      "Account - 'a-b':GrpTRES=cpu=2,gres/gpu:a100=1:MaxWall=1:00:00:Fairshare=2147483647\n"
      "Parent - 'a-b'\n"
      "User - 'u1':Partition='gpu':DefaultAccount='a-b':QOS='+high'\n");
  read();
  EXPECT_EQ(qos("high").priority, 9);
  EXPECT_EQ(shares(account("a-b")), kParentShares);
  EXPECT_EQ(rules(account("a-b")).limits.find(kGrpTres, site.tres.add("gres/gpu:a100")), 1);
  EXPECT_EQ(rules(account("a-b")).limits.find(kMaxWall), 60);
  EXPECT_EQ(site.associations.partition(user("u1")), "gpu");
  EXPECT_TRUE(rules(user("u1")).is_default);
  EXPECT_EQ(qos_names(user("u1")), "normal high ");
}

TEST_F(ReadAccounting, RunsSacctmgrCommands) {
  files.commands = write(
      "add QOS Name=high Priority=9  # for staff\n"
      "sacctmgr -i create account a,b,c Description=\"two words\" fairshare=5\n"
      "add user u1 DefaultAccount=b\n"
      "add user u1 account=a,c\n"
      "modify account where name=a set parent=b\n"
      "modify user set qos+=high where account=a\n"
      "remove account c\n"
      "list associations tree\n");
  read();
  EXPECT_EQ(site.associations.size(), 6);
  EXPECT_EQ(site.associations.parent(account("a")), account("b"));
  EXPECT_EQ(shares(account("b")), 5);
  EXPECT_TRUE(rules(user("u1", 0)).is_default);
  EXPECT_EQ(qos_names(user("u1", 0)), "normal ");
  EXPECT_EQ(qos_names(user("u1", 1)), "normal high ");

  files.commands = write("add account a\nadd user u1 account=a MaxJbos=3\n", "c");
  read();
  EXPECT_TRUE(is_line_with(notices.back(), "c:2: the key 'MaxJbos' is not known"));
}

TEST_F(ReadAccounting, AssocMgrAloneGivesTreeAndUsageInEitherLayout) {
  for (const char* gap : {" ", "\n    "}) {
    site = {};
    files.assoc_mgr = write(
        "Current Association Manager state\n\nUser Records\n\nUserName=u1(1) "
        "DefAccount=a\n\nAssociation Records\n\n" +
        manager_record("root", "", "", 1, 10.25, gap) +
        manager_record("a", "", "root(1)", 3, 10.25, gap) +
        manager_record("a", "u1(1001)", "", 8, 2.5, gap));
    read();
    const Usage& usage = site.usage[user("u1")];
    EXPECT_EQ(usage.raw, 2.5);
    EXPECT_EQ(usage.wall_minutes, 1.5);
    EXPECT_EQ(usage.tres_minutes, (TresAmounts{{kCpuTres, 29}}));
    EXPECT_EQ(usage.run_minutes, (TresAmounts{{site.tres.tracked().back(), 59}}));
    EXPECT_EQ(shares(user("u1")), 7);
    EXPECT_EQ(rules(user("u1")).limits.find(kGrpTresMins), 90);
    EXPECT_EQ(rules(user("u1")).limits.find(kMaxWall), std::nullopt);
    EXPECT_EQ(rules(kRootAssoc).limits.find(kMinPrioThreshold), 5);
    EXPECT_EQ(site.hidden.usage, "");
  }
}

TEST_F(ReadAccounting, QosRecordsCountJobsOnceAndGiveAccrueLimits) {
  site.partitions.emplace_back().qos = "part";
  std::string records = manager_record("root", "", "", 1, 0) + "QOS Records\n";
  for (const auto& [name, jobs] : {std::pair{"normal", 4}, {"high", 3}, {"part", 5}}) {
    records += fmt::format(
        "QOS={}(1) UsageRaw=8.500000 GrpSubmitJobs=N({}) Priority=0 Account Limits= "
        "a={{MaxJobsAccruePA=N(1) MaxTRESPA=cpu=N(2)}} b={{MaxJobsAccruePA=N(1) "
        "MaxTRESPA=cpu=N(2)}} "
        "User Limits= u1(1)={{MaxJobsAccruePU=6(1) MaxTRESPU=cpu=9(2)}}\n",
        name, jobs);
  }
  files.assoc_mgr = write(records);
  read();
  EXPECT_EQ(site.counted_jobs, 7);
  EXPECT_EQ(qos("high").usage.raw, 8.5);
  EXPECT_EQ(qos("high").limits.find(kMaxJobsAccruePerUser), 6);
  EXPECT_EQ(qos("high").limits.find(kMaxTresPerUser), 9);
}

TEST_F(ReadAccounting, RefusesACutOffRecord) {
  const std::string root = manager_record("root", "", "", 1, 0);
  files.assoc_mgr = write(root + root.substr(0, root.find(" MaxJobs")), "m");
  EXPECT_TRUE(is_line_with(refusal([&] { read(); }), "m:2: the record lacks some of its fields"));
}

TEST_F(ReadAccounting, PrivateDataLeavesASiteThatLoadsAndSaysSo) {
  files.assoc_mgr = write(manager_record("a", "u1(1001)", "", 8, 2.5), "assoc_mgr.txt");
  read();
  EXPECT_EQ(site.associations.parent(account("a")), kRootAssoc);
  EXPECT_EQ(site.usage[user("u1")].raw, 2.5);
  EXPECT_EQ(site.hidden.usage, "assoc_mgr.txt has no row for root");
}

TEST_F(ReadAccounting, UsageOfAnUnknownAssociationGetsANotice) {
  files.commands = write("add account a\n", "c");
  files.assoc_mgr =
      write(manager_record("root", "", "", 1, 9) + manager_record("a", "", "root", 3, 9) +
                manager_record("a", "u1", "", 4, 9),
            "m");
  read();
  EXPECT_EQ(site.usage[account("a")].raw, 9);
  ASSERT_EQ(notices.size(), 1);
  EXPECT_TRUE(is_line_with(notices[0], "m:3: the user 'u1' in 'a' matches no single association"));
}

TEST_F(ReadAccounting, SshareAloneKeepsCutNamesApartAndSeesMissingMembers) {
  files.sshare = write(
      "Account        User  RawShares  NormShares RawUsage    LevelFS\n"
      "---------- -------- ---------- ----------- -------- ----------\n"
      "root                              0.000000 6000000000000\n"
      " research+                   1    0.500000 6000000000000   0.500000\n"
      "  researc+       u1          1    1.000000 6000000000000   1.000000\n"
      " research+                   1    0.500000        0        inf\n"
      "  researc+       u2          1    0.250000        0 1.5085e+04\n",
      "saved");
  read();
  EXPECT_NE(site.associations.parent(user("u1")), site.associations.parent(user("u2")));
  EXPECT_EQ(site.usage[user("u1")].raw, 6e12);
  EXPECT_EQ(site.captured_shares.at(user("u2")).level_fairshare, 15085);
  EXPECT_EQ(site.hidden.usage, "saved lacks some members of 'research+'");
}

}  // namespace
}  // namespace fairwarp::testing
