// SPDX-License-Identifier: Apache-2.0
// keywall-runc, an OCI runtime that stands before runc or crun.
#include <fstream>

#include <nlohmann/json.hpp>

#include "daemon/base/text.h"
#include "daemon/runc/verbs.h"

namespace keywall::runc {
namespace {

// containerd shows the last error in the runtime's log, and not its output.
void report(const Arguments &arguments, const std::string &message)
{
    log_line(message);
    const std::string line = "keywall-runc: " + printable(message);
    const bool is_json = arguments.value("log-format") == "json";
    std::ofstream(arguments.value("log"), std::ios::app)
        << (is_json ? nlohmann::json{{"level", "error"}, {"msg", line}}.dump() : line) << '\n';
}

Result<int> run(const std::string &own_name, const Arguments &arguments)
{
    try {
        return Runtime::find(own_name).and_then(
            [&](const Runtime &runtime) { return carry_out(arguments, runtime); });
    } catch (const nlohmann::json::exception &error) {
        return fail("the config of container {} is malformed: {}", arguments.id, error.what());
    }
}

} // namespace
} // namespace keywall::runc

int main(int argc, char **argv)
{
    using namespace keywall::runc;
    try {
        const Arguments arguments = parse_arguments({argv + (argc > 0 ? 1 : 0), argv + argc});
        const auto status = run(argc > 0 ? argv[0] : "", arguments);
        if (!status)
            report(arguments, status.error().message);
        return status.value_or(1);
    } catch (const std::exception &error) {
        keywall::log_line(error.what());
        return 1;
    }
}
