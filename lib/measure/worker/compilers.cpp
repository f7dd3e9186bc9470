#include "lib/measure/worker/compilers.hpp"

#include "lib/base/host/parallel.hpp"
#include "lib/measure/memory_programs.hpp"
#include "lib/runtime/source.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/profile.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <nlohmann/json.hpp>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace splitplan {

namespace {

constexpr std::size_t max_request_bytes = std::size_t{128} << 10;
constexpr std::size_t max_waiting = 4096;
constexpr u64 max_compilers = 32;

/// The worker's thread must get a core at once, or its delay would be timed.
constexpr int niceness = 10;

constexpr int kept_heap_bytes = 1 << 30;
constexpr int largest_heap_block = 32 << 20;

/// A lock on one byte of a file. The system frees it if the process dies.
class ByteLock {
public:
    ByteLock(const Descriptor& file, std::size_t hash) : file_(file), offset_(static_cast<off_t>(hash / 4)) {
        set(F_WRLCK);
    }
    ByteLock(const ByteLock&) = delete;
    ByteLock& operator=(const ByteLock&) = delete;
    ~ByteLock() { set(F_UNLCK); }

private:
    void set(short type) const {
        flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = offset_, .l_len = 1};
        TEMP_FAILURE_RETRY(fcntl(file_.get(), F_SETLKW, &range));
    }

    const Descriptor& file_;
    off_t offset_;
};

} // namespace

// All the children read one socket, so whichever is free takes the next request.
Compilers::Compilers(std::shared_ptr<const UserKernel> user)
    : user_(std::move(user)), queue_(SocketPair::open(SOCK_SEQPACKET)), locks_(memfd_create("splitplan", MFD_CLOEXEC)),
      most_(std::min(usable_cores(), max_compilers)) {}

Compilers::~Compilers() { std::ranges::for_each(children_, &Child::kill); }

bool Compilers::start_one() {
    const bool has_room = children_.size() < most_;
    if (has_room) {
        children_.emplace_back([&] { serve(); });
    }
    return has_room;
}

void Compilers::start_all() {
    while (start_one()) {
    }
}

void Compilers::request(BackendKind backend, const Plan& plan) { enqueue(backend, plan_to_json(plan)); }

void Compilers::request(BackendKind backend, const UserBuild& build, const Device& device) {
    enqueue(backend, {{"build", encode(build)}, {"device", device_to_json(device)}});
}

void Compilers::request_memory_kernels(BackendKind backend, const Device& device) {
    for (const Launch& launch : memory_kernels(device)) {
        enqueue(backend, {{"source", generate_source({&launch, 1}).text}, {"device", device_to_json(device)}});
    }
}

// A request is a byte for the backend, and JSON.
void Compilers::enqueue(BackendKind backend, const Json& request) {
    std::string text = static_cast<char>(backend) + to_text(request);
    if (text.size() > max_request_bytes || waiting_.size() == max_waiting) {
        return;
    }
    waiting_.push_back(std::move(text));
    pass_on();
    start_one();
}

void Compilers::pass_on() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
        const std::string& text = waiting_.front();
        if (send(queue_.parent.get(), text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno == EAGAIN) {
            return;
        }
    }
}

void Compilers::compile(BackendKind backend, const Plan& plan) const {
    if (plan.launches.empty()) {
        return;
    }
    const std::string source = generate_source(plan.launches).text;
    const ByteLock lock(locks_, std::hash<std::string>{}(source));
    compile_with(backend, source, plan.device);
}

UserBinary Compilers::compile(BackendKind backend, const UserBuild& build, const Device& device) const {
    std::vector<Macro> macros;
    macros.reserve(build.parameters.size());
    for (const auto& [name, value] : build.parameters) {
        macros.push_back({name, std::to_string(value)});
    }
    const ByteLock lock(locks_, std::hash<std::string>{}(encode(build)));
    return compile_user_source(backend, user_->source, macros, build.kernels, device);
}

void Compilers::compile_all(BackendKind backend, std::span<const Plan> plans) {
    std::ranges::for_each(plans, [&](const Plan& plan) { request(backend, plan); });
    for (const Plan& plan : plans) {
        compile(backend, plan);
        pass_on();
    }
}

void Compilers::serve() const {
    [[maybe_unused]] const int level = nice(niceness);
    // Handing memory back after each kernel, only to fault it in again, costs a twentieth of the compiler's time.
    mallopt(M_TRIM_THRESHOLD, kept_heap_bytes);
    mallopt(M_MMAP_THRESHOLD, largest_heap_block);
    std::string text(max_request_bytes, '\0');
    for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(recv(queue_.child.get(), text.data(), text.size(), 0))) > 0;) {
        try {
            const auto backend = static_cast<BackendKind>(text.front());
            const Json request = parse_json(std::string_view(text).substr(1, size - 1));
            if (request.contains("build")) {
                std::ignore = compile(backend, decode_build(request["build"].get<std::string>()),
                                      device_from_json(request["device"]));
            } else if (request.contains("source")) {
                compile_with(backend, request["source"].get<std::string>(), device_from_json(request["device"]));
            } else {
                compile(backend, plan_from_json(request));
            }
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the program meets the same error, and reports it.
        }
    }
}

} // namespace splitplan
