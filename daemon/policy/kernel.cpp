// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/kernel.h"

#include <algorithm>
#include <bit>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/field.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy {
namespace {

constexpr uint32_t page_size = 4096;
constexpr uint32_t default_heap = 64 << 10;
constexpr unsigned last_pkey = KW_KERNEL_PKEYS - 1;
constexpr size_t longest_module_name = 55;

// A pair of bounds from "3" or "1-7", or nothing.
std::optional<std::pair<unsigned, unsigned>> parse_range(std::string_view text)
{
    std::vector<unsigned> bounds;
    for (const std::string_view part : split(text, "-")) {
        const auto key = parse_decimal(part);
        if (!key || *key < 1 || *key > last_pkey)
            return std::nullopt;
        bounds.push_back(*key);
    }
    if (bounds.size() > 2 || bounds.front() > bounds.back())
        return std::nullopt;
    return std::pair{bounds.front(), bounds.back()};
}

bool is_spelt_with(std::string_view text, std::string_view punctuation, size_t longest)
{
    return !text.empty() && text.size() <= longest && std::ranges::all_of(text, [&](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               punctuation.find(c) != std::string_view::npos;
    });
}

// As the kernel spells it, with "_" for "-".
std::optional<std::string> module_name(const Field &field, std::string name)
{
    std::ranges::replace(name, '-', '_');
    if (!is_spelt_with(name, "_", longest_module_name))
        field.error(quote(name) + " is not a module's name; give it as lsmod shows it");
    else if (name == "keywall")
        field.error("keywall handles the faults, so it can't be what they protect");
    else if (name == "vmlinux")
        field.error("vmlinux is not a module; name its objects under \"symbols\"");
    else
        return name;
    return std::nullopt;
}

class Reader {
public:
    KernelPolicy read(const Field &field)
    {
        policy_.position = field.key_position();
        const size_t errors_before = field.diagnostics().count();
        field.read_keys({
            {"reserved-pkeys", [&](const Field &value) { read_reserved(value); }},
            {"regions", [&](const Field &value) { read_regions(value); }},
            {"execute-only", [&](const Field &value) { read_execute_only(value); }},
        });
        if (field.diagnostics().count() != errors_before)
            return policy_;
        check_pkeys(field.diagnostics());
        if (rules().reserved_pkeys == 0 && rules().region_count == 0 && rules().rule_count == 0)
            field.key_error("it asks for nothing; add reserved-pkeys, regions or execute-only");
        return policy_;
    }

private:
    kw_kernel_policy &rules() { return policy_.rules; }

    void read_reserved(const Field &field)
    {
        for (const Field &item : field.items()) {
            const auto text = item.text();
            if (!text)
                continue;
            const auto range = parse_range(*text);
            if (range)
                rules().reserved_pkeys |= (2U << range->second) - (1U << range->first);
            else
                item.error(quote(*text) + " is not a key from 1 to 15, or a range such as 1-7");
        }
    }

    void add_rule(const Field &item, kw_kernel_rule_kind kind, const std::string &module,
                  const std::string &symbol)
    {
        const bool is_text = kind == KW_KERNEL_RULE_EXECUTE_ONLY;
        if (!named_.emplace(is_text, module + ":" + symbol).second) {
            item.error("this is named twice; remove one");
        } else if (rules().rule_count == KW_KERNEL_MAX_RULES) {
            item.error(
                fmt::format("more than the limit of {} symbols and modules", KW_KERNEL_MAX_RULES));
        } else {
            kw_kernel_rule &rule = rules().rules[rules().rule_count++];
            rule.kind = kind;
            rule.region = is_text ? 0 : rules().region_count;
            module.copy(rule.module, sizeof rule.module - 1);
            symbol.copy(rule.symbol, sizeof rule.symbol - 1);
            policy_.rule_positions.push_back(item.position());
            has_text_ = has_text_ || is_text;
        }
    }

    void read_execute_only(const Field &field)
    {
        for (const Field &item : field.items(true)) {
            auto name = item.text();
            if (name)
                name = *name == "vmlinux" ? "" : module_name(item, *name);
            if (name)
                add_rule(item, KW_KERNEL_RULE_EXECUTE_ONLY, *name, "");
        }
    }

    // Returns whether it is one of the kernel's own.
    bool read_symbol(const Field &item, const std::string &text)
    {
        std::vector<std::string_view> vetted;
        for (const kw_kernel_symbol &symbol : kw_kernel_vetted)
            vetted.emplace_back(symbol.name);
        const size_t colon = text.find(':');
        if (colon != std::string::npos) {
            const std::string variable = text.substr(colon + 1);
            if (!is_spelt_with(variable, "_.", KW_KERNEL_NAME_SIZE - 1))
                item.error(quote(variable) + " is not a variable's name");
            else if (const auto module = module_name(item, text.substr(0, colon)))
                add_rule(item, KW_KERNEL_RULE_SYMBOL, *module, variable);
            return false;
        }
        if (std::ranges::find(vetted, text) == vetted.end()) {
            item.error(quote(text) + " is not a vetted symbol; " + suggestion(text, vetted));
            return false;
        }
        add_rule(item, KW_KERNEL_RULE_SYMBOL, "", text);
        return true;
    }

