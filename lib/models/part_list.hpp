#pragma once

#include "lib/models/module_names.hpp"
#include "lib/models/quantisation.hpp"

namespace splitplan::model {

/// The weights of a checkpoint that make one product.
struct Modules {
    std::string_view block;
    std::string_view weights; ///< Parted by spaces. Empty if engines never quantise them.
    Role role = Role::usual;
};

/// What all layers are read with.
struct Checkpoint {
    Config& config;
    const Quantisation& quantisation;
    Notes& notes;
    u64 hidden = 0;
    DType dtype = DType::f16;
};

/// Collects the parts of a layer, or of what comes before or after the layers, in the order in which they run.
class PartList {
public:
    PartList(const Checkpoint& checkpoint, std::optional<u64> layer)
        : checkpoint_(checkpoint), names_(module_names_of(checkpoint.config.family())), layer_(layer) {}

    [[nodiscard]] Config& config() const { return checkpoint_.config; }
    [[nodiscard]] const ModuleNames& names() const { return names_; }
    [[nodiscard]] Extent hidden() const { return {checkpoint_.hidden}; }
    /// Of so many values of the model's type.
    [[nodiscard]] double bytes_of(double values) const { return values * real(size_of(checkpoint_.dtype)); }

    void add(Part part) { parts_.push_back(std::move(part)); }
    /// The result is valid until another part is added.
    Weight& weight(std::string name, const Modules& modules, std::vector<Extent> outputs, const Extent& inputs);
    void norm(std::string_view name) { norm(name, hidden()); }
    void norm(std::string_view name, const Extent& width, const std::optional<Extent>& heads = {});
    /// It reads and writes so many values for each token.
    void elementwise(double values, bool is_shared);
    void note(const std::string& text) const { checkpoint_.notes.add(text); }

    [[nodiscard]] std::vector<Part> take() && { return std::move(parts_); }

private:
    [[nodiscard]] std::vector<std::string> spellings_of(std::string_view block, std::string_view weight) const;
    [[nodiscard]] Storage storage_of(std::string_view name, const Modules& modules) const;

    const Checkpoint& checkpoint_;
    const ModuleNames& names_;
    std::optional<u64> layer_;
    std::vector<Part> parts_;
};

} // namespace splitplan::model
