#include "lib/ops/normalisation/traffic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace splitplan::normalisation {

namespace {

constexpr u64 sector_bytes = 32;

u64 offset_along(const std::vector<reduce::Axis>& axes, u64 flat) {
    u64 offset = 0;
    for (std::size_t axis = axes.size(); axis-- > 0; flat /= axes[axis].size) {
        offset += flat % axes[axis].size * axes[axis].input_stride;
    }
    return offset;
}

} // namespace

Traffic::Traffic(const Setting& setting, const Profile& profile, const Candidate& candidate, const Tiling& tiling)
    : setting_(setting), profile_(profile), fitted_(profile), split_(candidate.split), schedule_(candidate.schedule),
      tiling_(tiling), tensor_bytes_(real(setting.geometry.outputs) * real(split_.length * setting.element_bytes)),
      tile_rows_(real(std::min(tiling.tile_outputs, tiling.outputs))),
      tile_bytes_(tile_rows_ * real(tiling.chunk * setting.element_bytes)) {}

void Traffic::add_rereads(Workload& work) const {
    const double running_bytes = tile_bytes_ * real(running_blocks(work));
    const double kept = real(1 + schedule_.parked) / real(tiling_.batches);
    add_reads(work, 1 - kept, missed_share(running_bytes * (1 - kept)));
}

void Traffic::add_writes(Workload& work) const {
    const Pieces pieces = pieces_of(&reduce::Axis::result_stride);
    const double bytes =
        pieces.ragged ? moved_bytes(pieces, fitted_["ragged_written_overhead"], fitted_["ragged_access_overhead"])
                      : moved_bytes(pieces, fitted_["written_piece_overhead"], 0);
    work.written_bytes = fitted_["write_slowdown"] * bytes;
    work.block_bytes += tile_bytes_ * (fitted_["unit_write_slowdown"] + fitted_["unit_piece_overhead"] / pieces.access);
    work.round_trips += fitted_["write_trips"];
    add_factors(work);
}

void Traffic::add_chunk_states(Workload& work) const {
    constexpr double in_flight = 4;
    const u64 states = split_.splits * tiling_.joined;
    const double bytes = tile_rows_ * real(states * tiling_.partial_bytes);
    const double loads = real(ceil_div(states, tiling_.merge_lanes) * tiling_.rows);
    work.block_bytes += fitted_["gathered_share"] * bytes;
    work.read_bytes += fitted_["workspace_share"] * real(tiling_.workspace_bytes) +
                       fitted_["cached_slowdown"] * bytes * real(work.blocks);
    work.round_trips += (std::max(loads / in_flight, 1.0) - 1) * fitted_["cached_trip_share"];
    const bool exchanges = schedule_.finish == Finish::single_launch;
    if (exchanges) {
        work.round_trips += fitted_["exchange_trips"];
        work.read_bytes *= 1 + fitted_["exchange_overhead"] * std::log2(real(split_.splits));
    }
    const double idle_trips = real(ceil_div(work.blocks, running_blocks(work)) - 1) *
                              (exchanges ? fitted_["exchange_idle_trips"] : fitted_["collecting_idle_trips"]);
    work.read_bytes += idle_trips * profile_.costs.latency_us * 1000 * profile_.costs.read_gbs;
}

