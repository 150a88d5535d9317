// SPDX-License-Identifier: Apache-2.0
#include <sys/stat.h>

#include <cstdio>
#include <span>

#include "daemon/base/files.h"
#include "daemon/base/json.h"
#include "daemon/cli/scan_input.h"
#include "daemon/cli/verbs.h"
#include "sdk/inspect/output.h"

namespace keywall::cli {
namespace {

// The copy belongs to whoever made it, so it doesn't inherit set-user-ID or set-group-ID.
mode_t output_mode(mode_t input_mode)
{
    const mode_t mask = ::umask(0);
    ::umask(mask);
    return input_mode & ACCESSPERMS & ~mask;
}

Result<> write_output(const Inspector &inspector, const kw_plan &plan, const std::string &input,
                      const std::string &output)
{
    // The file is replaced by renaming, which would destroy a device such as /dev/null.
    struct stat status {};
    if (::stat(output.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
        return fail("{}: not a regular file", output);

    std::string contents(kw_output_size(&inspector.elf(), &plan), '\0');
    if (const char *error =
            kw_output_write(&inspector.elf(), &plan, reinterpret_cast<uint8_t *>(contents.data())))
        return fail("{}: {}", input, error);
    return replace_file(output, contents, output_mode(inspector.mode()));
}

void print_json(const std::string &input, std::span<const kw_site> sites)
{
    Json json;
    json.begin_array();
    for (const kw_site &site : sites) {
        write_site(json.begin_object(), input, site);
        if (site.refusal != nullptr)
            json.key("refusal").string(site.refusal);
        json.end_object();
    }
    fmt::print("{}\n", json.end_array().text());
}

} // namespace

int rewrite(CommandLine &line)
{
    bool as_json = false;
    std::string input;
    std::string output;
    line.flag("--json", as_json, "Write JSON");
    line.option("-o,--output", output, "The file to write", Need::required);
    line.operand("IN", input, "A program or shared library", Need::required);
    if (const auto status = line.parse())
        return *status;

    Inspector inspector;
    const auto plan = inspector.open(input).and_then([&] { return inspector.plan(); });
    if (!plan)
        return report(plan.error());
    const std::span sites(plan->sites, plan->site_count);

    if (plan->refusal_count != 0) {
        if (as_json)
            print_json(input, sites);
        for (const kw_site &site : sites)
            if (site.refusal != nullptr)
                fmt::print(stderr, "{}: {}\n", describe(input, site), site.refusal);
        return report({fmt::format("{}: can't remove {} of {} sequences; nothing was written",
                                   input, plan->refusal_count, sites.size())});
    }
    if (const auto written = write_output(inspector, *plan, input, output); !written)
        return report(written.error());
    if (as_json)
        print_json(input, sites);
    else
        fmt::print("{}: removed {} {}\n", printable(output), sites.size(),
                   sites.size() == 1 ? "sequence" : "sequences");
    return 0;
}

} // namespace keywall::cli
