// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/tree.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "daemon/base/text.h"
#include "daemon/policy/encoding.h"
#include "daemon/policy/outline.h"

namespace keywall::policy {
namespace {

// yaml-cpp has left the outline. Throwing is the only way to stop it.
struct Disagreement : std::exception {};
// Maps that are written inside each other's merge keys copy their entries at every level.
struct TooManyMerged : std::exception {};

bool spells_null(const Step &step)
{
    return step.plain && (step.text.empty() || step.text == "~" || step.text == "null" ||
                          step.text == "Null" || step.text == "NULL");
}

// Between brackets, yaml-cpp ends a value at any "?". So it is shown a stand-in for those that are
// inside a word.
constexpr char stand_in = '_';

std::string hide_question_marks(std::string text)
{
    for (size_t i = 1; i < text.size(); i++) {
        if (text[i] == '?' && std::string_view(" \t\n[{,:").find(text[i - 1]) == std::string::npos)
            text[i] = stand_in;
    }
    return text;
}

bool is_shown_as(char byte, char shown)
{
    return byte == shown || (byte == '?' && shown == stand_in);
}

// Builds the tree from yaml-cpp's events, each of which must be the outline's next step. That
// bounds yaml-cpp's work, and refuses any text that two YAML parsers would read differently.
class Builder final : public YAML::EventHandler {
public:
    Builder(const std::vector<Step> &steps, Diagnostics &diagnostics)
        : steps_(steps), diagnostics_(diagnostics)
    {
    }

    [[nodiscard]] NodePointer root() const { return root_; }
    [[nodiscard]] Position position() const { return position_; }

    void OnDocumentStart(const YAML::Mark & /*mark*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark & /*mark*/, YAML::anchor_t anchor) override
    {
        if (open_.empty() && !spells_null(steps_.front())) // An empty document before ours.
            return;
        const Step &step = follow(Step::Type::scalar);
        if (!spells_null(step))
            throw Disagreement();
        add(make(Node::Type::empty, step.text), anchor);
    }

    void OnScalar(const YAML::Mark & /*mark*/, const std::string & /*tag*/, YAML::anchor_t anchor,
                  const std::string &value) override
    {
        const Step &step = follow(Step::Type::scalar);
        if (!std::ranges::equal(step.text, value, is_shown_as))
            throw Disagreement();
        add(make(Node::Type::scalar, step.text), anchor, step.plain && value == "<<");
    }

    void OnAlias(const YAML::Mark & /*mark*/, YAML::anchor_t anchor) override
    {
        follow(Step::Type::alias);
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end())
            throw Disagreement();
        add(found->second, YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark & /*mark*/, const std::string & /*tag*/,
                         YAML::anchor_t anchor, YAML::EmitterStyle::value /*style*/) override
    {
        follow(Step::Type::list);
        open(Node::Type::list, anchor);
    }

