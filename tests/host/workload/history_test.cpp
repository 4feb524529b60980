#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "host/formats/slurm/read_site.hpp"
#include "host/workload/load_workload.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using Counts = std::map<std::string, std::uint64_t>;
using Lines = std::vector<std::string>;

constexpr std::string_view kSmallConf = R"(ClusterName=small
SelectType=select/cons_tres
GresTypes=gpu
NodeName=n[1-4] CPUs=8 RealMemory=16000 Features=old
NodeName=g1 CPUs=8 RealMemory=16000 Gres=gpu:a100:2 Features=new State=DRAIN
PartitionName=main Nodes=ALL Default=YES MaxTime=2:00:00 DefaultTime=30
PartitionName=debug Nodes=n1
)";

class Histories : public InputFiles {
 protected:
  Workload replay(const Lines& texts, const HistoryOptions& options = {}, Site site = {},
                  const MachineRequest& machine = {}) {
    std::vector<std::filesystem::path> files;
    for (const std::string& text : texts) {
      files.push_back(write(text, fmt::format("history{}", files.size() + 1)));
    }
    Workload workload = load_workload(files, machine, notify, options, std::move(site));
    std::uint64_t accounted = workload.jobs.size();
    for (const auto& [reason, count] : workload.skipped) accounted += count;
    EXPECT_EQ(workload.records, accounted);
    return workload;
  }

  Site small_site(std::string_view more_settings = "") {
    write(fmt::format("{}{}", kSmallConf, more_settings), "slurm.conf");
    write("add qos high\nadd account physics QOS=normal\nadd user ann Account=physics\n",
          "sacctmgr-commands.txt");
    return read_site(find_site_files(folder), {Need::kRequired, Need::kRequired}, notify);
  }

  bool has_notice(std::string_view part) const {
    return std::ranges::any_of(notices, [&](const auto& each) { return is_line_with(each, part); });
  }
};

/// Such as `7_2 ann@physics submit=100 run=60/120 procs=4 COMPLETED`.
Lines shown_jobs(const Workload& workload) {
  Lines lines;
  const AssociationTree& tree = workload.site.associations;
  for (std::size_t i = 0; i < workload.jobs.size(); ++i) {
    const Submission job = workload.jobs.submission(id_at<JobId>(i));
    const WorkloadFacts facts = workload.jobs.facts(id_at<JobId>(i));
    lines.push_back(fmt::format("{}{} {}@{} submit={} run={}/{} procs={} {}", job.number,
                                job.tasks.empty() ? "" : fmt::format("_{}", job.tasks.front()),
                                tree.name(job.assoc), tree.account_of(job.assoc),
                                epoch_seconds(job.submit) % 86'400, facts.run_time.count(),
                                job.time_limit.count(), facts.procs, ending_name(facts.ending)));
  }
  return lines;
}

const Request& request_at(const Workload& workload, std::size_t row) {
  return workload.site.requests[workload.jobs.request[id_at<JobId>(row)]];
}

std::string with_delimiter(std::string_view text, std::string_view delimiter) {
  std::string changed;
  for (const char letter : text)
    changed += letter == '|' ? delimiter : std::string_view(&letter, 1);
  return changed;
}

