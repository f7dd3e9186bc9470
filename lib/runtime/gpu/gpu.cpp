#include "lib/runtime/gpu/byte_move.hpp"
#include "lib/runtime/gpu/calls.hpp"

#include <map>

namespace splitplan::gpu {

namespace {

int current_gpu() {
    int index = 0;
    check(vendor::current_gpu(&index), "find the current GPU");
    return index;
}

void require_current(int gpu) {
    if (current_gpu() != gpu) {
        refuse("GPU {} is current, but the op was created on GPU {}; make that one current", current_gpu(), gpu);
    }
}

class VendorModule final : public Module {
public:
    VendorModule(std::string binary, std::span<const EntryPoint> entries)
        : binary_(std::move(binary)),
          module_(created("load a kernel", runtime().load_module, binary_.data()), {runtime().unload_module}) {
        for (const EntryPoint& entry : entries) {
            kernels_.push_back({created("find a kernel", runtime().find_kernel, module_.get(), entry.name.c_str()),
                                entry.parameter_offsets.value_or(std::vector<u64>{0})});
            allow_shared_bytes(kernels_.back().handle, entry.shared_bytes);
        }
    }

    void launch(std::size_t kernel, const Launch& launch, std::span<std::byte> parameter,
                Stream stream) const override {
        require_current(gpu_);
        allow_shared_bytes(kernels_[kernel].handle, launch.shared_bytes);
        call("launch a kernel", vendor::launch_kernel, kernels_[kernel].handle, launch, parameter,
             kernels_[kernel].offsets, stream);
    }

private:
    struct Loaded {
        Handle handle = nullptr;
        std::vector<u64> offsets;
    };

    /// Only a user's kernel can ask for more than its entry point did. A graph's capture allows the call.
    void allow_shared_bytes(Handle kernel, u64 bytes) const {
        if (const auto allowed = shared_bytes_.find(kernel);
            allowed == shared_bytes_.end() || allowed->second < bytes) {
            call("prepare a kernel", vendor::prepare_kernel, kernel, bytes);
            shared_bytes_[kernel] = bytes;
        }
    }

    int gpu_ = current_gpu();
    std::string binary_; ///< The runtime may read it for as long as the module lives.
    Owned module_;
    std::vector<Loaded> kernels_;
    mutable std::map<Handle, u64> shared_bytes_;
};

class VendorGpu final : public Gpu {
public:
    [[nodiscard]] std::optional<GpuFacts> facts() const override {
        GpuFacts facts = vendor::facts_of(index_);
        facts.runtime = fmt::format("{} {}", vendor::name(), runtime_version());
        return facts;
    }

    [[nodiscard]] int index() const override { return index_; }

    [[nodiscard]] u64 free_bytes() const override {
        std::size_t free = 0;
        std::size_t total = 0;
        call("read the free memory", runtime().memory_info, &free, &total);
        return free;
    }

    void* allocate(u64 bytes) override { return created("allocate memory", runtime().allocate, bytes); }

    void release(void* memory) noexcept override { Destroyer{runtime().free}(memory); }

    void copy(void* to, const void* from, u64 bytes) override {
        if (bytes != 0) {
            call("copy memory", vendor::copy, to, from, bytes, own_stream());
        }
        wait();
    }

    void fill(void* memory, std::byte value, u64 bytes) override {
        if (bytes != 0) {
            call("fill memory", runtime().fill, memory, static_cast<unsigned char>(value), bytes, own_stream());
        }
        wait();
    }

    void enqueue(const ByteMove& move, const std::byte* source, std::byte* destination) override {
        call("copy or fill memory", enqueue_byte_move, move, source, destination, own_stream());
    }

    void enqueue_zeroing(void* memory, u64 bytes, Stream stream) override {
        require_current(index_);
        if (bytes != 0) {
            call("fill memory", runtime().fill, memory, static_cast<unsigned char>(0), bytes, stream);
        }
    }

    // The default stream cannot be captured.
    [[nodiscard]] bool is_capturing(Stream stream) const override {
        int status = capture_none;
        return stream != nullptr && runtime().capture_status(stream, &status) == success && status != capture_none;
    }

