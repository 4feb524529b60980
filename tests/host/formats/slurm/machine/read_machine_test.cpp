#include "host/formats/slurm/machine/read_machine.hpp"

#include "host/formats/slurm/machine/partition_keys.hpp"
#include "host/text/values/host_list.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

constexpr const char* kFourNodes = "NodeName=n[1-4] CPUs=8\nPartitionName=p Nodes=ALL\n";

class ReadMachine : public InputFiles {
 protected:
  void read(Need need = Need::kRequired) {
    site = {};
    notices.clear();
    read_machine(find_site_files(folder), need, site, notify);
  }

  void read_conf(const std::string& text, Need need = Need::kRequired) {
    write(text, "slurm.conf");
    read(need);
  }

  NodeKind kind_from(const std::string& keys) {
    read_conf("NodeName=n1 " + keys, Need::kIfPresent);
    return site.nodes.kind_of(NodeId{0});
  }

  ::testing::AssertionResult refuses(const std::string& conf, std::string_view part) {
    return is_line_with(refusal([&] { read_conf(conf); }), part);
  }

  ::testing::AssertionResult gave_only(std::string_view part) const {
    if (notices.size() == 1) return is_line_with(notices.front(), part);
    return ::testing::AssertionFailure() << ::testing::PrintToString(notices);
  }

  std::string hosts(const NodeList& nodes) const { return format_host_list(site.nodes, nodes); }
  Partition& partition(std::uint32_t place) { return site.partitions.at(place); }
  TresId tres(std::string_view name) { return site.tres.add(name); }

  Site site;
};

TEST_F(ReadMachine, TakesSettingsHoweverTheyAreTyped) {
  read_conf(
      "\xEF\xBB\xBF clustername = a  PriorityMaxAge= 7-0# a week\r\n"
      "SchedulerParameters==defer,\\ # more\nbf_window=60\n"
      "Prolog=\"a b\" Epilog=c\\#d AuthInfo=\"a\",\"b\"\n"
      "AccountingStorageTRES=gres/GPU\n",
      Need::kIfPresent);
  EXPECT_EQ(site.setting("ClusterName"), "a");
  EXPECT_EQ(site.setting("PriorityMaxAge"), "7-0");
  EXPECT_EQ(site.setting("SchedulerParameters"), "defer,bf_window=60");
  EXPECT_EQ(site.setting("Prolog"), "a b");
  EXPECT_EQ(site.setting("Epilog"), "c#d");
  EXPECT_EQ(site.setting("AuthInfo"), "\"a\",\"b\"");
  EXPECT_EQ(site.settings[2].origin.text(), (folder / "slurm.conf:2").string());
  EXPECT_EQ(site.tres.name(site.tres.tracked().back()), "gres/gpu");
}

TEST_F(ReadMachine, FindsIncludesThatWereCarriedAway) {
  std::filesystem::create_directory(folder / "nodes.d");
  write("NodeName=b1\n", "nodes.d/b.conf");
  write("NodeName=a1\n", "nodes.d/a.conf");
  write("", "nodes.d/empty.conf");
  write("PartitionName=p Nodes=ALL\n", "lab-parts.conf");
  read_conf("ClusterName=Lab\ninclude /far/away/nodes.d/*.conf\nInclude /far/%c-parts.conf\n");
  EXPECT_EQ(hosts(partition(0).nodes), "a1,b1");
  EXPECT_TRUE(
      refuses("Include gone.conf", "slurm.conf:1: the included file 'gone.conf' is missing"));
  write("\nInclude slurm.conf\n", "back.conf");
  EXPECT_TRUE(refuses("Include back.conf", "slurm.conf includes itself"));
}

