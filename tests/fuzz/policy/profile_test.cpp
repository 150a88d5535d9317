// SPDX-License-Identifier: Apache-2.0
// What version 2 profiles compile to. The monitor's own check must accept each.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "daemon/base/files.h"
#include "daemon/policy/grant.h"
#include "daemon/policy/profile.h"
#include "tests/fuzz/policy/compiled_text.h"
#include "tests/fuzz/policy/monitor_check.h"

namespace keywall::policy {
namespace {

using Functions = std::map<std::string, std::string>;

const Exports library{"/lib/libf.so.1.2.3", {"f", "g", "get_a", "get_b", "get_b_size"}};

Profile fitted(const std::string &text, kw_kind kind, const Exports &exports = library)
{
    Diagnostics diagnostics("profile.yaml");
    Profile profile = parse_profile(text, diagnostics);
    fit_profile(profile, exports, kind, diagnostics);
    if (!diagnostics.empty())
        throw std::runtime_error(diagnostics.sorted()[0].text());
    return profile;
}

std::string compiled(const std::vector<const Profile *> &profiles, kw_kind kind)
{
    Domain domain;
    domain.kind = kind;
    std::string bytes = compile_profiles(profiles, domain);
    EXPECT_TRUE(bytes.empty() || monitor_accepts(bytes.data(), bytes.size(), kind, 0));
    return bytes;
}

std::string compiled(const std::string &body, kw_kind kind = KW_KIND_CONFINE)
{
    const Profile profile = fitted("version: 2\n" + body, kind);
    return compiled({&profile}, kind);
}

std::string rules_of(const std::string &parameters, const std::string &rest = "")
{
    return compiled_text(compiled("functions:\n  f: {" + parameters + "}\n" + rest)).at("f");
}

void expect_as_in_c(const std::string &size, int64_t (*in_c)(int64_t, int64_t, int64_t))
{
    const std::string profile =
        compiled("functions: {f: {a: i64, b: i32, c: u8, d: 'out " + size + "'}}");
    for (const int64_t a : {-0x180000000L, -129L, -1L, 0L, 1L, 2L, 0x80L, 0x8000L, 0x1ffffffffL}) {
        for (const int64_t b : {-3L, 0L, 1L, 2L, 0x700000002L}) {
            for (const int64_t c : {0, 1, 2, 0x1ff})
                ASSERT_EQ(last_size(profile, {a, b, c}), in_c(a, int32_t(b), uint8_t(c)))
                    << size << " of " << a << ", " << b << ", " << c;
        }
    }
}

#define EXPECT_SIZE(size, in_c)                                                                    \
    expect_as_in_c(size,                                                                           \
                   []([[maybe_unused]] int64_t a, [[maybe_unused]] int64_t b,                      \
                      [[maybe_unused]] int64_t c) -> int64_t { return in_c; })

TEST(Size, HasTheOperatorsAndThePrecedenceOfC)
{
    EXPECT_SIZE("a - b - c * 2 + a / 2 / 3", a - b - c * 2 + a / 2 / 3);
    EXPECT_SIZE("(a+b)*-c", (a + b) * -c);
    EXPECT_SIZE("a | b & c + 1", a | (b & (c + 1)));
    EXPECT_SIZE("a & b == c", a & (b == c));
    EXPECT_SIZE("a != b < c", a != (b < c));
    EXPECT_SIZE("(a > b) + 2 * (a <= b) + 4 * (a >= c)", (a > b) + 2 * (a <= b) + 4 * (a >= c));
    EXPECT_SIZE("a || b && c", a || (b && c));
    EXPECT_SIZE("a && b | c", a && (b | c));
    EXPECT_SIZE("!a + !!b", !a + !!b);
    EXPECT_SIZE("a ? b : c ? 5 : 6", a ? b : c ? 5 : 6);
    EXPECT_SIZE("a + 1 in (0, 2, b) && c", (a == -1 || a == 1 || a + 1 == b) && c);
}

TEST(Size, TakesNumbersOfAnySignAndLength)
{
    EXPECT_SIZE("a & 0xffffffff", a & 0xffffffff);
    EXPECT_SIZE("0x7fffffffffffffff", INT64_MAX);
    EXPECT_SIZE("-6442450944 == a", a == -0x180000000);
    EXPECT_SIZE("b - -3", b + 3);
}

TEST(Size, IsCutToATypeAsByACast)
{
    EXPECT_SIZE("i32(a) + u16(a) + i8(c)", int64_t{int32_t(a)} + uint16_t(a) + int8_t(c));
    EXPECT_SIZE("i32(a + b)", int32_t(a + b));
    EXPECT_SIZE("u32(a + b)", uint32_t(a + b));
    EXPECT_SIZE("i8(a - c) + i16(a * 1)", int8_t(a - c) + int16_t(a));
    EXPECT_SIZE("i32(c) + i64(b) + u32(i8(a))", c + b + uint32_t(int8_t(a)));
    EXPECT_SIZE("u64(b)", b < 0 ? INT64_MAX : b);
}

TEST(Size, ReadsPointersFieldsAndFunctionsAtTheirWidths)
{
    const std::string structs = "structs:\n"
                                "  outer: {size: 16, fields: {next: 8 in inner}}\n"
                                "  inner: {size: 8, fields: {u.size: 6 i16}}\n";
    EXPECT_EQ(rules_of("s: in outer, b: out s->next->u.size", structs),
              "1 b: out size=[[a0:8+8]:8+6]:-2");
    EXPECT_EQ(rules_of("a: u32*, n: out i16, p: _, b: out *a * *n + *p"),
              "1 n: out size=2; 3 b: out size=(([a0:8+0]:4 * [a1:8+0]:-2) + [a2:8+0]:8)");
    EXPECT_EQ(rules_of("a: _, b: 'out g(a, 2) + get_a() + u32(get_b(a))'", "  g: {returns: i32}"),
              "1 b: out size=((g(a0:8, 2):-4 + get_a():8) + get_b(a0:8):4)");
    EXPECT_EQ(rules_of("a: [remember result, ends], b: out remembered(a), returns: i32"),
              "0 a: remember size=result:-4; 0 a: ends; 1 b: out size=remembered(a0:8)");
}

TEST(Rules, KeepTheirKindsAndWords)
{
    EXPECT_EQ(
        rules_of("a: hook, b: stream, c: descriptor, d: path kept, e: written path when c"),
        "0 a: hook; 1 b: stream; 2 c: descriptor; 3 d: path kept; 4 e: path written when=a2:-4");
    EXPECT_EQ(rules_of("a: rows 2 of 3 kept by result, returns: scratch 200"),
              "0 a: rows kept count=2 size=3 owner=result:8; 65535 returns: scratch size=200");
    EXPECT_EQ(rules_of("a: out 9 upto result from 1 unchecked, b: out pointer unchecked whole"),
              "0 a: out unchecked size=9 from=1 upto=result:8; 1 b: out unchecked whole size=8");
    EXPECT_EQ(rules_of("from: u8, when: out from from from when from"),
              "1 when: out when=a0:1 size=a0:1 from=a0:1");
}

TEST(Rules, ForAPointerToAPointerAreAStructOfOneField)
{
    EXPECT_EQ(rules_of("n: u64*, p: pointer to cursor *n unchecked when n"),
              "1 p: out struct unchecked when=a0:8 constant=8 state=none "
              "{0 p: out unchecked cursor when=a0:8 size=[a0:8+0]:8}");
    EXPECT_EQ(rules_of("p: pointer at 16 to out 4"),
              "0 p: out struct constant=24 state=none {16 p: out size=4}");
}

TEST(Rules, ForWhatIsOnlyReadStayWhereTheyMayOverlap)
{
    const std::string structs = "structs:\n"
                                "  input: {size: 8, fields: {data: 0 in 4}}\n"
                                "  output: {size: 8, fields: {data: 0 out 4}}\n";
    EXPECT_EQ(rules_of("a: in 4, b: in input", structs), "");
    EXPECT_EQ(rules_of("a: in 4 kept"), "0 a: in kept size=4");
    EXPECT_EQ(rules_of("a: in input, b: in output", structs),
              "0 a: in struct constant=8 state=in-place {0 data: in size=4}; "
              "1 b: in struct constant=8 state=in-place {0 data: out size=4}");
}

TEST(Structs, TakeTheirStateAndFieldsFromTheDefinition)
{
    const std::string structs = R"(
structs:
  s:
    size: 28
    state: p
    cleanup: g
    unchecked: true
    fields: {next: 0 cursor n, n: 8 u32, p: [16 _, fixed], file: 24 descriptor}
)";
    const std::string start = "0 a: out struct unchecked cleanup=g constant=28 state=16";
    const std::string next = "0 next: out cursor size=[struct+8]:4";
    EXPECT_EQ(rules_of("a: out s", structs),
              start + " {" + next + "; 16 p: fixed; 24 file: descriptor}");
    EXPECT_EQ(rules_of("a: out s without p file", structs), start + " {" + next + "}");
    EXPECT_EQ(rules_of("a: out s only n from b, b: _", structs), start + " source=2");
    EXPECT_EQ(rules_of("a: out s only p kept", structs),
              "0 a: out struct kept cleanup=g constant=28 state=in-place {16 p: fixed}");
    EXPECT_EQ(
        rules_of("a: in t", "structs: {t: {size: 8, fields: {p: 0 out 1 kept by parameter(2)}}}"),
        "0 a: in struct constant=8 state=in-place {0 p: out kept size=1 owner=a1:8}");
}

TEST(Callbacks, LeaveOutTheStructThatLeadsToThem)
{
    const std::string rest = "structs: {s: {size: 8, state: none, fields: {read: 0 callback c}}}\n"
                             "callbacks: {c: {self: out s, n: u32, in: in n, out: out n}}\n";
    const std::string self =
        "out struct constant=8 state=none {0 read: callback {3 out: out size=a1:4}}";
    EXPECT_EQ(rules_of("a: out s", rest), "0 a: " + self);
    EXPECT_EQ(rules_of("a: callback c", rest),
              "0 a: callback {0 self: " + self + "; 3 out: out size=a1:4}");
}

TEST(Functions, GetTheRulesOfTheirNameBeforeThoseOfAPattern)
{
    const std::string text = R"(
entries: ["*et*", gone]
optional: [g, "gon*"]
functions:
  "*_size, g": {a: hook}
  "get_b*": {a: stream}
  get_b_size: {a: ends}
)";
    EXPECT_EQ(compiled_text(compiled(text)), (Functions{{"g", "0 a: hook"},
                                                        {"get_a", ""},
                                                        {"get_b", "0 a: stream"},
                                                        {"get_b_size", "0 a: ends"}}));
}

