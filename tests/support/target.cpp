#include "support/target.hpp"

#include "lib/measure/worker/compilers.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/batch.hpp"

namespace splitplan::test {

namespace {

Compilers& compilers() {
    static Compilers processes;
    return processes;
}

Target open_target() {
    compilers().start_all();
    const std::string name = setting("SPLITPLAN_TEST_TARGET", "wave32");
    if (name != "gpu") {
        return {Session(BackendKind::emulator),
                load_profile(name == "wave64" ? "mi300x" : (name == "wave32" ? "h100" : name))};
    }
    skip_without_backend([] { const Session probe(BackendKind::automatic); });
    Session session(BackendKind::automatic);
    Profile profile = Profiles(&session).find("local");
    return {std::move(session), std::move(profile)};
}

} // namespace

const Target& target() {
    static const Target opened = open_target();
    return opened;
}

Plan plan_on_target(std::string_view json) { return make_plan(problem_from(json), target().profile); }

void precompile(std::span<const Plan> plans) { compilers().compile_all(target().session.kind(), plans); }

void check_plan(const Plan& plan, const TestbedOptions& options) {
    const Session& session = target().session;
    INFO("offset ", options.offset, ", plan ", text_of(plan));
    const auto error = Testbed(session, plan.problem, {}, options)
                           .find_error(plan, Program(session, plan), session.emulated() ? 2 : 16);
    CHECK_MESSAGE(!error, error.value_or(""));
}

void check_batches(const Plan& plan) {
    const Session& session = target().session;
    const std::vector<Plan> ranges = plans_by_batch(plan);
    precompile(ranges);
    for (const Plan& range : ranges) {
        const Program program(session, range);
        const u64 most = batch_of(range.problem);
        for (const u64 batch : {most, u64{1}, most / 2 + 1, std::max<u64>(most - 1, 1)}) {
            INFO("batch ", batch, ", plan ", text_of(range));
            Plan sized = range;
            sized.problem = with_batch(range.problem, batch);
            sized.launches = launches_for_batch(range, batch);
            const auto error = Testbed(session, sized.problem)
                                   .find_error(sized, program.resized(buffers_of(sized.problem), sized.launches), 0);
            CHECK_MESSAGE(!error, error.value_or(""));
        }
    }
}

std::vector<std::byte> run_plan(const Plan& plan, std::span<const std::byte> input, u64 offset) {
    const Session& session = target().session;
    HostBuffers inputs;
    std::ranges::copy(input, inputs.emplace_back(input.size()).data());
    Testbed testbed(session, plan.problem, std::move(inputs), {.offset = offset});
    const auto error = testbed.find_error(plan, Program(session, plan), 0);
    CHECK_MESSAGE(!error, error.value_or(""), " in ", text_of(plan));
    const std::span<const std::byte> output = testbed.host().back().span();
    return {output.begin(), output.end()};
}

} // namespace splitplan::test
