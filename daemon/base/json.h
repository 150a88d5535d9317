// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace keywall {

// Writes JSON on one line, in the order of the calls:
//
//     json.begin_object().key("pid").number(7).end_object();
//
// Strings may hold any bytes. One that isn't valid UTF-8 comes out as the four characters \xNN.
class Json {
public:
    Json &begin_object() { return open('{'); }
    Json &end_object() { return close('}'); }
    Json &begin_array() { return open('['); }
    Json &end_array() { return close(']'); }
    Json &key(std::string_view name);
    Json &string(std::string_view text);
    Json &strings(const std::vector<std::string> &texts);
    Json &number(uint64_t value) { return token(std::to_string(value)); }
    Json &boolean(bool value) { return token(value ? "true" : "false"); }
    Json &null() { return token("null"); }

    [[nodiscard]] const std::string &text() const { return text_; }

private:
    Json &token(std::string_view text);
    Json &open(char bracket);
    Json &close(char bracket);

    std::string text_;
    bool needs_comma_ = false;
};

} // namespace keywall
