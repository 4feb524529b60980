// The small readers that a site's files are read with, and how those files are found.

#include <zlib.h>

#include "host/formats/slurm/scontrol_records.hpp"
#include "host/formats/slurm/site_files.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/jobs/request.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/values/local_time.hpp"
#include "host/text/values/slurm_time.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using Names = std::vector<std::string>;

TEST(NodeOrder, ComparesNumbersAsNumbers) {
  const Names sorted{"b1", "n", "n01", "n02", "n1", "n2", "n2a", "n10", "r1n9", "r1n10", "r2n1"};
  for (std::size_t a = 0; a < sorted.size(); ++a) {
    for (std::size_t b = 0; b < sorted.size(); ++b) {
      EXPECT_EQ(node_name_precedes(sorted[a], sorted[b]), a < b) << sorted[a] << ' ' << sorted[b];
    }
  }
}

TEST(HostList, ExpandsEveryBracketGroup) {
  EXPECT_EQ(expand_host_list("r[1-2]n[09-10],login"),
            (Names{"r1n09", "r1n10", "r2n09", "r2n10", "login"}));
  EXPECT_EQ(expand_host_list("n[9-10,7]-ib"), (Names{"n9-ib", "n10-ib", "n7-ib"}));
  EXPECT_EQ(expand_host_list(""), Names{});
}

TEST(HostList, RefusesWhatIsMalformedOrHuge) {
  for (const char* text : {"n[1-", "n1]", "n[]", "n[3-1]", "n[a-b]"}) {
    EXPECT_TRUE(is_line_with(refusal([&] { expand_host_list(text); }), "is not a host list"));
  }
  EXPECT_TRUE(is_line_with(refusal([] { expand_host_list("n[1-99999999999]"); }), "more than"));
}

TEST(HostList, IsWrittenAsItIsRead) {
  Nodes nodes;
  nodes.names = {"c008", "c009", "c010", "c012", "gpu1", "login", "n9", "n10"};
  nodes.kind.resize(nodes.names.size());
  const char* const text = "c[008-010,012],gpu1,login,n[9-10]";
  EXPECT_EQ(format_host_list(nodes, read_host_list(text, nodes)), text);
  EXPECT_TRUE(is_line_with(refusal([&] { read_host_list("c011", nodes); }), "no node 'c011'"));
}

TEST(LocalTime, ReadsTheSpellingsOfOneMoment) {
  const LocalTime clock("Europe/Amsterdam");
  for (const char* text : {"1774785900", "2026-03-29T14:05:00", "2026-03-29 14:05",
                           "2026/03/29 14:05:00", "2026-03-29T12:05:00Z"}) {
    EXPECT_EQ(clock.parse(text), at_second(1774785900)) << text;
  }
  EXPECT_EQ(clock.format(at_second(1774785900)), "2026-03-29T14:05:00");
  EXPECT_EQ(clock.parse("2026-10-25T02:30:00"), clock.parse("2026-10-25T00:30:00Z"));
  for (const char* text : {"", "Unknown", "-5", "2026-02-30"})
    EXPECT_FALSE(clock.parse(text)) << text;
  EXPECT_TRUE(is_line_with(refusal([] { LocalTime("Mars/Base"); }), "no time zone 'Mars/Base'"));
}

