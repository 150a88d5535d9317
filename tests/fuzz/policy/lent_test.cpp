// SPDX-License-Identifier: Apache-2.0
// The "lent" section of a profile: what it refuses, and what keeps a domain from the level full.
#include <gtest/gtest.h>

#include "daemon/policy/blind/unchecked.h"
#include "daemon/policy/profile.h"

namespace keywall::policy {
namespace {

const Exports library{"/lib/libf.so.1", {"f", "g"}};

Profile fitted(const std::string &section, Diagnostics &diagnostics)
{
    Profile profile = parse_profile("version: 2\nlent:\n  " + section, diagnostics);
    if (diagnostics.empty())
        fit_profile(profile, library, KW_KIND_CONFINE, diagnostics);
    return profile;
}

void expect_error(const std::string &section, const std::string &words)
{
    Diagnostics diagnostics("profile.yaml");
    fitted(section, diagnostics);
    ASSERT_FALSE(diagnostics.empty()) << section;
    const std::string text = diagnostics.sorted()[0].text();
    EXPECT_TRUE(text.starts_with("profile.yaml:") && text.find(words) != std::string::npos) << text;
}

std::string function(const std::string &members)
{
    return "functions: {f: {" + members + "}}\n";
}

std::string with_struct(const std::string &rule, const std::string &fields)
{
    return function(rule) + "  structs: {s: {size: 16, fields: {" + fields + "}}}\n";
}

std::string first_unchecked(const std::string &section)
{
    Diagnostics diagnostics("profile.yaml");
    const Profile profile = fitted(section, diagnostics);
    EXPECT_TRUE(diagnostics.empty()) << section;
    Domain domain;
    domain.kind = KW_KIND_CONFINE;
    domain.reads_lent = Position{};
    return blind::first_unchecked(compile_profiles({&profile}, domain));
}

TEST(Lent, RefusesAPrototypeThatIsNotWhole)
{
    expect_error(function("a: i32"), "has \"returns\"");
    expect_error("functions: {h: {returns: void}}", "\"h\"");
}

TEST(Lent, RefusesARuleInTheWrongPlace)
{
    expect_error(function("a: hadnle, returns: void"), "did you mean \"handle\"");
    expect_error(function("a: held, returns: void"), "\"held\" can't stand here");
    expect_error(function("returns: out 8"), "\"out\" can't stand here");
    expect_error(function("a: out 8 kept, returns: void"), "\"kept\" can't follow \"out\"");
    expect_error(function("a: out 8 cursor, returns: void"), "only a field");
    expect_error(function("a: out 8 anew, returns: void"), "need a struct");
    expect_error(function("a: i32 fails 1, returns: void"), "only a function's result");
    expect_error(function("returns: handle ends"), "only a function's parameter");
    expect_error(function("returns: bytes 17"), "at most 16 bytes");
    expect_error(function("a: callback c, returns: void"), "under \"callbacks\"");
    expect_error(function("a: callback c, returns: void") +
                     "  callbacks: {c: {x: out *n, n: in u64, returns: void}}",
                 "can't follow a pointer");
}

TEST(Lent, NeverAsksTheLibraryForASize)
{
    expect_error(function("a: out g(), returns: void"), "the library isn't asked");
    expect_error(function("a: u32 expect before(a), returns: void"), "only in a field's");
}

TEST(Lent, WantsEveryByteOfAStructOnce)
{
    const std::string rule = "a: out s, returns: void";
    expect_error(with_struct(rule, "x: 0 u64"), "bytes 8 to 15 are in no field");
    expect_error(with_struct(rule, "x: 0 bytes 12, y: 8 string"), "\"y\" overlaps \"x\"");
    expect_error(with_struct(rule, "x: 0 bytes 12, y: 12 u64"), "runs past the struct's size");
    EXPECT_EQ(first_unchecked(with_struct(rule, "x: 0 u8, y: 8 u64")), "");
}

TEST(Lent, RefusesAFieldThatItsStructCannotCarry)
{
    const std::string fields = "x: 0 u64, y: 8 held";
    expect_error(with_struct("a: in s, returns: void", fields), "lend its struct by \"out\"");
    expect_error(with_struct("returns: in s", fields), "a struct that the library hands out");
    expect_error(with_struct("returns: in s list", "x: 0 bytes 16"), "needs \"last\"");
}

TEST(Lent, NamesTheFunctionWithAnUncheckedValue)
{
    EXPECT_EQ(first_unchecked(function("a: u64, returns: handle")), "");
    EXPECT_EQ(first_unchecked("functions: {f: {returns: u64}, g: {returns: _}}"), "g");
    EXPECT_EQ(first_unchecked(with_struct("a: out s, returns: void", "x: 0 u64, y: 8 _")), "f");
    EXPECT_EQ(first_unchecked(function("a: callback c, returns: void") +
                              "  callbacks: {c: {x: _, returns: void}}"),
              "f");
}

} // namespace
} // namespace keywall::policy
