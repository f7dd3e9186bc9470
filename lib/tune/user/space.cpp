#include "lib/tune/user/space.hpp"

#include "lib/cost/model.hpp"
#include "lib/planner/own_kernel_model.hpp"
#include "lib/tune/grid.hpp"
#include "lib/tune/user/problem_names.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace splitplan {

namespace {

/// The model proposes its best split in each of this many bands of split counts, since its best few alone would be near
/// copies of each other. Each band is at most this ratio wide, but the lowest takes all that is left.
constexpr u64 split_bands = 10;
constexpr double widest_band = 1.6;

Dim3 dimensions_of(std::span<const Expression> sizes, const Scope& scope) {
    Dim3 dimensions{1, 1, 1};
    std::ranges::transform(sizes, dimensions.begin(), [&](const Expression& size) { return size.size(scope, 1); });
    return dimensions;
}

double scalar_of(const Expression& number, DType type, const Scope& scope) {
    if (is_inexact(type)) {
        return number.value(scope);
    }
    const bool is_signed = kind_of(type) == Kind::signed_integer;
    const double end = type == DType::boolean ? 2 : std::exp2(bits_of(type) - (is_signed ? 1 : 0));
    return number.whole(scope, is_signed ? -end : 0, end - 1);
}

Space::Splits spread_over_bands(std::span<const Candidate> ranked) {
    const auto count_of = [](const Candidate& each) { return static_cast<double>(each.split.splits); };
    const double most = count_of(std::ranges::max(ranked, {}, count_of));
    const double width = std::clamp(std::log(most) / split_bands, 0.1, std::log(widest_band));
    const auto band_of = [&](const Candidate& each) {
        return split_bands - 1 - std::min(static_cast<u64>(std::log(most / count_of(each)) / width), split_bands - 1);
    };
    const Candidate usual = choose_split(ranked);
    Space::Splits splits{std::vector<std::optional<Candidate>>(split_bands), band_of(usual)};
    splits.by_slot[splits.usual] = usual;
    for (const Candidate& each : ranked) {
        std::optional<Candidate>& slot = splits.by_slot[band_of(each)];
        slot = slot.value_or(each);
    }
    return splits;
}

} // namespace

Space::Space(const KernelFile& file, std::vector<KernelFile::Parameter> parameters, Problem problem,
             const Profile& profile)
    : file_(file), parameters_(std::move(parameters)), problem_(std::move(problem)), profile_(profile),
      sizes_(sizes_of(file, problem_, profile.device)) {
    if (takes_split(file) && !fixes_split(problem_.constraints)) {
        counts_ = file.splits;
        slots_ = counts_.empty() ? split_bands : counts_.size();
    }
    u64 combinations = 1;
    for (const KernelFile::Parameter& parameter : parameters_) {
        combinations = saturating_multiply(combinations, parameter.values.size());
    }
    if (saturating_multiply(combinations, slots_) > max_sweep_cases) {
        refuse("parameters: with the splits they have more than the limit of {} combinations; give fewer values",
               max_sweep_cases);
    }
    Scope scope = sizes_;
    for (u64 set = 0; set < combinations; ++set) {
        assign(set, scope);
        if (keeps_restrictions(scope, false)) {
            sets_.push_back(set);
        }
    }
    if (sets_.empty()) {
        refuse("restrictions: no combination of the parameters keeps them all");
    }
}

std::vector<u64> Space::sets_of(const Shard& shard, u64 first_turn) const {
    std::vector<u64> sets;
    std::ranges::copy_if(sets_, std::back_inserter(sets), [&](u64 /*set*/) { return shard.holds(first_turn++); });
    return sets;
}

std::vector<u64> Space::axes() const {
    std::vector<u64> sizes;
    std::ranges::for_each(parameters_, [&](const auto& parameter) { sizes.push_back(parameter.values.size()); });
    sizes.push_back(slots_);
    return sizes;
}

void Space::assign(u64 set, Scope& scope) const {
    for (std::size_t left = parameters_.size(); left > 0; --left) {
        const auto& [name, values] = parameters_[left - 1];
        scope[name] = static_cast<double>(values[set % values.size()]);
        set /= values.size();
    }
}

Scope Space::scope_of(u64 set, const Split& split) const {
    Scope scope = sizes_;
    assign(set, scope);
    scope["splits"] = static_cast<double>(split.splits);
    scope["chunk"] = static_cast<double>(split.chunk);
    return scope;
}

bool Space::keeps_restrictions(const Scope& scope, bool those_on_splits) const {
    return std::ranges::all_of(file_.restrictions, [&](const Expression& restriction) {
        return uses_split(restriction) != those_on_splits || restriction.value(scope) != 0;
    });
}

UserBuild Space::build(u64 set) const {
    Scope values;
    assign(set, values);
    UserBuild build;
    for (const KernelFile::Parameter& parameter : parameters_) {
        build.parameters.emplace_back(parameter.name, static_cast<i64>(values[parameter.name]));
    }
    std::ranges::transform(file_.launches, std::back_inserter(build.kernels), &KernelFile::Step::name);
    return build;
}

std::optional<u64> Space::find_set(std::span<const std::pair<std::string, double>> values) const {
    const Scope given(values.begin(), values.end());
    u64 set = 0;
    for (const auto& [name, choices] : parameters_) {
        const auto value = given.find(name);
        const auto found =
            value == given.end() ? choices.end() : std::ranges::find(choices, static_cast<i64>(value->second));
        if (found == choices.end()) {
            return std::nullopt;
        }
        set = set * choices.size() + (found - choices.begin());
    }
    return given.size() == parameters_.size() && std::ranges::binary_search(sets_, set) ? std::optional(set)
                                                                                        : std::nullopt;
}

