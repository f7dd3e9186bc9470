#pragma once

// DLPack's header, and what its releases up to 1.3 add that splitplan uses. Debian 12 has 0.6, and DLTensor has not
// changed since. tests/abi checks these declarations against a later header.

#include <dlpack/dlpack.h>

#include <cstdint>

namespace splitplan::dlpack {

inline constexpr std::uint8_t boolean = 6;
inline constexpr std::uint8_t float8_e4m3fn = 10;
inline constexpr std::uint8_t float8_e4m3fnuz = 11;
inline constexpr std::uint8_t float8_e5m2 = 12;
inline constexpr std::uint8_t float8_e5m2fnuz = 13;
inline constexpr std::uint8_t float8_e8m0fnu = 14;
inline constexpr std::uint8_t float4_e2m1fn = 17;

inline constexpr std::uint32_t major_version = 1;

inline constexpr std::uint64_t read_only = 1;
inline constexpr std::uint64_t copied = 2;
inline constexpr std::uint64_t padded = 4; ///< Each element that is narrower than a byte has a byte of its own.

struct Version {
    std::uint32_t major;
    std::uint32_t minor;
};

/// DLManagedTensorVersioned.
struct VersionedTensor {
    Version version;
    void* manager;
    void (*deleter)(VersionedTensor*);
    std::uint64_t flags;
    DLTensor tensor;
};

/// DLPackExchangeAPI: a framework's functions that reach its tensors with no call of Python.
struct ExchangeApi {
    Version version;
    const ExchangeApi* older;
    void* allocate;
    void* export_owned;
    void* import_owned;
    int (*borrow)(void* python_object, DLTensor* tensor); ///< May be null.
    int (*current_stream)(DLDeviceType type, std::int32_t index, void** stream);
};

} // namespace splitplan::dlpack
