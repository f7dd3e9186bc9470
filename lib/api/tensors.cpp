#include "lib/api/tensors.hpp"

#include "lib/runtime/program.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace splitplan {

namespace {

std::uint8_t code_of(DType type) {
    switch (type) {
    case DType::boolean:
        return dlpack::boolean;
    case DType::bf16:
        return kDLBfloat;
    case DType::f8e4m3:
        return dlpack::float8_e4m3fn;
    case DType::f8e4m3fnuz:
        return dlpack::float8_e4m3fnuz;
    case DType::f8e5m2:
        return dlpack::float8_e5m2;
    case DType::f8e5m2fnuz:
        return dlpack::float8_e5m2fnuz;
    default:
        break;
    }
    if (is_integer(type)) {
        return kind_of(type) == Kind::signed_integer ? kDLInt : kDLUInt;
    }
    return kind_of(type) == Kind::complex ? kDLComplex : kDLFloat;
}

bool is_exactly(DLDataType given, DType type) {
    return given.code == code_of(type) && given.bits == bits_of(type) && given.lanes == 1;
}

bool is_four_bit(DLDataType given) {
    return given.bits == 4 && (given.code == dlpack::float4_e2m1fn || given.code == kDLUInt);
}

/// A type that some frameworks lack may come as unsigned integers of its size. Conversely, a u8 buffer is how an
/// operation takes 4-bit values and e8m0 scales, for which other frameworks have types.
bool can_hold(DLDataType given, DType type) {
    if (is_exactly(given, type)) {
        return true;
    }
    if (type == DType::u8) {
        return (is_four_bit(given) && (given.lanes == 1 || given.lanes == 2)) ||
               (given.code == dlpack::float8_e8m0fnu && given.bits == 8 && given.lanes == 1);
    }
    return (type == DType::bf16 && is_exactly(given, DType::u16)) || (is_float8(type) && is_exactly(given, DType::u8));
}

std::string describe(DLDataType given) {
    for (std::size_t number = 0; number < names_of(DType{}).size(); ++number) {
        if (const auto type = static_cast<DType>(number); is_exactly(given, type)) {
            return std::string(name_of(type));
        }
    }
    return fmt::format("DLPack's type {} of {} x {} bits", given.code, given.lanes, given.bits);
}

std::string describe(DLDevice device) {
    switch (device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
    case kDLROCMHost:
        return "the CPU";
    case kDLCUDA:
        return fmt::format("CUDA GPU {}", device.device_id);
    case kDLROCM:
        return fmt::format("ROCm GPU {}", device.device_id);
    default:
        return fmt::format("a device of DLPack's type {}", static_cast<int>(device.device_type));
    }
}

bool can_reach(DLDevice device, DLDevice memory) {
    if (device.device_type == kDLCPU) {
        return memory.device_type == kDLCPU || memory.device_type == kDLCUDAHost || memory.device_type == kDLROCMHost;
    }
    return (memory.device_type == device.device_type && memory.device_id == device.device_id) ||
           (memory.device_type == kDLCUDAManaged && device.device_type == kDLCUDA);
}

/// The tensor's elements in one of the buffer's: 2 if its shape counts 4-bit values singly.
u64 packing_of(const DLTensor& tensor) { return is_four_bit(tensor.dtype) && tensor.dtype.lanes == 1 ? 2 : 1; }

void check_shape(const DLTensor& tensor, const Buffer& buffer) {
    if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
        refuse("{}: its DLTensor has no shape; set ndim and shape", buffer.name);
    }
    const std::span given(tensor.shape, static_cast<std::size_t>(tensor.ndim));
    const auto size = [&](std::size_t axis) {
        return buffer.shape[axis] * (axis + 1 == buffer.shape.size() ? packing_of(tensor) : 1);
    };
    bool same = given.size() == buffer.shape.size();
    for (std::size_t axis = 0; same && axis < given.size(); ++axis) {
        same = static_cast<u64>(given[axis]) == size(axis);
    }
    if (!same) {
        std::vector<u64> wanted = buffer.shape;
        if (!wanted.empty()) {
            wanted.back() = size(wanted.size() - 1);
        }
        refuse("{}: its shape is [{}]; pass a tensor of shape [{}]", buffer.name, fmt::join(given, ", "),
               fmt::join(wanted, ", "));
    }
}

/// A stride that no index multiplies may be anything, and frameworks differ in what they put there.
bool has_strides_of(const DLTensor& tensor, const Buffer& buffer) {
    u64 dense = 1;
    u64 given_dense = 1;
    for (std::size_t axis = buffer.shape.size(); axis-- > 0;) {
        const u64 packing = axis + 1 == buffer.shape.size() ? 1 : packing_of(tensor);
        const u64 wanted = (buffer.is_contiguous() ? dense : buffer.strides[axis]) * packing;
        const u64 given = tensor.strides != nullptr ? static_cast<u64>(tensor.strides[axis]) : given_dense;
        if (given != wanted && tensor.shape[axis] != 1) {
            return buffer.bytes == 0;
        }
        dense *= buffer.shape[axis];
        given_dense *= static_cast<u64>(tensor.shape[axis]);
    }
    return true;
}

void check_strides(const DLTensor& tensor, const Buffer& buffer) {
    if (has_strides_of(tensor, buffer)) {
        return;
    }
    const std::string given = tensor.strides != nullptr
                                  ? fmt::format("[{}]", fmt::join(std::span(tensor.strides, buffer.shape.size()), ", "))
                                  : "those of C order";
    if (buffer.is_contiguous()) {
        refuse("{}: its strides are {}; pass a contiguous tensor", buffer.name, given);
    }
    refuse("{}: its strides are {}; pass a tensor with the problem's, [{}]", buffer.name, given,
           fmt::join(buffer.strides, ", "));
}

} // namespace

DLDevice dlpack_device_of(const Session& session) {
    if (session.emulated()) {
        return {kDLCPU, 0};
    }
    return {session.kind() == BackendKind::hip ? kDLROCM : kDLCUDA, session.gpu().index()};
}

std::span<void* const> match_tensors(std::span<const DLTensor> tensors, std::span<const Buffer> buffers,
                                     DLDevice device, std::span<void*> addresses) {
    check_count(tensors.size(), buffers);
    for (std::size_t at = 0; at < buffers.size(); ++at) {
        const DLTensor& tensor = tensors[at];
        const Buffer& buffer = buffers[at];
        if (!can_reach(device, tensor.device)) {
            refuse("{}: its device is {}; pass a tensor on {}, where the op {}", buffer.name, describe(tensor.device),
                   describe(device), device.device_type == kDLCPU ? "is emulated" : "was created");
        }
        if (!can_hold(tensor.dtype, buffer.dtype)) {
            refuse("{}: its dtype is {}; pass a tensor of {}", buffer.name, describe(tensor.dtype),
                   name_of(buffer.dtype));
        }
        check_shape(tensor, buffer);
        check_strides(tensor, buffer);
        addresses[at] = tensor.data != nullptr ? static_cast<std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
    }
    return addresses.first(buffers.size());
}

} // namespace splitplan
