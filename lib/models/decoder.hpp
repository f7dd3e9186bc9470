#pragma once

// What a transformer's decoder runs, from a Hugging Face config.json.

#include "lib/models/families.hpp"
#include "lib/models/scheme.hpp"

#include <filesystem>
#include <streambuf>

namespace splitplan::model {

/// Parts that run one after another, and the layers that have just those.
struct Stage {
    std::vector<Part> parts;
    u64 first_layer = 0;
    u64 layers = 1;
};

struct Decoder {
    std::string type;
    DType dtype = DType::f16;
    std::optional<DType> kv_dtype;
    u64 layers = 0;
    u64 vocabulary = 0; ///< 0 for none.
    std::optional<u64> max_context;
    std::vector<Stage> stages; ///< What comes before the layers, each kind of layer, and what comes after.
    std::vector<std::string> notes;
};

/// What the user says in place of the file.
struct Overrides {
    const Family* like = nullptr;
    std::optional<DType> dtype;
    std::optional<WeightFormat> weights;
    std::optional<DType> kv_dtype;
};

/// Refuses a model of unknown type, unless it is `like` a family. `folder` holds the checkpoint's other files.
Decoder read_decoder(std::streambuf& input, const std::optional<std::filesystem::path>& folder,
                     const Overrides& overrides);

} // namespace splitplan::model
