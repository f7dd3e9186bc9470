#include "requests.hpp"

#include "splitplan/json/document_stream.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planner.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

namespace splitplan::app {

namespace {

constexpr u64 max_gpu_index = 1023;

Request read_plan(const Json& json, const Json& flags) {
    if (!flags.empty()) {
        refuse("{}: a saved plan already fixes it; leave the flag out, or plan again", flags.begin().key());
    }
    return plan_from_json(json);
}

/// A record of `run` or `bench` stands for the plan in it.
Json unwrap_record(Json json) {
    const bool is_record = json.is_object() && json.contains("verified") && json.contains("plan");
    return std::move(is_record ? json["plan"] : json);
}

Request read_line(std::string_view text, const Json& flags) {
    Json json = unwrap_record(parse_json(text));
    if (is_plan(json)) {
        return read_plan(json, flags);
    }
    for (const auto& [key, value] : flags.items()) {
        if (json.is_object() && Fields("problem", json).find(key) == nullptr) {
            json[key] = value;
        }
    }
    return problem_from_json(json);
}

} // namespace

Status for_each_request(std::streambuf& input, std::string_view origin, const Json& flags, const Handler& handle,
                        const std::function<void()>& idle) {
    DocumentStream documents(input);
    Status worst = Status::ok;
    for (bool first = true;; first = false) {
        std::string place(origin);
        try {
            // The newline after a document may be all that is left to read.
            if (idle && input.in_avail() <= 2) {
                idle();
            }
            const auto document = documents.next();
            if (!document) {
                if (first) {
                    print_error(fmt::format("{}: it holds no plan and no problem", place));
                    return Status::bad_input;
                }
                return worst;
            }
            place += fmt::format(": line {}", document->line);
            worst = std::max(worst, handle(read_line(document->text, flags)));
        } catch (const Error& error) {
            if (error.status() != Status::bad_input) {
                throw;
            }
            print_error(fmt::format("{}: {}", place, error.what()));
            worst = Status::bad_input;
        }
    }
}

Status for_each_request(const Arguments& arguments, const Handler& handle, const std::function<void()>& idle,
                        std::span<const ArrayType> inputs) {
    const Json flags = arguments.problem();
    const auto problems = arguments.text("problems");
    const auto plan = arguments.text("plan");
    if (problems && plan) {
        refuse("plan: contradicts problems; give one of them (a file of problems may hold plans)");
    }
    if (plan) {
        return handle(read_plan(unwrap_record(read_json_file("plan", *plan)), flags));
    }
    if (!problems) {
        return handle(problem_from_json(flags, inputs));
    }
    return for_each_request_in("problems", *problems, flags, handle, idle);
}

Status for_each_request_in(std::string_view field, const std::string& path, const Json& flags, const Handler& handle,
                           const std::function<void()>& idle) {
    if (path == "-") {
        return for_each_request(*std::cin.rdbuf(), "standard input", flags, handle, idle);
    }
    const std::ifstream file = open_input(field, path);
    return for_each_request(*file.rdbuf(), path, flags, handle, idle);
}

LazySession::LazySession(const Arguments& arguments) {
    const auto kind = arguments.choice<BackendKind>("backend");
    kind_ = kind ? *kind : default_backend();
    if (const auto index = arguments.size("gpu", 0, max_gpu_index)) {
        gpu_index_ = static_cast<int>(*index);
    }
}

const Session& LazySession::session() { return session_ ? *session_ : session_.emplace(kind_, gpu_index_); }

Profiles& LazySession::profiles() { return profiles_ ? *profiles_ : profiles_.emplace(&session()); }

Plan LazySession::plan(const Request& request) {
    if (const Problem* const problem = std::get_if<Problem>(&request); problem != nullptr && !session_) {
        check_without_device(*problem);
        if (!problem->device.empty() && canonical_name(problem->device) != "local") {
            Profiles().plan(*problem);
        }
    }
    return plan_for(request, profiles());
}

Plan plan_for(const Request& request, Profiles& profiles) {
    const Problem* const problem = std::get_if<Problem>(&request);
    return problem != nullptr ? profiles.plan(*problem) : std::get<Plan>(request);
}

} // namespace splitplan::app