TEST_F(ReadMachine, CountsCpusAsSlurmDoes) {
  struct Case {
    const char* keys;
    std::array<std::uint32_t, 3> in_node_core_and_socket;
  };
  for (const auto& [keys, expected] : {
           Case{"", {1, 1, 1}},
           Case{"CPUs=8", {8, 1, 1}},
           Case{"CPUs=8 CoresPerSocket=2", {8, 1, 2}},
           Case{"CPUs=8 Sockets=2", {2, 1, 1}},
           Case{"CPUs=36 Sockets=2 CoresPerSocket=18 ThreadsPerCore=2", {36, 1, 18}},
           Case{"CPUs=96 Sockets=2 CoresPerSocket=24 ThreadsPerCore=2 Procs=48", {96, 2, 48}},
           Case{"Boards=2 SocketsPerBoard=2 CoresPerSocket=4", {16, 1, 4}},
           Case{"Boards=2 Sockets=4 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=2", {28, 2, 8}},
           Case{"Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CpuSpecList=0-1,3", {12, 2, 8}},
       }) {
    const NodeKind kind = kind_from(keys);
    EXPECT_EQ((std::array{kind.cpus, kind.cpus_per_core, kind.cpus_per_socket}), expected) << keys;
  }
  kind_from("Procs=24 Sockets=2 CoresPerSocket=5");
  EXPECT_TRUE(
      gave_only("CPUs=24 does not match the sockets, cores and threads, so Slurm takes 10"));
  EXPECT_EQ(kind_from("RealMemory=1000 MemSpecLimit=100").memory, 900U);
}

TEST_F(ReadMachine, ReadsGenericResources) {
  const NodeKind kind =
      kind_from("CPUs=4 Gres=gpu:A100:2(S:0,1),gpu:2080ti,bw:4K,disk:no_consume:1,fpga:0");
  EXPECT_EQ(kind.gres, (TresAmounts{{tres("gres/gpu:a100"), 2},
                                    {tres("gres/gpu:2080ti"), 1},
                                    {tres("gres/bw"), 4096},
                                    {tres("gres/disk"), 4}}));
}

TEST_F(ReadMachine, TakesTypesFromGresConf) {
  write(
      "AutoDetect=off\nNodeName=g[1,9] Name=gpu Type=a File=/dev/g[0-2]\n"
      "NodeName=g1 Name=gpu Type=b Count=1\n",
      "gres.conf");
  read_conf("NodeName=g[1-2] Gres=gpu:4", Need::kIfPresent);
  ASSERT_EQ(site.nodes.kinds.size(), 2U);
  EXPECT_EQ(site.nodes.kind_of(NodeId{0}).gres,
            (TresAmounts{{tres("gres/gpu:a"), 3}, {tres("gres/gpu:b"), 1}}));
  EXPECT_EQ(site.nodes.kind_of(NodeId{1}).gres, (TresAmounts{{tres("gres/gpu"), 4}}));
}

TEST_F(ReadMachine, AppliesDefaultsAndNodeSets) {
  read_conf(
      "PartitionName=DEFAULT MaxTime=1-0 DefMemPerCPU=100\n"
      "PartitionName=a Nodes=fat,n2 Default=YES Priority=7 PriorityTier=3\n"
      "partitionname=b nodes=ALL default=yes DefMemPerNode=5 AllowAccounts=X,y MaxNodes=1k\n"
      "NodeSet=fat Feature=big Nodes=n1\n"
      "NodeName=DEFAULT CPUs=4 Weight=9\nNodeName=n[10,1-2] State=DRAIN\n"
      "NodeName=DEFAULT RealMemory=64\nNodeName=m1 Feature=ib,big\nDownNodes=n10 Reason=\"a b\"\n");
  EXPECT_EQ(hosts(partition(0).nodes), "m1,n[1-2]");
  EXPECT_EQ(hosts(partition(1).nodes), "m1,n[1-2,10]");
  const NodeKind& kind = site.nodes.kind_of(NodeId{0});
  EXPECT_EQ(std::tuple(kind.cpus, kind.memory, kind.weight), std::tuple(4U, 64U, 9U));
  EXPECT_EQ(kind.features, (std::vector<std::string>{"big", "ib"}));
  using enum NodeState;
  EXPECT_EQ(site.nodes.state, (std::vector{kUp, kDrained, kDrained, kDown}));
  EXPECT_FALSE(partition(0).is_default);
  EXPECT_TRUE(partition(1).is_default);
  EXPECT_EQ(partition(0).tier, 7U);
  EXPECT_EQ(partition(0).default_memory, (Memory{Memory::Per::kCpu, 100}));
  EXPECT_EQ(partition(1).default_memory, (Memory{Memory::Per::kNode, 5}));
  EXPECT_EQ(partition(1).max_time, std::chrono::days{1});
  EXPECT_EQ(partition(1).max_nodes, 1024U);
  EXPECT_EQ(partition(1).accounts.allowed, (std::vector<std::string>{"x", "y"}));
  EXPECT_TRUE(site.settings.empty());
  EXPECT_TRUE(notices.empty());
}

