#include "lib/models/step.hpp"

#include "splitplan/plan/error.hpp"

#include <algorithm>

namespace splitplan::model {

namespace {

void check_sharing(const Extent& extent, u64 gpus) {
    if (extent.count % gpus == 0) {
        return;
    }
    if (extent.sharing == Sharing::even) {
        refuse("tp: {} does not divide the model's {} {}; give a divisor", gpus, extent.count, extent.what);
    }
    if (extent.sharing == Sharing::copied && gpus % extent.count != 0) {
        refuse("tp: {} GPUs cannot share {} {} evenly; give a divisor or a multiple", gpus, extent.count, extent.what);
    }
}

} // namespace

void Parallelism::check(const Decoder& decoder) const {
    if (tensor % expert != 0 && expert % tensor != 0) {
        refuse("ep: {} is neither a divisor nor a multiple of tp, which is {}; give one", expert, tensor);
    }
    bool has_experts = false;
    for (const Stage& stage : decoder.stages) {
        for (const Part& part : stage.parts) {
            const Weight* const weight = std::get_if<Weight>(&part);
            if (weight == nullptr) {
                continue;
            }
            std::ranges::for_each(weight->outputs, [&](const Extent& each) { check_sharing(each, tensor); });
            check_sharing(weight->inputs, tensor);
            if (weight->routing && weight->routing->experts % expert != 0) {
                refuse("ep: {} does not divide the model's {} experts; give a divisor", expert,
                       weight->routing->experts);
            }
            has_experts = has_experts || weight->routing;
        }
    }
    if (expert > 1 && !has_experts) {
        refuse("ep: the model has no experts to share out; leave ep out");
    }
}

u64 Parallelism::count_of(const Extent& extent, Notes& notes) const {
    if (extent.sharing == Sharing::whole) {
        return extent.count;
    }
    const u64 gpus = extent.sharing == Sharing::expert_width ? ceil_div(tensor, expert) : tensor;
    if (extent.count % gpus != 0 && extent.sharing != Sharing::copied) {
        notes.add(
            fmt::format("assumed that {} of {} is padded to share it among {} GPUs", extent.what, extent.count, gpus));
    }
    return ceil_div(extent.count, gpus);
}

} // namespace splitplan::model
