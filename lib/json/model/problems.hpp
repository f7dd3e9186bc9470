#pragma once

#include "splitplan/json/model/decoder.hpp"

#include <functional>

namespace splitplan::model {

/// One step of decoding, on one GPU.
struct Step {
    u64 batch = 1;
    std::span<const u64> contexts;
    u64 tensor_parallel = 1;
};

/// Refuses a number of GPUs that the heads cannot be shared among.
void check_tensor_parallel(const Decoder& decoder, u64 gpus);

/// Calls `take(part, problem)` for each distinct problem of the step. Problems name no device and no policy, and are
/// not validated; `part` is their name less the sizes.
void for_each_problem(const Decoder& decoder, const Step& step,
                      const std::function<void(std::string_view part, const Json& problem)>& take);

} // namespace splitplan::model
