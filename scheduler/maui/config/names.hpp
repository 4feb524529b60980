#pragma once

// What maui.cfg calls things, in the order of their enumerations.

#include <array>
#include <string_view>

#include "kernels/arithmetic/maui_priority.hpp"

namespace fairwarp::maui {

// These take WEIGHT or CAP after them.
inline constexpr std::array<std::string_view, kComponents> kComponentNames{
    "SERVICE", "TARGET", "CRED", "FS", "RES", "USAGE"};
// clang-format off
inline constexpr std::array<std::string_view, kFactors> kFactorNames{
    "QUEUETIME", "XFACTOR", "BYPASS", "SPVIOLATION",
    "TARGETXFACTOR", "TARGETQUEUETIME",
    "USER", "GROUP", "ACCOUNT", "QOS", "CLASS",
    "FSUSER", "FSGROUP", "FSACCOUNT", "FSQOS", "FSCLASS",
    "NODE", "PROC", "MEM", "SWAP", "DISK", "WALLTIME", "PS", "PE", "UPROC", "UJOB",
    "USAGEEXECUTIONTIME"};
// clang-format on

inline constexpr std::array<std::string_view, kCredentialKinds> kCredentialLines{
    "USERCFG", "GROUPCFG", "ACCOUNTCFG", "QOSCFG", "CLASSCFG"};
inline constexpr std::array<std::string_view, kCredentialKinds> kCredentialNouns{
    "user", "group", "account", "QOS", "class"};

/// After MAX for active jobs, or MAXI for idle ones.
inline constexpr auto kLimitNames =
    std::to_array<std::string_view>({"JOB", "PROC", "NODE", "MEM", "PE", "PS", "WC"});

/// The error for a setting that is not modelled. See KeyNames.
inline constexpr std::string_view kNotModelledByMaui =
    "the maui policy does not model that; try {nearest}";

/// What follows the figure of an FSTARGET, by ShareGoal::Kind.
inline constexpr auto kGoalMarks = std::to_array<std::string_view>({"", "", "+", "-", "%", "^"});

}  // namespace fairwarp::maui
