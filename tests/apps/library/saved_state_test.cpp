#include <pthread.h>
#include <sys/resource.h>
#include <zlib.h>

#include <csignal>
#include <cstring>
#include <iterator>
#include <thread>

#include "tests/apps/library/engine.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

class SavedState : public InputFiles {
 protected:
  /// Written by release 0.1.0. It must load for ever, so it is never written again.
  static constexpr const char* kVersion1 = "tests/data/library/state-version-1";
  /// Likewise, by the first library that had requests.
  static constexpr const char* kVersion2 = "tests/data/library/state-version-2";
  static constexpr const char* kVersion3 = "tests/data/library/state-version-3";

  fairwarp_status load(std::string_view bytes) const {
    fairwarp_engine* engine = nullptr;
    const std::filesystem::path path = write(bytes, "state");
    const fairwarp_status status = fairwarp_load(path.c_str(), nullptr, &engine);
    std::filesystem::remove(path);
    EXPECT_EQ(engine != nullptr, status == FAIRWARP_OK);
    fairwarp_destroy(engine);
    return status;
  }

  /// With its checksum made right again.
  static std::string resealed(std::string bytes) {
    const auto crc = static_cast<std::uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size() - 4));
    std::memcpy(&bytes[bytes.size() - 4], &crc, 4);
    return bytes;
  }

  const std::string sample = bytes_in(kVersion1);
};

/// It holds put_small_cluster() and a blocked job, under INCR_ONLY. User 11 had the best fairshare
/// in the last pass, and has been charged since.
TEST_F(SavedState, Version1StillLoads) {
  const Engine engine{std::filesystem::path(kVersion1)};
  EXPECT_EQ(engine.usage({11})[0].usage, 2400);
  EXPECT_EQ(engine.order(0), (Lines{"2/0 600", "3/0 600", "4/0 600"}));
  EXPECT_EQ(engine.plan(0), (Lines{"2/0 3600 1-3 7-7", "3/0 7200 1-1", "4/0 now 3-3"}));
}

/// Nodes 1 and 3 are under one switch, and 2 and 4 under another. Job 1 holds the only licence and
/// both a100 GPUs, on node 4. Job 2 is an array with a throttle of 3, in a reservation of node 2.
/// Job 3 wants the licence, job 4's user is at its GrpWall, job 5 wants an a100 and may preempt
/// after 120 seconds of grace, and job 6 wants 10 CPUs on two nodes.
TEST_F(SavedState, Version2StillLoads) {
  const Engine engine{std::filesystem::path(kVersion2)};
  EXPECT_EQ(engine.plan(60), (Lines{"2/0 now 2-2*2 x3", "5/0 180 4-4", "6/0 now 1-1*8 3-3*2"}));
  EXPECT_EQ(engine.reasons({2, 4, 5}),
            (Lines{"JobArrayTaskLimit", "AssocGrpWallLimit", "Resources"}));
  EXPECT_EQ(engine.victims(), Lines{"1 180"});
  const std::uint64_t ahead = 5;
  EXPECT_OK(fairwarp_remove_jobs(engine, &ahead, 1));
  engine.plan(60);
  EXPECT_EQ(engine.reasons({3}), Lines{"Licenses"});
}

/// Job 1 is in a reservation of the only node that may overlap others, but that is under
/// maintenance until 1000. Job 2 is in none.
TEST_F(SavedState, Version3StillLoads) {
  const Engine engine{std::filesystem::path(kVersion3)};
  EXPECT_EQ(engine.plan(0), (Lines{"1/0 1021 1-1", "2/0 5000 1-1"}));
}

