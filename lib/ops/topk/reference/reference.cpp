#include "lib/ops/topk/reference/reference.hpp"

#include "lib/base/host/parallel.hpp"
#include "lib/ops/reduce/reference/axis_list.hpp"
#include "lib/ops/reduce/reference/reference.hpp"
#include "lib/reference/any_order.hpp"
#include "lib/reference/elements.hpp"
#include "lib/reference/noise.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace splitplan::topk {

namespace {

constexpr u64 ranked_elements_per_task = u64{1} << 16;

/// `Wide` holds every value of the type exactly. It compares values, and knows nothing of the kernels' keys.
template <class Wide>
class SelectionReference final : public Reference {
public:
    SelectionReference(const Problem& problem, const HostBuffers& buffers)
        : problem_(problem), input_(buffers.front()), codec_(problem.dtype), element_bytes_(size_of(problem.dtype)),
          rows_(input_of(problem), false), positions_(input_of(problem), true), result_rows_(values_of(problem), false),
          ranks_(values_of(problem), true), expected_(rows_.count() * problem.k) {
        parallel_for(rows_.count(), ceil_div(ranked_elements_per_task, positions_.count()), [&](u64 first, u64 end) {
            std::vector<Ranked> best;
            for (u64 row = first; row < end; ++row) {
                solve(row, best);
            }
        });
    }

    [[nodiscard]] std::optional<std::string> find_error(const Plan& /*plan*/,
                                                        const HostBuffers& buffers) const override {
        std::mutex mutex;
        std::map<u64, std::string> errors;
        parallel_for(expected_.size(), ranked_elements_per_task, [&](u64 first, u64 end) {
            for (u64 number = first; number < end; ++number) {
                if (auto error = error_in(number / problem_.k, number % problem_.k, buffers)) {
                    const std::scoped_lock lock(mutex);
                    errors[number] = std::move(*error);
                    return;
                }
            }
        });
        return errors.empty() ? std::nullopt : std::optional(errors.begin()->second);
    }

    /// The best value of the type, at an end of a chunk, must come first. Generated inputs never have it.
    [[nodiscard]] std::vector<Probe> probes(const Plan& plan, u64 most) const override {
        std::vector<Probe> probes;
        if (rows_.count() == 0) {
            return probes;
        }
        for (const auto& [position, split] : chunk_ends(plan.split, most)) {
            const u64 row = noise(0, probes.size()) % rows_.count();
            const u64 index = positions_.inner_stride() == 0 ? 0 : position; // A broadcast row is all one element.
            probes.push_back({.input = {0, input_offset(row, position)},
                              .planted = best_element(),
                              .output = {2, result_rows_.offset(row) * sizeof(i64)},
                              .expected = Codec<kernels::u128>(DType::i64).bytes_of(index),
                              .split = split});
        }
        return probes;
    }

    [[nodiscard]] std::optional<Operation> problem_to_generate() const override { return problem_; }

private:
    struct Ranked {
        Wide value;
        u64 position;
    };

    static bool is_larger(Wide a, Wide b) { return a > b || (kernels::is_nan(a) && !kernels::is_nan(b)); }

    [[nodiscard]] bool is_better(Wide a, Wide b) const { return problem_.smallest ? is_larger(b, a) : is_larger(a, b); }

    /// `best` is a heap with the worst of the best so far on top.
    void solve(u64 row, std::vector<Ranked>& best) {
        constexpr u64 piece = 256;
        const auto comes_first = [&](const Ranked& a, const Ranked& b) {
            return is_better(a.value, b.value) || (!is_better(b.value, a.value) && a.position < b.position);
        };
        std::array<Wide, piece> values; // NOLINT(*-member-init): it is filled before it is read.
        best.clear();
        for (u64 first = 0; first < positions_.count(); first += piece) {
            const u64 count = std::min(piece, positions_.count() - first);
            codec_.read(input_.data() + input_offset(row, first), positions_.inner_stride(), count, values.data());
            for (u64 at = 0; at < count; ++at) {
                if (best.size() == problem_.k) {
                    if (!is_better(values[at], best.front().value)) {
                        continue;
                    }
                    std::ranges::pop_heap(best, comes_first);
                    best.pop_back();
                }
                best.push_back({values[at], first + at});
                std::ranges::push_heap(best, comes_first);
            }
        }
        std::ranges::sort_heap(best, comes_first);
        std::ranges::transform(best, &expected_[row * problem_.k], &Ranked::position);
    }

    [[nodiscard]] std::optional<std::string> error_in(u64 row, u64 rank, const HostBuffers& buffers) const {
        const u64 position = expected_[row * problem_.k + rank];
        const u64 result = result_rows_.offset(row) + ranks_.offset(rank);
        i64 index = 0;
        std::memcpy(&index, buffers[2].data() + result * sizeof index, sizeof index);
        if (static_cast<u64>(index) != position) {
            return fmt::format("index {} of row {} is {}, not {}", rank, row, index, position);
        }
        const std::byte* const value = buffers[1].data() + result * element_bytes_;
        const std::byte* const element = input_.data() + input_offset(row, position);
        if (std::memcmp(value, element, element_bytes_) != 0) {
            return fmt::format("value {} of row {} is {}, not the bits of {}", rank, row,
                               format_element(problem_.dtype, value), format_element(problem_.dtype, element));
        }
        return std::nullopt;
    }

    [[nodiscard]] Bytes best_element() const {
        Bytes bytes(element_bytes_);
        with_element_type(problem_.dtype, [&]<class T>(T) {
            if constexpr (kernels::is_float<T> || kernels::is_integer<T>) {
                const T extreme = problem_.smallest ? kernels::lowest<T>() : kernels::highest<T>();
                std::memcpy(bytes.data(), &extreme, sizeof(T));
            }
        });
        return bytes;
    }

    /// In bytes.
    [[nodiscard]] u64 input_offset(u64 row, u64 position) const {
        return (rows_.offset(row) + positions_.offset(position)) * element_bytes_;
    }

    Problem problem_;
    const HostMemory& input_;
    Codec<Wide> codec_;
    u64 element_bytes_;
    reduce::AxisList rows_;
    reduce::AxisList positions_;
    reduce::AxisList result_rows_;
    reduce::AxisList ranks_;
    std::vector<u64> expected_; ///< The positions, by row and rank.
};

} // namespace

void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed) {
    reduce::fill_randomly(problem.dtype, buffers.front(), seed);
}

std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin /*origin*/) {
    if (is_integer(problem.dtype)) {
        return std::make_unique<SelectionReference<kernels::i128>>(problem, buffers);
    }
    return std::make_unique<SelectionReference<double>>(problem, buffers);
}

Checker checker() { return Checker::of<Problem>(); }

} // namespace splitplan::topk
