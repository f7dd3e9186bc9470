#include "lib/runtime/emulator/block.hpp"

#include "lib/runtime/emulator/fiber.hpp"

#include <algorithm>

namespace splitplan::emulator {

namespace {

enum class Wait : std::uint8_t { nothing, wave, block, other_block, ended };

/// A lane can be one exchange ahead of another, never two, so two sets of values suffice.
using WaveValues = std::array<std::array<u32, max_wave_size>, 2>;

// NOLINTNEXTLINE(misc-multiple-inheritance): the kernel sees one base, and the scheduler the other.
class Thread final : public kernels::EmulatedThread, public KernelFiber {
public:
    Wait waits_for = Wait::ended;
    WaveValues* wave_values = nullptr;

    void start(kernels::EmulatedEntry entry, const void* parameter) {
        KernelFiber::start([this, entry, parameter] {
            exchanges_ = 0;
            entry(this, parameter);
            waits_for = Wait::ended;
        });
    }

    void wait_for_block() override { suspend(Wait::block); }
    void wait_for_other_block() override { suspend(Wait::other_block); }

    const u32* share_with_wave(u32 value) override {
        auto& values = (*wave_values)[exchanges_++ % 2];
        values[lane] = value;
        suspend(Wait::wave);
        return values.data();
    }

private:
    void suspend(Wait reason) {
        waits_for = reason;
        KernelFiber::suspend();
    }

    std::size_t exchanges_ = 0;
};

class Block {
public:
    Block(kernels::EmulatedEntry entry, const Launch& launch, const void* parameter, u64 wave_size)
        : launch_(launch), wave_size_(wave_size), shared_(ceil_div(launch.shared_bytes, 16)),
          wave_values_(ceil_div(launch.threads(), wave_size)), wave_order_(wave_values_.size()),
          threads_(launch.threads()) {
        std::iota(wave_order_.begin(), wave_order_.end(), u64{0});
        for (u64 number = 0; number < threads_.size(); ++number) {
            Thread& thread = threads_[number];
            thread.thread = unflatten(number, launch.block);
            thread.wave_size = static_cast<u32>(wave_size);
            thread.lane = static_cast<u32>(number % wave_size);
            thread.shared = reinterpret_cast<unsigned char*>(shared_.data());
            thread.wave_values = &wave_values_[number / wave_size];
            thread.start(entry, parameter);
        }
    }

    void run(u64 number, std::mt19937_64& random) {
        std::ranges::fill_n(threads_.front().shared, static_cast<i64>(launch_.shared_bytes), shared_poison);
        const kernels::Index3 index = unflatten(number, launch_.grid);
        for (Thread& thread : threads_) {
            thread.block = index;
        }
        for (;;) {
            std::ranges::shuffle(wave_order_, random);
            u64 ended = 0;
            for (const u64 wave : wave_order_) {
                ended += run_wave(wave) == Wait::ended ? 1U : 0U;
            }
            if (ended == wave_order_.size()) {
                return;
            }
            if (ended != 0) {
                fail("{} would hang: part of a block has ended while the rest waits at a barrier", launch_.kernel.name);
            }
        }
    }

    void stop() { std::ranges::for_each(threads_, &Thread::stop); }

private:
    /// Runs a wave until all of it has ended or reached a barrier.
    Wait run_wave(u64 wave) {
        const auto lanes = std::span(threads_)
                               .subspan(wave * wave_size_)
                               .first(std::min(wave_size_, threads_.size() - wave * wave_size_));
        do {
            std::ranges::for_each(lanes, &Thread::resume);
            if (std::ranges::count(lanes, Wait::other_block, &Thread::waits_for) != 0) {
                fail("{} would hang: it waits for a block that may not have started", launch_.kernel.name);
            }
            if (std::ranges::count(lanes, lanes.front().waits_for, &Thread::waits_for) != std::ssize(lanes)) {
                fail("{} would hang: only part of a wave reaches a shuffle or a barrier", launch_.kernel.name);
            }
        } while (lanes.front().waits_for == Wait::wave);
        return lanes.front().waits_for;
    }

    const Launch& launch_;
    u64 wave_size_;
    std::vector<kernels::Words<4>> shared_;
    std::vector<WaveValues> wave_values_;
    std::vector<u64> wave_order_;
    std::vector<Thread> threads_;
};

} // namespace

void run_launch(kernels::EmulatedEntry entry, const Launch& launch, const void* parameter, u64 wave_size, u64 seed) {
    run_blocks(Block(entry, launch, parameter, wave_size), launch, seed);
}

} // namespace splitplan::emulator
