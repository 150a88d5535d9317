// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/detailed/expression.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::policy::detailed {
namespace {

constexpr size_t max_terms = 1024;
constexpr unsigned max_brackets = 32;
constexpr size_t max_call_arguments = 6;

// NOLINTBEGIN(misc-no-recursion): max_brackets bounds it.

Terms applied(kw_term_kind kind, std::initializer_list<Terms> operands)
{
    Terms terms;
    for (const Terms &operand : operands)
        terms.insert(terms.end(), operand.begin(), operand.end());
    terms.push_back({kind});
    if (terms.size() > max_terms)
        throw Mistake{fmt::format("the size takes more than the limit of {} steps", max_terms)};
    return terms;
}

// A term holds 32 bits, so a larger number is built from its parts.
Terms constant(int64_t value)
{
    constexpr int64_t base = 1 << 30;
    if (value == static_cast<int32_t>(value))
        return {{KW_TERM_CONSTANT, static_cast<int32_t>(value)}};
    const Terms high = applied(KW_TERM_MULTIPLY, {constant(value / base), constant(base)});
    return applied(KW_TERM_ADD, {high, constant(value % base)});
}

Terms negation(const Terms &terms)
{
    return applied(KW_TERM_EQUAL, {terms, constant(0)});
}

// 0 or 1.
Terms truth(const Terms &terms)
{
    const kw_term_kind last = terms.back().kind;
    return last == KW_TERM_EQUAL || last == KW_TERM_LESS ? terms : negation(negation(terms));
}

Terms cut(Terms terms, int8_t width)
{
    // Only what reads a number has a width. The low bytes of a number come first in memory.
    if (std::abs(width) <= std::abs(terms.back().width)) {
        terms.back().width = width;
        return terms;
    }
    if (width == -8)
        return terms;
    if (width == 8)
        return applied(KW_TERM_CHOOSE,
                       {applied(KW_TERM_LESS, {terms, constant(0)}), constant(INT64_MAX), terms});
    const int64_t range = int64_t{1} << (8 * std::abs(width));
    const Terms mask = constant(range - 1);
    terms = applied(KW_TERM_AND, {terms, mask});
    if (width > 0)
        return terms;
    const Terms half = constant(range / 2);
    terms = applied(KW_TERM_AND, {applied(KW_TERM_ADD, {terms, half}), mask});
    return applied(KW_TERM_SUBTRACT, {terms, half});
}

// As in C. 0 for what is no operator.
unsigned precedence(std::string_view token)
{
    static const std::map<std::string_view, unsigned> levels{
        {"||", 1}, {"&&", 2}, {"|", 3},  {"&", 4}, {"==", 5}, {"!=", 5}, {"<", 6}, {">", 6},
        {"<=", 6}, {">=", 6}, {"in", 6}, {"+", 7}, {"-", 7},  {"*", 8},  {"/", 8}};
    const auto found = levels.find(token);
    return found == levels.end() ? 0 : found->second;
}

Terms combined(std::string_view mark, const Terms &left, const Terms &right)
{
    static const std::map<std::string_view, kw_term_kind> kinds{
        {"+", KW_TERM_ADD}, {"-", KW_TERM_SUBTRACT}, {"*", KW_TERM_MULTIPLY}, {"/", KW_TERM_DIVIDE},
        {"&", KW_TERM_AND}, {"|", KW_TERM_OR},       {"==", KW_TERM_EQUAL},   {"<", KW_TERM_LESS}};
    if (mark == "||" || mark == "&&")
        return applied(mark == "||" ? KW_TERM_OR : KW_TERM_AND, {truth(left), truth(right)});
    if (mark == "!=")
        return negation(combined("==", left, right));
    if (mark == ">")
        return combined("<", right, left);
    if (mark == "<=" || mark == ">=")
        return negation(combined(mark == "<=" ? ">" : "<", left, right));
    return applied(kinds.at(mark), {left, right});
}

int stack_depth(const Terms &terms)
{
    int depth = 0;
    int deepest = 0;
    for (const Term &term : terms) {
        if (term.kind <= KW_TERM_STRUCT)
            depth++;
        else if (term.kind == KW_TERM_CALL)
            depth += 1 - term.count;
        else if (term.kind >= KW_TERM_ADD)
            depth -= term.kind == KW_TERM_CHOOSE ? 2 : 1;
        deepest = std::max(deepest, depth);
    }
    return deepest;
}

struct Value {
    Terms terms;
    Shape shape{};
};

Value field_of(Terms address, const Members &members, const std::string &name)
{
    const auto &[place, shape] = members.named.at(name);
    if (place + std::abs(shape.width) > members.struct_size)
        throw Mistake{quote(name) + " runs past the end of its struct; give it a type such as u32"};
    address.push_back({KW_TERM_LOAD, static_cast<int32_t>(place), shape.width});
    return {std::move(address), shape};
}

Value pointee_of(Value pointer)
{
    Shape &shape = pointer.shape;
    if (shape.is_indirect)
        shape.is_indirect = false;
    else
        shape = {shape.pointee};
    pointer.terms.push_back({KW_TERM_LOAD, 0, shape.width});
    return pointer;
}

class Reader {
public:
    Reader(Tokens &tokens, const Scope &scope, Moment moment)
        : tokens_(tokens), scope_(scope), moment_(moment)
    {
    }