TEST_F(ReadMachine, ListsWhatItDoesNotModelForEachPartition) {
  read_conf(
      "NodeName=n1\nPartitionName=DEFAULT RootOnly=YES AllocNodes=x\nPartitionName=a\n"
      "PartitionName=b RootOnly=NO\n");
  ASSERT_EQ(site.unmodelled.size(), 1);
  EXPECT_EQ(site.unmodelled[0].name, "RootOnly");
  EXPECT_EQ(site.unmodelled[0].holder, "a");
  read_conf("NodeName=n1\nPartitionName=a MaxTme=5\n");
  EXPECT_TRUE(gave_only("did you mean MaxTime?"));
  kind_from("Gres=gpu:1,shard:a:4,shard:b:4");
  kind_from("Gres=gpu:65,shard:130");
  EXPECT_TRUE(gave_only("gres/shard is counted apart"));
}

TEST_F(ReadMachine, SetsOnePartitionKey) {
  read_conf(std::string(kFourNodes) + "NodeSet=low Nodes=n[1-2]\nPartitionName=q Default=YES\n");
  EXPECT_TRUE(set_partition_key(site, partition(0), "nodes", "low"));
  EXPECT_TRUE(set_partition_key(site, partition(0), "Default", "yes"));
  EXPECT_FALSE(set_partition_key(site, partition(0), "RootOnly", "yes"));
  EXPECT_EQ(hosts(partition(0).nodes), "n[1-2]");
  EXPECT_FALSE(partition(1).is_default);
}

TEST_F(ReadMachine, NamesTheLineAndTheCause) {
  EXPECT_TRUE(refuses("\nNodeName=n1 CPUs=many", "slurm.conf:2: CPUs is 'many': expected a whole"));
  EXPECT_TRUE(refuses("NodeName=n1 Feature=a, b", ":1: expected Key=Value, but found 'b'"));
  EXPECT_TRUE(refuses("NodeName=n1 Reason=\"a", ":1: the quote in"));
  EXPECT_TRUE(refuses("NodeName=n1 State=SLEEPY", ":1: State is 'SLEEPY': expected a state"));
  EXPECT_TRUE(refuses("NodeName=n[1-2]\nNodeName=n2", ":2: NodeName is 'n2': the node 'n2' is"));
  EXPECT_TRUE(refuses("NodeName=n1 CoreSpecCount=1", "leaves no CPU"));
  EXPECT_TRUE(
      refuses("NodeName=n1 Boards=65535 SocketsPerBoard=65535 CoresPerSocket=65535 "
              "ThreadsPerCore=65535",
              "Slurm allows 65535"));
  EXPECT_TRUE(refuses("NodeName=n1\nPartitionName=p Nodes=n2", ":2: Nodes is 'n2': there is no"));
  EXPECT_TRUE(refuses("NodeName=n1\nPartitionName=p\nPartitionName=p", ":3: the partition 'p' is"));
  EXPECT_TRUE(refuses("Licenses=a:b", ":1: Licenses is 'a:b': expected"));
  EXPECT_TRUE(refuses("ClusterName=a", "scontrol -a -o show node > scontrol-node.txt"));
  EXPECT_TRUE(refuses("NodeName=n1", "scontrol -a -o show partition > scontrol-partition.txt"));
}

TEST_F(ReadMachine, SkipsTheMachineButNotATemplate) {
  read_conf("NodeName=n[ broken\nInclude gone.conf\nPriorityWeightAge=5\n", Need::kSkip);
  EXPECT_EQ(site.setting("PriorityWeightAge"), "5");
  EXPECT_TRUE(gave_only("'gone.conf' is missing"));
  EXPECT_TRUE(is_line_with(refusal([&] { read_conf("\nNodeName={{ n }}", Need::kSkip); }),
                           "slurm.conf:2: '{{ n }}' is part of a template"));
}

