// SPDX-License-Identifier: Apache-2.0
// A file of private keys, as the command reads it. The daemon never does.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "daemon/base/root.h"

namespace keywall::keys {

struct PrivateKey {
    std::shared_ptr<EVP_PKEY> key;
    std::string der; // As in the file, so perhaps encrypted.
};

struct KeyFile {
    std::vector<PrivateKey> keys; // Empty if it holds only certificates, or no PEM at all.
    bool is_der = false;
    bool is_public = false; // It has PEM, but no private key.
    bool has_stub = false;  // Of another file's key.
};

// The lines of a passphrase-file, or of each running unit's credential of that name.
std::vector<std::string> read_passphrases(const std::string &source, const Root &root = {});

// Fails, with no path in the message, for a key that a tls-keys domain couldn't load either. If the
// key is encrypted and no passphrase fits, the code is ENOKEY, and if the domain doesn't serve such
// a file at all, ENOTSUP. From the first call on, the process makes no core file.
Result<KeyFile> read_key_file(const std::string &path, const std::vector<std::string> &passphrases,
                              const Root &root = {});

} // namespace keywall::keys
