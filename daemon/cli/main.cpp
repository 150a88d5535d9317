// SPDX-License-Identifier: Apache-2.0
// The keywall command: finds the verb and runs it.
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <string_view>

#include "daemon/cli/verbs.h"

namespace keywall::cli {
namespace {

struct Verb {
    std::string_view name;
    VerbFunction function;
    const char *summary;
};

const std::initializer_list<Verb> verbs = {
    {"run", run_command, "Run a command under a policy"},
    {"check", check, "Check policies, offline"},
    {"status", status, "Show the daemon, its policies and the protected processes"},
    {"domains", domains, "Show the domains of protected processes"},
    {"events", events, "Show violations"},
    {"discover", discover_command, "List the processes that hold keys, and their policies"},
    {"enable", enable, "Restart a policy's services under it, or roll back"},
    {"disable", disable, "Take a policy out of force, and restart its services without it"},
    {"why", why, "Explain the latest violation, with its rule and a remedy"},
    {"doctor", doctor_command, "Say what holds on this host, and how to get the rest"},
    {"metrics", metrics, "Write the daemon's metrics for Prometheus"},
    {"reload", reload, "Load the installed policies again, all or nothing"},
    {"verify", verify, "Count the copies of TLS keys outside their domain"},
    {"learn", learn_command, "Run a command, and draft a policy for it"},
    {"profile", profile_command, "Draft a library's profile from its headers"},
    {"scan", scan, "List the key-changing byte sequences in ELF files"},
    {"rewrite", rewrite, "Copy an ELF file without those sequences"},
    {"version", version, "Show the version"},
};

void print_usage(std::FILE *stream)
{
    fmt::print(stream, "Keywall isolates libraries inside processes.\n\n"
                       "Usage: keywall VERB [OPTIONS]\n\n");
    for (const Verb &verb : verbs)
        fmt::print(stream, "  {:<10}{}\n", verb.name, verb.summary);
    fmt::print(stream, "\nFor a verb's options: keywall VERB --help\n");
}

int dispatch(std::vector<std::string> arguments)
{
    if (arguments.empty()) {
        print_usage(stderr);
        return exit_usage;
    }
    const std::string name = arguments.front() == "--version" ? "version" : arguments.front();
    arguments.erase(arguments.begin());
    if (name == "--help" || name == "-h" || name == "help") {
        print_usage(stdout);
        return 0;
    }
    for (const Verb &verb : verbs) {
        if (verb.name == name) {
            CommandLine line("keywall " + name, verb.summary, std::move(arguments));
            return verb.function(line);
        }
    }
    return report({quote(name) + " is not a verb; see: keywall --help"}, exit_usage);
}

} // namespace
} // namespace keywall::cli

int main(int argc, char **argv)
{
    using namespace keywall;
    try {
        const int status = cli::dispatch({argv + (argc > 0 ? 1 : 0), argv + argc});
        if (std::fflush(stdout) != 0)
            return cli::report(fail_errno("can't write the output").value());
        return status;
    } catch (const std::exception &error) {
        log_line(error.what());
        return cli::exit_failure;
    }
}