TEST_F(ReadMachine, BuildsTheSwitchTree) {
  const std::string conf = std::string(kFourNodes) + "TopologyPlugin=topology/tree\n";
  write("SwitchName=top Switches=s[0-1]\nSwitchName=s0 Nodes=n[1-2]\nSwitchName=s1 Nodes=n[4-6]\n",
        "topology.conf");
  read_conf(conf);
  ASSERT_EQ(site.topologies.at(0).switches.size(), 3U);
  EXPECT_EQ(site.topologies.at(0).switches[0].children, (std::vector<std::uint32_t>{1, 2}));
  EXPECT_EQ(hosts(site.topologies.at(0).switches[0].nodes), "n[1-2,4]");
  EXPECT_TRUE(gave_only("such as 'n5', are left out"));

  write("SwitchName=a Switches=b\nSwitchName=b Switches=a\n", "topology.conf");
  EXPECT_TRUE(refuses(conf, "topology.conf:1: the switches under 'a' form a loop"));
  read_conf(kFourNodes);
  EXPECT_TRUE(site.topologies.empty());
}

TEST_F(ReadMachine, TakesLiveStatesFromScontrol) {
  write(
      "NodeName=n1 State=MIXED+DRAIN CPUAlloc=2 AllocMem=7 "
      "AllocTRES=cpu=2,gres/gpu=3,gres/gpu:b=1\n"
      "NodeName=n2 State=IDLE+CLOUD+POWERED_DOWN+NOT_RESPONDING\n"
      "NodeName=n3 State=IDLE*\nNodeName=n4 State=DOWN+DRAIN Reason=was State=IDLE\n"
      "NodeName=x1 State=IDLE+DYNAMIC_NORM CPUTot=2 RealMemory=9\nNodeName=y1 State=IDLE CPUTot=1 "
      "RealMemory=1\n",
      "scontrol-node.txt");
  write("PartitionName=p State=DRAIN MaxTime=5\n", "scontrol-partition.txt");
  read_conf("NodeName=n[1-4] CPUs=8 Gres=gpu:a:2,gpu:b:2 State=DOWN\nPartitionName=p Nodes=ALL\n");
  using enum NodeState;
  EXPECT_EQ(site.nodes.state, (std::vector{kDrained, kUp, kFailing, kDown, kUp}));
  EXPECT_EQ(hosts(partition(0).nodes), "n[1-4],x1");
  EXPECT_EQ(site.allocated.at(0).cpus, 2U);
  EXPECT_EQ(site.allocated.at(0).memory, 7U);
  EXPECT_EQ(site.allocated.at(0).gres,
            (TresAmounts{{tres("gres/gpu:a"), 2}, {tres("gres/gpu:b"), 1}}));
  EXPECT_EQ(partition(0).state, PartitionState::kUp);
  EXPECT_EQ(partition(0).max_time, kUnlimitedTime);
  ASSERT_EQ(notices.size(), 2);
  EXPECT_TRUE(is_line_with(notices[0], "such as 'y1', are left out"));
  EXPECT_TRUE(
      is_line_with(notices[1], "State=DRAIN MaxTime=5, unlike in slurm.conf; a replay follows"));
}

