#include "lib/api/batch_programs.hpp"
#include "lib/api/buffer_facts.hpp"
#include "lib/api/tensors.hpp"
#include "lib/format/fields.hpp"
#include "lib/planner/kernel_family.hpp"
#include "lib/tune/store/chooser.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/splitplan.h"

#include <nlohmann/json.hpp>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>

using splitplan::refuse;

struct splitplan_op {
    explicit splitplan_op(splitplan::BackendKind backend) : session(backend) {}

    splitplan::Session session;
    DLDevice device = splitplan::dlpack_device_of(session);
    std::optional<splitplan::BatchPrograms> programs;
    std::deque<splitplan::BufferFacts> buffers;
    std::string plan_json;
    std::atomic<bool> captured = false;
};

namespace {

thread_local std::string last_error;

template <class Call>
int guarded(Call call) noexcept {
    try {
        call();
        return 0;
    } catch (const splitplan::Error& error) {
        last_error = error.what();
        return static_cast<int>(error.status());
    } catch (const std::exception& error) {
        last_error = error.what();
        return static_cast<int>(splitplan::Status::failed);
    }
}

/// Removes a key that is for the call, and no part of the problem.
std::optional<std::string> take_key(splitplan::Json& json, const char* key) {
    auto text = splitplan::Fields("problem", json).text(key);
    json.erase(key);
    return text;
}

struct Order {
    splitplan::Request request;
    std::optional<std::string> store;
};

Order read_order(splitplan::Json json) {
    auto store = take_key(json, "store");
    if (!splitplan::is_plan(json)) {
        return {splitplan::problem_from_json(json), std::move(store)};
    }
    if (store) {
        refuse("store: a saved plan already fixes the choice; leave store out, or pass the problem");
    }
    return {splitplan::plan_from_json(json)};
}

std::unique_ptr<splitplan_op> create(splitplan::Json json) {
    // Reading comes first, so that bad input is reported as such on a machine with no GPU too.
    const auto backend = take_key(json, "backend");
    const Order order = read_order(std::move(json));
    splitplan::require_source(splitplan::problem_of(order.request));
    const splitplan::Chooser chooser(order.store);
    auto op = std::make_unique<splitplan_op>(
        backend ? splitplan::parse_name<splitplan::BackendKind>("backend", *backend) : splitplan::default_backend());
    splitplan::Profiles profiles(&op->session);
    const splitplan::Choice choice = chooser.choose(order.request, profiles);
    for (const splitplan::Buffer& buffer : op->programs.emplace(op->session, choice.plan).whole().program.buffers()) {
        op->buffers.emplace_back(buffer);
    }
    op->plan_json = splitplan::to_text(splitplan::choice_to_json(choice));
    return op;
}

splitplan::BatchPrograms& programs_of(splitplan_op* op, std::string_view call) {
    if (op == nullptr || !op->programs) {
        refuse("{}: the op is null; pass one from splitplan_create", call);
    }
    return *op->programs;
}

template <class Item>
std::span<const Item> buffer_list(const Item* buffers, size_t count, std::string_view call) {
    if (buffers == nullptr && count != 0) {
        refuse("{}: the list of buffers is null; pass an array of {}", call, count);
    }
    return {buffers, count};
}

void note_capture(splitplan_op& op, void* stream) {
    if (!op.captured && op.session.gpu().is_capturing(stream)) {
        op.captured = true;
    }
}

} // namespace

const char* splitplan_version() { return SPLITPLAN_VERSION; }

int splitplan_plan(const char* problem_or_plan_json, char** plan_json) {
    return guarded([&] {
        if (plan_json != nullptr) {
            *plan_json = nullptr;
        }
        if (plan_json == nullptr || problem_or_plan_json == nullptr) {
            refuse("splitplan_plan: an argument is null; pass the JSON text and a place for the plan");
        }
        const Order order = read_order(splitplan::parse_json(problem_or_plan_json));
        splitplan::Profiles profiles;
        const splitplan::Choice choice = splitplan::Chooser(order.store).choose(order.request, profiles);
        *plan_json = strdup(splitplan::to_text(splitplan::choice_to_json(choice)).c_str());
        if (*plan_json == nullptr) {
            throw std::bad_alloc();
        }
    });
}