Traffic::Pieces Traffic::pieces_of(u64 reduce::Axis::* stride) const {
    const auto bytes = [&](u64 elements) { return real(elements) * real(setting_.element_bytes); };
    if (schedule_.pattern == Pattern::short_rows) {
        return {bytes(setting_.device.wave_size * setting_.full_width), bytes(tiling_.pitch), false};
    }
    const bool along = schedule_.pattern == Pattern::rows;
    reduce::Axis row = setting_.geometry.reduced.back();
    reduce::Axis rows = setting_.geometry.kept.back();
    row.*stride *= tiling_.joined;
    rows.size *= tiling_.joined;
    const reduce::Axis& inner = along ? row : rows;
    const reduce::Axis& outer = along ? rows : row;
    const u64 inner_count = std::min(inner.size, along ? tiling_.chunk : tiling_.tile_outputs);
    const u64 outer_count = std::min(outer.size, along ? tiling_.tile_outputs : tiling_.chunk);
    const u64 reach = (along ? schedule_.lanes : tiling_.side) * schedule_.width;
    const bool joins = outer.*stride == inner_count;
    u64 access = std::min(reach, inner_count);
    u64 block = joins ? inner_count * outer_count : inner_count;
    if (inner.*stride > 1) {
        access = 1;
        block = outer.*stride == 1 ? outer_count : 1;
    } else if (joins && reach >= inner_count) {
        access = std::min(block, inner_count * std::max<u64>(setting_.device.wave_size * schedule_.width / reach, 1));
    }
    access = std::min(access, setting_.device.wave_size * schedule_.width);
    const u64 step = joins && reach == inner_count ? access : std::gcd(access, outer.*stride);
    return {bytes(access), bytes(block), step * setting_.element_bytes % sector_bytes != 0};
}

double Traffic::moved_bytes(const Pieces& pieces, double block_overhead, double access_overhead) const {
    const double overhead =
        block_overhead / pieces.block + access_overhead / std::max(pieces.access, real(sector_bytes));
    return tensor_bytes_ * std::max(real(sector_bytes) / pieces.block, 1 + overhead);
}

double Traffic::missed_share(double bytes) const {
    return std::max(1 - fitted_["cached_share"] * real(profile_.cache_bytes) / std::max(bytes, 1.0), 0.0);
}

u64 Traffic::running_blocks(const Workload& work) const {
    return std::min(work.blocks, resident_blocks(work, profile_) * profile_.device.compute_units);
}

void Traffic::add_reads(Workload& work, double share, double missed) const {
    const Pieces pieces = pieces_of(&reduce::Axis::input_stride);
    const double bytes =
        moved_bytes(pieces, pieces.ragged ? fitted_["ragged_read_overhead"] : fitted_["memory_piece_overhead"],
                    fitted_["read_access_overhead"]);
    const double front = 1 + fitted_["flight_overhead"] * tile_bytes_ / real(tiling_.batches) / 32768;
    work.read_bytes += share * (missed + (1 - missed) * fitted_["cached_slowdown"]) * bytes * front;
    work.block_bytes += share * tile_bytes_ * (1 + fitted_["unit_piece_overhead"] / pieces.access);
    work.round_trips += share * real(tiling_.batches) * (missed + (1 - missed) * fitted_["cached_trip_share"]);
}

void Traffic::add_factors(Workload& work) const {
    const double each_element = real(factors_of(setting_.op) * setting_.element_bytes);
    const double row_bytes = each_element * real(split_.length);
    const double far = std::min(row_bytes / real(profile_.unit_shared_bytes), 1.0) * fitted_["far_factor_share"];
    const double near = fitted_["near_factor_share"] * tile_rows_ / real(tiling_.rows * tiling_.side);
    work.read_bytes += row_bytes * (1 + far * real(tiling_.tiles - 1) * fitted_["cached_slowdown"]);
    work.block_bytes += each_element * real(split_.end(0)) * (far + near);
}

u64 bank_conflicts(const Setting& setting, const Schedule& schedule) {
    constexpr u64 banks = 32;
    const u64 vector_words = ceil_div(schedule.width * setting.element_bytes, 4);
    std::array<u64, banks> words{};
    for (u64 thread = 0; thread < banks; ++thread) {
        const u64 element = offset_along(setting.geometry.kept, thread / schedule.lanes) +
                            offset_along(setting.geometry.reduced, thread % schedule.lanes * schedule.width);
        words.at(thread) = element * setting.element_bytes / 4;
    }
    std::ranges::sort(words);
    std::array<u64, banks> passes{};
    std::for_each(words.begin(), std::ranges::unique(words).begin(), [&](u64 word) { ++passes.at(word % banks); });
    return std::max(std::ranges::max(passes), vector_words) - vector_words;
}

} // namespace splitplan::normalisation