TEST_F(Histories, EveryFormOfOneHistoryGivesTheSameJobs) {
  const std::string header = "JobID|User|Account|Submit|Start|End|Timelimit|ReqTRES|State\n";
  const std::string rows =
      "7_2|ann|physics|2026-01-05T00:01:40|2026-01-05T00:02:00|2026-01-05T00:03:00|00:02:00|"
      "cpu=4,node=1|CANCELLED by 5\n"
      "7_2.batch||physics|2026-01-05T00:02:00|2026-01-05T00:02:00|2026-01-05T00:03:00|||FAILED\n";
  const auto json = [](std::string_view limit, std::string_view task, std::string_view state) {
    return fmt::format(
        R"({{"meta": {{}}, "jobs": [{{"job_id": 9, "array": {{"job_id": 7, "task_id": {}}},
        "user": "ann", "account": "physics", "state": {{"current": {}}}, "steps": [{{}}],
        "time": {{"submission": 1767571300, "eligible": 1767571300, "start": 1767571320,
                  "end": 1767571380, "elapsed": 60, "limit": {}}},
        "tres": {{"requested": [{{"type": "cpu", "name": null, "count": 4}}]}}}}]}})",
        task, state, limit);
  };
  const Lines fields{"JobID", "User",      "Account", "Submit", "Start",
                     "End",   "Timelimit", "ReqTRES", "State"};
  const std::vector<std::pair<std::string, HistoryOptions>> forms{
      {header + rows, {}},
      {"$ sacct -P -o JobID,Submit,Start\n\n" + header + "# a note\n" + rows + header, {}},
      {with_delimiter(header + rows, "|#"), {}},
      {with_delimiter(header + rows, "\t"), {}},
      {with_delimiter(header + rows, ","), {}},
      {with_delimiter(header + rows, "^"), {}},
      {rows, {.fields = fields}},
      {with_delimiter(rows, "~|~"), {.fields = fields}},
      {"JobID|User|Account|Submit|Wait|RunTime|TimelimitRaw|NCPUS|State|\n"
       "7_2|ann|physics|1767571300|20|60|2|4|CA|\n7_2.0|||||||||\n",
       {}},
      {"id,user,account,submit_time,start_time,run_time,wall,cores,state\n"
       "\"7_2\",ann,physics,2026-01-05 00:01:40,2026-01-05 00:02:00,60.0,120.0,4,cancelled\n"
       "7_2.0,,,,,,,,\n",
       {.columns = {"id=JobID", "wall=TimelimitSeconds", "cores=NCPUS"}}},
      {"JobID     User    Account              Submit    Elapsed  Timelimit  NCPUS      State \n"
       "-------- ----- ---------- ------------------- ---------- ---------- ------ ---------- \n"
       "7_2        ann    physics 2026-01-05T00:01:40   00:01:00   00:02:00      4 CANCELLED+ \n"
       "7_2.bat+          physics 2026-01-05T00:02:00   00:01:00                 4     FAILED \n",
       {}},
      {json("2", "2", R"("CANCELLED")"), {}},
      {json(R"({"set": true, "number": 2})", R"({"set": true, "number": 2})", R"(["CANCELLED"])"),
       {}}};
  for (const auto& [text, options] : forms) {
    SCOPED_TRACE(text);
    const Workload workload = replay({text}, options, small_site());
    EXPECT_EQ(shown_jobs(workload),
              Lines{"7_2 ann@physics submit=100 run=60/120 procs=4 CANCELLED"});
    EXPECT_EQ(workload.skipped, (Counts{{"step", 1}}));
  }
}

TEST_F(Histories, BarsAndLineEndsInsideValuesNeverShiftAColumn) {
  std::minstd_rand random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases each time
  const auto wild = [&](std::string text) {
    const std::array<std::string_view, 5> pieces{"|x", " | y", "\nz", "|\"q", " w"};
    for (auto left = random() % 4; left > 0; --left) text += pieces[random() % pieces.size()];
    return text;
  };
  std::string text =
      "JobID|JobName|Submit|User|SubmitLine|Start|Elapsed|Constraints|NCPUS|Comment\n";
  Lines expected;
  for (int job = 1; job <= 200; ++job) {
    text += fmt::format("{0}|{1}|{2}|ann|{3}|{2}|{0}|{4}|2|{5}\n", job, wild("name"),
                        1'767'571'200 + job, wild("sbatch run.sh"), job % 2 == 0 ? "old|new" : "",
                        job % 5 == 0 ? "note\nmore | text" : "");
    expected.push_back(
        fmt::format("{0} ann@physics submit={0} run={0}/1800 procs=2 COMPLETED", job));
  }
  const Workload workload = replay({text}, {}, small_site());
  EXPECT_EQ(shown_jobs(workload), expected);
  EXPECT_EQ(request_at(workload, 1).features, "old|new");
}

TEST_F(Histories, ARowThatIsCutOffOrAmbiguousIsCountedAndNamed) {
  const Workload workload = replay({"JobID|Submit|Elapsed|NCPUS|JobName|User|Comment\n"
                                    "1|1767571200|5|1|a|b|ann|c\n2|1767571200|5\n"
                                    "3|1767571200|5|1|a|ann|\n"},
                                   {}, small_site());
  EXPECT_EQ(workload.jobs.size(), 1);
  EXPECT_EQ(workload.skipped, (Counts{{"unreadable", 2}}));
  EXPECT_TRUE(has_notice("history1:2: a row has 8 cells for 7 columns"));
}

