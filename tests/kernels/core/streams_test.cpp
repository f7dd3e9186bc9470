#include "lib/runtime/shared_program.hpp"
#include "support/target.hpp"

#include <deque>
#include <thread>

namespace splitplan::test {

namespace {

constexpr u64 length = 1 << 14;

/// A stream, with an input of one value and an output for each call.
class Caller {
public:
    Caller(float value, u64 calls) : value_(value), calls_(calls), memory_(session_, (length + calls) * sizeof(float)) {
        std::vector<float> contents(length, value);
        contents.resize(length + calls);
        session_.gpu().copy(memory_.data(), contents.data(), contents.size() * sizeof(float));
    }

    [[nodiscard]] Gpu& gpu() const { return session_.gpu(); }

    /// The emulator has no streams, so any address stands for one.
    [[nodiscard]] Stream stream() { return session_.emulated() ? this : gpu().stream(); }

    void call(SharedProgram& program, u64 number, Stream stream) const {
        program.enqueue(std::array<void*, 2>{memory_.data(), output(number)}, stream);
    }

    void check() const {
        std::vector<float> sums(calls_);
        gpu().copy(sums.data(), output(0), calls_ * sizeof(float));
        CHECK(sums == std::vector<float>(calls_, value_ * length));
    }

private:
    [[nodiscard]] std::byte* output(u64 number) const { return memory_.data() + (length + number) * sizeof(float); }

    Session session_{target().session.kind()};
    float value_;
    u64 calls_;
    DeviceMemory memory_;
};

} // namespace

TEST_CASE("one program on several streams and threads") {
    const u64 calls = target().session.emulated() ? 10 : 2000;
    for (const char* const finish : {"single_launch", "second_launch"}) {
        const auto with_callers = [&](const auto& make_calls) {
            SharedProgram program(target().session,
                                  plan_on_target(fmt::format(
                                      R"({{"op": "sum", "dim": {}, "splits": 8, "finish": "{}"}})", length, finish)));
            std::deque<Caller> callers;
            for (const float value : {1.0F, 2.0F, 3.0F, 4.0F}) {
                callers.emplace_back(value, calls);
            }
            make_calls(program, callers);
            for (const Caller& caller : callers) {
                caller.gpu().wait();
            }
            std::ranges::for_each(callers, &Caller::check);
        };
        // Graphs, all enqueued before any is waited for, keep the streams busy together.
        with_callers([&](SharedProgram& program, std::deque<Caller>& callers) {
            std::vector<Gpu::Work> graphs;
            graphs.reserve(callers.size());
            for (Caller& caller : callers) {
                graphs.push_back(caller.gpu().capture([&program, &caller, calls] {
                    for (u64 number = 0; number < calls; ++number) {
                        caller.call(program, number, caller.stream());
                    }
                }));
            }
            std::ranges::for_each(graphs, [](const Gpu::Work& graph) { graph(); });
            std::ranges::for_each(callers, [](const Caller& caller) { caller.gpu().wait(); });
        });
        with_callers([&](SharedProgram& program, std::deque<Caller>& callers) {
            for (u64 number = 0; number < calls; ++number) {
                std::ranges::for_each(callers, [&](Caller& caller) { caller.call(program, number, caller.stream()); });
            }
        });
        // Four threads, two to a stream.
        with_callers([&](SharedProgram& program, std::deque<Caller>& callers) {
            std::deque<std::jthread> threads;
            for (std::size_t at = 0; at < callers.size(); ++at) {
                threads.emplace_back([&, at, stream = callers[at % 2].stream()] {
                    for (u64 number = 0; number < calls; ++number) {
                        callers[at].call(program, number, stream);
                    }
                });
            }
        });
    }
}

} // namespace splitplan::test
