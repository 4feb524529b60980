// Streams, their lanes and graphs: the back end's wrappers, and the mistakes the emulator must
// show.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/replays.hpp"

namespace fairwarp::cuda {
namespace {

TEST(Stream, UploadsMoreThanItsStagingHoldsOnBothLanesFromMemoryThatIsThenReused) {
  std::vector<std::uint64_t> values(kStagingBytes / sizeof(std::uint64_t) * 7 / 4);
  std::iota(values.begin(), values.end(), 0);
  Stream stream;
  Buffer<std::uint64_t> on_device;
  on_device.resize(values.size());
  stream.in_pieces(values.size(), values.size() / 4, [&](Piece piece) {
    stream.upload_async(piece.of(on_device.view()), piece.of(std::span(values)));
  });
  const std::vector<std::uint64_t> sent = values;
  values.assign(values.size(), 0);

  PinnedBuffer<std::uint64_t> on_host;
  const auto received = stream.download(on_host, on_device.view());
  EXPECT_TRUE(std::ranges::equal(received, sent));
}

TEST(Padding, WastesAtMostOneStepAndKeepsAPaddedSize) {
  EXPECT_EQ(padded(0), 0);
  EXPECT_EQ(padded(1), 32);
  EXPECT_EQ(padded(2049), 2112);
  EXPECT_EQ(padded(10'000'000), 10'223'616);
  for (std::size_t size = 1; size < 10'000; ++size) {
    ASSERT_GE(padded(size), size);
    ASSERT_LE(padded(size), size + std::max<std::size_t>(size / 32, 31));
    ASSERT_EQ(padded(padded(size)), padded(size));
  }
}

__global__ void append_digit(int* number, int digit) {
  if (threadIdx.x == 0) *number = 10 * *number + digit;
}

/// The digits of a number on the device tell which kernels ran, and in what order.
class Digits : public ::testing::Test {
 protected:
  Digits() { clear(1); }

  void clear(std::size_t size) {
    number.resize(size);
    stream.zero_async(number.view());
  }
  void append(int digit) {
    launch_async(stream, {1, kWarpThreads}, append_digit, number.data(), digit);
  }
  int take() {
    const int digits = stream.download(on_host, number.view()).front();
    clear(number.size());
    return digits;
  }
  /// Counts the runs of its host code.
  void replay(int digit) {
    replays.run_async(stream, digit, [&] {
      ++host_runs;
      append(digit);
    });
  }

  Stream stream;
  Buffer<int> number;
  PinnedBuffer<int> on_host;
  Replays<int> replays;
  int host_runs = 0;
};

TEST_F(Digits, ShowThatLanesRunInEitherOrderBetweenWhatComesBeforeAndAfter) {
  std::set<int> seen;
  for (int run = 0; run < 30; ++run) {
    append(1);
    stream.overlap([&] { append(2); }, [&] { append(3); });
    append(4);
    seen.insert(take());
  }
  EXPECT_EQ(seen, (std::set{1234, 1324}));
}

TEST_F(Digits, ShowThatAWaitForOneStreamLeavesAnotherUndone) {
  take();
  Stream other;
  launch_async(other, {1, kWarpThreads}, append_digit, number.data(), 1);
  EXPECT_EQ(take(), 0);
}

TEST_F(Digits, ComeFromAGraphOnceTheirShapeHasRunTwice) {
  for (const int digit : {1, 2, 1, 2, 1, 2, 1}) replay(digit);
  EXPECT_EQ(take(), 1212121);
  EXPECT_EQ(host_runs, 4);
}

TEST_F(Digits, FollowABufferThatMovesAfterItsGraphWasRecorded) {
  for (int run = 0; run < 3; ++run) replay(1);
  clear(1000);
  replay(1);
  EXPECT_EQ(take(), 1);
}

TEST_F(Digits, NeverComeFromAnOldGraphAfterRecordingItAgainHasFailed) {
  for (int run = 0; run < 2; ++run) replay(1);
  clear(1000);
  EXPECT_THROW(replays.run_async(stream, 1, [&] { stream.wait(); }), DeviceError);
  replay(1);
  EXPECT_EQ(take(), 1);
}

TEST_F(Digits, KeepOnlyTheGraphsThatRanLast) {
  static_assert(kGraphsKept == 8);
  for (const int digit : {1, 1, 2, 2, 3, 4, 5, 6, 7, 8, 1, 9}) {
    replay(digit);
    clear(1);
  }
  host_runs = 0;
  replay(1);
  EXPECT_EQ(host_runs, 0);
  replay(2);
  EXPECT_EQ(host_runs, 1);
}

TEST_F(Digits, AreNotRecordedByWorkThatWaitsAllocatesOrLeavesAStreamOpen) {
  Stream other;
  const auto record = [&](auto work) { device::record_graph(stream.handle(), work); };
  EXPECT_THROW(record([&] { append(1), stream.wait(); }), DeviceError);
  EXPECT_THROW(record([] { Buffer<int>().resize(1); }), DeviceError);
  EXPECT_THROW(record([&] { device::follow_async(other.handle(), stream.handle()); }), DeviceError);
  append(2);
  EXPECT_EQ(take(), 2);
}

}  // namespace
}  // namespace fairwarp::cuda
