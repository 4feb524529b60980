#include "host/settings/key_table.hpp"

#include <gtest/gtest.h>

#include "host/formats/slurm/values.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

struct ToyQueue {
  std::uint32_t slots = 1;
  Duration grace{0};
};

const KeyTable<ToyQueue>& toy_keys() {
  static const KeyTable<ToyQueue> keys(
      "no {key}; try {nearest}", {
                                     {"Slots Width", &ToyQueue::slots, read_count,
                                      [](std::uint32_t slots) { return std::to_string(slots); }},
                                     {"Grace", &ToyQueue::grace, integer_from(0, 60)},
                                     {"Comment", KeySupport::kWithoutEffect},
                                     {"Window", KeySupport::kNotModelled, is_blank},
                                 });
  return keys;
}

TEST(KeyTable, ReadsAnyNameInAnyCaseAndListsTheFirst) {
  ToyQueue queue;
  EXPECT_TRUE(toy_keys().set(queue, "wIDTH", "8"));
  EXPECT_TRUE(toy_keys().set(queue, "grace", "30"));
  EXPECT_EQ(queue.grace, Duration{30});
  std::vector<Setting> listed;
  toy_keys().list(queue, listed, "queue.q.");
  EXPECT_EQ(listed, (std::vector<Setting>{{"queue.q.Slots", "8"}}));
}

TEST(KeyTable, SaysWhatIsNotModelled) {
  ToyQueue queue;
  EXPECT_TRUE(toy_keys().set(queue, "Comment", "anything"));
  EXPECT_TRUE(toy_keys().set(queue, "Window", "none"));
  EXPECT_FALSE(toy_keys().set(queue, "Window", "8:00-17:00"));
  EXPECT_EQ(toy_keys().at("width").support, KeySupport::kModelled);
  EXPECT_EQ(toy_keys().at("comment").support, KeySupport::kWithoutEffect);
  EXPECT_EQ(toy_keys().at("window").support, KeySupport::kNotModelled);
}

TEST(KeyTable, NamesTheNearestOtherKey) {
  EXPECT_EQ(refusal([] { toy_keys().at("slot{}"); }), "no slot{}; try Slots");
  EXPECT_EQ(toy_keys().nearest("window"), "Width");
}

TEST(NamedKey, GoesToItsFamilyOrNamesTheNearest) {
  std::string reached;
  const auto outcome = [&](std::string_view whole) {
    const NamedKey named = NamedKey::split(whole).value();
    const auto reach = [&](const char* family) { return !(reached = family + named.name).empty(); };
    return refusal([&] {
      set_named_key(whole, named, toy_keys(),
                    {{"queue", toy_keys(), [&] { return reach("queue "); }},
                     {"user", toy_keys(), [&] { return reach("user "); }}});
    });
  };
  EXPECT_EQ(outcome("USER.a.b.slots"), "(accepted)");
  EXPECT_EQ(outcome("queues.q.slots"), "no queues.q.slots; try queue.q.Slots");
  EXPECT_EQ(outcome("queue.q.grac"), "no queue.q.grac; try queue.q.Grace");
  EXPECT_EQ(outcome("user..Slots"), "no user..Slots; try user.NAME.Slots");
  EXPECT_EQ(reached, "user a.b");
  EXPECT_FALSE(NamedKey::split("queue.Slots"));
}

TEST(InputError, KeepsItsOriginAndOptionsAsData) {
  const std::vector<Setting> settings{{"Slots", "2"}, {"Grace", "x"}};
  try {
    apply_each(settings, [](const Setting& setting) {
      if (setting.value == "x")
        throw InputError("try " + option("policy", "easy") + " or " + option("from"));
    });
    FAIL() << "the error was lost";
  } catch (const InputError& error) {
    EXPECT_EQ(std::get<Setting>(error.origin()), settings[1]);
    EXPECT_STREQ(error.what(), "Grace=x: try policy=easy or 'from'");
    const auto in_brackets = [](const RunOption& named) {
      return "[" + named.name + "|" + named.value + "]";
    };
    EXPECT_EQ(error.message().spelled(in_brackets), "[set|Grace=x]: try [policy|easy] or [from|]");
  }
  const InputError in_file(FileLine{"slurm.conf", 3}, "it is cut");
  EXPECT_STREQ(in_file.what(), "slurm.conf:3: it is cut");
  EXPECT_EQ(std::get<FileLine>(in_file.origin()).line, 3);
}

}  // namespace
}  // namespace fairwarp::testing
