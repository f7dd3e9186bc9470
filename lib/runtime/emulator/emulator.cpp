// The emulator as a backend. Device memory is host memory, and a launch has ended when it returns.

#include "lib/runtime/emulator/block.hpp"
#include "lib/runtime/emulator/host_compiler.hpp"
#include "lib/runtime/emulator/plain_block.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <new>

namespace splitplan::emulator {

namespace {

constexpr std::align_val_t allocation_alignment{256};

class HostModule final : public Module {
public:
    HostModule(const std::string& binary, std::span<const EntryPoint> entries, u64 wave_size)
        : file_(binary), library_(dlopen(file_.path().c_str(), RTLD_NOW | RTLD_LOCAL), dlclose), wave_size_(wave_size) {
        for (const EntryPoint& entry : entries) {
            void* const symbol = library_ ? dlsym(library_.get(), entry.name.c_str()) : nullptr;
            if (symbol == nullptr) {
                fail("the emulator cannot load a kernel: {}", dlerror());
            }
            kernels_.push_back({symbol, entry.parameter_offsets.has_value()});
        }
    }

    // Each launch takes the next seed, so that a result that depends on the order of blocks shows as unrepeatable.
    void launch(std::size_t kernel, const Launch& launch, std::span<std::byte> parameter,
                Stream /*stream*/) const override {
        if (const auto [entry, is_plain] = kernels_[kernel]; is_plain) {
            run_launch(reinterpret_cast<kernels::PlainEntry>(entry), launch, parameter.data(), wave_size_, launches_++);
        } else {
            run_launch(reinterpret_cast<kernels::EmulatedEntry>(entry), launch, parameter.data(), wave_size_,
                       launches_++);
        }
    }

private:
    struct Loaded {
        void* entry = nullptr;
        bool is_plain = false;
    };

    MemoryFile file_; ///< Kept open: the loader knows a library by its path, which a new file could take.
    std::unique_ptr<void, int (*)(void*)> library_;
    u64 wave_size_;
    std::vector<Loaded> kernels_;
    mutable std::atomic<u64> launches_ = 0;
};

class HostGpu final : public Gpu {
public:
    [[nodiscard]] std::optional<GpuFacts> facts() const override { return std::nullopt; }
    [[nodiscard]] int index() const override { return 0; }

    /// Half of the machine's memory: the host's copy of each buffer needs the other half.
    [[nodiscard]] u64 free_bytes() const override {
        return static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE)) / 2;
    }

    void* allocate(u64 bytes) override { return operator new(bytes, allocation_alignment); }
    void release(void* memory) noexcept override { operator delete(memory, allocation_alignment); }
    void copy(void* to, const void* from, u64 bytes) override {
        std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
    }
    void fill(void* memory, std::byte value, u64 bytes) override {
        std::fill_n(static_cast<std::byte*>(memory), bytes, value);
    }

    void enqueue(const ByteMove& move, const std::byte* source, std::byte* destination) override {
        for (u64 slice = 0; slice < move.sizes[2]; ++slice) {
            for (u64 row = 0; row < move.sizes[1]; ++row) {
                std::byte* const to = destination + move.destination.start_of(row, slice);
                move.value ? fill(to, *move.value, move.sizes[0])
                           : copy(to, source + move.source.start_of(row, slice), move.sizes[0]);
            }
        }
    }

    void enqueue_zeroing(void* memory, u64 bytes, Stream /*stream*/) override { fill(memory, std::byte{0}, bytes); }
    [[nodiscard]] bool is_capturing(Stream /*stream*/) const override { return false; }
    void despite_capture(const Work& work) override { work(); }

    std::unique_ptr<Module> load(const std::string& binary, std::span<const EntryPoint> entries,
                                 const Device& device) override {
        return std::make_unique<HostModule>(binary, entries, device.wave_size);
    }

    [[nodiscard]] Stream stream() const override { return nullptr; }
    void wait_for(Stream /*stream*/) override {}
    Work capture(const Work& work) override { return work; }

    double time_us(const Work& work) override {
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    }
};

std::unique_ptr<Gpu> open_gpu(std::optional<int> index) {
    if (index > 0) {
        refuse("gpu: the emulator has one GPU; give 0 or leave gpu out");
    }
    return std::make_unique<HostGpu>();
}

} // namespace

} // namespace splitplan::emulator

const splitplan::Backend* splitplan_backend() {
    static const splitplan::Backend backend{.compiler = splitplan::emulator::host_compiler,
                                            .user_compiler = splitplan::emulator::user_compiler,
                                            .gpu_count = [] { return 1; },
                                            .open = splitplan::emulator::open_gpu};
    return &backend;
}
