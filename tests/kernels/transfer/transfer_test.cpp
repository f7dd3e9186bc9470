#include "lib/reference/noise.hpp"
#include "splitplan/plan/planner.hpp"
#include "support/target.hpp"

#include <random>

namespace splitplan::test {

namespace {

using transfer::Mode;
using transfer::Op;

Plan plan_with(const transfer::Problem& problem, const transfer::Schedule& schedule,
               const Device& device = target().profile.device) {
    return make_plan({.operation = problem}, device, {.schedule = schedule});
}

class RandomTransfers {
public:
    RandomTransfers(u64 seed, u64 widest) : random_(seed), widest_(widest) {}

    transfer::Problem next() {
        transfer::Problem problem{.op = static_cast<Op>(below(2))};
        const u64 rank = 1 + below(3);
        problem.region = {1 + below(below(2) == 0 ? 70 : widest_), rank > 1 ? 1 + below(7) : 1,
                          rank > 2 ? 1 + below(4) : 1};
        problem.destination = layout_for(problem.region);
        if (problem.op == Op::copy) {
            problem.source = below(4) == 0 ? problem.destination : layout_for(problem.region);
        } else {
            problem.value = static_cast<std::uint8_t>(below(256));
        }
        return problem;
    }

    u64 below(u64 limit) { return random_() % limit; }

private:
    transfer::Layout layout_for(const Dim3& region) {
        const u64 row = below(3) == 0 ? ceil_multiple(region[0], 16) : region[0] + below(40);
        return {below(150), row, row * (region[1] + below(2)) + below(2) * below(40)};
    }

    std::mt19937_64 random_;
    u64 widest_;
};

/// Few enough to compile quickly, with each mode and index among them.
constexpr auto schedules = std::to_array<transfer::Schedule>({
    {Mode::walker, 64, 64},
    {Mode::none, 64, 64},
    {Mode::kernel, 64, 32},
    {Mode::fused, 64, 32},
    {Mode::fused, 128, 64},
});

/// A buffer of noise at a chosen alignment, between margins that nothing may write.
class Guarded {
public:
    Guarded(u64 bytes, u64 misalignment, u64 seed)
        : host_(bytes + 2 * margin), memory_(target().session, host_.size()), start_(margin / 2 + misalignment) {
        for (u64 at = 0; at < host_.size(); ++at) {
            host_[at] = static_cast<std::byte>(noise(seed, at));
        }
        target().session.gpu().copy(memory_.data(), host_.data(), host_.size());
    }

    [[nodiscard]] std::byte* data() const { return memory_.data() + start_; }

    const std::vector<std::byte>& read() {
        target().session.gpu().copy(host_.data(), memory_.data(), host_.size());
        return host_;
    }

private:
    static constexpr u64 margin = 512;

    std::vector<std::byte> host_;
    DeviceMemory memory_;
    u64 start_;
};

void check_against_runtime(const Plan& plan, const Program& program, u64 source_shift, u64 destination_shift) {
    Gpu& gpu = target().session.gpu();
    const std::vector<Buffer>& buffers = program.buffers();
    const Guarded source(buffers.front().bytes, source_shift, 1);
    Guarded ours(buffers.back().bytes, destination_shift, 2);
    Guarded theirs(buffers.back().bytes, destination_shift, 2);
    const std::array<void*, 2> pointers{source.data(), ours.data()};
    program.enqueue(std::span(pointers).last(buffers.size()), gpu.stream());
    gpu.enqueue(runtime_call_for(plan.problem).value_or(ByteMove{}), source.data(), theirs.data());
    CHECK_MESSAGE(ours.read() == theirs.read(), source_shift, " to ", destination_shift, " in ", text_of(plan));
}

} // namespace

TEST_CASE("random shapes, pitches and offsets of copy and fill are right in each mode") {
    const bool emulated = target().session.emulated();
    RandomTransfers random(target().profile.device.wave_size, emulated ? 5'000 : 100'000);
    std::vector<Plan> plans;
    const u64 count = number_setting("SPLITPLAN_TEST_CASES", emulated ? 150 : 400);
    while (plans.size() < count) {
        plans.push_back(plan_with(random.next(), schedules.at(plans.size() % schedules.size())));
    }
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan, {.seed = random.below(1000), .offset = random.below(2) * random.below(200)});
        check_against_runtime(plan, Program(target().session, plan), random.below(200), random.below(200));
    }
}

