#include "lib/models/quantisation_methods.hpp"

#include "splitplan/plan/error.hpp"
#include "splitplan/plan/names.hpp"

#include <algorithm>
#include <utility>

namespace splitplan::model {

namespace {

constexpr Scheme mxfp8_scheme{Coding::floating, 8, 32};

constexpr auto exclusion_keys = std::to_array<std::string_view>(
    {"modules_to_not_convert", "ignored_layers", "ignore", "exclude_modules", "exclude", "llm_int8_skip_modules"});

/// The methods whose name says all.
constexpr auto fixed_methods = std::to_array<std::pair<std::string_view, Scheme>>({
    {"fbgemm_fp8", fp8_scheme},
    {"w8a8_fp8", fp8_scheme},
    {"w8a8_int8", int8_scheme},
    {"eetq", int8_scheme},
    {"mxfp8", mxfp8_scheme},
});

/// ModelOpt's `quant_algo`.
constexpr auto modelopt_algorithms = std::to_array<std::pair<std::string_view, Scheme>>({
    {"", {}},
    {"none", {}},
    {"mixed_precision", {}},
    {"fp8", fp8_scheme},
    {"fp8_per_channel_per_token", fp8_scheme},
    {"fp8_pb_wo", fp8_block_scheme},
    {"fp8_block_scales", fp8_block_scheme},
    {"mxfp8", mxfp8_scheme},
    {"nvfp4", nvfp4_scheme},
    {"nvfp4_awq", nvfp4_scheme},
    {"w4a16_nvfp4", nvfp4_scheme},
    {"w4a8_nvfp4_fp8", {Coding::floating, 4, 32}},
    {"mxfp4", mxfp4_scheme},
    {"w4a16_mxfp4", mxfp4_scheme},
    {"w4a8_mxfp4_fp8", mxfp4_scheme},
    {"w4a8_mxfp4_mxfp8", mxfp4_scheme},
    {"int8", int8_scheme},
    {"w8a16", int8_scheme},
    {"w8a8_sq_per_channel", int8_scheme},
    {"w4a16_awq", int4_scheme},
    {"w4a8_awq", int4_scheme},
});

std::optional<Scheme> look_up(std::span<const std::pair<std::string_view, Scheme>> table, std::string_view name) {
    const auto found = std::ranges::find(table, name, &std::pair<std::string_view, Scheme>::first);
    return found != table.end() ? std::optional(found->second) : std::nullopt;
}

Section first_given(const Section& section, std::initializer_list<std::string_view> keys) {
    const auto* const key =
        std::ranges::find_if(keys, [&](std::string_view each) { return section[each].has_value(); });
    return section[key != keys.end() ? *key : *keys.begin()];
}

/// -1 means a whole row.
u64 group_in(const Section& size, u64 usual) { return size.integer() == i64{-1} ? 0 : size.size().value_or(usual); }

void read_blocks(const Section& sizes, Scheme& scheme) {
    const std::vector<Section> items = sizes.items();
    if (items.size() == 2) {
        scheme.group_rows = items[0].need_size();
        scheme.group = items[1].need_size();
    } else if (!items.empty()) {
        refuse("{}: a block has two sizes, such as [128, 128]", sizes.name());
    }
}

/// The keys of GPTQ, AWQ, AutoRound and MLX, for all weights or for some. Those that are left out are as in `scheme`.
Scheme grouped_scheme(const Section& section, Scheme scheme) {
    scheme.bits = first_given(section, {"bits", "w_bit"}).size().value_or(scheme.bits);
    scheme.group = group_in(first_given(section, {"group_size", "q_group_size"}), scheme.group);
    scheme.has_zero_points =
        section["zero_point"].flag().value_or(!section["sym"].flag().value_or(!scheme.has_zero_points));
    if (const std::string type = first_given(section, {"data_type", "mode"}).word();
        type.find("fp") != std::string::npos) {
        scheme.coding = Coding::floating;
        scheme.has_zero_points = false;
    }
    return scheme;
}

void read_grouped(const Section& section, bool has_zero_points, Quantisation& result) {
    Scheme usual = int4_scheme;
    usual.has_zero_points = has_zero_points;
    result.usual = usual = grouped_scheme(section, usual);
    if (section["lm_head"].is_set()) {
        result.assign(section.name(), "lm_head", usual);
    }
    for (const auto& [pattern, own] : section["dynamic"].members()) {
        if (pattern.starts_with("-:")) {
            result.exclude(own.name(), "re:" + pattern.substr(2));
        } else {
            result.assign(own.name(), "re:" + pattern.substr(pattern.starts_with("+:") ? 2 : 0),
                          grouped_scheme(own, usual));
        }
    }
    for (const auto& [name, own] : section["extra_config"].members()) {
        result.assign(own.name(), name, grouped_scheme(own, usual));
    }
    for (const Section& stage : section["modules_in_block_to_quantize"].all_items()) {
        result.usual = {};
        for (const Section& name : stage.all_items()) {
            result.assign(name.name(), name.text().value_or(""), usual);
        }
    }
}

/// MLX quantises the head too, and gives a weight that differs a key of its own.
void read_mlx(const Section& section, Quantisation& result) {
    read_grouped(section, true, result);
    for (const auto& [name, own] : section.members()) {
        if (own.is_object() || !own.is_set()) {
            result.assign(own.name(), name, own.is_object() ? grouped_scheme(own, result.usual) : Scheme{});
        }
    }
    result.assign(section.name(), "lm_head", result.usual);
}

/// compressed-tensors' description of a tensor.
Scheme described_scheme(const Section& tensor) {
    if (!tensor.is_set()) {
        return {};
    }
    Scheme scheme{.coding = tensor["type"].word() == "float" ? Coding::floating : Coding::integer,
                  .bits = tensor["num_bits"].size().value_or(8),
                  .group = group_in(tensor["group_size"], 0),
                  .has_zero_points = !tensor["symmetric"].flag().value_or(true)};
    read_blocks(tensor["block_structure"], scheme);
    return scheme;
}

void read_compressed_tensors(const Section& section, Quantisation& result) {
    for (const auto& [name, group] : section["config_groups"].members()) {
        for (const Section& target :
             group["weights"].is_set() ? group["targets"].all_items() : std::vector<Section>()) {
            if (const std::string text = target.text().value_or(""); text == "Linear") {
                result.usual = described_scheme(group["weights"]);
            } else {
                result.assign(target.name(), text, described_scheme(group["weights"]));
            }
        }
    }
    result.cache = described_scheme(section["kv_cache_scheme"]);
}

Scheme modelopt_scheme(const Section& algorithm, const Section& group, Notes& notes) {
    std::optional<Scheme> scheme = look_up(modelopt_algorithms, algorithm.word());
    if (!scheme) {
        notes.add(fmt::format("skipped the quantisation {}, which splitplan does not know: what has it is listed "
                              "unquantised",
                              in_quotes(algorithm.text().value_or(""))));
    } else if (scheme->bits == 4) {
        scheme->group = group_in(group, scheme->group);
    }
    return scheme.value_or(Scheme{});
}

/// In config.json it has compressed-tensors' keys as well as its own.
void read_modelopt(const Section& section, Quantisation& result, Notes& notes) {
    for (const auto& [name, own] : section["quantized_layers"].members()) {
        result.assign(own.name(), name, modelopt_scheme(own["quant_algo"], own["group_size"], notes));
    }
    if (section["config_groups"].is_set()) {
        read_compressed_tensors(section, result);
    } else {
        result.usual = modelopt_scheme(section["quant_algo"], section["group_size"], notes);
    }
    const Section cache = first_given(section, {"kv_cache_quant_algo", "kv_cache_scheme"});
    result.cache = cache.is_object() ? described_scheme(cache) : modelopt_scheme(cache, {}, notes);
}

/// A tensor that is quantised in stages is stored as the narrowest.
Scheme quark_scheme(const Section& tensor) {
    Scheme narrowest;
    for (const Section& stage : tensor.all_items()) {
        const std::string type = stage["dtype"].word(); // Such as int4, uint4, fp4, fp8_e4m3 or bfloat16.
        const std::size_t digit = type.find_first_of("23468");
        if (digit == std::string::npos || type.find("float") != std::string::npos || type.ends_with("16")) {
            continue;
        }
        Scheme scheme{.coding = type.starts_with("fp") ? Coding::floating : Coding::integer,
                      .bits = static_cast<u64>(type[digit] - '0'),
                      .group = group_in(stage["group_size"], 0)};
        scheme.has_zero_points = scheme.coding == Coding::integer && !stage["symmetric"].flag().value_or(true);
        read_blocks(stage["block_size"], scheme);
        narrowest = scheme.bits < narrowest.bits ? scheme : narrowest;
    }
    return narrowest;
}

void read_quark(const Section& section, Quantisation& result) {
    result.usual = quark_scheme(section["global_quant_config.weight"]);
    for (const auto& [pattern, own] : section["layer_quant_config"].members()) {
        result.assign(own.name(), pattern, quark_scheme(own["weight"]));
        if (section["export.kv_cache_group"].is_set() && own["output_tensors"].is_set()) {
            result.cache = quark_scheme(own["output_tensors"]);
        }
    }
}

/// Whether the method is known.
bool read_schemes(const Section& section, std::string_view method, Quantisation& result, Notes& notes) {
    if (const auto fixed = look_up(fixed_methods, method)) {
        result.usual = *fixed;
    } else if (method == "fp8") {
        result.usual = fp8_scheme;
        read_blocks(section["weight_block_size"], result.usual);
        result.cache = section["kv_cache_scheme"].is_set() ? fp8_scheme : Scheme{};
    } else if (method == "mxfp4") {
        result.experts = mxfp4_scheme;
    } else if (method == "w4afp8") {
        result.usual = fp8_block_scheme;
        result.experts = int4_scheme;
    } else if (method == "gptq" || method == "auto_round" || method == "awq") {
        read_grouped(section, method == "awq", result);
    } else if (method.empty() && section["bits"].is_set()) {
        read_mlx(section, result);
    } else if (method == "bitsandbytes") {
        result.usual = section["load_in_4bit"].is_set() ? Scheme{Coding::table, 4, 64} : int8_scheme;
    } else if (method == "compressed_tensors") {
        read_compressed_tensors(section, result);
    } else if (method.starts_with("modelopt") ? section.is_set() : section["quant_algo"].is_set()) {
        read_modelopt(section, result, notes);
    } else if (method == "quark") {
        read_quark(section, result);
    } else {
        return false;
    }
    return true;
}

} // namespace

std::optional<Quantisation> read_by_method(const Section& section, std::string_view method, Notes& notes) {
    if (!section.is_object()) {
        return std::nullopt;
    }
    const std::string named = section["quant_method"].word();
    const Section keys = section["quantization"].is_object() ? section["quantization"] : section;
    Quantisation result;
    if (!read_schemes(keys, named.empty() ? method : named, result, notes)) {
        return std::nullopt;
    }
    for (const std::string_view key : exclusion_keys) {
        for (const Section& pattern : keys[key].all_items()) {
            result.exclude(pattern.name(), pattern.text().value_or(""));
        }
    }
    if (const std::string format = keys["sparsity_config.format"].word(); !format.empty() && format != "dense") {
        notes.add(fmt::format("skipped the sparsity in {}: weights are listed dense", keys.name()));
    }
    return result;
}

} // namespace splitplan::model
