#include "host/formats/slurm/queue/sbatch_options.hpp"

#include "host/formats/slurm/queue/sbatch_words.hpp"
#include "tests/host/formats/slurm/queue/small_site.hpp"

namespace fairwarp::testing {
namespace {

using namespace std::chrono_literals;

class SbatchOptions : public SmallSite {
 protected:
  SbatchJob submit(const std::string& line) {
    return read_sbatch_job(split_command_line(line), "u1", kMorning, site, notify);
  }
  Request asked(const std::string& line) {
    const SbatchJob job = submit(line);
    EXPECT_EQ(job.refusal, "") << line;
    return job.refusal.empty() ? site.requests[job.submission.request] : Request();
  }
  std::string mistake_in(const std::string& line) {
    return refusal([&] { submit(line); });
  }
};

TEST_F(SbatchOptions, SplitsALineAsAShellWould) {
  EXPECT_EQ(split_command_line(R"( -J "a b"'c' x\ y '' a#b # note)"),
            (std::vector<std::string>{"-J", "a bc", "x y", "", "a#b"}));
  EXPECT_TRUE(is_line_with(mistake_in("-J 'a"), "not closed"));
}

TEST_F(SbatchOptions, FillsInTheControllersDefaults) {
  const SbatchJob job = submit("--wrap 'sleep 1' -o out --mail-type=END");
  EXPECT_EQ(job.account, "physics");
  EXPECT_EQ(job.submission.assoc, u1);
  EXPECT_EQ(job.submission.details->name, "wrap");
  EXPECT_EQ(job.submission.time_limit, 48h);
  EXPECT_EQ(site.requests[job.submission.request], (Request{{PartitionId{0}}, {QosId{0}}}));
  EXPECT_TRUE(notices.empty());
  EXPECT_EQ(submit("-p accelerated").submission.time_limit, 30min);

  site.settings.push_back({"AccountingStorageEnforce", "qos,limits"});
  site.associations.edit_rules(physics).limits.set({LimitKind::kMaxWall, kCpuTres, 90});
  site.associations.edit_rules(physics).default_qos = high;
  const AssocId usual =
      site.associations.add_user("u2", site.associations.add_account("art", kRootAssoc));
  site.associations.edit_rules(usual).is_default = true;
  EXPECT_EQ(submit("").submission.time_limit, 90min);
  EXPECT_EQ(asked("").qos, std::vector{high});
  EXPECT_EQ(submit("--uid u2").account, "art");
}

TEST_F(SbatchOptions, TakesEveryFormOfAnOption) {
  for (const char* line : {"-N2", "-N 2", "--nodes=2", "--nodes 2", "-HN2", "-N5 -N2"}) {
    EXPECT_EQ(asked(line).min_nodes, 2U) << line;
  }
  EXPECT_TRUE(asked("--exclus").is_exclusive);
  EXPECT_EQ(submit("--nice").submission.details->nice, 100);
  EXPECT_EQ(submit("-t 0").submission.time_limit, kUnlimitedTime);
}

TEST_F(SbatchOptions, CountsNodesAndCpusAsSlurmDoes) {
  struct Case {
    const char* line;
    std::uint32_t min_nodes, max_nodes, cpus, min_cpus_per_node;
    bool prefers_max_nodes;
  };
  for (const Case& each :
       {Case{"-n14 --ntasks-per-node=4", 1, 14, 14, 4, false},
        Case{"-N2 --ntasks-per-node=4 -c2", 2, 2, 16, 8, false},
        Case{"-N2-4 -n3", 2, 3, 3, 1, true}, Case{"-N4 -n2 --mincpus=4", 2, 2, 2, 4, false},
        Case{"-w n[1-3]", 3, kUnlimitedCount, 3, 1, false},
        Case{"-G3 --gpus-per-task=1", 1, kUnlimitedCount, 3, 1, false},
        Case{"-N2 --gpus-per-node=2 --cpus-per-gpu=3", 2, 2, 2, 1, false}}) {
    const Request got = asked(each.line);
    EXPECT_EQ(std::tie(got.min_nodes, got.max_nodes, got.cpus, got.min_cpus_per_node),
              std::tie(each.min_nodes, each.max_nodes, each.cpus, each.min_cpus_per_node))
        << each.line;
    EXPECT_EQ(got.prefers_max_nodes, each.prefers_max_nodes) << each.line;
  }
  EXPECT_EQ(asked("-N1 -w n[1-3]").excluded_nodes, (NodeList{{NodeId{3}, 5}}));
}

TEST_F(SbatchOptions, ReadsResources) {
  const Request request = asked("--gres=gpu:a100:2 --mem-per-gpu=4G -L matlab:5 -C '[fast|ib]'");
  EXPECT_EQ(request.gres_per_node, (TresAmounts{{a100, 2}}));
  EXPECT_EQ(request.memory_per_gpu, 4096U);
  EXPECT_EQ(request.licenses[matlab], 5U);
  EXPECT_EQ(asked("-G a100:6").gres_per_job, (TresAmounts{{a100, 6}}));
  EXPECT_EQ(asked("--mem=0").memory, (Memory{Memory::Per::kNode, 0}));
}

TEST_F(SbatchOptions, ReadsWhenAJobMayBegin) {
  for (const auto& [text, delay] :
       std::initializer_list<std::pair<std::string, Duration>>{{"now+90", 90s},
                                                               {"now+2hours", 2h},
                                                               {"16:30", 390min},
                                                               {"4pm", 6h},
                                                               {"09:00", 23h},
                                                               {"tomorrow", 14h},
                                                               {"noon", 2h},
                                                               {"2026-03-04T10:00", 48h},
                                                               {"2020-01-01", 0s}}) {
    EXPECT_EQ(submit("-b " + text).submission.begin, kMorning + delay) << text;
  }
  const Submission job = submit("-d afterok:4:5,6 -a 0-4:2%1").submission;
  EXPECT_EQ(job.details->dependencies.size(), 3U);
  EXPECT_EQ(job.tasks, (std::vector<std::uint32_t>{0, 2, 4}));
}

TEST_F(SbatchOptions, ReadsAScriptUpToItsFirstCommandAndBelowTheCommandLine) {
  const std::string script = write(
      "#!/bin/sh\r\n#SBATCH -N 2 -t 5 # five\r\n\r\n##SBATCH -c 8\r\n"
      "#SBATCH --mem=1G\r\nhostname\r\n#SBATCH --exclusive\r\n",
      "job.sh");
  const std::string line = "-N3 --mem-per-cpu=10 " + script + " -n 9";
  const Request request = asked(line);
  EXPECT_EQ(request.cpus, 3U);
  EXPECT_EQ(request.memory, (Memory{Memory::Per::kCpu, 10}));
  EXPECT_FALSE(request.is_exclusive);
  EXPECT_EQ(submit(line).submission.time_limit, 5min);
  EXPECT_EQ(submit(line).submission.details->name, "job.sh");
  EXPECT_TRUE(is_line_with(mistake_in(write("#!/bin/sh\n#SBATCH --tiem=5\n", "job.sh")),
                           "job.sh:2: sbatch has no option"));
}

TEST_F(SbatchOptions, RefusesInSlurmsWords) {
  site.associations.edit_rules(physics).qos = {QosId{0}};
  for (const auto& [line, words] : std::initializer_list<std::pair<const char*, const char*>>{
           {"-p x", "Invalid partition name"},
           {"-A x", "Invalid account"},
           {"--uid=u9", "Invalid account"},
           {"-q x", "Invalid qos"},
           {"-q high", "Invalid qos"},
           {"--reservation=x", "reservation is invalid"},
           {"--gres=fpga", "Invalid generic"},
           {"-L matlab:6", "Invalid license"},
           {"-x n9", "Invalid node name"},
           {"-C slow", "Invalid feature"},
           {"-t5 --time-min=9", "Invalid time-min"}}) {
    EXPECT_TRUE(is_line_with(submit(line).refusal, words)) << line;
  }
  site.partitions[PartitionId{0}].is_default = false;
  EXPECT_EQ(submit("").refusal, "No partition specified or system default partition");
}

TEST_F(SbatchOptions, ExplainsMistakesAndWhatIsNotModelled) {
  EXPECT_TRUE(is_line_with(mistake_in("--partiton=x"), "try --partition"));
  EXPECT_TRUE(is_line_with(mistake_in("--mem-per=1"), "--mem-per-cpu or --mem-per-gpu"));
  EXPECT_TRUE(is_line_with(mistake_in("-t"), "--time needs a value"));
  EXPECT_TRUE(is_line_with(mistake_in("-N 4-2"), "--nodes is"));
  EXPECT_TRUE(is_line_with(mistake_in("-n 2000000000 -c 2"), "at most"));
  EXPECT_TRUE(is_line_with(mistake_in("--mem=1 --mem-per-cpu=1"), "keep one"));
  EXPECT_FALSE(asked("--exclusive=mcs --reboot").is_exclusive);
  ASSERT_EQ(notices.size(), 2U);
  EXPECT_TRUE(is_line_with(notices[1], "--reboot is not modelled"));
}

}  // namespace
}  // namespace fairwarp::testing
