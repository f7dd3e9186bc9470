#include "lib/output/explain/explain.hpp"

#include "lib/measure/bench.hpp"
#include "lib/output/explain/breakdown.hpp"
#include "lib/output/explain/drawing.hpp"
#include "lib/planner/candidate_work.hpp"
#include "lib/planner/kernel_family.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planning.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <set>

namespace splitplan {

namespace {

constexpr int bar_cells = 40;
constexpr std::size_t most_launches = 12;
constexpr std::size_t most_other_splits = 4;
constexpr std::size_t most_other_schedules = 3;

/// The choices of `schedule` that `other` does not share.
std::string list_choices(const Json& schedule, const Json& other) {
    std::vector<std::string> choices;
    for (const auto& [key, value] : schedule.items()) {
        if (!other.contains(key) || other[key] != value) {
            const std::string text =
                value.is_array() ? fmt::format("{}", fmt::join(value.get<std::vector<u64>>(), "x")) : value.dump();
            choices.push_back(fmt::format("{} {}", key, value.is_string() ? value.get<std::string>() : text));
        }
    }
    return fmt::format("{}", fmt::join(choices, ", "));
}

std::string list_buffers(const Problem& problem) {
    std::string text;
    for (const Buffer& buffer : buffers_of(problem)) {
        text += fmt::format("  {:<12}{} [{}]\n", buffer.name, name_of(buffer.dtype), fmt::join(buffer.shape, ", "));
    }
    return text;
}

class Page {
public:
    Page(const Plan& plan, const Profile& profile)
        : plan_(plan), problem_(plan.problem), profile_(profile), candidates_(list_candidates(problem_, profile)),
          schedule_(schedule_to_json(problem_, plan.schedule)), chosen_(problem_, profile_, chosen_candidate()) {}

    [[nodiscard]] std::string text() const {
        const Device& device = plan_.device;
        const std::string heading =
            fmt::format("{} on {} ({}, waves of {} threads), policy {}\n{}\n", in_quotes(label_of(problem_)),
                        in_quotes(device.name), counted(device.compute_units, "compute unit"), device.wave_size,
                        name_of(problem_.constraints.policy), list_buffers(problem_));
        if (plan_.launches.empty() || chosen_.work.main.blocks == 0) {
            return heading + "There is nothing to compute, so nothing is launched.\n";
        }
        return fmt::format("{}{}\n{}\n{}\n{}\n{}", heading, draw_division(plan_), launches(), waves(), time(),
                           runners_up());
    }

private:
    [[nodiscard]] bool is_chosen(const Candidate& candidate) const {
        return candidate.split == plan_.split && candidate.schedule == plan_.schedule;
    }

    /// A saved or tuned plan may carry a time that today's model did not give it, or be none of its candidates.
    [[nodiscard]] Candidate chosen_candidate() const {
        const auto listed = std::ranges::find_if(candidates_, [&](const Candidate& each) { return is_chosen(each); });
        return listed != candidates_.end() ? *listed : Candidate{plan_.split, plan_.schedule};
    }

    [[nodiscard]] std::string launches() const {
        std::string text = "Launches\n";
        for (std::size_t at = 0; at < std::min(plan_.launches.size(), most_launches); ++at) {
            const Launch& launch = plan_.launches[at];
            text += fmt::format("  {:<3}{:<20}{} of {}{}{}\n", at + 1, launch.kernel.name,
                                counted(volume(launch.grid), "block"), counted(launch.threads(), "thread"),
                                launch.shared_bytes == 0 ? "" : fmt::format(", {} bytes shared", launch.shared_bytes),
                                launch.early ? ", started early" : "");
        }
        text += plan_.launches.size() > most_launches ? fmt::format("  ... {} in all\n", plan_.launches.size()) : "";
        text += schedule_.empty() ? "" : fmt::format("  Schedule: {}.\n", list_choices(schedule_, {}));
        return text + fmt::format("  Workspace: {} bytes.\n", plan_.workspace.bytes());
    }

    /// Which resource a compute unit runs out of: the one that it would hold more blocks without.
    [[nodiscard]] std::string_view occupancy_limit() const {
        const Workload& work = chosen_.work.main;
        if (chosen_.unit_blocks == work.blocks_per_cu) {
            return "blocks_per_cu";
        }
        if (chosen_.unit_blocks == profile_.unit_blocks) {
            return "its block slots";
        }
        const u64 one_more = chosen_.unit_blocks + 1;
        if (one_more * work.threads > profile_.unit_threads) {
            return "threads";
        }
        return one_more * work.shared_bytes > profile_.unit_shared_bytes ? "shared memory" : "registers, as estimated";
    }