TEST(Domain, MixesVersionsAndPoolsWhatIsLent)
{
    const Profile first =
        fitted("version: 2\nlends: [stderr, exit]\nreads-files: /etc/", KW_KIND_CONFINE);
    const Profile second = fitted("version: 1\nfunctions: {f: {1: out 4}}", KW_KIND_CONFINE);
    const Profile third = fitted("version: 2\nwrites-files: /tmp/a*\npath-suffixes: -wal\n"
                                 "functions: {g: {a: out 4}}",
                                 KW_KIND_CONFINE);
    EXPECT_EQ(compiled_text(compiled({&first, &second, &third}, KW_KIND_CONFINE)),
              (Functions{{"", "0 stderr: stream constant=2; 0 exit: exit; 0 /etc/: path; "
                              "0 /tmp/a*: path written; 0 -wal: path suffix"},
                         {"f", "0 (version 1): out constant=4"},
                         {"g", "0 a: out size=4"}}));
}

TEST(Domain, ThatProtectsUsesOnlyTheProtectSection)
{
    const std::string confine = "fits: 9\nlends: exit\nfunctions: {gone: {a: hook}}\n";
    const std::string protect = "allocators: [g], functions: {f: {returns: string}}}";
    const Profile old = fitted("{version: 1, " + protect, KW_KIND_PROTECT);
    EXPECT_EQ(compiled(confine + "protect: {" + protect, KW_KIND_PROTECT),
              compiled({&old}, KW_KIND_PROTECT));
    EXPECT_EQ(compiled(confine, KW_KIND_PROTECT), "");
    EXPECT_EQ(compiled_text(compiled("entries: get_a\nprotect: {" + protect)),
              (Functions{{"get_a", ""}}));
}

