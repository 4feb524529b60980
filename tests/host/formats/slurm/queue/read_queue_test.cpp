#include "host/formats/slurm/queue/read_queue.hpp"

#include <initializer_list>

#include "tests/host/formats/slurm/queue/small_site.hpp"

namespace fairwarp::testing {
namespace {

using namespace std::chrono_literals;

/// A pending job. Each change replaces the field of its first key, or else goes at the end.
std::string job_line(std::initializer_list<std::string> changes = {}) {
  std::string line =
      " JobId=7 JobName=wrap UserId=u1(1001) GroupId=users(100) Priority=500 Nice=0 "
      "Account=physics "
      "QOS=normal JobState=PENDING Reason=Priority Dependency=(null) ExitCode=0:0 "
      "TimeLimit=01:00:00 TimeMin=N/A SubmitTime=2026-03-02T10:00:00 EligibleTime=Unknown "
      "AccrueTime=Unknown StartTime=Unknown EndTime=Unknown Deadline=N/A Partition=batch "
      "ReqNodeList=(null) ExcNodeList=(null) NodeList= NumNodes=1 NumCPUs=1 NumTasks=1 CPUs/Task=1 "
      "TRES=cpu=1,node=1 NtasksPerN:B:S:C=0:0:*:* MinCPUsNode=1 MinMemoryCPU=1000M Features=(null) "
      "OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null) Command=(null) WorkDir=/tmp "
      "Comment= StdOut=/dev/null ";
  const std::string plain = line;
  for (const std::string& change : changes) {
    const std::size_t at = plain.find(' ' + change.substr(0, change.find('=') + 1));
    if (at == std::string::npos) {
      line += change + ' ';
    } else {
      const std::string field = plain.substr(at, plain.find(' ', at + 1) - at);
      line.replace(line.rfind(field + ' '), field.size(), ' ' + change);
    }
  }
  return line.substr(1) + '\n';
}

std::string running_line(const std::string& number, const std::string& user = "u1") {
  return job_line({"JobId=" + number, "UserId=" + user + "(1)", "JobState=RUNNING", "NodeList=n1",
                   "StartTime=2026-03-02T10:00:00", "TRES=cpu=16,node=1"});
}

class ReadQueue : public SmallSite {
 protected:
  const CapturedJob& read(const std::string& jobs) {
    site.jobs.clear();
    notices.clear();
    files.jobs = write(jobs, "scontrol-job.txt");
    read_queue(files, Need::kRequired, site, notify);
    return site.jobs.at(0);
  }
  Request request_in(const std::string& jobs) {
    return site.requests[read(jobs).submission.request];
  }
  std::string error_in(const std::string& jobs) {
    return refusal([&] { read(jobs); });
  }
  void allocate(std::uint32_t cpus) { site.allocated = {NodeShare{.cpus = cpus}}; }