TEST_CASE("copy: one plan serves every alignment of both pointers") {
    for (const u64 bytes : {1U, 15U, 16U, 19U, 20U, 34U, 35U, 50U, 529U, 4500U}) {
        const Plan plan = plan_with({.region = {bytes, 1, 1}}, {Mode::fused, 64, 32});
        const Program program(target().session, plan);
        for (u64 shifts = 0; shifts < 256; ++shifts) {
            check_against_runtime(plan, program, shifts % 16, shifts / 16 + 16 * (shifts % 7));
        }
    }
}

TEST_CASE("copy: each call sees what the one before it wrote") {
    const u64 bytes = target().session.emulated() ? 3'000 : 3'000'000;
    constexpr u64 calls = 20;
    Gpu& gpu = target().session.gpu();
    for (const Mode mode : {Mode::fused, Mode::kernel}) {
        const Program shift(target().session, plan_with({.region = {bytes, 1, 1}, .source = {1}}, {mode, 64, 32}));
        std::array ours{Guarded(bytes + 1, 0, 1), Guarded(bytes + 1, 0, 2)};
        std::array theirs{Guarded(bytes + 1, 0, 1), Guarded(bytes + 1, 0, 2)};
        const Gpu::Work graph = gpu.capture([&] {
            for (u64 call = 0; call < calls; ++call) {
                shift.enqueue(std::array<void*, 2>{ours[call % 2].data(), ours[1 - call % 2].data()}, gpu.stream());
            }
            for (u64 call = 0; call < calls; ++call) {
                gpu.enqueue({{bytes, 1, 1}, {1}}, theirs[call % 2].data(), theirs[1 - call % 2].data());
            }
        });
        graph();
        CHECK(ours[0].read() == theirs[0].read());
    }
}

TEST_CASE("copy and fill: a grid past the device's limits becomes several launches") {
    Device device = target().profile.device;
    device.max_grid[0] = 2;
    for (const transfer::Schedule& schedule : schedules) {
        const Plan plan =
            plan_with({.region = {7001, 5, 1}, .source = {1}, .destination = {3, 7003}}, schedule, device);
        CHECK(plan.launches.size() > 2);
        check_plan(plan);
    }
}

TEST_CASE("copy and fill: the planner's own choices run, and no bytes need no launch") {
    for (const char* const problem : {R"({"op": "copy", "bytes": 100003, "src_offset": 1})",
                                      R"({"op": "fill", "region": "301x40", "dst_pitch": 333, "value": 255})",
                                      R"({"op": "fill", "region": "5x70000", "dst_pitch": 7, "mode": "fused"})",
                                      R"({"op": "copy", "region": "5x0", "dst_offset": 9})"}) {
        check_plan(plan_on_target(problem));
    }
}

TEST_CASE("copy and fill: the check finds a byte that is missed, and one written between rows") {
    const Session& session = target().session;
    const transfer::Problem problem{.op = Op::fill, .region = {100, 2, 1}, .destination = {60, 110}, .value = 1};
    const Plan sound = plan_with(problem, {Mode::kernel, 64, 32});
    const auto error_of = [&](const Plan& plan) {
        return Testbed(session, sound.problem).find_error(sound, Program(session, plan)).value_or("");
    };
    Plan plan = sound;
    plan.launches.pop_back();
    CHECK(error_of(plan) == "byte 128 of the destination is 254, not 1");
    plan = plan_with({.op = Op::fill, .region = {210, 1, 1}, .destination = {60}, .value = 1}, {Mode::fused, 64, 32});
    CHECK(error_of(plan) == "byte 160 of the destination is 1, not 254");

    const Plan copy = plan_with({.region = {100, 1, 1}, .source = {1}}, {Mode::fused, 64, 32});
    const Program shifted(session, plan_with({.region = {100, 1, 1}}, {Mode::fused, 64, 32}));
    CHECK(contains(Testbed(session, copy.problem).find_error(copy, shifted).value_or(""), "byte 0 of the destination"));
}

} // namespace splitplan::test