    void despite_capture(const Work& work) override {
        require_current(index_);
        int mode = capture_relaxed;
        check(runtime().exchange_capture_mode(&mode), "relax the rules of graph capture");
        const std::unique_ptr<int, Result (*)(int*)> restored(&mode, runtime().exchange_capture_mode);
        work();
    }

    std::unique_ptr<Module> load(const std::string& binary, std::span<const EntryPoint> entries,
                                 const Device& /*device*/) override {
        vendor::require_loadable_code();
        return std::make_unique<VendorModule>(binary, entries);
    }

    [[nodiscard]] Stream stream() const override { return own_stream(); }

    void wait_for(Stream stream) override { call("finish the GPU's work", runtime().synchronize_stream, stream); }

    Work capture(const Work& work) override {
        call("start a graph", runtime().begin_capture, own_stream(), capture_thread_local);
        Handle captured = nullptr;
        try {
            work();
        } catch (...) {
            runtime().end_capture(own_stream(), &captured);
            const Owned abandoned(captured, {runtime().destroy_graph});
            throw;
        }
        call("capture a graph", runtime().end_capture, own_stream(), &captured);
        // HIP 5 replays from the graph's own nodes, so the graph lives as long as its executable.
        const std::shared_ptr graph = Owned(captured, {runtime().destroy_graph});
        const std::shared_ptr executable =
            Owned(created("instantiate a graph", vendor::instantiate_graph, captured), {runtime().destroy_executable});
        return [graph, executable, this] {
            call("launch a graph", runtime().launch_graph, executable.get(), own_stream());
        };
    }

    // The events lie outside any graph: ROCm cannot time events that a graph has captured.
    double time_us(const Work& work) override {
        call("record an event", runtime().record_event, queue().start.get(), own_stream());
        work();
        call("record an event", runtime().record_event, queue().stop.get(), own_stream());
        call("finish the GPU's work", runtime().synchronize_event, queue().stop.get());
        float milliseconds = 0;
        call("read the time", runtime().elapsed_ms, &milliseconds, queue().start.get(), queue().stop.get());
        return 1000.0 * milliseconds;
    }

private:
    static Owned create_timing_event() {
        return {created("create an event", runtime().create_event, vendor::timing_event_flags()),
                {runtime().destroy_event}};
    }

    struct Queue {
        Owned stream{created("create a stream", runtime().create_stream, stream_non_blocking),
                     {runtime().destroy_stream}};
        Owned start = create_timing_event();
        Owned stop = create_timing_event();
    };

    /// Made on first use: it starts the GPU's context, which planning and compiling need not wait for.
    [[nodiscard]] const Queue& queue() const {
        if (!queue_) {
            queue_ = std::make_unique<Queue>();
        }
        return *queue_;
    }

    [[nodiscard]] Handle own_stream() const { return queue().stream.get(); }

    int index_ = current_gpu();
    mutable std::unique_ptr<Queue> queue_;
};

int gpu_count() {
    int count = 0;
    Result result = vendor::start();
    if (result == success) {
        result = runtime().count_gpus(&count);
    }
    if (result != success || count == 0) {
        no_backend("{}", vendor::explain_no_gpu(result));
    }
    return count;
}

std::unique_ptr<Gpu> open_gpu(std::optional<int> index) {
    if (const int count = gpu_count(); index >= count) {
        refuse("gpu: there is no GPU {}; give 0 to {}", index.value_or(0), count - 1);
    }
    if (index) {
        check(vendor::select_gpu(*index), "select the GPU");
    }
    return std::make_unique<VendorGpu>();
}

} // namespace

} // namespace splitplan::gpu

const splitplan::Backend* splitplan_backend() {
    namespace gpu = splitplan::gpu;
    static const splitplan::Backend backend{.compiler = gpu::run_time_compiler,
                                            .user_compiler = gpu::user_compiler,
                                            .gpu_count = gpu::gpu_count,
                                            .open = gpu::open_gpu,
                                            .components = gpu::vendor::components};
    return &backend;
}
