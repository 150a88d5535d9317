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
#include "daemon/policy/vetting.h"

namespace keywall::policy {
namespace {

// yaml-cpp finds something else in the text than what was vetted, so the limits may not hold.
struct Misread : std::exception {};
// Maps that are written inside each other's merge keys copy their entries at every level.
struct TooManyMerged : std::exception {};

// Between brackets, yaml-cpp ends a value at any "?". So it is shown a stand-in for those that are
// inside a word: a byte that neither UTF-8 nor an escape can give.
constexpr char stand_in = '\xf8';

std::string hide_question_marks(std::string text)
{
    for (size_t i = 1; i < text.size(); i++) {
        if (text[i] == '?' && std::string_view(" \t\n[{,:").find(text[i - 1]) == std::string::npos)
            text[i] = stand_in;
    }
    return text;
}

bool is_utf8(std::string_view text)
{
    while (const size_t length = first_character(text).length)
        text.remove_prefix(length);
    return text.empty();
}

// Turns yaml-cpp's marks, which count bytes, into positions. It only moves forward.
class Cursor {
public:
    explicit Cursor(std::string_view text) : text_(text) {}

    [[nodiscard]] Position position() const { return position_; }

    void move_to(size_t offset)
    {
        for (; offset_ < std::min(offset, text_.size()); offset_++) {
            if (text_[offset_] == '\n')
                position_ = {position_.line + 1, 1};
            else if ((text_[offset_] & 0xc0) != 0x80)
                position_.column++;
        }
    }

    // yaml-cpp marks an empty value at whatever follows it, which may be many lines on.
    void move_past_last_word_before(size_t offset)
    {
        for (const std::string_view line :
             split(text_.substr(offset_, std::max(offset, offset_) - offset_), "\n")) {
            const std::string_view words = trim(line.substr(0, line.find('#')));
            if (!words.empty())
                move_to(words.end() - text_.begin());
        }
    }

    // The word for no value that stands there, after its anchor if it has one. Or else nothing.
    [[nodiscard]] std::string_view null_at(size_t offset) const
    {
        std::string_view rest = text_.substr(std::min(offset, text_.size()));
        if (rest.starts_with('&'))
            rest = trim(rest.substr(std::min(rest.find_first_of(" \t\n,]}"), rest.size())));
        const std::string_view word = rest.substr(0, rest.substr(0, 5).find_first_of(" \t\n,:]}"));
        return spells_null(word) ? word : "";
    }

private:
    std::string_view text_;
    size_t offset_ = 0;
    Position position_;
};

// Builds the tree from yaml-cpp's events. Its own tree would keep duplicate keys and merge keys as
// they are, and looks a key up in linear time. Throwing is the only way to stop it.
class Builder final : public YAML::EventHandler {
public:
    Builder(Cursor &cursor, Extent vetted, Diagnostics &diagnostics)
        : cursor_(cursor), vetted_(vetted), diagnostics_(diagnostics)
    {
    }

    [[nodiscard]] NodePointer root() const { return root_; }

    [[nodiscard]] bool is_whole() const { return root_ && extent_ == vetted_; }

    void OnDocumentStart(const YAML::Mark & /*mark*/) override {}
    void OnDocumentEnd() override {}

    // yaml-cpp takes "&a:" for an anchor's name, where libyaml has seen a key.
    void OnAnchor(const YAML::Mark &mark, const std::string &name) override
    {
        cursor_.move_to(mark.pos);
        if (name.find_first_of({':', '%', '@', '`', stand_in}) != std::string::npos)
            throw Misread();
    }

    void OnNull(const YAML::Mark &mark, YAML::anchor_t anchor) override
    {
        const std::string word(cursor_.null_at(mark.pos));
        if (word.empty() && anchor == YAML::NullAnchor)
            cursor_.move_past_last_word_before(mark.pos);
        else
            cursor_.move_to(mark.pos);
        if (!open_.empty() || !word.empty()) // An empty document doesn't count.
            add(make(Node::Type::empty, word), anchor);
    }

    void OnScalar(const YAML::Mark &mark, const std::string &tag, YAML::anchor_t anchor,
                  const std::string &value) override
    {
        std::string text = value;
        std::ranges::replace(text, stand_in, '?');
        cursor_.move_to(mark.pos);
        if (!is_utf8(text)) // yaml-cpp decodes the escapes \N and \_ as Latin-1.
            throw Misread();
        extent_.bytes += text.size();
        const bool is_plain = tag == "?";
        add(make(Node::Type::scalar, text), anchor, is_plain && text == "<<");
    }

    void OnAlias(const YAML::Mark &mark, YAML::anchor_t anchor) override
    {
        cursor_.move_to(mark.pos);
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end())
            throw Misread();
        add(found->second, YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark &mark, const std::string & /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override
    {
        open(Node::Type::list, mark, anchor);
    }

    void OnMapStart(const YAML::Mark &mark, const std::string & /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override
    {
        open(Node::Type::map, mark, anchor);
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

    [[nodiscard]] std::shared_ptr<Node> make(Node::Type type, const std::string &text) const
    {
        return std::make_shared<Node>(Node{type, cursor_.position(), text, {}, {}});
    }

    void open(Node::Type type, const YAML::Mark &mark, YAML::anchor_t anchor)
    {
        cursor_.move_to(mark.pos);
        Open &opened = open_.emplace_back();
        opened.node = make(type, "");
        opened.anchor = anchor;
    }

    // A map's own keys win over merged ones, and earlier merged maps over later.
    void close()
    {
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
        if (++extent_.nodes > vetted_.nodes)
            throw Misread();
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

    Cursor &cursor_;
    const Extent vetted_;
    Extent extent_;
    Diagnostics &diagnostics_;
    size_t merged_ = 0;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, NodePointer> anchors_;
    NodePointer root_;
};

NodePointer build(const std::string &text, Extent vetted, Diagnostics &diagnostics)
{
    constexpr int max_empty_documents = 16;
    Cursor cursor(text);
    Builder builder(cursor, vetted, diagnostics);
    try {
        std::istringstream stream(hide_question_marks(text));
        YAML::Parser parser(stream);
        for (int i = 0; i <= max_empty_documents && !builder.root(); i++)
            parser.HandleNextDocument(builder);
        if (builder.is_whole())
            return builder.root();
        cursor = Cursor(text); // Only the sums differ, so the error is the whole file's.
    } catch (const TooManyMerged &) {
        diagnostics.error(
            cursor.position(),
            fmt::format("more than the limit of {} nodes, counting what merge keys copy",
                        max_nodes));
        return nullptr;
    } catch (const Misread &) {
        // Reported below.
    } catch (const YAML::Exception &error) {
        cursor.move_to(std::max(error.mark.pos, 0));
    }
    diagnostics.error(cursor.position(), "YAML parsers differ on what this means; write it as "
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
    const auto extent = vet(*text, diagnostics);
    if (!extent)
        return nullptr;
    return extent->nodes == 0 ? std::make_shared<Node>() : build(*text, *extent, diagnostics);
}

} // namespace keywall::policy