TEST(Domain, OfManyFunctionsSharesTheirRules)
{
    std::string text =
        "version: 2\nstructs: {s: {size: 16, fields: {p: 0 out n * 4, n: 8 _}}}\nfunctions:\n";
    Exports large{"/lib/liblarge.so", {}};
    for (int i = 1000; i < 2700; i++) {
        large.names.push_back(fmt::format("function_{}", i));
        text += fmt::format("  function_{}: {{s: out s, n: u32, buffer: out n + {}}}\n", i, i % 50);
    }
    const Profile profile = fitted(text, KW_KIND_CONFINE, large);
    const std::string bytes = compiled({&profile}, KW_KIND_CONFINE);
    EXPECT_EQ(compiled_text(bytes).size(), 1700U);
    EXPECT_LT(bytes.size(), 64U << 10);
}

std::string frozen(const std::string &name)
{
    return read_file("tests/e2e/frozen/" + name, KW_GRANT_MAX_SIZE).value();
}

std::string profile_in(const std::string &grant)
{
    return decode_grant(frozen(grant)).value().domains.at(0).profile;
}

// If one of these two fails, change the code and not the sample: see docs/compatibility.md.
TEST(Frozen, Version1CompilesToTheSameBytes)
{
    Diagnostics unused("");
    const Profile profile =
        parse_profile(frozen("v1/policies.d/profiles.d/libsqlite3.so.0.yaml"), unused);
    EXPECT_EQ(compiled({&profile}, KW_KIND_PROTECT), profile_in("v1/db.grant"));
}

TEST(Frozen, Version2MeansWhatItsGrantHolds)
{
    const std::string old = profile_in("v3/z.grant");
    ASSERT_TRUE(monitor_accepts(old.data(), old.size(), KW_KIND_CONFINE, 0));
    const Functions functions = compiled_text(old);
    EXPECT_EQ(functions.at("compress"),
              "0 dest: out size=[a1:8+0]:8; 1 size: out size=8; 2 source: in size=a3:8");
    Exports exports{"/lib/libz.so.1.2.13", {}};
    for (const auto &entry : functions)
        exports.names.push_back(entry.first);
    const Profile profile =
        fitted(frozen("v3/confine.d/profiles.d/libz.so.1.yaml"), KW_KIND_CONFINE, exports);
    EXPECT_EQ(compiled_text(compiled({&profile}, KW_KIND_CONFINE)), functions);
}

} // namespace
} // namespace keywall::policy
