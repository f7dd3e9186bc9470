#pragma once

#include "lib/api/dlpack.hpp"
#include "lib/runtime/session.hpp"

namespace splitplan {

/// Where the tensors of a session's programs lie.
DLDevice dlpack_device_of(const Session& session);

/// Refuses tensors that do not have their buffers' device, type, shape and strides. Else it puts the address of each
/// into `addresses`, and returns that part of it.
std::span<void* const> match_tensors(std::span<const DLTensor> tensors, std::span<const Buffer> buffers,
                                     DLDevice device, std::span<void*> addresses);

} // namespace splitplan