TEST(SlurmValues, TakeUnits) {
  EXPECT_EQ(read_mebibytes("4000"), 4000U);
  EXPECT_EQ(read_mebibytes("562.50G"), 576'000U);
  EXPECT_EQ(read_mebibytes("1k"), 1U);
  EXPECT_EQ(read_amount("2K", kCpuTres), 2048U);
  EXPECT_EQ(write_mebibytes(128'000), "125G");
  EXPECT_EQ(read_time_limit("0:61"), Duration{120});
  EXPECT_EQ(read_time_limit("infinite"), kUnlimitedTime);
  TresCatalog catalog;
  const TresWeights weights = read_tres_weights("CPU=1.5, Mem=.25G,GRES/gpu=2", catalog);
  EXPECT_EQ(weights, (TresWeights{{kCpuTres, 1.5}, {kMemoryTres, 0.25 / 1024}, {TresId{8}, 2}}));
  EXPECT_EQ(catalog.name(TresId{8}), "gres/gpu");
}

TEST(SlurmValues, SayWhatTheyExpected) {
  EXPECT_TRUE(is_line_with(refusal([] { read_count("4294967296"); }), "from 0 to 4294967295"));
  EXPECT_TRUE(is_line_with(refusal([] { read_real("nan"); }), "not negative"));
  EXPECT_TRUE(is_line_with(refusal([] { read_mebibytes("1e30"); }), "at most"));
  EXPECT_TRUE(is_line_with(refusal([] { read_choice("c", {"x/a", "x/b"}); }), "one of x/a, x/b"));
  EXPECT_EQ(read_choice("B", {"x/a", "x/b"}), 1U);
}

TEST(SlurmDuration, IsShortenedAsSinfoDoes) {
  EXPECT_EQ(format_short_duration(Duration{0}), "0:00");
  EXPECT_EQ(format_short_duration(Duration{1800}), "30:00");
  EXPECT_EQ(format_short_duration(Duration{3601}), "1:00:01");
  EXPECT_EQ(format_short_duration(Duration{86'400}), "1-00:00:00");
}

using ScontrolRecords = InputFiles;

TEST_F(ScontrolRecords, SpanLinesAndKeepValuesWithSpaces) {
  const auto path = write(
      "$ scontrol show node\nNodeName=n1 OS=Linux 6.1 #1\r\n  Weight=2\n\n"
      "NodeName=n2 OS= Weight=x\n",
      "nodes");
  Names seen;
  const std::string message = refusal([&] {
    read_scontrol_records(path, {"NodeName"}, [&](const ScontrolRecord& record) {
      seen.emplace_back(record.find("OS").value_or("absent"));
      seen.push_back(std::to_string(record.get("Weight", read_count)));
    });
  });
  EXPECT_EQ(seen, (Names{"Linux 6.1 #1", "2", ""}));
  EXPECT_TRUE(is_line_with(message, "nodes:5: Weight is 'x': expected"));
}

TEST_F(ScontrolRecords, MayBeCutOffBeforeTheirFirstValue) {
  EXPECT_TRUE(split_scontrol_record("LicenseName").fields.empty());
  const ScontrolRecord record = split_scontrol_record("cut off Total=5");
  ASSERT_EQ(record.fields.size(), 1U);
  EXPECT_EQ(record.find("Total"), "5");
}

using FindSiteFiles = InputFiles;

TEST_F(FindSiteFiles, RecognisesALoneFileByContent) {
  const std::vector<std::pair<const char*, SiteFiles::Role>> samples{
      {"# ours\nClusterName = a\n", &SiteFiles::slurm_conf},
      {"NodeName=n1 CPUs=4\n", &SiteFiles::slurm_conf},
      {"NodeName=n1 Arch=x86_64\n  CPUAlloc=0 CPUTot=4\n", &SiteFiles::nodes},
      {"Configuration data as of 2026-01-01T00:00:00\nClusterName = a\n", &SiteFiles::config},
      {"JobId=1 JobName=a\n", &SiteFiles::jobs},
      {"Cluster - 'a':Fairshare=1\n", &SiteFiles::dump},
      {"$ sshare -a\nAccount   User  RawShares\n", &SiteFiles::sshare},
      {"\"Account\";\"User\";\"Share\"\n", &SiteFiles::associations},
      {"Name|Priority|UsageFactor\n", &SiteFiles::qos},
      {"JobID|Submit|Start|End\n", &SiteFiles::history}};
  for (const auto& [text, role] : samples) {
    const auto path = write(text, "saved");
    EXPECT_EQ(find_site_files(path).*role, path) << text;
  }
}

TEST_F(FindSiteFiles, PrefersUsualNamesAndThenTheWidestTable) {
  write("ClusterName=old\n", "a.conf");
  write("Account|RawShares\n", "b.txt");
  write("Account|User|RawShares\n", "c.txt");
  write("Account|User|Share\n", "d.txt");
  write("Cluster - 'a'\n", "sacctmgr-dump.cfg");
  write(std::string(4, '\0'), "picture.png");
  write("", "scontrol-reservation.txt");
  gzFile packed = gzopen((folder / "slurm.conf.gz").c_str(), "wb");
  gzputs(packed, "ClusterName=new\n");
  gzclose(packed);

  const SiteFiles files = find_site_files(folder);
  EXPECT_EQ(files.slurm_conf, folder / "slurm.conf.gz");
  EXPECT_EQ(files.sshare, folder / "c.txt");
  EXPECT_FALSE(files.associations);
  EXPECT_FALSE(files.reservations);
}

TEST_F(FindSiteFiles, TakesTheTopologyBesideALoneSlurmConf) {
  const auto topology = write("SwitchName=s Nodes=n1\n", "topology.conf");
  write("JobId=1\n", "scontrol-job.txt");
  const SiteFiles files = find_site_files(write("ClusterName=a\n", "slurm.conf"));
  EXPECT_EQ(files.topology_conf, topology);
  EXPECT_FALSE(files.jobs);
}

TEST_F(FindSiteFiles, RefusesWhatIsNoSite) {
  const auto notes = write("hello\n", "notes.txt");
  EXPECT_TRUE(is_line_with(refusal([&] { find_site_files(notes); }), "is neither a slurm.conf"));
  EXPECT_TRUE(is_line_with(refusal([&] { find_site_files(folder); }), "fairwarp capture"));
  EXPECT_TRUE(is_line_with(refusal([&] { find_site_files(folder / "x"); }), "cannot be opened"));
}

}  // namespace
}  // namespace fairwarp::testing
