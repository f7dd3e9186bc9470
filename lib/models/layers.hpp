#pragma once

// Which blocks each of a model's layers has.

#include "lib/models/config.hpp"

#include <cstdint>

namespace splitplan::model {

/// How a layer mixes tokens.
enum class Mixer : std::uint8_t { none, full, sliding, chunked, sparse, compressed, linear, mamba };

enum class FeedForward : std::uint8_t { none, dense, experts };

struct Layer {
    Mixer mixer = Mixer::full;
    FeedForward feed_forward = FeedForward::dense;
    Section sizes; ///< Its entry in `block_configs`, where the model has that.
};

std::vector<Layer> read_layers(Config& config);

/// The experts of a layer that has any.
Section expert_count(Config& config);

} // namespace splitplan::model
