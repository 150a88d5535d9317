// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/advice.h"

#include <fnmatch.h>

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "kmod/uapi/keywall.h"

namespace keywall::api {
namespace {

constexpr const char *writable_code =
    "If the memory is shared or moved, or its code writes to its own page, add \"unsafe: "
    "[writable-code]\". It caps the level at basic.";
constexpr const char *maybe_a_bug = "If the program has no business there, this is a bug or an "
                                    "attack, and the policy did its job. Report it to its authors.";

class Adviser {
public:
    Adviser(const v1::Event &event, const policy::Grant *grant)
        : event_(event), grant_(grant), key_("domains." + event.domain()),
          domain_(event.domain().empty() ? "a domain" : "domain " + quote(event.domain())),
          code_(event.code().empty() ? "code" : event.code())
    {
        if (grant == nullptr)
            return;
        for (const policy::GrantDomain &domain : grant->domains) {
            if (field_text(domain.record.name) == event.domain())
                kind_ = domain.record.kind;
        }
    }

    [[nodiscard]] Advice advice() const
    {
        if (event_.has_kernel() && event_.cause() != v1::CAUSE_RETURN_ADDRESS)
            return kernel_access();
        // No default, so that the compiler asks for each new cause.
        switch (event_.cause()) {
        case v1::CAUSE_READ:
        case v1::CAUSE_WRITE:
            return access();
        case v1::CAUSE_NO_MONITOR:
            return no_monitor();
        case v1::CAUSE_WRITABLE_CODE:
            return {{},
                    "The program wanted memory that is writable and executable at once. Unless it "
                    "is inspected, such code could open every domain.",
                    {"Add \"jit: inspect\", which serves private memory by turns.", writable_code}};
        case v1::CAUSE_UNVETTED_CODE:
            return unvetted_code();
        case v1::CAUSE_KEY_SWITCH:
            return {{},
                    "Code held bytes that can change a thread's rights, and the monitor could not "
                    "remove them safely.",
                    {"For a file, \"keywall scan FILE\" lists the bytes, and \"keywall rewrite\" "
                     "says why they stay. Another build of it usually has none.",
                     "For code that the program makes itself, add \"unsafe: [writable-code]\". It "
                     "caps the level at basic."}};
        case v1::CAUSE_SECOND_THREAD:
            return {{"backend"},
                    "The program started a thread. On the mprotect back end, a domain is open to "
                    "every thread while one is inside.",
                    {"Use the pku back end; \"keywall doctor\" says whether this host has it.",
                     "Run the program with one thread.",
                     "To accept the gap, add \"unsafe: [threads-share-view]\"."}};
        case v1::CAUSE_GATE:
            return {{key_},
                    fmt::format("A call into or out of {} broke a rule of its gate.", domain_),
                    {"If the library has a profile, check the function's entry against its "
                     "prototype.",
                     "If the call passed a gate's limit, on stack arguments or on calls under way, "
                     "take the library out of the domain.",
                     maybe_a_bug}};
        case v1::CAUSE_KERNEL_ROUTE:
            return {{},
                    "The kernel was asked for something that ignores or changes protection keys. "
                    "That is closed for every protected process, and no key of a policy opens it.",
                    {"Switch that feature off in the program; most fall back by themselves, as "
                     "from io_uring to epoll.",
                     "To debug or profile a protected process, do it as root.",
                     "A core dump means that the program crashed for a reason of its own: see its "
                     "log."}};
        case v1::CAUSE_BARRED_CALL:
            return {{key_},
                    fmt::format("The program called a function in {}, which is confined, that no "
                                "profile lists or that \"callable: false\" bars.",
                                domain_),
                    {"Describe the function in the library's profile, in /etc/keywall/profiles.d, "
                     "and drop any \"callable: false\". \"keywall learn --confine\" drafts a "
                     "profile.",
                     "If the program should never use this library, the policy did its job."}};
        case v1::CAUSE_CONFINED_WRITE:
            return {{key_},
                    fmt::format("The confined code of {} wrote outside its domain.", domain_),
                    {"If the address is in a buffer that the caller passed, add the rule that the "
                     "program's log names to the library's profile, in /etc/keywall/profiles.d. "
                     "\"keywall learn --confine\" drafts such rules.",
                     "Otherwise the library has a bug, or its input attacked it. Keep the input, "
                     "and report it."}};
        case v1::CAUSE_CONFINED_READ:
            return {{key_ + ".reads", key_},
                    fmt::format("The confined code of {} read what no call had lent it.", domain_),
                    {"If the caller passed that address, give the parameter a rule under \"lent\" "
                     "in the "
                     "library's profile, in /etc/keywall/profiles.d.",
                     "Otherwise the library has a bug, or its input attacked it. Keep the input, "
                     "and report it."}};
        case v1::CAUSE_CONFINED_CALL:
            return {{key_ + ".allow-syscalls", key_},
                    fmt::format("The confined code of {} used a file, a stream or a system call "
                                "that it was not lent. The program's standard error says which.",
                                domain_),
                    {"If its input told it to, that is an attack, and the policy did its job.",
                     "If it needs one file or stream, lend it that in its profile, in "
                     "/etc/keywall/profiles.d: see \"reads-files\" and \"lends\" in "
                     "keywall-profile(5).",
                     "As a last resort, add a whole class (files, network or process) to "
                     "\"allow-syscalls\"."}};
        case v1::CAUSE_SYSCALL:
            return {{key_ + ".allow-syscalls", key_},
                    fmt::format("Code in {} made a system call that the domain is not allowed.",
                                domain_),
                    {"If it needs the call, add its class (files, network or process) to "
                     "\"allow-syscalls\".",
                     maybe_a_bug}};
        case v1::CAUSE_PRIVATE_FILE:
            return private_file();
        case v1::CAUSE_EXPOSED_KEY:
            return exposed_key();
        case v1::CAUSE_RETURN_ADDRESS:
            return {{"return-addresses"},
                    "A function's return address, or its saved frame pointer, changed while the "
                    "function ran.",
                    {"Look for an overflow of a buffer on that function's stack: this is a bug or "
                     "an attack.",
                     "If the code switches stacks or rewrites its frames on purpose, leave its "
                     "return addresses unprotected."}};
        case v1::CAUSE_CAPABILITY:
            return {{},
                    "The process had given up root, but took a capability that leads back to it. "
                    "Its level would stay basic, and the policy asks for full.",
                    {"Leave it only NET_BIND_SERVICE, NET_RAW, NET_ADMIN, IPC_LOCK, SYS_NICE and "
                     "SYS_RESOURCE; in a unit, see AmbientCapabilities.",
                     "If it needs another, remove \"min-level: full\"."}};
        case v1::CAUSE_UNSPECIFIED:
        case v1::Cause_INT_MIN_SENTINEL_DO_NOT_USE_:
        case v1::Cause_INT_MAX_SENTINEL_DO_NOT_USE_:
            break;
        }
        return {{},
                "The process reported a cause that this daemon doesn't know.",
                {"If Keywall was upgraded, restart keywalld and the program."}};
    }

private:
    [[nodiscard]] Advice access() const
    {
        const bool is_read = event_.cause() == v1::CAUSE_READ;
        Advice advice{{key_},
                      fmt::format("Outside {}, {} {} its memory.", domain_, code_,
                                  is_read ? "tried to read" : "tried to write"),
                      {}};
        if (kind_ == KW_KIND_PROTECT && is_read)
            advice.remedies.emplace_back("If the library returns pointers to its own data, and "
                                         "that is no secret, set \"outside: read-only\".");
        if (kind_ == KW_KIND_PROTECT || kind_ == KW_KIND_CONFINE)
            advice.remedies.emplace_back(
                "If the library hands out such memory by design, describe that function in its "
                "profile, in /etc/keywall/profiles.d; \"keywall learn\" shows what crosses.");
        if (kind_ == KW_KIND_SDK)
            advice.remedies.emplace_back(
                "Reach the data through one of the domain's entry points.");
        advice.remedies.emplace_back(maybe_a_bug);
        return advice;
    }