TEST_F(ReadMachine, NeedsNoSlurmConf) {
  write(
      "Configuration data as of 1970-01-02T00:00:00\nKillWait    = 30 sec\nLicenses = a:2,b\n"
      "MaxMemPerNode = UNLIMITED\nPreemptType = (null)\nSLURM_VERSION = 23.02.2\n\n"
      "Cgroup Support Configuration:\nConstrainCores = yes\n",
      "scontrol-config.txt");
  write(
      "NodeName=n1 CoresPerSocket=4\n  CPUAlloc=0 CPUTot=16\n  AvailableFeatures=(null)\n"
      "  Gres=(null)\n  RealMemory=100 Sockets=2 Boards=2\n  State=IDLE ThreadsPerCore=2\n",
      "scontrol-node.txt");
  write(
      "PartitionName=p AllowQos=ALL Default=YES QoS=N/A DefaultTime=NONE Exclusive=NODE Nodes=n1 "
      "OverSubscribe=NO PreemptMode=OFF State=UP TotalNodes=1 DefMemPerNode=UNLIMITED\n",
      "scontrol-partition.txt");
  write("LicenseName=c@db\n  Total=5 Used=1\n", "scontrol-license.txt");
  read();
  EXPECT_EQ(site.version, "23.02.2");
  EXPECT_EQ(site.captured_at, at_second(86'400));
  EXPECT_EQ(site.settings.size(), 2U);
  EXPECT_EQ(site.setting("KillWait"), "30");
  EXPECT_EQ(
      site.licenses,
      (TresAmounts{{tres("license/a"), 2}, {tres("license/b"), 1}, {tres("license/c@db"), 5}}));
  const NodeKind& kind = site.nodes.kind_of(NodeId{0});
  EXPECT_EQ(
      std::tuple(kind.cpus, kind.sockets, kind.cpus_per_core, kind.cpus_per_socket, kind.memory),
      std::tuple(16U, 2U, 2U, 8U, 100U));
  EXPECT_TRUE(partition(0).is_exclusive);
  EXPECT_EQ(partition(0).qos, "");
  EXPECT_EQ(partition(0).preempt_mode, "");
  EXPECT_EQ(partition(0).default_time, std::nullopt);
  EXPECT_EQ(partition(0).default_memory, Memory{});
  EXPECT_TRUE(notices.empty());
}

TEST_F(ReadMachine, ReadsReservationsInTheSitesTimeZone) {
  write(R"({"timezone": "Asia/Tokyo"})", "capture.json");
  write(
      "ReservationName=r StartTime=1970-01-01T10:00:00 EndTime=1970-01-01T11:00:00\n"
      "  Nodes=n[2-3] Flags=FLEX,DAILY,SPEC_NODES TRES=cpu=16\n"
      "  Users=u1,u2 Groups=(null) Accounts=-Physics Licenses=a:1\n",
      "scontrol-reservation.txt");
  read_conf(kFourNodes);
  const Reservation& reservation = site.reservations.at(0);
  EXPECT_EQ(reservation.during, (Interval{at_second(3600), at_second(7200)}));
  EXPECT_EQ(hosts(reservation.nodes), "n[2-3]");
  EXPECT_EQ(reservation.users, (std::vector<std::string>{"u1", "u2"}));
  EXPECT_EQ(reservation.accounts, std::vector<std::string>{"-physics"});
  EXPECT_EQ(reservation.period, std::chrono::days{1});
  EXPECT_TRUE(reservation.is_flexible);
  EXPECT_EQ(site.unmodelled.at(0).name, "a reservation's Licenses");
}

TEST_F(ReadMachine, ReadsCaptureJson) {
  const auto read_json = [&](const char* text) {
    write(text, "capture.json");
    return refusal([&] { read(Need::kSkip); });
  };
  read_json(R"({"slurm": "slurm-wlm 22.05.8", "capture_begin": 100.9999999, "user": "u1",
                "last_priority_calculation": 60, "format_version": 1, "timezone": null})");
  EXPECT_EQ(site.version, "22.05.8");
  EXPECT_EQ(site.captured_at, at_second(100));
  EXPECT_EQ(site.last_priority_pass, at_second(60));
  EXPECT_EQ(site.captured_by, "u1");
  EXPECT_FALSE(site.has_settings);
  EXPECT_TRUE(is_line_with(read_json(R"({"format_version": 2})"), "reads only format 1"));
  EXPECT_TRUE(is_line_with(read_json(R"({"capture_begin": 1e99})"), "expected epoch seconds"));
  EXPECT_TRUE(is_line_with(read_json(R"({"timezone": "Mars"})"), "no time zone 'Mars'"));
  EXPECT_TRUE(is_line_with(read_json("{\n\"a\": x}"), "capture.json:2: this is not valid JSON"));
}

}  // namespace
}  // namespace fairwarp::testing
