// SPDX-License-Identifier: Apache-2.0
#include "daemon/verify/secrets.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

#include <algorithm>
#include <array>
#include <memory>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/keys/key_file.h"

namespace keywall::verify {
namespace {

constexpr size_t max_key_log = 16 << 20;

template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

const unsigned char *bytes_of(std::string_view text)
{
    return reinterpret_cast<const unsigned char *>(text.data());
}

unsigned char *room_in(std::string &text)
{
    return reinterpret_cast<unsigned char *>(text.data());
}

// An allocator writes over the start of a block that is freed, so the end lasts longest.
void add_needle(Secret &secret, std::string_view bytes)
{
    if (bytes.size() >= needle_size)
        secret.needles.emplace_back(bytes.substr(bytes.size() - needle_size));
}

// Big-endian numbers, or raw bytes.
std::vector<std::string> private_values(const EVP_PKEY *key)
{
    std::vector<std::string> values;
    for (const char *name : {OSSL_PKEY_PARAM_RSA_D, OSSL_PKEY_PARAM_RSA_FACTOR1,
                             OSSL_PKEY_PARAM_RSA_FACTOR2, OSSL_PKEY_PARAM_PRIV_KEY}) {
        BIGNUM *number = nullptr;
        if (EVP_PKEY_get_bn_param(key, name, &number) == 1)
            BN_bn2bin(number, room_in(values.emplace_back(BN_num_bytes(number), '\0')));
        BN_clear_free(number);
    }
    size_t size = 0;
    if (values.empty() && EVP_PKEY_get_raw_private_key(key, nullptr, &size) == 1)
        EVP_PKEY_get_raw_private_key(key, room_in(values.emplace_back(size, '\0')), &size);
    return values;
}

// The PEM text of the value's end, from within one of the lines of 64 characters.
void add_text_needle(Secret &secret, std::string_view der, const std::string &value)
{
    constexpr size_t line_bytes = 48;
    constexpr size_t span = needle_size / 4 * 3;
    const size_t start = der.find(value);
    for (size_t at = (start + 2) / 3 * 3;
         start != std::string::npos && at + span <= start + value.size(); at += 3) {
        if (at % line_bytes + span <= line_bytes) {
            std::string text(needle_size + 1, '\0');
            EVP_EncodeBlock(room_in(text), bytes_of(der.substr(at)), span);
            secret.needles.push_back(text.substr(0, needle_size));
            return;
        }
    }
}

void add_key(Secret &secret, const keys::PrivateKey &key)
{
    for (const std::string &value : private_values(key.key.get())) {
        add_needle(secret, value);
        add_needle(secret, std::string(value.rbegin(), value.rend()));
        add_text_needle(secret, key.der, value);
    }
}

// Of a suite with 32-byte keys. A 16-byte key is shorter than a needle.
std::string record_key(const std::string &secret)
{
    std::string key(32, '\0');
    std::string info("\x00\x20\x09tls13 key\x00", 13);
    std::string digest = secret.size() == 48 ? "SHA384" : "SHA256";
    std::string copy = secret;
    int mode = EVP_KDF_HKDF_MODE_EXPAND_ONLY;
    const std::array params{
        OSSL_PARAM_construct_int(OSSL_KDF_PARAM_MODE, &mode),
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest.data(), 0),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, copy.data(), copy.size()),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, info.data(), info.size()),
        OSSL_PARAM_construct_end(),
    };
    const Owned<EVP_KDF> kdf(EVP_KDF_fetch(nullptr, OSSL_KDF_NAME_HKDF, nullptr), EVP_KDF_free);
    const Owned<EVP_KDF_CTX> context(EVP_KDF_CTX_new(kdf.get()), EVP_KDF_CTX_free);
    if (!context || EVP_KDF_derive(context.get(), room_in(key), key.size(), params.data()) != 1)
        key.clear();
    return key;
}

} // namespace

Result<Secret> read_private_key(const std::string &path,
                                const std::vector<std::string> &passphrases, const Root &root)
{
    const auto file = keys::read_key_file(path, passphrases, root);
    if (!file)
        return fail(file.error(), "can't read the key in {}", path);
    Secret secret{path, {}};
    for (const keys::PrivateKey &key : file->keys)
        add_key(secret, key);
    if (secret.needles.empty() && !file->keys.empty())
        return fail("the key in {} is too short to search for", path);
    return secret;
}

Result<std::vector<Secret>> read_private_keys(const policy::GrantDomain &domain, const Root &root)
{
    const std::vector<std::string> &patterns = domain.tls_keys;
    const std::vector<std::string> passphrases = keys::read_passphrases(domain.passphrase, root);
    std::vector<std::string> paths;
    for (const std::string &pattern : patterns) {
        const auto found = root.matching_files(pattern);
        if (!found)
            return fail("{}; run this as root", found.error().message);
        paths.insert(paths.end(), found->begin(), found->end());
    }
    std::sort(paths.begin(), paths.end());
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());

    std::vector<Secret> secrets;
    for (const std::string &path : paths) {
        auto secret = read_private_key(path, passphrases, root);
        // The service can't open such a file, and a wildcard has only happened to match it.
        if (!secret && secret.error().code == ENOTSUP && std::ranges::count(patterns, path) == 0)
            continue;
        if (!secret)
            return fail(secret.error());
        if (!secret->needles.empty())
            secrets.push_back(std::move(*secret));
    }
    if (secrets.empty())
        return fail("found no private key in {}", join(patterns, ", "));
    return secrets;
}

Result<std::vector<Secret>> read_key_log(const std::string &path)
{
    const auto text = read_file(path, max_key_log);
    if (!text)
        return fail(text.error(), "can't read the key log {}", path);
    std::vector<Secret> secrets;
    size_t number = 0;
    for (const std::string_view line : split(*text, "\n")) {
        number++;
        const auto words = split(trim(line), " ");
        if (words.front().empty() || words.front().starts_with('#'))
            continue;
        std::string value(EVP_MAX_MD_SIZE, '\0');
        size_t size = 0;
        if (words.size() != 3 ||
            OPENSSL_hexstr2buf_ex(room_in(value), value.size(), &size,
                                  std::string(words[2]).c_str(), '\0') != 1 ||
            size < needle_size)
            return fail("{}:{}: not a line of a key log: LABEL CLIENT-RANDOM SECRET", path, number);
        value.resize(size);
        Secret &secret = secrets.emplace_back(Secret{fmt::format("{}:{}", path, number), {}});
        add_needle(secret, value);
        if (words.front().find("TRAFFIC_SECRET") != std::string_view::npos)
            add_needle(secret, record_key(value));
    }
    if (secrets.empty())
        return fail("the key log {} holds no secret", path);
    return secrets;
}

} // namespace keywall::verify
