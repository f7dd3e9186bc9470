#include "lib/ops/attention/reference/reference.hpp"
#include "lib/ops/attention/reference/tensors.hpp"
#include "lib/ops/attention/tiling.hpp"
#include "lib/reference/any_order.hpp"
#include "lib/reference/noise.hpp"
#include "lib/reference/tolerance.hpp"

#include <cmath>

namespace splitplan::attention {

namespace {

/// Generated scores stay within about 10, so a key with this score, even capped at the least cap, leaves the others
/// less weight than f32 can see.
constexpr double planted_score = 200;
constexpr double least_cap = 50;
constexpr double largest_planted_element = 1e4;
constexpr double largest_planted_float8 = 224;

struct Target {
    u64 sequence, key, split;
};

/// The first and the last key of each segment, where a range that is off by one shows.
std::vector<Target> list_targets(const Problem& problem, const Plan& plan) {
    const Setting setting(problem, plan.problem.constraints, plan.device);
    const kernels::KeyLine line = live_line(setting, tile(setting, plan.split, plan.schedule.as<Schedule>()));
    std::vector<Target> targets;
    for_each_sequence(problem, line, [&](const kernels::Sequence& sequence) {
        for (kernels::u32 number = 0; number < line.segments(sequence) && sequence.work.size() != 0; ++number) {
            const kernels::KeyRange segment = line.segment(sequence, line.first_range(sequence) + number);
            targets.push_back({sequence.number, segment.begin, number});
            targets.push_back({sequence.number, segment.end - 1, number});
        }
    });
    return targets;
}

/// The same for a user's kernel, which is taken to cut each sequence's keys into chunks.
std::vector<Target> list_chunk_ends(const Problem& problem, const Tensors& tensors, u64 chunk) {
    std::vector<Target> targets;
    for (u64 sequence = 0; sequence < problem.batch; ++sequence) {
        const auto [first, end] = tensors.live_keys(sequence);
        const u64 keys = end - first;
        for (const auto [position, split] : chunk_ends({keys, ceil_div(keys, chunk), chunk, keys}, ~u64{0})) {
            targets.push_back({sequence, first + position, split});
        }
    }
    return targets;
}

/// Points the key along the row's query. The output is then the key's value, of which the largest element is read.
std::optional<Probe> plant(const Problem& problem, const Tensors& tensors, const Target& target, const QueryRow& row) {
    std::vector<double> key(problem.head_dim);
    tensors.read_row(tensors.q, tensors.query_offset(row), key);
    const double own_score = score_scale(problem) * std::inner_product(key.begin(), key.end(), key.begin(), 0.0);
    const double limit = problem.kv_dtype ? largest_planted_float8 : largest_planted_element;
    for (double& element : key) {
        if (planted_score * std::abs(element) >= limit * std::abs(own_score)) {
            return std::nullopt;
        }
        element *= planted_score / own_score;
    }
    const u64 kv_head = row.head / problem.group();
    Probe probe;
    probe.split = target.split;
    probe.input = {tensors.k.buffer, tensors.key_offset(tensors.k, target.sequence, kv_head, target.key)};
    probe.planted.resize(key.size() * tensors.k.element_bytes);
    tensors.k.codec.write(key.data(), key.size(), probe.planted.data());

    std::vector<double> values(problem.value_dim());
    if (problem.latent) {
        tensors.v.codec.read(probe.planted.data(), 1, values.size(), values.data());
    } else {
        tensors.read_row(tensors.v, tensors.key_offset(tensors.v, target.sequence, kv_head, target.key), values);
    }
    const auto largest = std::ranges::max_element(values, {}, [](double value) { return std::abs(value); });
    probe.output = {tensors.buffer_named("output"),
                    tensors.output_offset(row) + static_cast<u64>(largest - values.begin()) * size_of(problem.dtype)};
    const double expected = static_cast<float>(*largest) * static_cast<float>(problem.v_scale);
    probe.expected = tensors.q.codec.bytes_of(expected);
    // MI200 would flush it.
    const bool faint = std::min(std::abs(*largest), std::abs(expected)) < least_normal(problem.dtype);
    return faint ? std::nullopt : std::optional(probe);
}

/// For a key that cannot outweigh the others: a score of NaN still reaches every output of its row.
Probe plant_nan(const Problem& problem, const Tensors& tensors, const Target& target, const QueryRow& row) {
    return {{tensors.k.buffer, tensors.key_offset(tensors.k, target.sequence, row.head / problem.group(), target.key)},
            tensors.k.codec.bytes_of(NAN),
            {tensors.buffer_named("output"), tensors.output_offset(row)},
            Probe::Effect::not_a_number,
            {},
            target.split};
}

} // namespace

std::vector<Probe> make_probes(const Problem& problem, const HostBuffers& buffers, const Plan& plan, u64 most) {
    if (problem.batch == 0) {
        return {};
    }
    const Tensors tensors(problem, buffers);
    const std::vector<Target> targets = has_unknown_order(plan)
                                            ? list_chunk_ends(problem, tensors, std::max<u64>(plan.split.chunk, 1))
                                            : list_targets(problem, plan);
    const u64 count = std::min<u64>(most, targets.size());
    std::vector<Probe> probes;
    for (u64 number = 0; number < count; ++number) {
        const Target& target = targets[spread_probe(number, count, targets.size())];
        // The first token that sees the key.
        const u64 later_keys = tensors.live_keys(target.sequence).end - 1 - target.key;
        const QueryRow row{target.sequence, problem.tokens() - 1 - std::min(later_keys, problem.tokens() - 1),
                           noise(0, number) % problem.heads};
        const bool can_outweigh = generates_small_scores(problem) && problem.softcap.value_or(least_cap) >= least_cap &&
                                  !tensors.repeats_keys(target.sequence);
        const auto probe = can_outweigh ? plant(problem, tensors, target, row) : std::nullopt;
        probes.push_back(probe ? *probe : plant_nan(problem, tensors, target, row));
    }
    return probes;
}

} // namespace splitplan::attention
