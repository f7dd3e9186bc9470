#include "lib/api/dlpack.hpp"

#include "abi/same_call.hpp"

#if DLPACK_MAJOR_VERSION != 1 || DLPACK_MINOR_VERSION < 3
#error "These assertions need the header of DLPack 1.3 or later."
#endif

namespace splitplan::dlpack {

static_assert(boolean == kDLBool && float8_e8m0fnu == kDLFloat8_e8m0fnu && float4_e2m1fn == kDLFloat4_e2m1fn);
static_assert(float8_e4m3fn == kDLFloat8_e4m3fn && float8_e4m3fnuz == kDLFloat8_e4m3fnuz);
static_assert(float8_e5m2 == kDLFloat8_e5m2 && float8_e5m2fnuz == kDLFloat8_e5m2fnuz);
static_assert(read_only == DLPACK_FLAG_BITMASK_READ_ONLY && copied == DLPACK_FLAG_BITMASK_IS_COPIED);
static_assert(padded == DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED);

SAME_FIELD(Version, major, DLPackVersion, major);
SAME_FIELD(VersionedTensor, version, DLManagedTensorVersioned, version);
SAME_FIELD(VersionedTensor, flags, DLManagedTensorVersioned, flags);
SAME_FIELD(VersionedTensor, tensor, DLManagedTensorVersioned, dl_tensor);
SAME_FIELD(ExchangeApi, version, DLPackExchangeAPI, header.version);
SAME_FIELD(ExchangeApi, older, DLPackExchangeAPI, header.prev_api);
SAME_FIELD(ExchangeApi, borrow, DLPackExchangeAPI, dltensor_from_py_object_no_sync);
SAME_FIELD(ExchangeApi, current_stream, DLPackExchangeAPI, current_work_stream);
static_assert(std::is_same_v<decltype(ExchangeApi::borrow), DLPackDLTensorFromPyObjectNoSync>);
static_assert(std::is_same_v<decltype(ExchangeApi::current_stream), DLPackCurrentWorkStream>);

} // namespace splitplan::dlpack
