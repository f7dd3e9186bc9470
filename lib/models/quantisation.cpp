#include "lib/models/quantisation.hpp"

#include "lib/format/input.hpp"
#include "lib/models/quantisation_methods.hpp"

#include <system_error>
#include <utility>

namespace splitplan::model {

namespace {

/// A description of the quantisation, and the method that its place implies.
struct Description {
    Section section;
    std::string_view method;
};

constexpr auto side_files = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"hf_quant_config.json", "modelopt"}, {"quantize_config.json", "gptq"}, {"quant_config.json", "awq"}});

std::vector<Description> descriptions_of(const Config& config, const std::optional<std::filesystem::path>& folder) {
    std::vector<Description> found;
    for (const std::string_view key : {"quantization_config", "compression_config", "quantization"}) {
        if (const Section section = config.common(key); section.is_set()) {
            found.push_back({section, ""});
        }
    }
    for (const auto& [file, method] : side_files) {
        if (std::error_code ignored; folder && std::filesystem::is_regular_file(*folder / file, ignored)) {
            found.push_back({parse_file("quantisation", *folder / file, Section::parse).named(file), method});
        }
    }
    return found;
}

} // namespace

void Quantisation::assign(std::string_view key, std::string_view pattern, const Scheme& scheme) {
    assigned_.add(key, pattern, schemes_.size());
    schemes_.push_back(scheme);
}

Scheme Quantisation::scheme_of(std::span<const std::string> names, Role role) const {
    if (excluded_.find(names)) {
        return {};
    }
    if (const auto number = assigned_.find(names)) {
        return schemes_[*number];
    }
    if (role == Role::head) {
        return {};
    }
    return role == Role::expert ? experts.value_or(usual) : usual;
}

Quantisation read_quantisation(const Config& config, const std::optional<std::filesystem::path>& folder, Notes& notes) {
    std::optional<Quantisation> first;
    std::string unread;
    for (const auto& [section, method] : descriptions_of(config, folder)) {
        std::optional<Quantisation> read = read_by_method(section, method, notes);
        if (!read) {
            unread = unread.empty() ? section.name() : unread;
        } else if (!first) {
            first = std::move(read);
        } else if (!first->cache.is_quantised()) { // Some of ModelOpt's releases give it only in their own file.
            first->cache = read->cache;
        }
    }
    if (!first && !unread.empty()) {
        notes.add(fmt::format("skipped the quantisation in {}, whose method splitplan does not know: weights and "
                              "caches are listed unquantised; --weight-format gives a format",
                              unread));
    }
    Quantisation quantisation = std::move(first).value_or(Quantisation());
    if (const auto bits = config.common("quantization_bit").size()) { // ChatGLM
        quantisation.usual = {Coding::integer, *bits};
    }
    if (config.common("expert_dtype").word() == "fp4" && quantisation.usual.is_quantised()) { // DeepSeek-V4
        quantisation.experts = mxfp4_scheme;
    }
    return quantisation;
}

} // namespace splitplan::model