/// A job that names no type takes the devices in the order of the config's tres.
TEST_F(SavedState, KeepsTheOrderOfResourcesThatALaterSettingNames) {
  const Engine engine(
      Rules{.settings = {"SelectType=select/cons_tres"}, .tres = "gres/gpu,gres/gpu:a,gres/gpu:b"});
  engine.put({{.id = 11, .is_user = 1}});
  engine.put({OwnNode{{.id = 1, .cpus = 4}, {0}, {2, 1, 1}}});
  OwnJob job = job_of(1, 1, 60);
  job.asks = {{}, {1, 0, 0}};
  engine.put({job});
  engine.set({"qos.normal.GrpTRES=gres/gpu:b=9"});
  engine.save(folder / "state");
  const Engine loaded(folder / "state");
  for (const Engine* each : {&engine, &loaded}) {
    const std::uint64_t* const tres = each->starts(0).at(0).shares->tres;
    EXPECT_EQ(Amounts(tres, tres + 3), (Amounts{1, 1, 0}));
  }
}

TEST_F(SavedState, IsRefusedIfCutOrAlteredAnywhere) {
  ASSERT_EQ(load(sample), FAIRWARP_OK);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    ASSERT_EQ(load(sample.substr(0, i)), FAIRWARP_BAD_FILE) << i;
    std::string altered = sample;
    altered[i] ^= 4;
    ASSERT_EQ(load(altered), FAIRWARP_BAD_FILE) << i;
  }
  EXPECT_EQ(load(sample + '\n'), FAIRWARP_BAD_FILE);
}

TEST_F(SavedState, IsCheckedEvenUnderARightChecksum) {
  for (const std::string& sound : {sample, bytes_in(kVersion2)}) {
    std::size_t refused = 0;
    for (std::size_t i = 12; i < sound.size() - 4; i += 3) {
      std::string altered = sound;
      altered[i] = '\xff';
      const fairwarp_status status = load(resealed(altered));
      ASSERT_TRUE(status == FAIRWARP_OK || status == FAIRWARP_BAD_FILE) << i << fairwarp_error();
      refused += status == FAIRWARP_BAD_FILE ? 1 : 0;
    }
    EXPECT_GT(refused, 100);
  }

  std::string later = sample;
  later[8] = 4;
  EXPECT_EQ(load(resealed(later)), FAIRWARP_BAD_FILE);
  EXPECT_TRUE(is_line_with(fairwarp_error(), "has format 4"));
}

TEST_F(SavedState, NamesTheFileThatCannotBeReadOrWritten) {
  const Engine engine(Rules{});
  fairwarp_engine* loaded = nullptr;
  EXPECT_EQ(fairwarp_load((folder / "absent").c_str(), nullptr, &loaded), FAIRWARP_IO_ERROR);
  EXPECT_TRUE(is_line_with(fairwarp_error(), "absent: No such file"));
  std::filesystem::create_directory(folder / "taken");
  EXPECT_EQ(fairwarp_save(engine, (folder / "taken").c_str()), FAIRWARP_IO_ERROR);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(SavedState, IsWrittenWholeByAThreadThatIsBeingCancelled) {
  const Engine engine(Rules{});
  const std::string whole = engine.save(folder / "state");
  const std::filesystem::path copy = folder / "copy";
  fairwarp_status status = FAIRWARP_FAILED;
  int state_after = PTHREAD_CANCEL_DISABLE;
  std::thread([&] {
    pthread_cancel(pthread_self());
    status = fairwarp_save(engine, copy.c_str());
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_after);
  }).join();
  EXPECT_EQ(status, FAIRWARP_OK);
  EXPECT_EQ(state_after, PTHREAD_CANCEL_ENABLE);
  EXPECT_TRUE(bytes_in(copy) == whole);
}

using SavedStateDeathTest = SavedState;

TEST_F(SavedStateDeathTest, OutlivesAProcessThatDiesWhileSaving) {
  const Engine engine(Rules{});
  const std::string old = engine.save(folder / "state");
  put_small_cluster(engine);
  // The limit on a file's size ends the process in the middle of its write.
  const auto save_under_limit = [&] {
    const rlimit no_core{0, 0};
    const rlimit short_file{100, 100};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &short_file);
    std::signal(SIGXFSZ, SIG_DFL);
    engine.save(folder / "state");
  };
  EXPECT_EXIT(save_under_limit(), ::testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_TRUE(bytes_in(folder / "state") == old);
}

}  // namespace
}  // namespace fairwarp::testing