  SiteFiles files;
};

TEST_F(ReadQueue, KeepsTheControllersAnswersApart) {
  const CapturedJob& job =
      read(job_line({"Nice=-5", "TimeLimit=1-02:00:00", "TimeMin=00:20:00",
                     "EligibleTime=2026-03-02T11:00:00", "StartTime=2026-03-02T12:00:00"}));
  EXPECT_EQ(job.submission.assoc, u1);
  EXPECT_EQ(job.submission.details->nice, -5);
  EXPECT_EQ(job.submission.time_limit, 26h);
  EXPECT_EQ(job.submission.details->time_min, 20min);
  EXPECT_EQ(job.submission.submit, kMorning);
  EXPECT_EQ(job.submission.begin, kMorning + 1h);
  EXPECT_EQ(job.submission.accrue, kNever);
  EXPECT_EQ(job.start, kNever);
  EXPECT_EQ(job.answers.planned_start, kMorning + 2h);
  EXPECT_EQ(job.answers.priority, 500U);
  EXPECT_EQ(job.answers.reason, "Priority");
  EXPECT_TRUE(notices.empty());
  EXPECT_EQ(read(job_line({"TimeLimit=Partition_Limit"})).submission.time_limit, 48h);
  EXPECT_EQ(read(job_line({"TimeLimit=UNLIMITED"})).submission.time_limit, kUnlimitedTime);
}

TEST_F(ReadQueue, TakesTheSizeFromTresAndTellsARangeFromAnImpliedMaximum) {
  const Request estimated = request_in(job_line({"NumNodes=3", "NumTasks=7", "CPUs/Task=2"}));
  EXPECT_EQ(estimated.min_nodes, 1U);
  EXPECT_EQ(estimated.max_nodes, kUnlimitedCount);
  EXPECT_EQ(estimated.cpus, 14U);

  const Request old = request_in(job_line({"NumNodes=1-4", "NumTasks=4", "OverSubscribe=NO"}));
  EXPECT_TRUE(old.prefers_max_nodes);
  EXPECT_TRUE(old.is_exclusive);

  const Request current =
      request_in(job_line({"NumNodes=1-4", "NumTasks=4", "OverSubscribe=NO Exclusive=NO"}));
  EXPECT_EQ(current.max_nodes, 4U);
  EXPECT_FALSE(current.prefers_max_nodes);
  EXPECT_FALSE(current.is_exclusive);
}

TEST_F(ReadQueue, KnowsAJobThatIsNotToBeRequeued) {
  EXPECT_TRUE(read(job_line({"ExitCode=0:0 Requeue=0"})).submission.details->refuses_requeue);
  EXPECT_FALSE(read(job_line({"ExitCode=0:0 Requeue=1"})).submission.details->refuses_requeue);
}

TEST_F(ReadQueue, ReadsEverySpellingOfGres) {
  for (const std::string gres :
       {"gres:gpu:2", "gres/gpu:2", "gres/gpu=2", "gpu:2", "cpu=4,gres/gpu=2"}) {
    EXPECT_EQ(request_in(job_line({"TresPerTask=" + gres})).gres_per_task, (TresAmounts{{gpu, 2}}));
  }
  const Request request = request_in(job_line(
      {"CpusPerTres=gres/gpu:3", "MemPerTres=gres/gpu:1024", "TresPerNode=gres/gpu:a100:2"}));
  EXPECT_EQ(request.gres_per_node, (TresAmounts{{a100, 2}}));
  EXPECT_EQ(request.cpus_per_gpu, 3U);
  EXPECT_EQ(request.memory_per_gpu, 1024U);
  const TresAmounts typed = request_in(job_line({"TresPerJob=gres:gpu:2080ti"})).gres_per_job;
  EXPECT_EQ(typed, (TresAmounts{{site.tres.add("gres/gpu:2080ti"), 1}}));
}

TEST_F(ReadQueue, ReadsWhereAJobMayRun) {
  const Request request = request_in(
      job_line({"Partition=accelerated,batch", "QOS=high,normal", "ReqNodeList=n[2-3]",
                "ExcNodeList=n8", "Features=fast&ib Reservation=course", "Licenses=matlab:2"}));
  EXPECT_EQ(request.partitions, (std::vector{PartitionId{1}, PartitionId{0}}));
  EXPECT_EQ(request.qos, (std::vector{high, QosId{0}}));
  EXPECT_EQ(request.required_nodes, (NodeList{{NodeId{1}, 2}}));
  EXPECT_EQ(request.excluded_nodes, (NodeList{{NodeId{7}, 1}}));
  EXPECT_EQ(request.features, "fast&ib");
  EXPECT_EQ(request.reservation, ReservationId{0});
  EXPECT_EQ(request.licenses[matlab], 2U);
}

TEST_F(ReadQueue, ReadsDependenciesArraysAndHolds) {
  const Submission job =
      read(job_line({"JobId=9 ArrayJobId=8 ArrayTaskId=1-9:4,15%2", "Priority=0",
                     "Reason=JobHeldUser",
                     "Dependency=afterok:4_*(failed)?after:5_3+10(unfulfilled)?singleton"}))
          .submission;
  EXPECT_EQ(job.number, 8);
  EXPECT_EQ(job.tasks, (std::vector<std::uint32_t>{1, 5, 9, 15}));
  EXPECT_EQ(job.details->throttle, 2U);
  EXPECT_EQ(job.details->hold, Hold::kByUser);
  EXPECT_TRUE(job.details->needs_any_dependency);
  ASSERT_EQ(job.details->dependencies.size(), 3U);
  EXPECT_TRUE(job.details->dependencies[0].has_failed);
  EXPECT_EQ(job.details->dependencies[0].task, Dependency::kEveryTask);
  EXPECT_EQ(job.details->dependencies[1].task, 3U);
  EXPECT_EQ(job.details->dependencies[1].delay, 10min);
  EXPECT_EQ(job.details->dependencies[2].kind, Dependency::Kind::kSingleton);

  EXPECT_EQ(read(job_line({"JobId=9 ArrayJobId=9 ArrayTaskId=11,13,1..."})).submission.tasks,
            (std::vector<std::uint32_t>{11, 13}));
  EXPECT_TRUE(is_line_with(notices.at(0), "SLURM_BITSTR_LEN"));
}

TEST_F(ReadQueue, ReadsAStartedJobsShareOfEachNodeFromSeveralLines) {
  const std::string details =
      "\n   JOB_GRES=gpu:a100:4\n"
      "     Nodes=n[1,5] CPU_IDs=0-3,8 Mem=1024 GRES=gpu:a100:2(IDX:0,2)\n"
      "     Nodes=n2 CPU_IDs=7 Mem=512 GRES=\n  ";
  const CapturedJob& job = read(job_line({"JobState=RUNNING", "StartTime=2026-03-02T10:00:00",
                                          "EndTime=2026-03-02T11:00:00\r\n  ", "NodeList=n[1-2,5]",
                                          "TRES=cpu=11,node=3" + details}));
  EXPECT_EQ(job.end, kMorning + 1h);
  EXPECT_EQ(job.allocated[kCpuTres], 11U);
  ASSERT_EQ(job.shares.size(), 3U);
  EXPECT_EQ(job.shares[1].memory, 512U);
  EXPECT_TRUE(job.shares[1].gres.empty());
  EXPECT_EQ(job.shares[2].cpus, 5U);
  EXPECT_EQ(job.shares[2].gres[a100], 2U);
}

TEST_F(ReadQueue, FreeTextChangesNoField) {
  const RequestId plain = read(job_line()).submission.request;
  for (const std::string text :
       {"a Partition=x Priority=9", "a UserId=u2(1002) Priority=0 Command=x", "a\nJobId=$1 b",
        "a ArrayTaskId=1-9 Reservation=course", "a TresPerNode=gres/gpu:4"}) {
    const CapturedJob& job =
        read(job_line({"JobName=" + text, "Command=x SubmitLine=sbatch -J " + text,
                       "Comment=" + text, "StdOut=/tmp/" + text}));
    EXPECT_EQ(site.jobs.size(), 1U);
    EXPECT_EQ(job.submission.details->name.size(), text.size());
    EXPECT_EQ(job.submission.request, plain) << text;
    EXPECT_EQ(job.submission.assoc, u1);
    EXPECT_EQ(job.answers.priority, 500U);
    EXPECT_TRUE(job.submission.tasks.empty());
  }
}

TEST_F(ReadQueue, TellsAWholeBodyInANameOrCommentFromTheTrueOne) {
  const std::string body =
      "a UserId=u2(2) JobState=RUNNING TimeLimit=1 SubmitTime=0 Partition=x NumNodes=9 "
      "Contiguous=0";
  EXPECT_EQ(read(job_line({"JobName=" + body})).submission.details->name, body);
  EXPECT_TRUE(notices.empty());
  EXPECT_EQ(read(job_line({"Comment=" + body})).user, "u1");
  EXPECT_TRUE(is_line_with(notices.at(0), "the fields of a whole job"));
}

TEST_F(ReadQueue, TellsAnEmptyQueueFromAnotherCommandsOutput) {
  files.jobs = write("$ scontrol show job\nNo jobs in the system\n", "scontrol-job.txt");
  read_queue(files, Need::kRequired, site, notify);
  EXPECT_TRUE(site.jobs.empty());
  EXPECT_TRUE(
      is_line_with(error_in("JOBID PARTITION\n7 batch\n"), "no line that begins with JobId="));
  const std::string pasted = "$ scontrol show job\n" + job_line({"TresPerNode=gpu:2"}) + "$ exit\n";
  EXPECT_EQ(request_in(pasted).gres_per_node[gpu], 2U);
}

TEST_F(ReadQueue, ReadsTimesAcrossAChangeOfTheClocks) {
  const Submission job =
      read(job_line({"SubmitTime=2026-03-29T01:59:59", "EligibleTime=2026-03-29T03:00:00"}))
          .submission;
  EXPECT_EQ(job.begin - job.submit, 1s);
  for (const std::string time :
       {"2026-02-30T10:00:00", "2026-13-01T10:00:00", "2026-03-02T24:00:00"}) {
    EXPECT_TRUE(is_line_with(error_in(job_line({"SubmitTime=" + time})), "expected a time"));
  }
}

TEST_F(ReadQueue, NamesTheLineAndCauseOfAnError) {
  const std::string first = job_line({"JobId=1"});
  EXPECT_TRUE(is_line_with(read(job_line({"Partition=gone"})).defect, "Partition is 'gone'"));
  EXPECT_TRUE(is_line_with(read(job_line({"ReqNodeList=n9"})).defect, "there is no node"));
  EXPECT_TRUE(is_line_with(error_in(job_line({"SubmitTime=Mon"})), "SLURM_TIME_FORMAT"));
  EXPECT_TRUE(is_line_with(error_in(first + first), "job 1 is listed twice"));
  for (std::size_t size = 6; size < job_line().find("WorkDir"); size += 7) {
    EXPECT_TRUE(is_line_with(error_in(first + job_line().substr(0, size)), "cut off")) << size;
  }
  EXPECT_EQ(read(job_line({"JobState=TIMEOUT", "Partition=gone"})).state, JobState::kFailed);
  files.jobs.reset();
  EXPECT_TRUE(is_line_with(refusal([&] { read_queue(files, Need::kRequired, site, notify); }),
                           "show job > scontrol-job.txt"));
}

TEST_F(ReadQueue, GivesOneNoticeForEachMatter) {
  files.qos = "sacctmgr-qos.psv";
  const auto odd_job = [](const std::string& number) {
    return job_line({"JobId=" + number, "Account=gone", "QOS=new", "CPUs/Task=1 ThreadSpec=2"});
  };
  EXPECT_TRUE(read(odd_job("9") + odd_job("8")).is_orphan);
  EXPECT_EQ(site.jobs[0].raw_number, 8);
  ASSERT_EQ(notices.size(), 3U);
  EXPECT_TRUE(is_line_with(notices[0], "user and account (2 jobs, such as 9)"));
  EXPECT_TRUE(is_line_with(notices[1], "no QOS"));
  EXPECT_TRUE(is_line_with(notices[2], "thread-spec is not modelled"));
}

TEST_F(ReadQueue, MakesAssociationsOnASiteWithoutAny) {
  site.has_associations = false;
  const AssocId assoc = read(job_line({"UserId=u9(9)", "Account=art"})).submission.assoc;
  EXPECT_EQ(site.associations.name(assoc), "u9");
  EXPECT_EQ(site.associations.account_of(assoc), "art");
}

TEST_F(ReadQueue, FindsSiteFactorsAndPrioritiesSetByHand) {
  files.sprio = write(
      "JOBID|PARTITION|PRIORITY|SITE|AGE|PARTITION|NICE|TRES|AGE\n"
      "1|batch|60|0|20|40|0||0.25\n2|batch|9|9|0|0|0||0.0\n3|batch|500|0|0|0|0||0\n"
      "4|batch|40|-2147483648|0|40|-2147483648||0\n5|batch|1|0|0|0|0||0\n",
      "sprio.psv");
  read(job_line({"JobId=1"}) + job_line({"JobId=2"}) + job_line({"JobId=3"}) +
       job_line({"JobId=4"}));
  EXPECT_EQ(site.captured_priorities.at(0).partition_term, 40);
  EXPECT_EQ(site.captured_priorities.at(0).age_factor, 0.25);
  EXPECT_FALSE(site.jobs[0].submission.details->fixed_priority);
  EXPECT_FALSE(site.jobs[1].submission.details->fixed_priority);
  EXPECT_EQ(site.jobs[1].submission.details->site_factor, 9);
  EXPECT_EQ(site.jobs[2].submission.details->fixed_priority, 500U);
  EXPECT_EQ(site.jobs[3].submission.details->fixed_priority, 500U);
  EXPECT_EQ(site.jobs[3].submission.details->site_factor, 0);
}

TEST_F(ReadQueue, CompletesNamesThatSprioCutShort) {
  files.sprio = write(
      "$ sprio -l\n"
      "          JOBID PARTITION     USER   PRIORITY       SITE        AGE\n"
      "              7 accelerat       u1        500          0        500\n",
      "sprio-l.txt");
  read(job_line({"Partition=batch,accelerated"}));
  EXPECT_EQ(site.captured_priorities.at(0).partition, "accelerated");
  EXPECT_EQ(site.captured_priorities.at(0).age, 500);
}

TEST_F(ReadQueue, TellsPrivacyFromJobsThatEndedBetweenCommands) {
  allocate(20);
  read(running_line("1"));
  EXPECT_TRUE(notices.empty());
  allocate(100);
  read(running_line("1"));
  EXPECT_EQ(site.hidden.jobs, "");
  EXPECT_TRUE(is_line_with(notices.at(0), "84 of 100 allocated CPUs"));

  site.settings.push_back({"PrivateData", "usage,jobs"});
  allocate(20);
  read(running_line("1"));
  EXPECT_EQ(site.hidden.jobs, "4 of 20 allocated CPUs belong to no listed job");
  allocate(36);
  read(running_line("1") + running_line("2", "u2"));
  EXPECT_EQ(site.hidden.jobs, "");

  site.allocated = {};
  read(job_line());
  EXPECT_EQ(site.hidden.jobs, "only one user's jobs are listed");
  site.counted_jobs = 1;
  read(job_line());
  EXPECT_EQ(site.hidden.jobs, "");
  site.counted_jobs = 2;
  read(job_line());
  EXPECT_EQ(site.hidden.jobs, "the controller counts 2 jobs but lists 1");
  read(job_line({"JobId=9 ArrayJobId=9 ArrayTaskId=1,..."}));
  EXPECT_EQ(site.hidden.jobs, "");
}

}  // namespace
}  // namespace fairwarp::testing
