#include "tests/emulator/streams.hpp"

#include <set>
#include <utility>

namespace fairwarp::emulator {
namespace {

using Kind = Command::Kind;

std::uint64_t commands_queued(const CUstream_st& stream) {
  return stream.commands_done + stream.waiting.size();
}

void advance(CUstream_st& stream, std::uint64_t commands) {
  while (stream.commands_done < commands) {
    const Command command = std::move(stream.waiting.front());
    command.kind == Kind::kFollow ? advance(*command.leader, command.leader_commands)
                                  : command.work();
    stream.waiting.pop_front();
    ++stream.commands_done;
  }
}

void mark_followed(CUstream_st& stream) {
  stream.unfollowed_bytes = 0;
  stream.has_unfollowed_kernel = false;
}

}  // namespace

void Streams::destroy(StreamHandle stream) {
  finish_all();
  if (stream->partner != nullptr) stream->partner->partner = nullptr;
  streams_.remove_if([&](const CUstream_st& each) { return &each == stream; });
}

void Streams::submit(Command command) {
  CUstream_st& stream = *command.stream;
  if (command.kind == Kind::kFollow) {
    if (command.leader->recording != nullptr) stream.recording = command.leader->recording;
    command.leader_commands = commands_queued(*command.leader);
  }
  if (stream.recording != nullptr) {
    stream.recording->commands.push_back(std::move(command));
  } else {
    count(command);
    stream.waiting.push_back(std::move(command));
  }
}

void Streams::count(const Command& command) {
  CUstream_st& stream = *command.stream;
  CUstream_st* const partner = stream.partner;
  switch (command.kind) {
    case Kind::kFollow:
      stream.partner = command.leader;
      command.leader->partner = &stream;
      return mark_followed(*command.leader);
    case Kind::kKernel:
      ++counters_.kernels;
      stream.has_unfollowed_kernel = true;
      if (partner != nullptr) {
        counters_.bytes_beside_kernels += std::exchange(partner->unfollowed_bytes, 0);
      }
      return;
    case Kind::kUpload: counters_.bytes_to_device += command.bytes; break;
    case Kind::kDownload: counters_.bytes_to_host += command.bytes; break;
    case Kind::kOnDevice: return;
  }
  const bool overlaps = partner != nullptr && partner->has_unfollowed_kernel;
  (overlaps ? counters_.bytes_beside_kernels : stream.unfollowed_bytes) += command.bytes;
}

void Streams::finish(StreamHandle stream) {
  if (random_.chance(0.5)) {
    std::vector<std::pair<StreamHandle, std::uint64_t>> leaders;
    for (const Command& command : stream->waiting) {
      if (command.kind != Kind::kFollow) continue;
      leaders.emplace_back(command.leader, command.leader_commands);
    }
    for (const auto& [leader, commands] : leaders) advance(*leader, commands);
  }
  advance(*stream, commands_queued(*stream));
  mark_followed(*stream);
}

void Streams::finish_all() {
  for (CUstream_st& stream : streams_) finish(&stream);
}

bool Streams::end_recording(StreamHandle origin) {
  const CUgraphExec_st* const graph = origin->recording;
  for (CUstream_st& stream : streams_) {
    if (stream.recording == graph) stream.recording = nullptr;
  }
  std::set<StreamHandle> unjoined;
  for (const Command& command : graph->commands) {
    if (command.stream != origin) {
      unjoined.insert(command.stream);
    } else if (command.kind == Kind::kFollow) {
      unjoined.erase(command.leader);
    }
  }
  return unjoined.empty();
}

}  // namespace fairwarp::emulator