    Value expression()
    {
        descend();
        Value value = operation(1);
        if (tokens_.take("?")) {
            const Terms chosen = expression().terms;
            tokens_.expect(":");
            value = {applied(KW_TERM_CHOOSE, {value.terms, chosen, expression().terms})};
        }
        depth_--;
        return value;
    }

private:
    void descend()
    {
        if (++depth_ > max_brackets)
            throw Mistake{fmt::format("the size nests deeper than the limit of {}", max_brackets)};
    }

    Value operation(unsigned least)
    {
        Value left = operand();
        for (unsigned level = 0; (level = precedence(tokens_.peek())) >= least;) {
            const std::string_view mark = tokens_.next();
            left = {mark == "in" ? membership(left.terms)
                                 : combined(mark, left.terms, operation(level + 1).terms)};
        }
        return left;
    }

    // After the opening bracket.
    std::vector<Terms> list()
    {
        std::vector<Terms> items;
        do
            items.push_back(expression().terms);
        while (tokens_.take(","));
        // Between YAML's own brackets, a comma ends the value.
        if (tokens_.done())
            throw Mistake{"a \")\" is missing; if the rule holds a comma, put it in quotes"};
        tokens_.expect(")");
        return items;
    }

    Terms membership(const Terms &value)
    {
        tokens_.expect("(");
        Terms any;
        for (const Terms &item : list()) {
            const Terms is_equal = applied(KW_TERM_EQUAL, {value, item});
            any = any.empty() ? is_equal : applied(KW_TERM_OR, {any, is_equal});
        }
        return any;
    }

    Value operand()
    {
        const std::string_view mark = tokens_.peek();
        if (mark != "*" && mark != "!" && mark != "-") {
            Value value = primary();
            while (tokens_.take("->"))
                value = follow(steady(value), tokens_.word("a field's name"));
            return value;
        }
        tokens_.next();
        if (mark == "-" && tokens_.at_number())
            return {constant(-tokens_.number("a number"))};
        descend();
        const Value value = operand();
        depth_--;
        if (mark == "*")
            return pointee_of(steady(value));
        return {mark == "!" ? negation(value.terms) : combined("-", constant(0), value.terms)};
    }

    // The library's other threads could change the value between its check and its use.
    [[nodiscard]] Value steady(Value pointer) const
    {
        if (scope_.declared->is_lent && scope_.members->is_callback)
            throw Mistake{"under \"lent\" a callback's size can't follow a pointer"};
        return pointer;
    }

    Value primary()
    {
        if (tokens_.at_number())
            return {constant(tokens_.number("a number"))};
        if (tokens_.take("(")) {
            Value value = expression();
            tokens_.expect(")");
            return value;
        }
        const std::string name = tokens_.word("a size");
        if (!tokens_.take("("))
            return named(name);
        if (name == "before" && scope_.declared->is_lent)
            return before();
        return {name == "parameter" ? parameter() : call(name)};
    }

    // The monitor keeps the struct as it was just after the one that the library left.
    Value before()
    {
        if (moment_ != Moment::after_call || scope_.members->struct_size == 0)
            throw Mistake{"\"before\" can stand only in a field's \"expect\" or \"upto\""};
        Value value = named(tokens_.word("a field's name"));
        tokens_.expect(")");
        if (value.terms.back().kind == KW_TERM_LOAD)
            value.terms.back().value += static_cast<int32_t>(scope_.members->struct_size);
        return value;
    }

