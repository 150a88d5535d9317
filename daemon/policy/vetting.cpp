// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/vetting.h"

#include <algorithm>
#include <map>
#include <memory>
#include <new>
#include <vector>

#include <fmt/core.h>
#include <yaml.h>

#include "daemon/base/text.h"
#include "daemon/policy/tree.h"

namespace keywall::policy {
namespace {

constexpr size_t max_expanded_text = 4 * max_file_size;
constexpr size_t max_directives = 16;

Position position_of(const yaml_mark_t &mark)
{
    return {static_cast<unsigned>(mark.line + 1), static_cast<unsigned>(mark.column + 1)};
}

std::string text_of(const yaml_char_t *text)
{
    return text == nullptr ? "" : reinterpret_cast<const char *>(text);
}

// What a node amounts to with its aliases expanded.
struct Weight {
    size_t nodes = 0;
    size_t bytes = 0;
    size_t depth = 0;
};

class Vetter {
public:
    explicit Vetter(Diagnostics &diagnostics) : diagnostics_(diagnostics) {}

    // Returns false once it has reported an error.
    bool take(const yaml_event_t &event)
    {
        position_ = position_of(event.start_mark);
        switch (event.type) {
        case YAML_SCALAR_EVENT:
            return scalar(event);
        case YAML_ALIAS_EVENT:
            return alias(text_of(event.data.alias.anchor));
        case YAML_SEQUENCE_START_EVENT:
            return untagged(event.data.sequence_start.tag) &&
                   open(text_of(event.data.sequence_start.anchor));
        case YAML_MAPPING_START_EVENT:
            return untagged(event.data.mapping_start.tag) &&
                   open(text_of(event.data.mapping_start.anchor));
        case YAML_SEQUENCE_END_EVENT:
        case YAML_MAPPING_END_EVENT:
            close();
            return true;
        default:
            return true;
        }
    }

    [[nodiscard]] Extent extent() const { return extent_; }

private:
    struct Open {
        Weight before;
        size_t deepest;
        std::shared_ptr<Weight> anchored; // Has no nodes until the collection is closed.
    };

    bool refuse(std::string message)
    {
        diagnostics_.error(position_, std::move(message));
        return false;
    }

    bool untagged(const yaml_char_t *tag)
    {
        return tag == nullptr || refuse("a policy has no use for YAML tags; remove this \"!\" tag");
    }

    bool add(Weight weight)
    {
        if (open_.empty() && total_.nodes != 0)
            return refuse("a second YAML document; give each policy a file of its own");
        extent_.nodes++;
        total_.nodes += weight.nodes;
        total_.bytes += weight.bytes;
        const size_t depth = open_.size() + weight.depth;
        if (depth > max_depth)
            return refuse(fmt::format("nested deeper than the limit of {} levels", max_depth));
        if (total_.nodes > max_nodes)
            return refuse(fmt::format("more than the limit of {} nodes, counting what aliases "
                                      "stand for",
                                      max_nodes));
        if (total_.bytes > max_expanded_text)
            return refuse("aliases expand to more than the limit of " +
                          format_size(max_expanded_text));
        if (!open_.empty())
            open_.back().deepest = std::max(open_.back().deepest, depth);
        return true;
    }

    std::shared_ptr<Weight> remember(const std::string &anchor, Weight weight)
    {
        if (anchor.empty())
            return nullptr;
        return anchors_[anchor] = std::make_shared<Weight>(weight);
    }

    bool scalar(const yaml_event_t &event)
    {
        const auto &data = event.data.scalar;
        const bool plain = data.style == YAML_PLAIN_SCALAR_STYLE;
        if (open_.empty() && plain && data.length == 0) // An empty document, as after a last "---".
            return true;
        if (!plain || !spells_null(text_of(data.value)))
            extent_.bytes += data.length;
        const Weight weight{1, data.length, 0};
        remember(text_of(data.anchor), weight);
        return untagged(data.tag) && add(weight);
    }

    bool alias(const std::string &anchor)
    {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end())
            return refuse(fmt::format("no anchor {} comes before this alias", quote("&" + anchor)));
        if (found->second->nodes == 0)
            return refuse(fmt::format("the alias {} stands inside its own anchor's value",
                                      quote("*" + anchor)));
        return add(*found->second);
    }

    bool open(const std::string &anchor)
    {
        const Weight before = total_;
        if (!add({1, 0, 1}))
            return false;
        open_.push_back({before, open_.size() + 1, remember(anchor, {})});
        return true;
    }

    void close()
    {
        const Open closed = std::move(open_.back());
        open_.pop_back();
        if (closed.anchored)
            *closed.anchored = {total_.nodes - closed.before.nodes,
                                total_.bytes - closed.before.bytes, closed.deepest - open_.size()};
        if (!open_.empty())
            open_.back().deepest = std::max(open_.back().deepest, closed.deepest);
    }

