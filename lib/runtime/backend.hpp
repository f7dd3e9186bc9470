#pragma once

// What a backend module gives the runtime. Failures throw `Error`.

#include "splitplan/plan/byte_move.hpp"
#include "splitplan/plan/launch.hpp"

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace splitplan {

/// A `hipStream_t` or `cudaStream_t`. The emulator ignores it.
using Stream = void*;

/// What the runtime reports of a GPU. `device.name` is its marketing name.
struct GpuFacts {
    Device device;
    u64 unit_threads = 0;
    u64 unit_blocks = 0; ///< 0 where the runtime does not say, as for the next two.
    u64 unit_registers = 0;
    u64 unit_shared_bytes = 0;
    u64 block_reserved_bytes = 0;
    u64 l2_bytes = 0;
    u64 memory_bytes = 0;
    double peak_gbs = 0; ///< 0 where the runtime's memory clock cannot be trusted.
    std::string runtime;
};

template <class Self>
class Interface {
public:
    Interface(const Interface&) = delete;
    Interface& operator=(const Interface&) = delete;
    virtual ~Interface() = default;

private:
    friend Self;
    Interface() = default;
};

/// Loaded code. `kernel` numbers the entry points that `Gpu::load` was given.
class Module : public Interface<Module> {
public:
    /// Only enqueues: it neither allocates nor waits, so a graph can capture it.
    virtual void launch(std::size_t kernel, const Launch& launch, std::span<std::byte> parameter,
                        Stream stream) const = 0;
};

struct EntryPoint {
    std::string name;
    u64 shared_bytes = 0;
    /// Of a user's kernel: where each of its parameters starts in the bytes that a launch passes.
    std::optional<std::vector<u64>> parameter_offsets;
};

/// One GPU, with a stream of its own. `copy` and `fill` take host or device memory, use that stream and wait for it.
class Gpu : public Interface<Gpu> {
public:
    using Work = std::function<void()>;

    /// None for the emulator, which stands in for any device.
    [[nodiscard]] virtual std::optional<GpuFacts> facts() const = 0;
    [[nodiscard]] virtual int index() const = 0;
    [[nodiscard]] virtual u64 free_bytes() const = 0;

    /// Aligned to 256 bytes.
    virtual void* allocate(u64 bytes) = 0;
    virtual void release(void* memory) noexcept = 0;
    virtual void copy(void* to, const void* from, u64 bytes) = 0;
    virtual void fill(void* memory, std::byte value, u64 bytes) = 0;

    /// The runtime's own copy or fill, to compare with. It only enqueues, on `stream()`.
    virtual void enqueue(const ByteMove& move, const std::byte* source, std::byte* destination) = 0;

    /// Only enqueues, on any stream.
    virtual void enqueue_zeroing(void* memory, u64 bytes, Stream stream) = 0;

    /// Whether what is enqueued on the stream goes into a graph.
    [[nodiscard]] virtual bool is_capturing(Stream stream) const = 0;

    /// Lets `work` allocate, fill and free memory while graphs are being captured. This GPU must be current.
    virtual void despite_capture(const Work& work) = 0;

    virtual std::unique_ptr<Module> load(const std::string& binary, std::span<const EntryPoint> entries,
                                         const Device& device) = 0;

    [[nodiscard]] virtual Stream stream() const = 0;
    virtual void wait_for(Stream stream) = 0;
    void wait() { wait_for(stream()); }

    /// Records what `work` enqueues on `stream()` as a graph; the result enqueues that graph.
    virtual Work capture(const Work& work) = 0;

    /// The device's time for what `work` enqueues on `stream()`. Work enqueued earlier is not waited for or counted.
    virtual double time_us(const Work& work) = 0;
};

/// Needs no GPU. May be called from several threads.
class Compiler : public Interface<Compiler> {
public:
    /// Differs wherever the same source could compile to different code: version, options and target.
    [[nodiscard]] virtual std::string identity(const Device& device) const = 0;
    [[nodiscard]] virtual std::string compile(const std::string& source, const Device& device) const = 0;
};

/// A driver or a library that a backend needs, as it was found.
struct Component {
    std::string role;
    std::string path;
    std::string version;
    std::vector<std::string> passed_over; ///< Other copies, each with the reason.
    std::string problem;                  ///< What is wrong and the fix; empty if it is usable.
};

/// What a module's one exported function, `splitplan_backend`, returns.
struct Backend {
    const char* version = SPLITPLAN_VERSION;
    const Compiler& (*compiler)() = nullptr;
    /// For a user's source, whose errors are bad input. It makes each kernel's symbol on a line, then the binary.
    std::unique_ptr<Compiler> (*user_compiler)(std::span<const std::string> kernels) = nullptr;
    int (*gpu_count)() = nullptr;
    /// Without an index: the thread's current GPU.
    std::unique_ptr<Gpu> (*open)(std::optional<int> index) = nullptr;
    /// Null for the emulator.
    std::vector<Component> (*components)() = nullptr;
};

} // namespace splitplan

extern "C" __attribute__((visibility("default"))) const splitplan::Backend* splitplan_backend();
