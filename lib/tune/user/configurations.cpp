#include "lib/tune/user/configurations.hpp"

#include "lib/tune/search.hpp"
#include "lib/tune/user/problem_names.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>

namespace splitplan {

namespace {

/// If so many fail, the fault is the kernel's and no one configuration's.
constexpr std::size_t most_baselines_tried = 16;

Profile profile_for(const KernelFile& file, Problem& problem, CaseQueue& queue) {
    check_kernel_file(file, problem);
    return queue.profiles().resolve(problem);
}

std::string digest_of_data(const UserKernel& kernel) {
    std::string parts = fmt::format("{} {}", kernel.seed, kernel.tolerance.value_or(-1));
    for (const HostBuffers* const buffers : {&kernel.inputs, &kernel.expected}) {
        parts += ';';
        for (const HostMemory& memory : *buffers) {
            parts += digest({reinterpret_cast<const char*>(memory.data()), memory.size()});
        }
    }
    return digest(parts);
}

/// The order in which a file lists its parameters changes no time.
std::string key_text_of(UserCall call) {
    std::ranges::sort(call.build.parameters);
    return encode(call);
}

} // namespace

Configurations::Configurations(const UserSetup& setup, Problem problem, CaseQueue& queue)
    : setup_(setup), queue_(queue), problem_(std::move(problem)), profile_(profile_for(setup.file, problem_, queue)),
      space_(setup.file, setup.parameters, problem_, profile_), data_digest_(digest_of_data(*setup.kernel)) {}

void Configurations::expect(u64 set) {
    if (expected_.insert(set).second) {
        queue_.supervisor().expect(space_.build(set), profile_.device);
    }
}

void Configurations::note(const Error& error) {
    if (error.status() != Status::bad_input) {
        throw error;
    }
    if (bad_expression_.empty() && dynamic_cast<const BadExpression*>(&error) != nullptr) {
        bad_expression_ = error.what();
    }
}

Configurations::Compiled Configurations::compile(const Space& space, u64 set) {
    Compiled result{queue_.supervisor().inspect(space.build(set), profile_.device)};
    try {
        if (result.resources.refusal.empty()) {
            result.splits = space.splits(set, result.resources);
        }
    } catch (const Error& error) {
        note(error);
        result.resources.refusal = error.what();
    }
    return result;
}

Configurations::Compiled& Configurations::compiled(u64 set) {
    const auto found = compiled_.find(set);
    return found != compiled_.end() ? found->second : compiled_.emplace(set, compile(space_, set)).first->second;
}

TimedCandidate Configurations::make(const Space& space, u64 set, const UserResources& resources,
                                    const Candidate& choice) {
    TimedCandidate candidate{.plan = space.plan(choice)};
    UserCandidate user{{.build = space.build(set)}, resources};
    try {
        if (!resources.refusal.empty()) {
            refuse("{}", resources.refusal);
        }
        user.call = space.call(set, choice.split);
        if (const auto most = problem_.constraints.max_workspace; most && user.call.workspace_bytes > *most) {
            refuse("max_workspace: {} is below the {} bytes that it needs", *most, user.call.workspace_bytes);
        }
    } catch (const Error& error) {
        note(error);
        candidate.timing = {Outcome::refused, error.what()};
    }
    candidate.user = std::make_shared<UserCandidate>(std::move(user));
    return candidate;
}

TimedCandidate Configurations::with_choice(u64 set, const Candidate& choice) {
    return make(space_, set, compiled(set).resources, choice);
}

std::optional<TimedCandidate> Configurations::at(u64 set, u64 slot) {
    Compiled& known = compiled(set);
    if (!known.resources.refusal.empty()) {
        return std::exchange(known.refusal_given, true) ? std::nullopt : std::optional(with_choice(set, {}));
    }
    const std::optional<Candidate>& choice = known.splits.by_slot[slot];
    return choice ? std::optional(with_choice(set, *choice)) : std::nullopt;
}

std::optional<TimedCandidate> Configurations::of_record(const Record& record) {
    const std::optional<u64> set = space_.find_set(record.parameters);
    if (!set) {
        return std::nullopt;
    }
    if (!compiled(*set).resources.refusal.empty()) {
        return with_choice(*set, {});
    }
    for (const std::optional<Candidate>& choice : compiled(*set).splits.by_slot) {
        if (choice && choice->split.splits == record.split.splits && choice->split.chunk == record.split.chunk) {
            return with_choice(*set, *choice);
        }
    }
    return space_.allows(*set, record.split) ? std::optional(with_choice(*set, {record.split, {}, record.estimate_us}))
                                             : std::nullopt;
}

TimedCandidate Configurations::first() {
    for (const u64 set : space_.sets()) {
        if (auto candidate = at(set, compiled(set).splits.usual)) {
            return std::move(*candidate);
        }
    }
    refuse("restrictions: no split keeps them all");
}

// It is the file's first that is sound, whatever values the command gives, so that one configuration can be run alone.
UserCall Configurations::find_baseline() {
    const Space whole(setup_.file, setup_.file.parameters, problem_, profile_);
    std::optional<Timing> failure;
    for (const u64 set : std::span(whole.sets()).first(std::min(whole.sets().size(), most_baselines_tried))) {
        TimedCandidate candidate = make(whole, set, compile(whole, set).resources, {});
        measure_against(candidate.user->call, {&candidate, 1});
        if (candidate.timing.ok()) {
            return candidate.user->call;
        }
        failure = failure.value_or(candidate.timing);
    }
    const Timing first = failure.value_or(Timing{});
    throw Error(first.outcome == Outcome::refused ? Status::bad_input : Status::failed,
                fmt::format("kernel: none of its first configurations gives outputs to check the others against; the "
                            "first is {}: {}",
                            name_of(first.outcome), first.error));
}

void Configurations::measure_against(const std::optional<UserCall>& baseline, std::span<TimedCandidate> candidates,
                                     const RaceLimits& limits) {
    const std::string shared = setup_.kernel->digest + data_digest_ + (baseline ? key_text_of(*baseline) : "");
    std::vector<TimedCandidate*> runnable;
    for (TimedCandidate& candidate : candidates) {
        if (candidate.timing.outcome != Outcome::refused) {
            candidate.user->baseline = baseline;
            candidate.kernel = digest(shared + key_text_of(candidate.user->call));
            runnable.push_back(&candidate);
        }
    }
    queue_.measure_now(runnable, limits);
}

void Configurations::measure(std::span<TimedCandidate> candidates, const RaceLimits& limits) {
    const auto can_run = [](const TimedCandidate& each) { return each.timing.outcome != Outcome::refused; };
    if (!baseline_ && setup_.file.custom && setup_.kernel->expected.empty() &&
        std::ranges::any_of(candidates, can_run)) {
        baseline_ = find_baseline();
    }
    measure_against(baseline_, candidates, limits);
}

std::optional<Plan> Configurations::splitplan_plan() const {
    try {
        return make_plan({problem_.name, problem_.device, {}, problem_.operation}, profile_);
    } catch (const Error&) {
        return std::nullopt;
    }
}

void Configurations::expect_splitplan() {
    if (const auto plan = splitplan_plan()) {
        queue_.supervisor().expect(*plan);
    }
}

std::optional<TimedCandidate> Configurations::time_splitplan() {
    const std::optional<Plan> plan = splitplan_plan();
    if (!plan) {
        return std::nullopt;
    }
    TimedCandidate ours = candidate_for(*plan);
    queue_.measure_now({&ours});
    return ours;
}

} // namespace splitplan
