#pragma once

// The keys of LSF's files, which a run's settings take too.

#include <string_view>
#include <type_traits>

#include "host/formats/lsf/rules.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/settings/key_table.hpp"

namespace fairwarp::lsf {

// The modelled keys of each kind of record.
const KeyTable<Parameters>& keys_of(const Parameters&);
const KeyTable<QueueRules>& keys_of(const QueueRules&);
const KeyTable<UserSlotLimits>& keys_of(const UserSlotLimits&);
const KeyTable<HostSlotLimits>& keys_of(const HostSlotLimits&);
const KeyTable<UserGroup>& keys_of(const UserGroup&);
const KeyTable<HostPartition>& keys_of(const HostPartition&);

/// Returns whether the key is modelled. Throws InputError with what it expected of a bad value.
template <class Record>
bool set_key(Record& record, std::string_view key, std::string_view value) {
  const KeyNames::Known* const known = keys_of(record).find(key);
  if (known == nullptr) return false;
  keys_of(record).set(record, key, trimmed(value));
  if constexpr (std::is_same_v<Record, QueueRules>) record.given[known->name] = trimmed(value);
  return true;
}

/// Whether a key that is not modelled is known to have no bearing on when jobs start.
bool is_harmless_key(std::string_view key);

/// That of lsb.params, with what the queue sets itself.
ShareFormula formula_of(const QueueRules& queue, const Parameters& parameters);

}  // namespace fairwarp::lsf
