#include "lib/ops/gemm/infer.hpp"

#include "lib/ops/gemm/weight_layout.hpp"

namespace splitplan::gemm {

namespace {

void infer_experts(Inference& inference) {
    const ArrayType& x = inference.inputs.front();
    const ArrayType& w = inference.inputs[1];
    const ArrayType& ids = inference.inputs.back();
    const bool x_per_expert = inference.given.flag("x_per_expert").value_or(x.shape.size() == 3);
    x.require_rank("x", x_per_expert ? 3 : 2, x_per_expert ? "[m, top_k, k]" : "[m, k]");
    w.require_rank("w", 3, "[experts, n, k]");
    ids.require_rank("expert_ids", 2, "[m, top_k]");
    inference.require("experts", w.shape[0]);
    inference.require("top_k", ids.shape[1]);
    inference.suggest("x_per_expert", x_per_expert);
}

/// A length that fits no group is left for the check of the buffers' shapes to name.
void infer_group_size(Inference& inference, u64 k, const ArrayType& scales) {
    for (const u64 group : {32U, 64U, 128U}) {
        if (!scales.shape.empty() && k != 0 && k % group == 0 && scales.shape.back() == k / group) {
            inference.suggest("group_size", group);
        }
    }
}

} // namespace

void infer(Inference& inference) {
    const std::span<const ArrayType> files = inference.inputs;
    const auto format = inference.given.choice<WeightFormat>("weight_format").value_or(WeightFormat::none);
    const WeightLayout layout({.weight_format = format});
    const bool has_experts = inference.given.has("experts") || (files.size() > 2 && files[1].shape.size() == 3);
    if (files.size() != 2 + u64{layout.is_quantised()} + u64{has_experts}) {
        refuse("input: {} files given; gemm takes x, then w, then scales with a weight_format, then expert_ids with "
               "experts",
               files.size());
    }
    const ArrayType& x = files[0];
    const ArrayType& w = files[1];
    if (has_experts) {
        infer_experts(inference);
    } else {
        x.require_rank("x", 2, "[m, k]");
        w.require_rank("w", 2, "[n, k]");
    }
    const u64 k = x.shape.back();
    if (k % layout.packed != 0 || k / layout.packed != w.shape.back()) {
        refuse("input: the rows of {} have {} elements and those of {} have {}; give x as [m, k] and w as [n, {}]",
               in_quotes(x.file), k, in_quotes(w.file), w.shape.back(), layout.packed == 1 ? "k" : "k/2");
    }
    inference.require("m", x.shape[0]);
    inference.require("n", w.shape[w.shape.size() - 2]);
    inference.require("k", k);
    inference.suggest("dtype", x.dtype);
    if (format == WeightFormat::int4) {
        infer_group_size(inference, k, files[2]);
    }
}

} // namespace splitplan::gemm
