// SPDX-License-Identifier: Apache-2.0
// The Hooks class on standard input and output. Each answer ends with "ok" or "error: ...".
#include <iostream>
#include <sstream>

#include "daemon/base/text.h"
#include "daemon/kernel/hooks.h"

namespace keywall {
namespace {

// "NAME ID FLAGS", then programs and units in any order.
HookPolicy read_policy(std::istream &words)
{
    HookPolicy policy;
    words >> policy.name >> policy.grant_id >> policy.grant_flags;
    for (std::string word; words >> word;)
        (word[0] == '/' ? policy.programs : policy.units).push_back(word);
    return policy;
}

Result<> print_events(Hooks &hooks)
{
    for (;;) {
        const auto events = hooks.take_events();
        if (!events)
            return fail(events.error());
        if (events->empty())
            return {};
        for (const auto &[pid, uid, nanos, event] : *events)
            fmt::print("{} {} {} {} {} {}\n", pid, uid, event.header.grant_id, event.outcome,
                       event.cause, field_text(event.detail));
    }
}

Result<> print_processes(const Hooks &hooks)
{
    return hooks.processes().map([](const auto &processes) {
        for (const auto &[pid, uid, grant_id, enrolment] : processes)
            fmt::print("{} {} {} {}\n", pid, uid, grant_id,
                       enrolment ? field_text(enrolment->policy) : "pending");
    });
}

Result<> print_failures(const Hooks &hooks)
{
    for (const std::string &failure : hooks.failures())
        fmt::print("{}\n", failure);
    return {};
}

void answer(const Result<> &result)
{
    std::cout << (result ? "ok" : "error: " + result.error().message) << std::endl;
}

void serve(Hooks &hooks)
{
    std::vector<HookPolicy> policies;
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream words(line);
        std::string verb;
        std::string monitor;
        words >> verb;
        if (verb == "policy")
            policies.push_back(read_policy(words));
        else if (verb == "apply" && words >> monitor)
            answer(hooks.apply(std::exchange(policies, {}), monitor));
        else if (verb == "events")
            answer(print_events(hooks));
        else if (verb == "processes")
            answer(print_processes(hooks));
        else if (verb == "failures")
            answer(print_failures(hooks));
        else if (verb == "lost")
            std::cout << hooks.lost_events() << "\nok" << std::endl;
        else
            answer(fail("unknown verb"));
    }
}

} // namespace
} // namespace keywall

int main()
{
    const auto hooks = keywall::Hooks::start();
    if (!hooks) {
        keywall::answer(keywall::fail(hooks.error()));
        return 1;
    }
    keywall::answer({});
    keywall::serve(**hooks);
}
