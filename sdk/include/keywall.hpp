// SPDX-License-Identifier: Apache-2.0
// keywall.h for C++17. With -fno-exceptions, as in a protected library, Domain is left out.
#pragma once

#include <keywall.h>

#include <type_traits>

#if defined(__cpp_exceptions)
#include <chrono>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#endif

namespace keywall {

namespace detail {
template <typename T>
constexpr bool
    is_word = (std::is_integral_v<T> || std::is_enum_v<T> ||
               std::is_pointer_v<T>)&&sizeof(std::conditional_t<std::is_void_v<T>, char, T>) <=
              sizeof(void *);
} // namespace detail

// Whether a gate can carry a function's arguments and its result.
template <typename Function> inline constexpr bool fits_gate = false;
template <typename Result, typename... Arguments>
inline constexpr bool fits_gate<Result(Arguments...)> = sizeof...(Arguments) <= 6 &&
                                                        (detail::is_word<Arguments> && ...) &&
                                                        (std::is_void_v<Result> ||
                                                         detail::is_word<Result>);
template <typename Result, typename... Arguments>
inline constexpr bool fits_gate<Result(Arguments...) noexcept> = fits_gate<Result(Arguments...)>;

// Inside a domain: keeps a handle's object alive. False if the handle is bad.
template <typename T> class Pinned {
public:
    Pinned(kw_handle handle, unsigned type)
        : handle_(handle), object_(static_cast<T *>(kw_handle_get(handle, type)))
    {
    }
    Pinned(const Pinned &) = delete;
    Pinned &operator=(const Pinned &) = delete;
    ~Pinned()
    {
        if (object_ != nullptr)
            kw_handle_put(handle_);
    }

    explicit operator bool() const { return object_ != nullptr; }
    T &operator*() const { return *object_; }
    T *operator->() const { return object_; }

private:
    kw_handle handle_;
    T *object_;
};

// Inside a domain: its shared memory as a T, until the end of the scope commits. False if the
// policy shares none, or too little.
template <typename T> class Transaction {
public:
    Transaction() : shared_(static_cast<T *>(kw_shared_begin(&size_))) {}
    Transaction(const Transaction &) = delete;
    Transaction &operator=(const Transaction &) = delete;
    ~Transaction()
    {
        if (shared_ != nullptr)
            kw_shared_commit();
    }

    explicit operator bool() const { return shared_ != nullptr && size_ >= sizeof(T); }
    const T &operator*() const { return *shared_; }
    const T *operator->() const { return shared_; }

    // Saves a part of the shared memory, and returns it writable. Null if it can't be saved.
    template <typename Part> [[nodiscard]] Part *change(const Part &part) const
    {
        return kw_shared_save(&part, sizeof part) == KW_OK ? const_cast<Part *>(&part) : nullptr;
    }

private:
    size_t size_ = 0;
    T *shared_;
};

#if defined(__cpp_exceptions)

class Error : public std::runtime_error {
public:
    Error(const std::string &domain, int code)
        : std::runtime_error("domain \"" + domain + "\": " + kw_strerror(code)), code_(code)
    {
    }

    [[nodiscard]] kw_error code() const { return static_cast<kw_error>(code_); }

private:
    int code_;
};

// Holds a request for as long as it lives. Let no call into the domain outlive it.
class Domain {
public:
    explicit Domain(std::string name, std::chrono::milliseconds timeout = {})
        : name_(std::move(name))
    {
        const int error = kw_domain_request(name_.c_str(), static_cast<unsigned>(timeout.count()));
        if (error != KW_OK)
            throw Error(name_, error);
    }
    Domain(Domain &&other) noexcept : name_(std::exchange(other.name_, {})) {}
    Domain &operator=(Domain &&other) noexcept
    {
        name_.swap(other.name_);
        return *this;
    }
    ~Domain()
    {
        if (!name_.empty())
            kw_domain_release(name_.c_str());
    }

    // As in entry<decltype(vault_check)>("vault_check"). Throws if there is none of that name.
    template <typename Function> [[nodiscard]] Function *entry(const std::string &name) const
    {
        static_assert(fits_gate<Function>, "a gate carries up to six integers or pointers");
        const kw_function gate = kw_domain_entry(name_.c_str(), name.c_str());
        if (gate == nullptr)
            throw std::out_of_range("domain \"" + name_ + "\" has no entry point " + name);
        return reinterpret_cast<Function *>(gate);
    }

    template <typename T> [[nodiscard]] const T *state() const
    {
        return static_cast<const T *>(kw_domain_state(name_.c_str()));
    }

private:
    std::string name_;
};

// Inside a domain: puts a standard container's memory there.
template <typename T> struct Allocator {
    using value_type = T;

    Allocator() = default;
    template <typename Other> explicit Allocator(const Allocator<Other> & /*other*/) {}

    T *allocate(size_t count)
    {
        static_assert(alignof(T) <= 16);
        void *block = count <= SIZE_MAX / sizeof(T) ? kw_alloc(count * sizeof(T)) : nullptr;
        if (block == nullptr)
            throw std::bad_alloc();
        return static_cast<T *>(block);
    }
    void deallocate(T *block, size_t /*count*/) { kw_free(block); }

    template <typename Other> bool operator==(const Allocator<Other> & /*other*/) const
    {
        return true;
    }
    template <typename Other> bool operator!=(const Allocator<Other> & /*other*/) const
    {
        return false;
    }
};

#endif

} // namespace keywall