    [[nodiscard]] std::string waves() const {
        const u64 blocks = chosen_.work.main.blocks;
        const u64 room = chosen_.wave_blocks;
        const u64 units = plan_.device.compute_units;
        const auto row = [](std::string_view label, u64 part, u64 whole, std::string_view what) {
            return fmt::format("  {:<28}{}  {:3.0f}%  {} of {} {}\n", label,
                               bar(real(part), real(whole), bar_cells, "·"), 100 * real(part) / real(whole), part,
                               whole, what);
        };
        std::string text =
            fmt::format("Waves{}\n  A compute unit holds {} (limited by {}), so the GPU runs {} at once.\n",
                        plan_.launches.size() > 1 ? " of the main launch" : "", counted(chosen_.unit_blocks, "block"),
                        occupancy_limit(), room);
        const u64 full = blocks / room;
        if (full != 0) {
            text += row(full == 1 ? "wave 1" : fmt::format("waves 1 to {}", full), room, room, "blocks");
        }
        if (blocks % room != 0) {
            text += row(fmt::format("wave {}", full + 1), blocks % room, room, "blocks");
        }
        return text + row("compute units with work", std::min(blocks, units), units, "units");
    }

    [[nodiscard]] std::string_view basis() const {
        if (!kernels_for(problem_).has_source()) {
            return "that takes your kernel to be bound by memory";
        }
        return is_calibrated(profile_, problem_.operation) ? "from costs measured on this kind of GPU"
                                                           : "from costs that were not measured on this GPU";
    }

    [[nodiscard]] std::string time() const {
        const auto row = [&](std::string_view indent, const Breakdown::Term& term) {
            const std::string line = fmt::format("  {:<28}{:9.2f} us  {}", fmt::format("{}{}", indent, term.name),
                                                 term.time_us, bar(term.time_us, chosen_.time_us, bar_cells, ""));
            return term.time_us < 0.005 ? "" : line + '\n';
        };
        std::string text = fmt::format("Time\n  {:.2f} us, an estimate {}.\n", chosen_.time_us, basis());
        for (const Breakdown::Term& part : chosen_.parts) {
            text += row("", part);
            if (&part == &chosen_.parts[Breakdown::streaming]) {
                std::ranges::for_each(chosen_.limits, [&](const Breakdown::Term& limit) { text += row("  ", limit); });
            }
        }
        const auto& largest = *std::ranges::max_element(chosen_.parts, {}, &Breakdown::Term::time_us);
        text += &largest == &chosen_.parts[Breakdown::streaming]
                    ? fmt::format("  Bound by {}: streaming's limits overlap, and it is the largest.\n",
                                  chosen_.bound().name)
                    : fmt::format("  Bound by fixed costs, of which '{}' is the largest.\n", largest.name);
        const double least_us = real(bytes_moved(problem_)) / (profile_.costs.read_gbs * 1000);
        return text + fmt::format("  Its {} bytes alone would take {:.2f} us at {:.0f} GB/s.\n", bytes_moved(problem_),
                                  least_us, profile_.costs.read_gbs);
    }

    [[nodiscard]] std::string rival_row(const Problem& problem, const Candidate& candidate,
                                        std::string_view label) const {
        const Breakdown rival(problem, profile_, candidate);
        const std::string choices = list_choices(schedule_to_json(problem, candidate.schedule), schedule_);
        return fmt::format(
            "  {:9.2f} us {:>+7.1f}%  {:>7}  {:<35}  {}\n", rival.time_us, 100 * (rival.time_us / chosen_.time_us - 1),
            length_to_split(problem) ? std::to_string(candidate.split.splits) : "-", rival.difference_from(chosen_),
            label.empty() ? (choices.empty() ? "the split alone" : choices) : label);
    }

    /// A policy that the operation or the constraints rule out is left out.
    [[nodiscard]] std::string policy_rows() const {
        std::string text;
        for (const Policy policy : compared_policies) {
            try {
                const Problem other = under_policy(problem_, policy);
                if (other != problem_ && length_to_split(problem_)) {
                    text += rival_row(other, list_candidates(other, profile_).front(),
                                      fmt::format("policy {}", name_of(policy)));
                }
            } catch (const Error&) { // NOLINT(bugprone-empty-catch)
            }
        }
        return text;
    }

    /// The best at each of the next few split counts, and the next few at the plan's own.
    [[nodiscard]] std::string runners_up() const {
        std::string rows;
        std::set<u64> counts;
        std::size_t schedules = 0;
        for (const Candidate& each : candidates_) {
            const bool same_count = each.split.splits == plan_.split.splits;
            if (same_count ? !is_chosen(each) && ++schedules <= most_other_schedules
                           : counts.size() < most_other_splits && counts.insert(each.split.splits).second) {
                rows += rival_row(problem_, each, "");
            }
        }
        rows += policy_rows();
        if (!kernels_for(problem_).has_source() && !rows.empty() && !is_chosen(candidates_.front())) {
            rows += "  Of the splits that are nearly as fast as the best, a plan for your kernel takes the fewest.\n";
        }
        if (rows.empty()) {
            return "Runners-up\n  None: the problem leaves no other choice.\n";
        }
        return fmt::format("Runners-up, of {}\n  {:>12} {:>8}  {:>7}  {:<35}  {}\n{}",
                           counted(candidates_.size(), "candidate"), "time", "", "splits", "why: the largest change",
                           "differs in", rows);
    }

    const Plan& plan_;
    const Problem& problem_;
    const Profile& profile_;
    std::vector<Candidate> candidates_;
    Json schedule_;
    Breakdown chosen_;
};

} // namespace

std::string explain(const Plan& plan, const Profile& profile) { return Page(plan, profile).text(); }

} // namespace splitplan
