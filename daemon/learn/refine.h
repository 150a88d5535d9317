// SPDX-License-Identifier: Apache-2.0
// Turns what audit mode found of a confined library into rules.
#pragma once

#include "daemon/learn/loans.h"
#include "daemon/run/command.h"

namespace keywall::learn {

class Refiner {
public:
    Refiner(headers::Draft &draft, const run::Command &command);

    // Takes the findings of one run. Returns whether the profile or the classes changed.
    bool refine(const std::vector<kw_finding> &findings);

    // For the policy's allow-syscalls, each with the reason.
    [[nodiscard]] const std::map<std::string, std::string> &classes() const { return classes_; }
    // A sentence for each finding of the latest run that no rule describes.
    [[nodiscard]] const std::set<std::string> &unexplained() const { return unexplained_; }

private:
    bool apply(const kw_finding &finding);
    void lend_path(const kw_finding &finding);
    bool lend_stream(const kw_finding &finding);

    headers::Draft &draft_;
    Loans loans_;
    std::set<std::string> named_paths_; // The command's words, as absolute paths.
    std::string home_;
    std::map<std::string, std::string> classes_;
    std::set<std::string> unexplained_;
};

} // namespace keywall::learn