void splitplan_free(char* plan_json) { std::free(plan_json); } // NOLINT(*-no-malloc): it came from strdup.

int splitplan_create(const char* problem_or_plan_json, splitplan_op** op) {
    return guarded([&] {
        if (op != nullptr) {
            *op = nullptr;
        }
        if (op == nullptr || problem_or_plan_json == nullptr) {
            refuse("splitplan_create: an argument is null; pass the JSON text and a place for the op");
        }
        *op = create(splitplan::parse_json(problem_or_plan_json)).release();
    });
}

int splitplan_run(splitplan_op* op, void* const* device_buffers, size_t count, void* stream) {
    return guarded([&] {
        constexpr std::string_view call = "splitplan_run";
        programs_of(op, call).whole().enqueue(buffer_list(device_buffers, count, call), stream);
        note_capture(*op, stream);
    });
}

int splitplan_run_batch(splitplan_op* op, size_t batch, void* const* device_buffers, size_t count, void* stream) {
    return guarded([&] {
        constexpr std::string_view call = "splitplan_run_batch";
        programs_of(op, call).sized(batch).enqueue(buffer_list(device_buffers, count, call), stream);
        note_capture(*op, stream);
    });
}

int splitplan_run_tensors(splitplan_op* op, const splitplan_tensor* tensors, size_t count, void* stream) {
    return guarded([&] {
        constexpr std::string_view call = "splitplan_run_tensors";
        splitplan::BatchPrograms& programs = programs_of(op, call);
        const auto list = buffer_list(tensors, count, call);
        const splitplan::SizedProgram& sized = programs.sized_for(list);
        // NOLINTNEXTLINE(*-member-init): only the start is used.
        std::array<void*, splitplan::max_parameter_bytes / sizeof(void*)> addresses;
        sized.enqueue(splitplan::match_tensors(list, sized.program.buffers(), op->device, addresses), stream);
        note_capture(*op, stream);
    });
}

size_t splitplan_buffer_count(const splitplan_op* op) { return op != nullptr ? op->buffers.size() : 0; }

const splitplan_buffer* splitplan_buffer_at(const splitplan_op* op, size_t index) {
    return index < splitplan_buffer_count(op) ? op->buffers[index].get() : nullptr;
}

size_t splitplan_workspace_bytes(const splitplan_op* op) {
    return op != nullptr && op->programs ? op->programs->whole().program.workspace().bytes() : 0;
}

int splitplan_workspace_init(splitplan_op* op, void* workspace, size_t workspace_bytes, void* stream) {
    return guarded([&] {
        const splitplan::Program& program = programs_of(op, "splitplan_workspace_init").whole().program;
        program.prepare({static_cast<std::byte*>(workspace), workspace_bytes}, stream);
    });
}

int splitplan_run_with_workspace(splitplan_op* op, void* const* device_buffers, size_t count, void* workspace,
                                 size_t workspace_bytes, void* stream) {
    return guarded([&] {
        constexpr std::string_view call = "splitplan_run_with_workspace";
        const splitplan::Program& program = programs_of(op, call).whole().program;
        program.enqueue(buffer_list(device_buffers, count, call), {static_cast<std::byte*>(workspace), workspace_bytes},
                        stream);
        note_capture(*op, stream);
    });
}

const char* splitplan_plan_json(const splitplan_op* op) { return op != nullptr ? op->plan_json.c_str() : ""; }

int splitplan_was_captured(const splitplan_op* op) { return op != nullptr && op->captured ? 1 : 0; }

void splitplan_destroy(splitplan_op* op) { const std::unique_ptr<splitplan_op> owned(op); }

const char* splitplan_last_error() { return last_error.c_str(); }