    Diagnostics &diagnostics_;
    Position position_;
    Extent extent_;
    Weight total_;
    std::vector<Open> open_;
    std::map<std::string, std::shared_ptr<Weight>> anchors_;
};

// Reports each line that is indented with a tab. Returns whether "line" is one of them.
bool report_tabs(const std::vector<std::string_view> &lines, size_t line, Diagnostics &diagnostics)
{
    const auto tab_in = [](std::string_view text) {
        return text.substr(0, text.find_first_not_of(" \t-")).find('\t');
    };
    if (line >= lines.size() || tab_in(lines[line]) == std::string_view::npos)
        return false;
    for (unsigned index = 0; index < lines.size(); index++) {
        if (const size_t tab = tab_in(lines[index]); tab != std::string_view::npos)
            diagnostics.error({index + 1, static_cast<unsigned>(tab + 1)},
                              "a tab in the indentation; YAML indents with spaces only");
    }
    return true;
}

unsigned column_of(std::string_view line, size_t offset)
{
    const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    return 1 + std::count_if(line.begin(), line.begin() + offset, starts_character);
}

// What comes along when text is copied from a web page, or from JSON with comments. YAML takes it
// for a value, and so fails later. Returns whether there is any, up to "last".
bool report_pasted(const std::vector<std::string_view> &lines, size_t last,
                   Diagnostics &diagnostics)
{
    for (unsigned index = 0; index <= last && index < lines.size(); index++) {
        const std::string_view line = lines[index].substr(0, lines[index].find('#'));
        const char *advice = R"(this is not a comment in YAML or JSON; start it with "#")";
        size_t start = line.find_first_not_of(" \t");
        if (trim(line).starts_with("```"))
            advice = "a Markdown code fence; remove this line";
        else if (!trim(line).starts_with("//") && !trim(line).starts_with("/* "))
            start = line.find("// ");
        if (start != std::string_view::npos) {
            diagnostics.error({index + 1, column_of(line, start)}, advice);
            return true;
        }
    }
    return false;
}

void report_syntax(const yaml_parser_t &parser, const std::string &text, Diagnostics &diagnostics)
{
    const std::vector<std::string_view> lines = split(text, "\n");
    if (report_pasted(lines, parser.problem_mark.line, diagnostics) ||
        report_tabs(lines, parser.problem_mark.line, diagnostics))
        return;
    const std::string problem = parser.problem != nullptr ? parser.problem : "out of memory";
    const std::string context = parser.context != nullptr ? parser.context : "";
    const Position place = position_of(parser.problem_mark);
    const Position start = position_of(parser.context_mark);

    if (context.ends_with("quoted scalar") && problem.starts_with("found unexpected"))
        diagnostics.error(start, "this quote is never closed");
    else if (problem.find("escape") != std::string::npos)
        diagnostics.error(place, "YAML has no such escape; write the character itself, and a "
                                 "backslash twice");
    else if (context.ends_with("flow sequence"))
        diagnostics.error(start, fmt::format("this list lacks a \",\" or its \"]\" before {}:{}",
                                             place.line, place.column));
    else if (context.ends_with("flow mapping"))
        diagnostics.error(start, fmt::format("this map lacks a \",\" or its \"}}\" before {}:{}",
                                             place.line, place.column));
    else if (context.ends_with("simple key"))
        diagnostics.error(start, "expected \"key: value\", with a space after the colon");
    else
        diagnostics.error(place, fmt::format("not valid YAML: {}; check the indentation and "
                                             "punctuation here and on the line before",
                                             problem));
}

// libyaml compares each directive with all before it, and does so before its first event.
bool has_few_directives(std::string_view text, Diagnostics &diagnostics)
{
    size_t count = 0;
    unsigned number = 0;
    for (const std::string_view line : split(text, "\n")) {
        number++;
        if (line.starts_with('%') && ++count > max_directives) {
            diagnostics.error({number, 1}, "too many \"%\" directives; a policy needs none");
            return false;
        }
    }
    return true;
}

} // namespace

std::optional<Extent> vet(const std::string &text, Diagnostics &diagnostics)
{
    if (!has_few_directives(text, diagnostics))
        return std::nullopt;

    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0)
        throw std::bad_alloc();
    const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t *)> parser_owner(
        &parser, yaml_parser_delete);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t *>(text.data()),
                                 text.size());

    Vetter vetter(diagnostics);
    for (;;) {
        yaml_event_t event;
        if (yaml_parser_parse(&parser, &event) == 0) {
            report_syntax(parser, text, diagnostics);
            return std::nullopt;
        }
        const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t *)> event_owner(
            &event, yaml_event_delete);
        if (event.type == YAML_STREAM_END_EVENT)
            return vetter.extent();
        if (!vetter.take(event))
            return std::nullopt;
    }
}

} // namespace keywall::policy
