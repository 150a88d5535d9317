// SPDX-License-Identifier: Apache-2.0
#include "daemon/keys/key_file.h"

#include <sys/prctl.h>

#include <algorithm>
#include <array>

#include <openssl/decoder.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "sdk/openssl/calls.h"

namespace keywall::keys {
namespace {

template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

struct Attempt {
    std::string_view passphrase;
    bool was_asked = false;
};

int give_passphrase(char *room, int size, int /*writing*/, void *data)
{
    auto &attempt = *static_cast<Attempt *>(data);
    attempt.was_asked = true;
    return static_cast<int>(attempt.passphrase.copy(room, size));
}

std::shared_ptr<EVP_PKEY> decode(std::string_view text, Attempt &attempt)
{
    EVP_PKEY *key = nullptr;
    const Owned<OSSL_DECODER_CTX> decoder(
        OSSL_DECODER_CTX_new_for_pkey(&key, nullptr, nullptr, nullptr, EVP_PKEY_PRIVATE_KEY,
                                      nullptr, nullptr),
        OSSL_DECODER_CTX_free);
    const auto *bytes = reinterpret_cast<const unsigned char *>(text.data());
    size_t size = text.size();
    OSSL_DECODER_CTX_set_pem_password_cb(decoder.get(), give_passphrase, &attempt);
    OSSL_DECODER_from_data(decoder.get(), &bytes, &size);
    return {key, EVP_PKEY_free};
}

Result<PrivateKey> read_key(std::string_view text, std::string der,
                            const std::vector<std::string> &passphrases)
{
    Attempt attempt;
    auto key = decode(text, attempt);
    for (auto next = passphrases.begin(); !key && attempt.was_asked && next != passphrases.end();) {
        attempt.passphrase = *next++;
        key = decode(text, attempt);
    }
    if (!key && attempt.was_asked)
        return Failure(Error{passphrases.empty()
                                 ? "it is encrypted, and there is no passphrase-file to read"
                                 : "it is encrypted, and no line of the passphrase-file opens it",
                             ENOKEY});
    if (!key)
        return fail("it is damaged, or in a form that OpenSSL's default provider doesn't read");
    constexpr std::array names{KW_TLS_FILE_KEY_TYPES(KW_TLS_TYPE_NAME)};
    if (std::ranges::none_of(names, [&](auto name) { return EVP_PKEY_is_a(key.get(), name); }))
        return fail("tls-keys doesn't cover its type, {}", EVP_PKEY_get0_type_name(key.get()));
    return PrivateKey{std::move(key), std::move(der)};
}

Result<KeyFile> read_der(const std::string &text, const std::vector<std::string> &passphrases)
{
    const auto *bytes = reinterpret_cast<const unsigned char *>(text.data());
    if (!text.starts_with(V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE))
        return KeyFile{};
    if (Owned<PKCS12>(d2i_PKCS12(nullptr, &bytes, std::ssize(text)), PKCS12_free))
        return Failure(
            Error{"it is a PKCS#12 bundle; convert it with \"openssl pkcs12 -nodes\"", ENOTSUP});
    auto key = read_key(text, text, passphrases);
    if (!key && key.error().code == ENOKEY)
        return fail(key.error());
    return key ? KeyFile{{std::move(*key)}, true} : KeyFile{};
}

struct Block {
    std::string label;
    std::string text; // On its own, in PEM.
    std::string der;
};

// Like the domain, this reads on past a damaged one.
std::vector<Block> blocks_in(const std::string &text)
{
    std::vector<Block> blocks;
    const Owned<BIO> input(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree);
    for (size_t left = SIZE_MAX; BIO_ctrl_pending(input.get()) < left;) {
        char *label = nullptr;
        char *headers = nullptr;
        unsigned char *der = nullptr;
        long size = 0;
        left = BIO_ctrl_pending(input.get());
        if (PEM_read_bio(input.get(), &label, &headers, &der, &size) != 1)
            continue;
        const Owned<BIO> output(BIO_new(BIO_s_mem()), BIO_vfree);
        char *again = nullptr;
        PEM_write_bio(output.get(), label, headers, der, size);
        const size_t length = BIO_get_mem_data(output.get(), &again);
        blocks.push_back(
            {label, {again, length}, {reinterpret_cast<char *>(der), static_cast<size_t>(size)}});
        OPENSSL_free(label);
        OPENSSL_free(headers);
        OPENSSL_free(der);
    }
    ERR_clear_error();
    return blocks;
}

Result<KeyFile> read_text(const std::string &path, const std::string &text,
                          const std::vector<std::string> &passphrases)
{
    const std::vector<Block> blocks = blocks_in(text);
    KeyFile file;
    for (const Block &block : blocks) {
        if (block.label == "OPENSSH PRIVATE KEY")
            return Failure(Error{"it is an OpenSSH key, which tls-keys doesn't cover", ENOTSUP});
        if (block.label.find("PRIVATE KEY") == std::string::npos)
            continue;
        if (const size_t mark = block.der.find(KW_TLS_STUB_MARK); mark != std::string::npos) {
            if (block.der.find(path + '\0', mark) == mark + KW_TLS_STUB_HEADER)
                return fail(KW_TLS_OWN_STUB_TEXT);
            file.has_stub = true;
            continue;
        }
        const bool has_headers = block.text.find(':') != std::string::npos;
        auto key = read_key(has_headers ? block.text : block.der, block.der, passphrases);
        if (!key)
            return fail(key.error());
        file.keys.push_back(std::move(*key));
    }
    if (file.keys.empty() && !file.has_stub && text.find("PRIVATE KEY-----") != std::string::npos)
        return fail("it is damaged");
    file.is_public = file.keys.empty();
    return blocks.empty() ? read_der(text, passphrases) : file;
}

} // namespace

std::vector<std::string> read_passphrases(const std::string &source, const Root &root)
{
    std::vector<std::string> files{source};
    if (!source.starts_with('/')) {
        files = root.matching_files("/run/credentials/*/" + source)
                    .value_or(std::vector<std::string>());
        files.push_back(environment_value(KW_ENV_CREDENTIALS) + "/" + source);
    }
    std::vector<std::string> lines;
    for (const std::string &file : source.empty() ? std::vector<std::string>() : files) {
        std::string text = root.read_file(file, KW_TLS_MAX_FILE).value_or("");
        text.erase(0, text.starts_with("\xef\xbb\xbf") ? 3 : 0);
        for (const std::string_view line : split(text, "\n")) {
            if (line.ends_with('\r'))
                lines.emplace_back(line.substr(0, line.size() - 1));
            if (!line.empty())
                lines.emplace_back(line);
        }
    }
    return lines;
}

Result<KeyFile> read_key_file(const std::string &path, const std::vector<std::string> &passphrases,
                              const Root &root)
{
    ::prctl(PR_SET_DUMPABLE, 0);
    const auto text = root.read_file(path, KW_TLS_MAX_FILE);
    if (!text)
        return text.error().code == ENOEXEC ? fail("it is not a regular file") : fail(text.error());
    return read_text(path, *text, passphrases);
}

} // namespace keywall::keys
