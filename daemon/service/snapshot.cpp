// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/snapshot.h"

#include <charconv>
#include <cstring>

#include <zlib.h>

#include "daemon/policy/containers.h"
#include "daemon/policy/kernel.h"

namespace keywall::service {
namespace {

constexpr std::string_view first_line = "keywall-policies-2\n";
constexpr std::string_view first_line_without_texts = "keywall-policies-1\n";
constexpr size_t last_line_size = 9;

std::string last_line_for(std::string_view bytes)
{
    return fmt::format("{:08x}\n",
                       crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()), bytes.size()));
}

// Writes netstrings.
struct Writer {
    std::string bytes{first_line};

    void text(std::string_view value) { bytes += fmt::format("{}:{},", value.size(), value); }
    void number(size_t value) { text(std::to_string(value)); }

    void position(policy::Position value)
    {
        number(value.line);
        number(value.column);
    }

    void kernel(const policy::KernelPolicy &section)
    {
        text({reinterpret_cast<const char *>(&section.rules), sizeof section.rules});
        position(section.position);
        for (const auto *places : {&section.region_positions, &section.rule_positions}) {
            number(places->size());
            for (const policy::Position place : *places)
                position(place);
        }
    }

    void installed(const InstalledPolicy &one)
    {
        text(one.policy.name);
        text(one.policy.file);
        number(one.policy.flags);
        number(one.has_audit_marker ? 1 : 0);
        text(one.grant.id != 0 ? policy::encode_grant(one.grant) : "");
        number(one.matches.size());
        for (const policy::Match &match : one.matches) {
            text(match.program);
            text(match.unit);
        }
        number(one.lines.size());
        for (const auto &[key, line] : one.lines) {
            text(key);
            number(line);
        }
        number(one.policy.kernel ? KW_KERNEL_VERSION : 0);
        if (one.policy.kernel)
            kernel(*one.policy.kernel);
        text(policy::is_for_containers(one.policy) ? one.text : "");
    }
};

// After the first fault, every field reads as empty.
struct Reader {
    std::string_view rest;
    bool has_texts;
    bool is_sound = true;

    unsigned decimal(std::string_view digits)
    {
        unsigned value = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
        is_sound = is_sound && error == std::errc() && end == digits.end();
        return is_sound ? value : 0;
    }

    std::string_view text()
    {
        const size_t colon = std::min(rest.find(':'), rest.size());
        const size_t size = decimal(rest.substr(0, colon));
        is_sound = is_sound && colon + size + 2 <= rest.size() && rest[colon + size + 1] == ',';
        const std::string_view value = is_sound ? rest.substr(colon + 1, size) : "";
        rest.remove_prefix(is_sound ? colon + size + 2 : rest.size());
        return value;
    }

    unsigned number() { return decimal(text()); }
    policy::Position position() { return {number(), number()}; }

    template <typename Body> void repeat(Body body)
    {
        for (unsigned count = number(); count > 0 && is_sound; count--)
            body();
    }

    std::shared_ptr<policy::KernelPolicy> kernel()
    {
        auto section = std::make_shared<policy::KernelPolicy>();
        const std::string_view rules = text();
        is_sound = is_sound && rules.size() == sizeof section->rules;
        if (is_sound)
            std::memcpy(&section->rules, rules.data(), rules.size());
        section->position = position();
        repeat([&] { section->region_positions.push_back(position()); });
        repeat([&] { section->rule_positions.push_back(position()); });
        return section;
    }

    InstalledPolicy installed()
    {
        InstalledPolicy one;
        one.policy.name = text();
        one.policy.file = text();
        one.policy.flags = number();
        one.has_audit_marker = number() != 0;
        if (const std::string_view bytes = text(); !bytes.empty()) {
            const auto grant = policy::decode_grant(bytes);
            is_sound = grant.has_value();
            one.grant = grant.value_or(policy::Grant());
        }
        repeat([&] { one.matches.push_back({std::string(text()), std::string(text()), {}}); });
        repeat([&] {
            const std::string key(text());
            one.lines[key] = number();
        });
        const unsigned interface = number();
        is_sound = is_sound && (interface == 0 || interface == KW_KERNEL_VERSION);
        if (interface != 0)
            one.policy.kernel = kernel();
        one.text = has_texts ? text() : "";
        return one;
    }
};

} // namespace

std::string encode_snapshot(const std::string &directory, const Policies &policies)
{
    Writer writer;
    writer.text(directory);
    writer.number(policies.size());
    for (const InstalledPolicy &one : policies)
        writer.installed(one);
    writer.bytes += last_line_for(writer.bytes);
    return std::move(writer.bytes);
}

Result<Snapshot> decode_snapshot(std::string_view bytes)
{
    const bool has_texts = bytes.starts_with(first_line);
    if (!has_texts && !bytes.starts_with(first_line_without_texts))
        return fail("it is damaged, or its format is of another release");
    if (bytes.size() < first_line.size() + last_line_size)
        return fail("it is damaged");
    const std::string_view body = bytes.substr(0, bytes.size() - last_line_size);
    if (!bytes.ends_with(last_line_for(body)))
        return fail("it is damaged");

    Reader reader{body.substr(first_line.size()), has_texts};
    Snapshot snapshot{std::string(reader.text()), {}};
    reader.repeat([&] { snapshot.policies.push_back(reader.installed()); });
    if (!reader.is_sound || !reader.rest.empty())
        return fail("its policies were compiled by another release");
    return snapshot;
}

} // namespace keywall::service