    // A struct's fields serve many functions, and so can't know a parameter by its name.
    Terms parameter()
    {
        const int64_t number = tokens_.number("a parameter's number");
        if (number < 1 || number > KW_MAX_ARGUMENTS)
            throw Mistake{fmt::format("parameters count from 1 to {}", KW_MAX_ARGUMENTS)};
        tokens_.expect(")");
        return {{KW_TERM_ARGUMENT, static_cast<int32_t>(number - 1), 8}};
    }

    Terms call(const std::string &name)
    {
        const std::vector<Terms> arguments = tokens_.take(")") ? std::vector<Terms>() : list();
        const auto width = width_of(name);
        if (scope_.declared->is_lent && name == "strings" && arguments.empty())
            return applied(KW_TERM_REMEMBERED, {constant(0)});
        if (scope_.declared->is_lent && !width)
            throw Mistake{fmt::format(
                "under \"lent\" the library isn't asked, so a size can't use {}", quote(name))};
        if (width || name == "remembered") {
            if (arguments.size() != 1)
                throw Mistake{quote(name) + " takes one value"};
            return width ? cut(arguments[0], *width) : applied(KW_TERM_REMEMBERED, {arguments[0]});
        }
        if (arguments.size() > max_call_arguments)
            throw Mistake{fmt::format("a size can give {} at most {} arguments", quote(name),
                                      max_call_arguments)};
        Terms terms;
        for (const Terms &argument : arguments)
            terms.insert(terms.end(), argument.begin(), argument.end());
        terms = applied(KW_TERM_CALL, {terms});
        const auto &results = scope_.declared->results;
        terms.back().width = results.contains(name) ? results.at(name) : 8;
        terms.back().count = arguments.size();
        terms.back().function = name;
        return terms;
    }

    [[nodiscard]] Value named(const std::string &name) const
    {
        const Members &members = *scope_.members;
        const auto found = members.named.find(name);
        const bool is_member = found != members.named.end();
        if (name == "result" && moment_ == Moment::after_call) {
            if (is_member)
                throw Mistake{"\"result\" is the call's result here; rename the other one"};
            return {{{KW_TERM_RESULT, 0, members.result}}};
        }
        if (name == "result" && !is_member)
            throw Mistake{"there is a result only in \"upto\", \"kept by\" and \"remember\""};
        if (!is_member) {
            auto candidates = keys_of(members.named);
            std::ranges::copy(keys_of(scope_.declared->structs), std::back_inserter(candidates));
            throw unknown_name(
                scope_, name, members.struct_size != 0 ? "a field here" : "a parameter here",
                candidates,
                members.struct_size != 0 ? "add it, or write parameter(N) for the function's"
                                         : "add it, or add a struct of that name");
        }
        if (members.struct_size != 0)
            return field_of({{KW_TERM_STRUCT}}, members, name);
        const auto &[place, shape] = found->second;
        return {{{KW_TERM_ARGUMENT, static_cast<int32_t>(place), shape.width}}, shape};
    }

    [[nodiscard]] Value follow(const Value &pointer, const std::string &field) const
    {
        const std::vector<std::string> &structs = pointer.shape.structs;
        if (structs.empty() || pointer.shape.is_indirect)
            throw Mistake{
                fmt::format("what stands before \"->{}\" needs the rule \"in STRUCT\" or \"out "
                            "STRUCT\"",
                            field)};
        for (const std::string &name : structs) {
            if (const Members &members = scope_.declared->structs.at(name);
                members.named.contains(field))
                return field_of(pointer.terms, members, field);
        }
        throw unknown_name(scope_, field, "a field of " + quote(structs[0]),
                           keys_of(scope_.declared->structs.at(structs[0]).named), "add it there");
    }

    Tokens &tokens_;
    const Scope &scope_;
    Moment moment_;
    unsigned depth_ = 0;
};

// NOLINTEND(misc-no-recursion)

} // namespace

Terms read_expression(Tokens &tokens, const Scope &scope, Moment moment)
{
    Terms terms = Reader(tokens, scope, moment).expression().terms;
    if (stack_depth(terms) > KW_MAX_TERM_DEPTH)
        throw Mistake{fmt::format("the size holds more than the limit of {} numbers at a time; "
                                  "use fewer brackets or conditions",
                                  KW_MAX_TERM_DEPTH)};
    return terms;
}

} // namespace keywall::policy::detailed