    bool read_symbols(const Field &field)
    {
        bool any_vetted = false;
        for (const Field &item : field.items()) {
            if (const auto text = item.text())
                any_vetted = read_symbol(item, *text) || any_vetted;
        }
        return any_vetted;
    }

    void read_module_data(const Field &field)
    {
        for (const Field &item : field.items()) {
            const auto text = item.text();
            if (const auto name = text ? module_name(item, *text) : std::nullopt)
                add_rule(item, KW_KERNEL_RULE_MODULE_DATA, *name, "");
        }
    }

    static void read_module(const Field &field, kw_kernel_region &region)
    {
        const auto text = field.text();
        if (const auto name = text ? module_name(field, *text) : std::nullopt)
            name->copy(region.module, sizeof region.module - 1);
    }

    static void read_max_size(const Field &field, kw_kernel_region &region)
    {
        const auto size = field.size();
        if (size && (*size < page_size || *size > KW_KERNEL_MAX_HEAP))
            field.error(fmt::format("{} is out of range; give from {} to {}", format_size(*size),
                                    format_size(page_size), format_size(KW_KERNEL_MAX_HEAP)));
        else if (size)
            region.heap_size = *size;
    }

    void read_region(const Field &field)
    {
        kw_kernel_region &region = rules().regions[rules().region_count];
        field.key().copy(region.name, sizeof region.name - 1);
        region.heap_size = field.has("module") ? default_heap : 0;
        Position pkey_position = field.key_position();
        bool has_vetted = false;
        const size_t errors_before = field.diagnostics().count();
        field.read_keys({
            {"module", [&](const Field &value) { read_module(value, region); }},
            {"max-size", [&](const Field &value) { read_max_size(value, region); }},
            {"symbols", [&](const Field &value) { has_vetted = read_symbols(value); }},
            {"module-data", [&](const Field &value) { read_module_data(value); }},
            {"outside",
             [&](const Field &value) {
                 region.read_only = value.choice({{"no-access", 0}, {"read-only", 1}}).value_or(0);
             }},
            {"pkey",
             [&](const Field &value) {
                 region.pkey = value.number(1, last_pkey).value_or(0);
                 pkey_position = value.position();
             }},
        });
        rules().region_count++;
        policy_.region_positions.push_back(field.key_position());
        pkey_positions_.push_back(pkey_position);

        if (field.diagnostics().count() != errors_before)
            return;
        if (!field.has("module") && !field.has("symbols") && !field.has("module-data"))
            field.key_error("a region needs at least one of module, symbols and module-data");
        else if (field.has("max-size") && !field.has("module"))
            field.key_error(
                "max-size bounds what a module allocates; add \"module\", or remove it");
        else if (has_vetted && region.read_only == 0)
            field.key_error("the kernel reads these symbols; add \"outside: read-only\"");
    }

    void read_regions(const Field &field)
    {
        for (const Field &entry : field.entries()) {
            if (rules().region_count == KW_KERNEL_MAX_REGIONS) {
                entry.key_error(fmt::format("more than the limit of {} regions, one for each key",
                                            KW_KERNEL_MAX_REGIONS));
                return;
            }
            if (entry.key() == KW_KERNEL_TEXT_REGION)
                entry.key_error("events give that name to text; call the region something else");
            else if (entry.check_key_is_name())
                read_region(entry);
        }
    }

    void check_pkeys(Diagnostics &diagnostics)
    {
        const unsigned text_key = has_text_ ? 1U << KW_KERNEL_TEXT_PKEY : 0;
        const unsigned allowed = rules().reserved_pkeys != 0 ? rules().reserved_pkeys : 0xfffe;
        unsigned taken = 0;
        for (size_t i = 0; i < rules().region_count; i++) {
            const unsigned pkey = rules().regions[i].pkey;
            const unsigned bit = pkey == 0 ? 0 : 1U << pkey;
            const auto refuse = [&](std::string_view why) {
                diagnostics.error(pkey_positions_[i],
                                  fmt::format("pkey: key {} {}; choose another", pkey, why));
            };
            if ((bit & ~allowed) != 0)
                refuse("is not among reserved-pkeys");
            else if ((bit & text_key) != 0)
                refuse("is that of execute-only text");
            else if ((bit & taken) != 0)
                refuse("belongs to another region");
            taken |= bit;
        }
        const auto room = static_cast<size_t>(std::popcount(allowed & ~text_key));
        if (rules().region_count > room)
            diagnostics.error(policy_.region_positions[room],
                              fmt::format("{}: no key is left; there is room for {} of the regions",
                                          field_text(rules().regions[room].name), room));
    }

    KernelPolicy policy_;
    std::vector<Position> pkey_positions_;
    std::set<std::pair<bool, std::string>> named_;
    bool has_text_ = false;
};

} // namespace

Position KernelPolicy::position_of(const kw_kernel_refusal &refusal) const
{
    if (const auto rule = static_cast<size_t>(refusal.rule); rule < rule_positions.size())
        return rule_positions[rule];
    if (const auto region = static_cast<size_t>(refusal.region); region < region_positions.size())
        return region_positions[region];
    return position;
}

KernelPolicy read_kernel(const Field &field)
{
    return Reader().read(field);
}

uint16_t reserved_pkeys_in_force()
{
    uint16_t pkeys = 0;
    std::ifstream(KW_KERNEL_RESERVED_PKEYS_FILE) >> pkeys;
    return pkeys;
}

} // namespace keywall::policy
