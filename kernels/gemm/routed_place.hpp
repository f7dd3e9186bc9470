#pragma once

// Where a tile lies in a product with experts: it is a band of choices by `tile_n` rows of its expert. Each block finds
// the bands for itself, so no launch comes before, and the grid does not depend on the ids.
//
// A `Band` says whether it `has(row)`, and which `choice(row)` that is. For other rows it gives some choice of its own.

#include "kernels/gemm/tile_place.hpp"

namespace splitplan::kernels {

template <class Config>
inline constexpr RoutingLayout routing_layout{Config::experts, Config::m, Config::top_k, Config::tile_m};

/// A call's `expert_ids`.
template <class Config>
class Choices {
public:
    explicit SPLITPLAN_FN Choices(const GemmParameters<Config>& parameters)
        : ids_(parameters.expert_ids()), count_(static_cast<u32>(parameters.tokens()) * Config::top_k) {}

    [[nodiscard]] SPLITPLAN_FN u32 count() const { return count_; }

    /// The choice's expert, or the number after the last if it names none.
    [[nodiscard]] SPLITPLAN_FN u32 bucket_of(u32 choice) const {
        return lesser<u32>(load_word(ids_ + choice), Config::experts);
    }

private:
    const u32* ids_;
    u32 count_;
};

/// A band's rows of x, as `RowRun` has neighbouring ones.
template <class Config, class Band>
struct GatheredRows {
    using Element = typename Config::Element;
    static constexpr u64 length = Config::k;
    static constexpr u32 count = Config::tile_m;
    static constexpr u32 span = 1;
    static constexpr bool gathered = true;

    const Element* first; ///< In the tensor's first row.
    const Element* end;
    Band band;

    [[nodiscard]] SPLITPLAN_FN bool has(u32 row) const { return band.has(row); }
    [[nodiscard]] SPLITPLAN_FN const Element* at(u32 row) const {
        return first + band.choice(row) / (Config::x_per_expert ? 1 : Config::top_k) * length;
    }
};

template <class Config, class Band>
struct RoutedPlace {
    using Index = typename Config::Index;
    using XRows = GatheredRows<Config, Band>;

    /// The few tiles that do share it run at the same time.
    static constexpr bool shares_w = false;

    TileColumns<Config> columns;
    u32 expert;
    Band band;

    [[nodiscard]] SPLITPLAN_FN bool has_products() const { return band.has(0) && expert < Config::experts; }
    [[nodiscard]] SPLITPLAN_FN bool writes(u32 row) const { return band.has(row); }
    [[nodiscard]] SPLITPLAN_FN Index y_row(u32 row) const { return band.choice(row); }

    [[nodiscard]] SPLITPLAN_FN XRows x_rows(const GemmParameters<Config>& parameters, Index position) const {
        const u64 rows = u64{parameters.tokens()} * (Config::x_per_expert ? Config::top_k : 1);
        return {parameters.x + position, parameters.x + rows * Config::k, band};
    }
};

} // namespace splitplan::kernels