    void OnMapStart(const YAML::Mark & /*mark*/, const std::string & /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override
    {
        follow(Step::Type::map);
        open(Node::Type::map, anchor);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        std::shared_ptr<Node> node;
        YAML::anchor_t anchor = YAML::NullAnchor;
        NodePointer key; // Waits for its value.
        bool key_merges = false;
        std::map<std::string, Position> keys;
        std::vector<NodePointer> merged;
    };

    const Step &follow(Step::Type type)
    {
        if (next_ == steps_.size())
            throw Disagreement();
        const Step &step = steps_[next_++];
        position_ = step.position;
        if (step.type != type)
            throw Disagreement();
        return step;
    }

    [[nodiscard]] std::shared_ptr<Node> make(Node::Type type, const std::string &text) const
    {
        return std::make_shared<Node>(Node{type, position_, text, {}, {}});
    }

    void open(Node::Type type, YAML::anchor_t anchor)
    {
        Open &opened = open_.emplace_back();
        opened.node = make(type, "");
        opened.anchor = anchor;
    }

    // A map's own keys win over merged ones, and earlier merged maps over later.
    void close()
    {
        follow(Step::Type::end);
        Open closed = std::move(open_.back());
        open_.pop_back();
        for (const NodePointer &source : closed.merged) {
            merged_ += source->entries.size();
            if (merged_ > max_nodes)
                throw TooManyMerged();
            for (const Entry &entry : source->entries) {
                if (closed.keys.emplace(entry.key, entry.position).second)
                    closed.node->entries.push_back(entry);
            }
        }
        add(closed.node, closed.anchor);
    }

    void add(const NodePointer &node, YAML::anchor_t anchor, bool merges = false)
    {
        if (anchor != YAML::NullAnchor)
            anchors_[anchor] = node;
        if (open_.empty()) {
            root_ = node;
            return;
        }
        Open &parent = open_.back();
        if (parent.node->type == Node::Type::list) {
            parent.node->items.push_back(node);
        } else if (!parent.key) {
            parent.key = node;
            parent.key_merges = merges;
        } else {
            const NodePointer key = std::exchange(parent.key, nullptr);
            add_entry(parent, *key, node);
        }
    }

    void add_entry(Open &map, const Node &key, const NodePointer &value)
    {
        if (key.text.empty()) {
            diagnostics_.error(key.position, "a key must be a word");
            return;
        }
        const auto [first, is_new] = map.keys.emplace(key.text, key.position);
        if (!is_new)
            diagnostics_.error(key.position,
                               fmt::format("duplicate key {}, first on line {}; keep only one",
                                           quote(key.text), first->second.line));
        else if (map.key_merges)
            merge(map, key, value);
        else
            map.node->entries.push_back({key.text, key.position, value});
    }

    void merge(Open &map, const Node &key, const NodePointer &value)
    {
        map.merged = value->type == Node::Type::list ? value->items : std::vector{value};
        for (const NodePointer &source : map.merged) {
            if (source->type != Node::Type::map)
                diagnostics_.error(key.position, "<<: merges a map, or a list of maps");
        }
    }

    const std::vector<Step> &steps_;
    Diagnostics &diagnostics_;
    size_t next_ = 0;
    size_t merged_ = 0;
    Position position_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, NodePointer> anchors_;
    NodePointer root_;
};

NodePointer build(const std::string &text, const std::vector<Step> &steps, Diagnostics &diagnostics)
{
    constexpr int max_empty_documents = 16;
    Builder builder(steps, diagnostics);
    try {
        std::istringstream stream(hide_question_marks(text));
        YAML::Parser parser(stream);
        for (int i = 0; i <= max_empty_documents && parser.HandleNextDocument(builder); i++) {
            if (builder.root())
                return builder.root();
        }
    } catch (const TooManyMerged &) {
        diagnostics.error(
            builder.position(),
            fmt::format("more than the limit of {} nodes, counting what merge keys copy",
                        max_nodes));
        return nullptr;
    } catch (const Disagreement &) {
        // Reported below, as is yaml-cpp's refusal of what libyaml took.
    } catch (const YAML::Exception &) {
    }
    diagnostics.error(builder.position(), "YAML parsers differ on what this means; write it as "
                                          "plain \"key: value\" lines, and quote odd values");
    return nullptr;
}

} // namespace

NodePointer parse_tree(std::string_view bytes, Diagnostics &diagnostics)
{
    if (bytes.size() > max_file_size) {
        diagnostics.error({}, "the file is larger than the limit of " + format_size(max_file_size));
        return nullptr;
    }
    const auto text = clean_text(bytes, diagnostics);
    if (!text || diagnostics.full())
        return nullptr;
    const auto steps = outline(*text, diagnostics);
    if (!steps)
        return nullptr;
    if (steps->empty())
        return std::make_shared<Node>();
    return build(*text, *steps, diagnostics);
}

} // namespace keywall::policy
