#include "scheduler/slurm/config/settings.hpp"

#include <gtest/gtest.h>

#include <string>

#include "host/text/input_error.hpp"

namespace fairwarp::slurm {
namespace {

class Settings : public ::testing::Test {
 protected:
  Config with(const std::vector<Setting>& settings) {
    return configure(site, release_of("26.05"), settings,
                     [this](std::string_view text) { notices.emplace_back(text); });
  }

  std::string error_of(const std::string& key, const std::string& value) {
    try {
      with({{key, value}});
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  Site site;
  std::vector<std::string> notices;
};

TEST_F(Settings, AreReadInSlurmsUnitsAndAnyLetterCase) {
  const Config config = with({{"prioritydecayhalflife", "2-0"},
                              {"PriorityMaxAge", "1:30"},
                              {"SchedulerParameters", "bf_window=2880, defer"},
                              {"PriorityFlags", "no_normal_all,MAX_TRES"},
                              {"account.a.b.fairshare", "5"},
                              {"account.A.b.fairshare", "Parent"}});
  EXPECT_EQ(config.decay_half_life, Duration{172'800});
  EXPECT_EQ(config.multifactor.max_age, Duration{120});
  EXPECT_EQ(config.bf_window, Duration{172'800});
  EXPECT_TRUE(config.defer);
  EXPECT_FALSE(config.multifactor.normalize_qos);
  EXPECT_EQ(config.billing_mode, BillingMode::kMaxTres);
  EXPECT_EQ(site.associations.shape().shares.back(), kParentShares);
  EXPECT_EQ(notices,
            std::vector<std::string>{"there is no account 'a.b'; it is created, without users"});
}

TEST_F(Settings, AsWrittenRepeatTheConfiguration) {
  const std::vector<Setting> changed{{"SelectType", "select/linear"},
                                     {"PriorityWeightTRES", "CPU=0.25,Node=3"},
                                     {"PriorityFlags", "INCR_ONLY,NO_NORMAL_PART,DEPTH_OBLIVIOUS"},
                                     {"PriorityCalcPeriod", "1-02:03:00"},
                                     {"bf_interval", "-1"},
                                     {"user.root.Fairshare", "9"}};
  const std::vector<Setting> written = settings_of(with(changed));
  for (const Setting& setting : changed) {
    EXPECT_EQ(std::ranges::count(written, setting), 1) << setting.key;
  }
  EXPECT_EQ(settings_of(with(written)), written);
}

TEST_F(Settings, ThatAreNotModelledAreReportedOnce) {
  with({{"max_rpc_cnt", "30"}, {"MAX_RPC_CNT", "60"}, {"PreemptMode", "OFF"}});
  ASSERT_EQ(site.unmodelled.size(), 1);
  EXPECT_EQ(site.unmodelled[0].name, "max_rpc_cnt");
  EXPECT_TRUE(site.unmodelled[0].is_override);
}

TEST_F(Settings, ThatAreWrongSayWhatToTry) {
  EXPECT_EQ(error_of("bf_windw", "5"),
            "bf_windw=5: fairwarp knows no setting bf_windw; the nearest is bf_window");
  EXPECT_EQ(error_of("bf_resolution", "0"),
            "bf_resolution=0: expected a whole number from 1 to 3600");
  EXPECT_EQ(error_of("PriorityFlags", "INCR"),
            "PriorityFlags=INCR: there is no flag INCR; the nearest is INCR_ONLY");
  for (const auto& [key, value] : std::vector<Setting>{{"PriorityCalcPeriod", "0"},
                                                       {"PriorityMaxAge", "7 days"},
                                                       {"PriorityWeightAge", "-1"},
                                                       {"PriorityWeightTRES", "CPU=nan"},
                                                       {"SelectType", "select/other"},
                                                       {"bf_interval", "0"},
                                                       {"user.nobody.Fairshare", "2"},
                                                       {"qos.normal.MaxJobsPV", "2"},
                                                       {"", ""}}) {
    EXPECT_NE(error_of(key, value), "no error") << key;
  }
}

TEST_F(Settings, OfASiteStartFromSlurmsDefaults) {
  site.has_settings = site.has_associations = true;
  site.settings = {{"PriorityWeightAge", "x", {"slurm.conf", 1}},
                   {"priorityweightage", "7", {"slurm.conf", 2}},
                   {"SlurmUser", "slurm", {"slurm.conf", 3}},
                   {"SelectTypeParameters", "CR_CPU,CR_LLN,CR_Cor", {"slurm.conf", 4}},
                   {"SchedulerParameters", "=bf_window=60,bf_resolution=0", {"slurm.conf", 5}}};
  const Config config = with({});
  EXPECT_EQ(config.multifactor.weight_age, 7);
  EXPECT_EQ(config.multifactor.weight_fairshare, 0);
  EXPECT_EQ(config.bf_window, Duration{3600});
  EXPECT_FALSE(config.enforce_limits || config.consumes_memory);
  EXPECT_TRUE(config.least_loaded_first);
  EXPECT_EQ(notices, (std::vector<std::string>{
                         "slurm.conf:4: 'CR_Cor' in SelectTypeParameters is not known and has no "
                         "effect; did you mean CR_Core?",
                         "slurm.conf:5: bf_resolution=0: expected a whole number from 1 to 3600; "
                         "the default is used",
                     }));

  site.has_associations = false;
  EXPECT_EQ(with({}).multifactor.weight_age, 0);
}

TEST(Release, FollowsTheVersion) {
  EXPECT_FALSE(release_of("24.05.9").reservation_end_rounds_up);
  EXPECT_TRUE(release_of("24.11.0").reservation_end_rounds_up);
  EXPECT_FALSE(release_of("25.05.0").start_waits_for_chosen_nodes);
  EXPECT_TRUE(release_of("25.05").start_waits_for_chosen_nodes);
  EXPECT_TRUE(is_newer_than_modelled("26.11"));
  EXPECT_FALSE(is_newer_than_modelled("26.05.9"));
  for (const char* version : {"21.08", "26", "26.5.1.2", "latest", "24.13", "24.7", "99.12"}) {
    EXPECT_THROW(release_of(version), InputError) << version;
  }
}

}  // namespace
}  // namespace fairwarp::slurm