TEST_F(Histories, EachFateOfAJobIsReplayedOrCounted) {
  const std::string header = "JobID|User|State|Submit|Eligible|Start|End|Timelimit|NCPUS\n";
  const Workload workload = replay({header + "1|ann|RUNNING|10|10|20|Unknown|5|1\n"
                                             "2|ann|REQUEUED|10|10|20|30|5|1\n"
                                             "3|ann|COMPLETED|10|10|20|30|5|1\n",
                                    header + "1|ann|TIMEOUT|10|10|20|350|5|1\n"
                                             "2|ann|FAILED|30|150|150|150|Partition_Limit|1\n"
                                             "3|bob|COMPLETED|900|900|900|910|5|1\n"
                                             "4|ann|CANCELLED by 1|40|50|None|70|5|1\n"
                                             "5|ann|CANCELLED by 1|40|Unknown|None|70|5|1\n"
                                             "6_[1-3%2]|ann|PENDING|40|40|Unknown|Unknown|5|1\n"
                                             "6_[5-1|ann|PENDING|40|40|Unknown|Unknown|5|1\n"
                                             "7+1|ann|RUNNING|50|50|810|Unknown|5|1\n"},
                                   {}, small_site());
  // Those that never ran get the mean of ann's two that ended under the same limit.
  EXPECT_EQ(shown_jobs(workload), (Lines{"1 ann@physics submit=10 run=300/300 procs=1 TIMEOUT",
                                         "2 ann@physics submit=10 run=1/7200 procs=1 FAILED",
                                         "3 ann@physics submit=10 run=10/300 procs=1 COMPLETED",
                                         "4 ann@physics submit=40 run=170/300 procs=1 CANCELLED",
                                         "6_1 ann@physics submit=40 run=170/300 procs=1 COMPLETED",
                                         "6_2 ann@physics submit=40 run=170/300 procs=1 COMPLETED",
                                         "6_3 ann@physics submit=40 run=170/300 procs=1 COMPLETED",
                                         "6_5 ann@physics submit=40 run=170/300 procs=1 COMPLETED",
                                         "8 ann@physics submit=50 run=100/300 procs=1 COMPLETED",
                                         "9 bob@root submit=900 run=10/300 procs=1 COMPLETED"}));
  EXPECT_EQ(workload.skipped, (Counts{{"duplicate", 1}, {"never_eligible", 1}, {"requeued", 1}}));
  EXPECT_EQ(workload.jobs.eligible[JobId{1}], at_second(10));
  EXPECT_EQ(workload.jobs.details_of(JobId{3}).cancel, at_second(70));
  EXPECT_EQ(workload.jobs.recorded_start[JobId{3}], kNever);
  EXPECT_EQ(workload.jobs.details_of(JobId{7}).throttle, 2U);
}

TEST_F(Histories, AnHourThatCameTwiceIsToldApart) {
  const Workload workload =
      replay({"JobID|Submit|Start|End|Elapsed|NCPUS\n"
              "1|2026-10-25T01:50:00|2026-10-25T02:30:00|2026-10-25T03:10:00|00:40:00|1\n"
              "2|2026-10-25T02:50:00|2026-10-25T02:10:00|2026-10-25T02:20:00|00:10:00|1\n"
              "3|2026-10-25T02:05:00|2026-10-25T02:06:00|2026-10-25T02:20:00|00:14:00|1\n"},
             {.timezone = "Europe/Amsterdam"});
  const JobTable& jobs = workload.jobs;
  EXPECT_EQ(jobs.number, (std::vector<std::int64_t>{1, 2, 3}));
  EXPECT_EQ(jobs.recorded_start[JobId{0}] - jobs.submit[JobId{0}], std::chrono::minutes{100});
  EXPECT_EQ(jobs.recorded_start[JobId{1}] - jobs.submit[JobId{1}], std::chrono::minutes{20});
  EXPECT_EQ(jobs.submit[JobId{2}] - jobs.submit[JobId{1}], std::chrono::minutes{15});
}