    [[nodiscard]] Advice no_monitor() const
    {
        return {{},
                "The policy matches this program, but it was started in a way that leaves the "
                "monitor out, so it would have run unprotected.",
                {fmt::format("For a service, run \"keywall enable {}\".", event_.policy()),
                 "Start anything else as \"keywall run -- COMMAND\".",
                 "If only one service should be protected, narrow the policy with \"match.units\".",
                 "A static or set-uid program can't be protected: take it out of \"match\"."}};
    }

    [[nodiscard]] Advice unvetted_code() const
    {
        Advice advice{
            {}, "The program made memory executable that the monitor had not inspected.", {}};
        if (grant_ == nullptr || (grant_->flags & KW_GRANT_JIT_INSPECT) == 0)
            advice.remedies.emplace_back("If it generates code, add \"jit: inspect\".");
        advice.remedies.emplace_back("If it shares or moves its code, or maps it without libc, add "
                                     "\"unsafe: [writable-code]\". It caps the level at basic.");
        return advice;
    }

    // The hooks know only the file's name, and not its domain.
    [[nodiscard]] std::vector<std::string> file_rules() const
    {
        std::vector<std::string> named;
        std::vector<std::string> possible;
        const auto names_file = [&](const std::string &pattern) {
            return ::fnmatch(base_name(pattern).c_str(), event_.detail().c_str(), 0) == 0;
        };
        for (const auto &domain :
             grant_ != nullptr ? grant_->domains : std::vector<policy::GrantDomain>()) {
            for (const auto &[key, paths] : {std::pair{"tls-keys", &domain.tls_keys},
                                             {"shared-file", &domain.shared_file},
                                             {"private-files", &domain.private_files}})
                (std::ranges::any_of(*paths, names_file) ? named : possible)
                    .push_back(fmt::format("domains.{}.{}", field_text(domain.record.name), key));
        }
        named.insert(named.end(), possible.begin(), possible.end());
        return named;
    }

