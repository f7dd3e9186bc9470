#include "lib/format/fields.hpp"
#include "lib/planner/kernel_family.hpp"
#include "lib/runtime/shared_program.hpp"
#include "lib/tune/store/chooser.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/splitplan.h"

#include <nlohmann/json.hpp>

using splitplan::refuse;

struct splitplan_op {
    splitplan::Session session;
    std::optional<splitplan::SharedProgram> program;
    std::string plan_json;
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

std::unique_ptr<splitplan_op> create(splitplan::Json json) {
    // Reading comes first, so that bad input is reported as such on a machine with no GPU too.
    const auto store = splitplan::Fields("problem", json).text("store");
    json.erase("store");
    const bool is_plan = splitplan::is_plan(json);
    if (is_plan && store) {
        refuse("store: a saved plan already fixes the choice; leave store out, or pass the problem");
    }
    const auto request =
        is_plan ? splitplan::Request(splitplan::plan_from_json(json)) : splitplan::problem_from_json(json);
    splitplan::require_source(splitplan::problem_of(request));
    const splitplan::Chooser chooser(store);
    auto op = std::make_unique<splitplan_op>();
    splitplan::Profiles profiles(&op->session);
    const splitplan::Choice choice = chooser.choose(request, profiles);
    op->program.emplace(op->session, choice.plan);
    op->plan_json = splitplan::to_text(splitplan::choice_to_json(choice));
    return op;
}

splitplan::SharedProgram& program_of(splitplan_op* op, std::string_view call) {
    if (op == nullptr || !op->program) {
        refuse("{}: the op is null; pass one from splitplan_create", call);
    }
    return *op->program;
}

std::span<void* const> buffer_list(void* const* buffers, size_t count, std::string_view call) {
    if (buffers == nullptr && count != 0) {
        refuse("{}: the list of buffers is null; pass an array of {} pointers", call, count);
    }
    return {buffers, count};
}

} // namespace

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
        program_of(op, call).enqueue(buffer_list(device_buffers, count, call), stream);
    });
}

size_t splitplan_workspace_bytes(const splitplan_op* op) {
    return op != nullptr && op->program ? op->program->program().workspace().bytes() : 0;
}

int splitplan_workspace_init(splitplan_op* op, void* workspace, size_t workspace_bytes, void* stream) {
    return guarded([&] {
        const splitplan::Program& program = program_of(op, "splitplan_workspace_init").program();
        program.prepare({static_cast<std::byte*>(workspace), workspace_bytes}, stream);
    });
}

int splitplan_run_with_workspace(splitplan_op* op, void* const* device_buffers, size_t count, void* workspace,
                                 size_t workspace_bytes, void* stream) {
    return guarded([&] {
        constexpr std::string_view call = "splitplan_run_with_workspace";
        const splitplan::Program& program = program_of(op, call).program();
        program.enqueue(buffer_list(device_buffers, count, call), {static_cast<std::byte*>(workspace), workspace_bytes},
                        stream);
    });
}

const char* splitplan_plan_json(const splitplan_op* op) { return op != nullptr ? op->plan_json.c_str() : ""; }

void splitplan_destroy(splitplan_op* op) { const std::unique_ptr<splitplan_op> owned(op); }

const char* splitplan_last_error() { return last_error.c_str(); }