TEST_F(Histories, ARequestIsWhatWasAskedAndWhatTheAllocationShows) {
  const Workload workload =
      replay({"JobID|Submit|Elapsed|Partition|ReqMem|ReqTRES|AllocTRES|SubmitLine\n"
              "1|1|5|main|2G|cpu=2,mem=2G,node=2|cpu=16,mem=16G,node=2|\n"
              "2|2|5|main|500Mc|cpu=12,node=1|cpu=12,node=2|\n"
              "3|3|5|main|4G|cpu=1,gres/gpu:a100=1,gres/gpu=1,mem=4G,node=1|cpu=1,node=1|\n"
              "4|4|5|main|8G|cpu=8,node=2|cpu=8,node=2|srun --pty -N 2 --ntasks-per-node=2 -c2 "
              "--mem-per-cpu=1G -p debug,main --nice=7 --time-min 3 -C old app -n 9\n"},
             {}, small_site());
  const Request& whole = request_at(workload, 0);
  EXPECT_TRUE(whole.is_exclusive && whole.cpus == 2 && whole.max_nodes == 2);
  EXPECT_EQ(whole.memory, (Memory{Memory::Per::kCpu, 1'024}));
  const Request& open = request_at(workload, 1);
  EXPECT_TRUE(!open.is_exclusive && open.min_nodes == 1 && open.max_nodes == kUnlimitedCount);
  EXPECT_EQ(workload.jobs.nodes[JobId{1}], 2);
  EXPECT_EQ(request_at(workload, 2).gres_per_node,
            (TresAmounts{{workload.site.tres.find("gres/gpu:a100").value_or(kCpuTres), 1}}));
  const Request& typed = request_at(workload, 3);
  EXPECT_TRUE(typed.cpus == 8 && typed.cpus_per_task == 2 && typed.tasks_per_node == 2);
  EXPECT_EQ(typed.partitions, (std::vector{PartitionId{1}, PartitionId{0}}));
  EXPECT_EQ(typed.features, "old");
  EXPECT_EQ(workload.jobs.details_of(JobId{3}).nice, 7);
  EXPECT_EQ(workload.jobs.details_of(JobId{3}).time_min, std::chrono::minutes{3});
}

TEST_F(Histories, WhatTheSiteLacksIsMadeOrLeftOutWithANotice) {
  Site site = small_site();
  site.usage.resize(2, {.raw = 5});
  const Workload workload =
      replay({"JobID|Submit|Elapsed|NCPUS|User|Account|Partition|QOS|Reservation|Constraints\n"
              "1|1|5|1|ann|physics|main|high|course|rare\n2|2|5|1|bob|art|main|gone||\n"
              "3|3|5|1|ann|physics|retired|||\n"},
             {}, std::move(site));
  EXPECT_EQ(workload.skipped, (Counts{{"unknown_partition", 1}}));
  for (const auto* part :
       {"'bob in art'", "'gone'", "'high in physics'", "'retired'", "'course'", "'rare'"}) {
    EXPECT_TRUE(has_notice(part)) << part;
  }
  EXPECT_TRUE(!request_at(workload, 0).reservation && request_at(workload, 0).features.empty());
  EXPECT_TRUE(workload.site.usage.empty());
  EXPECT_EQ(std::ranges::count(workload.site.nodes.state, NodeState::kUp), 4);
}

TEST_F(Histories, WithNoSiteTheMachineIsTheMostThatWasEverBusy) {
  const std::string header = "JobID|Partition|Submit|Start|End|AllocTRES\n";
  const std::string whole = header +
                            "1|a|0|1|9|cpu=16,node=2\n2|b|0|5|20|cpu=8,node=1\n"
                            "3|a|0|9|30|cpu=16,node=2\n";
  Workload workload = replay({whole});
  EXPECT_TRUE(has_notice("3 whole nodes of 8 cores"));
  EXPECT_EQ(workload.site.partitions[request_at(workload, 1).partitions.front()].name, "b");

  workload = replay({whole + "4|a|0|5|6|cpu=1,gres/gpu=2,node=1\n"});
  EXPECT_TRUE(has_notice("4 shared nodes of 8 cores and 2 GPUs"));
  EXPECT_FALSE(request_at(workload, 3).is_exclusive);

  workload = replay({whole}, {}, {}, {.nodes = 3, .cores_per_node = 4});
  EXPECT_EQ(workload.jobs.nodes, std::vector<std::uint32_t>{2});
  EXPECT_EQ(workload.skipped, (Counts{{"larger_than_machine", 2}}));
}

TEST_F(Histories, EventsAreSubmissions) {
  const Workload workload = replay(
      {"# a model\n"
       "-dt 0 -e submit_batch_job | -jid 40 -sim-walltime 15 --uid=ann -t 7 -n 12 pseudo.job\n"
       "-dt 2.75 -e submit_batch_job | -J jobid_50 -sim-walltime -1 --uid=ann -a 1-2%1 "
       "-d afterok:40 --begin=now+60 -C \"old|new\" pseudo.job\n"
       "-dt 3 -e submit_batch_job | -sim-walltime 9 --uid=ann -cancel-in 5 pseudo.job\n"
       "-dt 4 -e reboot | n1\n"},
      {}, small_site());
  EXPECT_EQ(shown_jobs(workload), (Lines{"40 ann@physics submit=0 run=15/420 procs=12 COMPLETED",
                                         "50_1 ann@physics submit=2 run=1800/1800 procs=1 TIMEOUT",
                                         "50_2 ann@physics submit=2 run=1800/1800 procs=1 TIMEOUT",
                                         "51 ann@physics submit=3 run=9/1800 procs=1 COMPLETED"}));
  EXPECT_EQ(workload.skipped, (Counts{{"other_event", 1}}));
  EXPECT_EQ(workload.jobs.details_of(JobId{1}),
            (JobDetails{.throttle = 1, .dependencies = {{Dependency::Kind::kAfterOk, 40}}}));
  EXPECT_EQ(workload.jobs.eligible[JobId{1}], at_second(62));
  EXPECT_EQ(workload.jobs.details_of(JobId{3}).cancel, at_second(8));
  EXPECT_EQ(workload.jobs.nodes[JobId{0}], 2);
  EXPECT_EQ(request_at(workload, 1).features, "old|new");
}

TEST_F(Histories, NodeEventsAreOutages) {
  const auto events = write(
      "Cluster|Event|NodeName|TimeStart|TimeEnd|State|TRES|User|Reason\n"
      "small|Cluster||2026-01-05T00:00:00|Unknown||cpu=40||Cluster Registered TRES\n"
      "small|Node|n2|2026-01-05T00:00:10|2026-01-05T00:00:20|DOWN*|cpu=8|root(0)|fan | psu\nagain\n"
      "small|Node|g1|2026-01-05T00:00:30|Unknown|DRAIN|cpu=8|root(0)|test\n"
      "small|Node|x9|2026-01-05T00:00:30|Unknown|DRAIN|cpu=8|root(0)|sold\n",
      "sacctmgr-event.psv");
  const Workload workload =
      replay({"JobID|Submit|Elapsed|NCPUS\n1|1|5|1\n"}, {.node_events = events}, small_site());
  ASSERT_EQ(workload.outages.size(), 2);
  EXPECT_EQ(workload.site.nodes.name(workload.outages[0].nodes.front().first), "n2");
  EXPECT_EQ(workload.outages[0].during,
            (Interval{at_second(1'767'571'210), at_second(1'767'571'220)}));
  EXPECT_TRUE(workload.outages[0].is_down);
  EXPECT_TRUE(!workload.outages[1].is_down && workload.outages[1].during.end == kNever);
  EXPECT_TRUE(has_notice("nodes that the site lacks are left out: 1"));
}

TEST_F(Histories, SwfRunsOnTheSitesOwnMachine) {
  const Workload workload =
      replay({"1 0 -1 10 20 -1 -1 20 60 -1 1 7 3 -1 -1 -1 -1 -1\n"}, {}, small_site());
  EXPECT_EQ(shown_jobs(workload), Lines{"1 u7@g3 submit=0 run=10/60 procs=20 COMPLETED"});
  EXPECT_EQ(workload.jobs.nodes[JobId{0}], 3);
  EXPECT_EQ(workload.site.partitions[request_at(workload, 0).partitions.front()].name, "main");
}

TEST_F(Histories, RefusalsNameThePlaceAndTheRemedy) {
  const std::string header = "JobID|User|Submit|Elapsed|NCPUS\n";
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {"JobID|State|Start|End\n1|FAILED|1|2\n", "needs: Submit, NCPUS"},
      {"JobID|State|Start|End\n1|FAILED|1|2\n", "`sacct -a -D -X -P"},
      {"1|ann|100|5|1\n", "has no header; name its columns with fields=JobID,"},
      {header, "has no jobs"},
      {header + "1.0|ann|1|5|1\n", "no record can run (1 step)"},
      {header + "1|ann|01/02/2026|5|1\n", "history1:2: Submit is '01/02/2026'"},
      {header + "1|ann|1|5|many\n", "history1:2: NCPUS is 'many'"},
      {header + "1|ann|1|5|1\n", "only the jobs of 'ann', and PrivateData"},
      {"-dt 1 -e submit_batch_job | -n x pseudo.job\n", "history1:1: --ntasks"},
      {R"({"jobs": [{"job_id": 1)", "is not whole JSON"},
      {R"({"nodes": []})", "has no list of jobs"}};
  for (const auto& [text, part] : cases) {
    const auto load = [&] { replay({text}, {}, small_site("PrivateData=jobs\n")); };
    EXPECT_TRUE(is_line_with(refusal(load), part));
  }
  EXPECT_TRUE(
      is_line_with(refusal([&] { replay({header}, {.columns = {"cores=NCPU"}}); }), "try NCPUS"));
}

}  // namespace
}  // namespace fairwarp::testing
