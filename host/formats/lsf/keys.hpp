#pragma once

// The keys of LSF's files, which `--set` takes too. Keys are in capitals. Each set_key() returns
// whether the key is modelled, and throws InputError with what it expected of a bad value.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/formats/lsf/rules.hpp"

namespace fairwarp::lsf {

bool set_key(Parameters& parameters, std::string_view key, std::string_view value);
bool set_key(QueueRules& queue, std::string_view key, std::string_view value);
bool set_key(UserSlotLimits& user, std::string_view key, std::string_view value);
bool set_key(HostSlotLimits& host, std::string_view key, std::string_view value);
bool set_key(UserGroup& group, std::string_view key, std::string_view value);
bool set_key(HostPartition& partition, std::string_view key, std::string_view value);

// The keys that those take.
std::vector<std::string_view> keys_of(const Parameters&);
std::vector<std::string_view> keys_of(const QueueRules&);
std::vector<std::string_view> keys_of(const UserSlotLimits&);
std::vector<std::string_view> keys_of(const HostSlotLimits&);
std::vector<std::string_view> keys_of(const UserGroup&);
std::vector<std::string_view> keys_of(const HostPartition&);

/// Whether a key that is not modelled is known to have no bearing on when jobs start.
bool is_harmless_key(std::string_view key);

/// That of lsb.params, with what the queue sets itself.
ShareFormula formula_of(const QueueRules& queue, const Parameters& parameters);

/// Each key with the value in force.
std::vector<std::pair<std::string_view, std::string>> values_of(const Parameters& parameters);

}  // namespace fairwarp::lsf
