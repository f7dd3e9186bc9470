#include "lib/ops/gemm/reference/reference.hpp"

#include "lib/base/host/parallel.hpp"
#include "lib/ops/gemm/reference/error_bound.hpp"
#include "lib/ops/gemm/reference/operands.hpp"
#include "lib/ops/gemm/tiling.hpp"
#include "lib/reference/any_order.hpp"
#include "lib/reference/noise.hpp"

#include <cmath>
#include <limits>

namespace splitplan::gemm {

namespace {

/// The reference works on blocks of this many rows of x and of w, and this much of K, which stay in the cache.
constexpr u64 block_rows = 8;
constexpr u64 block_length = 256;

/// One output, as sums over K.
struct Sums {
    double products = 0;
    double magnitudes = 0;
};

/// Four chains of additions, which the compiler may not make of one.
void add_products(const double* x, const double* w, Sums& sums) {
    constexpr u64 chains = 4;
    std::array<double, chains> products{};
    std::array<double, chains> magnitudes{};
    for (u64 first = 0; first < block_length; first += chains) {
        for (u64 chain = 0; chain < chains; ++chain) {
            const double product = x[first + chain] * w[first + chain];
            products[chain] += product;
            magnitudes[chain] += std::abs(product);
        }
    }
    sums.products += std::reduce(products.begin(), products.end());
    sums.magnitudes += std::reduce(magnitudes.begin(), magnitudes.end());
}

/// Rows of y that have one expert.
struct RowBlock {
    u64 expert = 0;
    std::vector<u64> rows;
};

std::vector<RowBlock> row_blocks(const Problem& problem, const Operands& operands) {
    std::vector<RowBlock> blocks;
    std::vector<std::optional<std::size_t>> latest(problem.experts.value_or(1));
    for (u64 row = 0; problem.n != 0 && row < rows_of_y(problem); ++row) {
        if (const auto expert = operands.expert_of(row)) {
            std::optional<std::size_t>& block = latest[*expert];
            if (!block || blocks[*block].rows.size() == block_rows) {
                block = blocks.size();
                blocks.push_back({*expert, {}});
            }
            blocks[*block].rows.push_back(row);
        }
    }
    return blocks;
}

class GemmReference final : public Reference {
public:
    GemmReference(const Problem& problem, const HostBuffers& buffers, Origin origin)
        : problem_(problem), operands_(problem, buffers), codec_(output_type(problem)), origin_(origin),
          sums_(rows_of_y(problem) * problem.n), x_rows_(sums_.empty() ? 0 : rows_of_y(problem)),
          w_rows_(sums_.empty() ? 0 : problem.experts.value_or(1) * problem.n) {
        const std::vector<RowBlock> blocks = row_blocks(problem, operands_);
        parallel_for(blocks.size() * ceil_div(problem.n, block_rows), 1, [&](u64 task, u64 /*end*/) {
            solve(blocks[task % blocks.size()], task / blocks.size() * block_rows);
        });
        if (origin == Origin::supplied) { // No generated element is subnormal.
            survey(blocks);
        }
    }

