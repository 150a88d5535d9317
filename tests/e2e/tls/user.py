# SPDX-License-Identifier: Apache-2.0
"""user.py USE KEY CERTIFICATE: one use of OpenSSL's own functions, whose result it prints."""

import os
import sys
from ctypes import CDLL, byref, c_int, c_long, c_size_t, c_void_p, create_string_buffer

libssl = CDLL("libssl.so.3")
path, certificate = map(os.fsencode, sys.argv[2:])
PEM = 1


def pointer(name, *arguments):
    function = getattr(libssl, name)
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def load(library=None):
    file = pointer("BIO_new_file", path, b"r")
    key = pointer("PEM_read_bio_PrivateKey_ex", file, None, None, None, library, None)
    assert key
    return key


def signs(key, library=None):
    """Whether the key makes a signature, and then takes it for its message and for no other."""
    signature, size = create_string_buffer(512), c_size_t(512)

    def started(function):
        context = pointer("EVP_MD_CTX_new")
        assert function(context, None, b"SHA256", library, None, key, None) == 1
        return context

    signer = started(libssl.EVP_DigestSignInit_ex)
    assert libssl.EVP_DigestSign(signer, signature, byref(size), b"a", c_size_t(1)) == 1
    return [
        libssl.EVP_DigestVerify(
            started(libssl.EVP_DigestVerifyInit_ex), signature, size, message, c_size_t(1)
        )
        for message in (b"a", b"b")
    ] == [1, 0]


def new_context(library=None):
    return pointer("SSL_CTX_new_ex", library, None, pointer("TLS_method"))


def copy():
    key = load()
    other = pointer("EVP_PKEY_dup", key)
    same = libssl.EVP_PKEY_eq(key, other)
    libssl.EVP_PKEY_free(key)
    return same == 1 and signs(other)


def own_library_context():
    library = pointer("OSSL_LIB_CTX_new")
    context = new_context(library)
    return (
        libssl.SSL_CTX_use_certificate_file(context, certificate, PEM) == 1
        and libssl.SSL_CTX_use_PrivateKey_file(context, path, PEM) == 1
        and libssl.SSL_CTX_check_private_key(context) == 1
        and signs(load(library), library)
    )


def older_interface():
    return bool(pointer("EVP_PKEY_get1_RSA", load()))


def key_from_memory():
    key = pointer("EVP_PKEY_Q_keygen", None, None, b"ED25519")
    return libssl.SSL_CTX_use_PrivateKey(new_context(), key) == 1


def own_cryptography():
    """Once the default provider has loaded again, and so comes after Keywall's."""
    provider = pointer("OSSL_PROVIDER_load", None, b"default")
    libssl.SSL_CTX_free(new_context())
    libssl.OSSL_PROVIDER_unload(provider)
    pointer("OSSL_PROVIDER_load", None, b"default")

    zeros, sealed, mac = bytes(32), create_string_buffer(32), create_string_buffer(32)
    cipher = pointer("EVP_CIPHER_CTX_new")
    assert libssl.EVP_EncryptInit(cipher, pointer("EVP_aes_256_gcm"), zeros, zeros) == 1
    assert libssl.EVP_EncryptUpdate(cipher, sealed, byref(c_int()), zeros, 32) == 1
    assert pointer("HMAC", pointer("EVP_sha256"), zeros, 32, zeros, c_long(32), mac, None)
    fresh = pointer("EVP_PKEY_Q_keygen", None, None, b"EC", b"P-256")
    exported = libssl.i2d_PrivateKey(fresh, None) > 0
    return sealed.raw.hex(), mac.raw.hex(), signs(fresh), exported


print(globals()[sys.argv[1]]())