    [[nodiscard]] Advice private_file() const
    {
        Advice advice{file_rules(),
                      "A file that is private to a domain was used from outside that domain.",
                      {"If other code needs the file, take it out of \"private-files\", or move it "
                       "out of the private directory.",
                       "Run backups and key renewal as root, outside any policy.", maybe_a_bug}};
        if (grant_ != nullptr && policy::tls_domain_of(*grant_) != nullptr)
            advice.remedies.insert(
                advice.remedies.begin(),
                "If another service needs a TLS key, give it a policy that lists "
                "the key; or share the key with a group of its, by mode 0640.");
        return advice;
    }

    [[nodiscard]] Advice exposed_key() const
    {
        return {
            file_rules(),
            "A program that the service started as root read the real file of a TLS key, so the "
            "key may lie outside its domain.",
            {"If the policy says \"children: release\", remove that line.",
             "A static, set-uid or Go program can't have the monitor, and nor can one that is "
             "started with a cleared environment by such a program. Run it from another unit.",
             "Then restart the service, and check it with \"keywall verify\"."}};
    }

    [[nodiscard]] Advice kernel_access() const
    {
        const v1::KernelAccess &access = event_.kernel();
        const bool is_text = access.region() == KW_KERNEL_TEXT_REGION;
        return {
            {},
            fmt::format("In the kernel, {} tried to {} {}.", access.function(),
                        event_.cause() == v1::CAUSE_READ ? "read" : "write",
                        is_text ? "execute-only text" : "region " + quote(access.region())),
            {is_text ? "If a tracer or a debugger needs to read that text, take it out of "
                       "\"execute-only\" for the time."
                     : "If that code needs the object, take the object out of the region, or for "
                       "reads set \"outside: read-only\".",
             "Otherwise it is a kernel bug or an exploit: look into the process and its user."}};
    }

    const v1::Event &event_;
    const policy::Grant *grant_;
    std::string key_;
    std::string domain_;
    std::string code_;
    unsigned kind_ = 0;
};

} // namespace

Advice advise(const v1::Event &event, const policy::Grant *grant)
{
    Advice advice = Adviser(event, grant).advice();
    advice.keys.emplace_back("match"); // What no key names follows from being matched at all.
    return advice;
}

GuardAdvice advise(const v1::OpenGuards &open)
{
    // No default, so that the compiler asks for each new cause.
    switch (open.cause()) {
    case v1::OPEN_NO_HOOKS:
        return {"The system daemon's hooks don't watch this process.",
                "Install the policy, and start the program under the system daemon. See: keywall "
                "doctor"};
    case v1::OPEN_NO_KEYS:
        return {"The process has no protection keys, and uses mprotect.",
                "Use a CPU that has them, and drop any \"backend: mprotect\". See: keywall doctor"};
    case v1::OPEN_OLD_KERNEL:
        return {"This is an old kernel, which lacks mseal or private signal frames.",
                "Boot Linux 6.12 or later."};
    case v1::OPEN_FAILED_HOOK:
        return {"A hook doesn't work on this kernel; keywall status warns of which.",
                "Boot a kernel that Keywall was tested on, or upgrade Keywall."};
    case v1::OPEN_APX:
        return {"This is a CPU with APX, whose instructions and registers Keywall doesn't know.",
                "Use a CPU without APX, or a virtual machine that hides it."};
    case v1::OPEN_UNSAFE:
        return {"The policy has an entry under \"unsafe\".",
                "Drop the entry, if the program can do without it."};
    case v1::OPEN_SHARES_LIBC:
        return {"The domain shares glibc with the program.",
                "A protect domain stays at basic. For an sdk domain, move the entry points into a "
                "library, and name that under \"sdk\"."};
    case v1::OPEN_READS_PROGRAM:
        return {"The confined library can read the program's memory.",
                "In the policy, set reads: lent. Its profile needs a \"lent\" section."};
    case v1::OPEN_INTERFACE:
        return {"The library's interface leaves something unchecked: " + open.detail(),
                open.detail() == "allow-syscalls"
                    ? "Drop that key, and lend the library its files in its profile."
                    : "Give each of that function's values a rule in the profile's \"lent\" "
                      "section."};
    case v1::OPEN_NEIGHBOUR:
        return {"Another domain shares glibc or memory with the program.",
                "Take that domain out of the policy or, if it is confined, give it reads: lent."};
    case v1::OPEN_SHARED_MEMORY:
        return {"Other processes share the domain's memory.", "Drop \"shared-file\"."};
    case v1::OPEN_FILTER:
        return {"The process started under a seccomp filter that could mislead the monitor.",
                "Start it under no filter but root's, such as a unit's, and let that allow mseal."};
    case v1::OPEN_ROOT:
        return {"The process is still root, or has a capability that leads back to root.",
                "Run it as another user. A master process that only starts workers can stay so."};
    case v1::OpenCause_INT_MIN_SENTINEL_DO_NOT_USE_:
    case v1::OpenCause_INT_MAX_SENTINEL_DO_NOT_USE_:
        break;
    }
    return {"The daemon gave a cause that this command doesn't know.",
            "Use the keywall command of the daemon's release."};
}

} // namespace keywall::api
