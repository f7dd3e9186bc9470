#include "lib/ops/attention/inference.hpp"

namespace splitplan::attention {

namespace {

void infer_queries(Inference& inference, const ArrayType& q) {
    if (q.shape.size() == 4) {
        inference.require("q_len", q.shape[1]);
    } else {
        q.require_rank("q", 3, "[batch, heads, head_dim] or [batch, q_len, heads, head_dim]");
    }
    inference.require("batch", q.shape.front());
    inference.require("heads", q.shape[q.shape.size() - 2]);
    inference.require("head_dim", q.shape.back());
    inference.suggest("dtype", q.dtype);
}

/// `indices` are the files of lengths and of the block table, where there are such.
void infer_cache(Inference& inference, const ArrayType& k, std::span<const ArrayType> indices) {
    k.require_rank("k", 4, "[batch, kv_heads, kv_len, head_dim], or as its layout has it");
    const bool has_table = !indices.empty() && indices.back().shape.size() != 1;
    if (has_table) {
        indices.back().require_rank("a block table", 2, "[batch, pages a sequence], and lengths as [batch]");
    }
    const Layout layout = layout_in(inference.given).value_or(has_table ? Layout::paged : Layout::bhsd);
    inference.require("kv_heads", k.shape[layout == Layout::bhsd ? 1 : 2]);
    if (layout != Layout::paged) {
        inference.require("kv_len", k.shape[layout == Layout::bhsd ? 2 : 1]);
    } else if (has_table) {
        inference.require("pages", k.shape[0]);
        inference.require("page_size", k.shape[1]);
        inference.suggest("kv_len", saturating_multiply(indices.back().shape[1], k.shape[1]));
    } else {
        refuse("input: a paged cache needs its block table, [batch, pages a sequence]; give it after the others");
    }
    inference.suggest("device_lengths", !indices.empty() && indices.front().shape.size() == 1);
    if (k.dtype && is_float8(*k.dtype)) {
        inference.suggest("kv_dtype", k.dtype);
    }
}

} // namespace

std::optional<Layout> layout_in(const Keys& keys) {
    const std::string name = canonical_name(keys.text("layout").value_or(""));
    if (name == "nhd" || name == "hnd") {
        return name == "nhd" ? Layout::bshd : Layout::bhsd;
    }
    return keys.choice<Layout>("layout");
}

void infer_from_files(Inference& inference) {
    const std::span<const ArrayType> inputs = inference.inputs;
    const bool latent = inference.given.flag("latent").value_or(false);
    const std::size_t tensors = latent ? 2 : 3;
    if (inputs.size() < tensors) {
        refuse("input: {} files given; attention takes q, k and v (no v with latent), then lengths, a block table and "
               "sinks if it has them",
               inputs.size());
    }
    std::span<const ArrayType> rest = inputs.subspan(tensors);
    const bool ends_in_reals =
        !rest.empty() && rest.back().shape.size() == 1 && rest.back().dtype && is_inexact(*rest.back().dtype);
    if (!rest.empty() && inference.given.flag("sinks").value_or(ends_in_reals)) {
        inference.suggest("sinks", true);
        rest = rest.first(rest.size() - 1);
    }
    infer_queries(inference, inputs[0]);
    infer_cache(inference, inputs[1], rest);
    if (!latent && inputs[2].shape.size() == 4) {
        inference.require("v_head_dim", inputs[2].shape.back());
    }
}

} // namespace splitplan::attention
