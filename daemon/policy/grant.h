// SPDX-License-Identifier: Apache-2.0
// Compiles a policy into the file that the monitor reads, and reads such a file back.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/base/result.h"
#include "daemon/policy/model.h"

namespace keywall::policy {

// Bit N stands for protection key N.
using KeySet = uint16_t;

struct GrantDomain {
    kw_grant_domain record{}; // Its kw_strings fields are filled in when the grant is encoded.
    std::vector<std::string> libraries;
    std::map<std::string, std::string> spellings; // As in Domain.
    std::vector<std::string> shared_file;         // At most one.
    std::vector<std::string> private_files;
    std::vector<std::string> tls_keys;
    std::string passphrase;
    std::string profile;
    std::string audit_profile; // As in Domain.
};

struct Grant {
    uint64_t id = 0;
    std::string policy;
    uint32_t flags = 0;
    kw_backend backend = KW_BACKEND_AUTO;
    kw_level min_level = KW_LEVEL_BASIC;
    std::vector<GrantDomain> domains;
    std::vector<std::string> programs;
    std::string report_socket;
    std::vector<std::string> tally_file; // At most one, from "keywall learn".
};

// Where a grant will be used.
struct GrantTarget {
    std::vector<std::string> programs;
    std::string report_socket;
    KeySet reserved_pkeys = 0; // Kept for the kernel's regions.
};

// The policy's libraries must be resolved. Automatic keys go from 15 downwards, past fixed and
// reserved ones, and two are left for the monitor; sdk domains get what remains, or none.
// The result is of no use after an error.
Grant compile_grant(const Policy &policy, const GrantTarget &target, Diagnostics &diagnostics);

// Null if it has none.
const GrantDomain *tls_domain_of(const Grant &grant);

// It runs a library to the end, which takes the program's memory, so "reads: lent" goes. The id
// stays.
void set_audit_mode(Grant &grant);

// Changes the id too.
void set_report_socket(Grant &grant, const std::string &path);

// Changes only the id, to one that no other owner's grant has.
void bind_to(Grant &grant, const std::string &owner);

// The same grant always gives the same bytes.
std::string encode_grant(const Grant &grant);
Result<Grant> decode_grant(std::string_view bytes);

// The id in 16 hex digits, and the name of the grant's file.
std::string grant_id_text(uint64_t id);
std::string grant_file_name(uint64_t id);

} // namespace keywall::policy