    [[nodiscard]] std::optional<std::string> find_error(const Plan& plan, const HostBuffers& buffers) const override {
        const ErrorBound bound(problem_, plan, origin_);
        std::vector<double> results(sums_.size());
        codec_.read(buffers[y_buffer].data(), 1, results.size(), results.data());
        for (u64 at = 0; at < sums_.size(); ++at) {
            const u64 row = at / problem_.n;
            const u64 column = at % problem_.n;
            const auto expert = operands_.expert_of(row);
            const Expected expected = Expected::around(
                sums_[at].products,
                expert ? bound.of(sums_[at].magnitudes, x_rows_[row], w_rows_[*expert * problem_.n + column]) : 0);
            if (!expected.accepts(results[at], codec_)) {
                const bool overflowed = !std::isfinite(results[at]) && std::isfinite(expected.value) &&
                                        sums_[at].magnitudes > std::numeric_limits<float>::max();
                return fmt::format("y[{}, {}] is {}, not {}{}{}", name_of_row(row), column, format_value(results[at]),
                                   format_value(expected.value), within(expected.tolerance()),
                                   overflowed ? "; a partial sum may have overflowed f32, so scale the inputs down"
                                              : "");
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Operation> problem_to_generate() const override { return problem_; }

    [[nodiscard]] std::vector<Probe> probes(const Plan& plan, u64 most) const override {
        if (has_unknown_order(plan) || problem_.experts) { // The routing decides where the tiles lie.
            return probes_at(problem_.m * problem_.n == 0 ? std::vector<ChunkEnd>{} : chunk_ends(plan.split, most));
        }
        const auto& schedule = plan.schedule.as<Schedule>();
        const Tiling tiling = tile(Setting(problem_, plan.problem.constraints, plan.device), plan.split, schedule);
        const u64 tiles_m = ceil_div(problem_.m, schedule.tile_m);
        const u64 count = std::min(most, 2 * tiling.blocks);
        std::vector<Probe> probes;
        for (u64 number = 0; number < count; ++number) {
            const u64 end = spread_probe(number, count, 2 * tiling.blocks);
            const u64 position = end / 2 * tiling.line.chunk + end % 2 * (tiling.line.chunk - 1);
            const u64 tile = std::min<u64>(position / tiling.line.pitch, tiling.tiles - 1);
            const auto segment = tiling.line.tile_segment(tile, end / 2);
            if (segment.size != 0) {
                const u64 row = std::min(tile % tiles_m * schedule.tile_m + number % schedule.tile_m, problem_.m - 1);
                const u64 column =
                    std::min(tile / tiles_m * schedule.tile_n + number % schedule.tile_n, problem_.n - 1);
                probes.push_back(plant(row, column, segment.begin + end % 2 * (segment.size - 1), segment.number));
            }
        }
        return probes;
    }

private:
    [[nodiscard]] std::vector<Probe> probes_at(const std::vector<ChunkEnd>& ends) const {
        std::vector<Probe> probes;
        for (const auto [position, split] : ends) {
            const u64 number = probes.size();
            u64 row = noise(0, number) % rows_of_y(problem_);
            row = operands_.expert_of(row) ? row : 0;
            probes.push_back(plant(row, noise(1, number) % problem_.n, position, split));
        }
        return probes;
    }

    [[nodiscard]] std::string name_of_row(u64 row) const {
        const u64 top_k = problem_.top_k.value_or(1);
        return problem_.experts ? fmt::format("{}, {}", row / top_k, row % top_k) : std::to_string(row);
    }

    /// The product is infinite too, or NaN where a quantised weight is zero.
    [[nodiscard]] Probe plant(u64 row, u64 column, u64 position, u64 split) const {
        double weight = 0;
        operands_.read_w(operands_.expert_of(row).value_or(0), column, position, {&weight, 1});
        return {{x_buffer, operands_.x_offset(row, position)},
                Codec<double>(problem_.dtype).bytes_of(HUGE_VAL),
                {y_buffer, (row * problem_.n + column) * size_of(output_type(problem_))},
                weight == 0 ? Probe::Effect::not_a_number : Probe::Effect::equals,
                codec_.bytes_of(HUGE_VAL * weight),
                split};
    }

    void solve(const RowBlock& block, u64 first_column) {
        const u64 rows = block.rows.size();
        const u64 columns = std::min(block_rows, problem_.n - first_column);
        std::vector<double> values((rows + 1) * block_length);
        const auto line = [&](u64 number) { return values.data() + number * block_length; };
        for (u64 position = 0; position < problem_.k; position += block_length) {
            const u64 length = std::min(block_length, problem_.k - position);
            if (length < block_length) {
                std::ranges::fill(values, 0);
            }
            for (u64 row = 0; row < rows; ++row) {
                operands_.read_x(block.rows[row], position, {line(row), length});
            }
            for (u64 column = first_column; column < first_column + columns; ++column) {
                operands_.read_w(block.expert, column, position, {line(rows), length});
                for (u64 row = 0; row < rows; ++row) {
                    add_products(line(row), line(rows), sums_[block.rows[row] * problem_.n + column]);
                }
            }
        }
    }

    template <class Read>
    [[nodiscard]] RowRange range_of(Read read) const {
        RowRange range;
        std::array<double, block_length> values{};
        for (u64 position = 0; position < problem_.k; position += block_length) {
            const std::span part(values.data(), std::min(block_length, problem_.k - position));
            read(position, part);
            range.add(part, problem_.dtype);
        }
        return range;
    }

    void survey(const std::vector<RowBlock>& blocks) {
        parallel_for(x_rows_.size(), 1, [&](u64 row, u64 /*end*/) {
            x_rows_[row] = range_of([&](u64 position, auto values) { operands_.read_x(row, position, values); });
        });
        for (u64 expert = 0; expert < problem_.experts.value_or(1); ++expert) {
            const bool chosen = std::ranges::count(blocks, expert, &RowBlock::expert) != 0;
            parallel_for(chosen ? problem_.n : 0, 1, [&](u64 row, u64 /*end*/) {
                w_rows_[expert * problem_.n + row] =
                    range_of([&](u64 position, auto values) { operands_.read_w(expert, row, position, values); });
            });
        }
    }

    Problem problem_;
    Operands operands_;
    Codec<double> codec_; ///< Of y.
    Origin origin_;
    std::vector<Sums> sums_;
    std::vector<RowRange> x_rows_;
    std::vector<RowRange> w_rows_;
};

} // namespace

std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin origin) {
    return std::make_unique<GemmReference>(problem, buffers, origin);
}

Checker checker() { return Checker::of<Problem>(); }

} // namespace splitplan::gemm