// Sets the threads and the occupancy, which may depend on the split, and returns whether the device allows the block.
bool Space::fit_block(KernelFigures& figures, const Scope& scope, const UserResources& resources) const {
    const KernelFile::Step& first = file_.launches.front();
    const Device& device = profile_.device;
    const u64 threads = volume(dimensions_of(first.block, scope));
    figures.threads = std::min(threads, device.max_block_size);
    const Workload block{.threads = ceil_multiple(figures.threads, device.wave_size),
                         .registers = std::max<u64>(resources.registers, 1),
                         .shared_bytes = resources.shared_bytes + first.shared_bytes.size(scope, 0)};
    figures.blocks_per_cu = resident_blocks(block, profile_);
    return threads <= device.max_block_size && block.shared_bytes <= device.max_shared_bytes;
}

std::vector<Candidate> Space::ranked_splits(u64 set, const UserResources& resources, std::optional<u64> count) const {
    Problem problem = takes_split(file_) ? problem_ : under_policy(problem_, Policy::none);
    if (count) {
        problem.constraints.splits = count;
    }
    problem.constraints.finish = file_.launches.size() == 1 ? Finish::single_launch : Finish::second_launch;
    const u64 step = file_.align.size(scope_of(set, {}), 1);
    problem = in_whole_steps(std::move(problem), step);

    const KernelFile::Step& first = file_.launches.front();
    const u64 length = length_to_split(problem).value_or(0);
    const Dim3 grid =
        dimensions_of(first.grid, scope_of(set, {length, 1, ceil_multiple(length, step, "align"), length}));
    KernelFigures figures{.tiles = volume(grid),
                          .tile = tile_of_grid(problem, grid),
                          .step = step,
                          .other_launches = file_.zeroed.size() + file_.launches.size() - 1};
    // The shortest chunks leave room for the most blocks, and so bound the splits that are worth trying.
    const Split finest = SplitRule(length, problem.constraints).near(std::max<u64>(length / step, 1), step);
    fit_block(figures, scope_of(set, finest), resources);
    std::vector<Candidate> ranked;
    std::vector<Candidate> too_large;
    for (Candidate& each : OwnKernelModel(problem, figures).ranked_splits(profile_)) {
        if (const Scope scope = scope_of(set, each.split); keeps_restrictions(scope, true)) {
            const bool fits = fit_block(figures, scope, resources);
            each.time_us = OwnKernelModel(problem, figures).work(profile_, each.split).time_us;
            (fits ? ranked : too_large).push_back(each);
        }
    }
    if (ranked.empty() && !too_large.empty()) { // Loading it names what does not fit.
        return {too_large.front()};
    }
    std::ranges::stable_sort(ranked, {}, &Candidate::time_us);
    return ranked;
}

Space::Splits Space::splits(u64 set, const UserResources& resources) const {
    if (!length_to_split(problem_)) {
        return {{Candidate{}}};
    }
    if (counts_.empty() && slots_ > 1) {
        const std::vector<Candidate> ranked = ranked_splits(set, resources, std::nullopt);
        return ranked.empty() ? Splits{std::vector<std::optional<Candidate>>(slots_)} : spread_over_bands(ranked);
    }
    Splits splits{std::vector<std::optional<Candidate>>(slots_)};
    double least_us = HUGE_VAL;
    for (std::size_t slot = 0; slot < slots_; ++slot) {
        const auto count = counts_.empty() ? std::nullopt : std::optional(counts_[slot]);
        if (const std::vector<Candidate> ranked = ranked_splits(set, resources, count); !ranked.empty()) {
            splits.by_slot[slot] = ranked.front();
            splits.usual = ranked.front().time_us < least_us ? slot : splits.usual;
            least_us = std::min(least_us, ranked.front().time_us);
        }
    }
    return splits;
}

UserCall Space::call(u64 set, const Split& split) const {
    const Scope scope = scope_of(set, split);
    UserCall call{.build = build(set), .workspace_bytes = file_.workspace.size(scope, 0)};
    for (const KernelFile::Step& step : file_.launches) {
        call.launches.push_back(
            {dimensions_of(step.grid, scope), dimensions_of(step.block, scope), step.shared_bytes.size(scope, 0)});
        for (const auto& [buffer, type, number] : step.arguments) {
            const double value = number ? scalar_of(*number, type, scope)
                                        : static_cast<double>(buffer_number("arguments", buffer, problem_));
            call.launches.back().arguments.push_back({!number, type, value});
        }
    }
    for (const std::string& name : file_.zeroed) {
        call.zeroed.push_back(buffer_number("zeroed", name, problem_));
    }
    return call;
}

bool Space::allows(u64 set, const Split& split) const {
    if (fixes_split(problem_.constraints) || !takes_split(file_)) {
        return false;
    }
    try {
        const Problem stepped = in_whole_steps(problem_, file_.align.size(scope_of(set, {}), 1));
        std::ignore =
            SplitRule(length_to_split(problem_).value_or(0), stepped.constraints).require(split.splits, split.chunk);
        return keeps_restrictions(scope_of(set, split), true);
    } catch (const Error&) {
        return false;
    }
}

Plan Space::plan(const Candidate& choice) const {
    return {.problem = problem_, .device = profile_.device, .split = choice.split, .estimate = {choice.time_us}};
}

} // namespace splitplan
