// SPDX-License-Identifier: Apache-2.0
#include "daemon/runc/seccomp.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>
#include <set>

#include "daemon/base/system_calls.h"
#include "daemon/base/text.h"
#include "daemon/runc/complement.h"

namespace keywall::runc {
namespace {

using nlohmann::json;

constexpr const char *allow = "SCMP_ACT_ALLOW";
// From here on, a call has the same number in every ABI.
constexpr unsigned first_common_call = 424;

// The first number from "start" on that has no name.
unsigned first_unnamed(unsigned start)
{
    while (!name_of_call(static_cast<int>(start)).empty())
        start++;
    return start;
}

// Each with its number in this ABI, or 0 if it has none.
std::map<std::string, unsigned> named_calls()
{
    std::map<std::string, unsigned> calls;
    const unsigned end = first_unnamed(first_common_call);
    // libseccomp searches its whole table for each, and longest for one that isn't there.
    const unsigned gap = first_unnamed(SYS_rseq);
    for (unsigned number = 0; number < end; number++) {
        if (number < gap || number >= first_common_call)
            calls[name_of_call(static_cast<int>(number))] = number;
        if (number < first_common_call)
            calls.emplace(name_of_call(static_cast<int>(number), AUDIT_ARCH_I386), 0);
    }
    calls.erase("");
    return calls;
}

json rules_of(const json &profile)
{
    return profile.contains("syscalls") && !profile["syscalls"].is_null() ? profile["syscalls"]
                                                                          : json::array();
}

} // namespace

bool denies_by_default(const json &profile)
{
    return profile.at("defaultAction") != allow && profile.at("defaultAction") != "SCMP_ACT_LOG";
}

void allow_monitor_calls(json &profile)
{
    const auto words = split(monitor_calls, " ");
    std::set<std::string> needed(words.begin(), words.end());
    needed.insert("mseal");
    json rules = json::array();
    for (json &rule : rules_of(profile)) {
        auto names = rule.at("names").get<std::vector<std::string>>();
        std::erase_if(names, [&](const std::string &name) { return needed.contains(name); });
        rule["names"] = names;
        if (!names.empty())
            rules.push_back(std::move(rule));
    }
    if (denies_by_default(profile))
        rules.push_back({{"names", needed}, {"action", allow}});
    profile["syscalls"] = std::move(rules);
}

Result<> restate_as_deny_list(json &profile)
{
    const auto calls = named_calls();
    if (!calls.contains("mount"))
        return fail("can't load libseccomp.so.2, to restate its seccomp profile");
    std::map<std::string, std::vector<json>> conditions; // Of the rules for each call.
    std::set<std::string> settled;                       // By a rule that has none.
    unsigned newest = 0;
    json rules = json::array();
    for (const json &rule : rules_of(profile)) {
        const json args = rule.value("args", json());
        for (const std::string name : rule.at("names")) {
            if (args.empty())
                settled.insert(name);
            else
                conditions[name].push_back(args);
            newest = std::max(newest, calls.contains(name) ? calls.at(name) : 0);
        }
        if (rule.at("action") != allow)
            rules.push_back(rule);
    }

    json denial{{"action", profile.at("defaultAction")}};
    if (profile.contains("defaultErrnoRet"))
        denial["errnoRet"] = profile["defaultErrnoRet"];
    // As runc answers them, so that libc falls back on an older call.
    json too_new{{"action", "SCMP_ACT_ERRNO"}, {"errnoRet", ENOSYS}};
    json unlisted = denial;
    for (const auto &[name, number] : calls) {
        if (settled.contains(name))
            continue;
        if (!conditions.contains(name)) {
            (number > newest ? too_new : unlisted)["names"].push_back(name);
            continue;
        }
        const auto rest = complement_of(conditions[name]);
        if (!rest)
            return fail(rest.error(), "can't restate its seccomp rules for {}", name);
        for (const json &args : *rest)
            rules.emplace_back(denial).update({{"names", json::array({name})}, {"args", args}});
    }
    for (const json &rule : {unlisted, too_new}) {
        if (rule.contains("names"))
            rules.push_back(rule);
    }
    profile["syscalls"] = std::move(rules);
    profile["defaultAction"] = allow;
    for (const char *key : {"defaultErrnoRet", "defaultErrno"})
        profile.erase(key);
    return {};
}

// The old 32-bit calls all have names. Those of x32 count as past the end.
Result<> deny_unnamed_calls()
{
    std::array<sock_filter, 9> steps{{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, mseal_number, 6, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first_unnamed(first_common_call), 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first_common_call, 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first_unnamed(SYS_rseq), 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_I386, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    }};
    const sock_fprog filter{steps.size(), steps.data()};
    // The container's own filter decides whether it is slowed against speculation.
    if (::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) !=
        0)
        return fail_errno("can't add a seccomp filter");
    return {};
}

} // namespace keywall::runc
