#pragma once

// Where a command's problems come from: flags, `--plan` or `--problems`.

#include "command.hpp"
#include "splitplan/json/format.hpp"
#include "splitplan/runtime/session.hpp"

#include <functional>
#include <streambuf>

namespace splitplan::app {

/// A problem to plan, or a saved plan that has been validated.
using Request = std::variant<Problem, Plan>;

using Handler = std::function<Status(const Request&)>;

/// Calls `handle` for each request and returns the worst status. A bad line of a file is reported with its number and
/// the rest still run. Flags fill in the keys that a line leaves out. `idle` is called before a read that may block.
Status for_each_request(const Arguments& arguments, const Handler& handle, const std::function<void()>& idle = {},
                        std::span<const ArrayType> inputs = {});

/// The same for the documents of a stream; `origin` names it in messages.
Status for_each_request(std::streambuf& input, std::string_view origin, const Json& flags, const Handler& handle,
                        const std::function<void()>& idle = {});

/// The same for the file that the option `field` names; `-` is standard input.
Status for_each_request_in(std::string_view field, const std::string& path, const Json& flags, const Handler& handle,
                           const std::function<void()>& idle = {});

/// Opens the GPU when the first request has been read, so that bad input is reported as such with or without one.
class LazySession {
public:
    explicit LazySession(const Arguments& arguments);

    const Session& session();
    Profiles& profiles();
    Plan plan(const Request& request);

    /// Known without opening a GPU.
    [[nodiscard]] bool emulated() const { return kind_ == BackendKind::emulator; }

private:
    BackendKind kind_;
    std::optional<int> gpu_index_;
    std::optional<Session> session_;
    std::optional<Profiles> profiles_;
};

Plan plan_for(const Request& request, Profiles& profiles);

} // namespace splitplan::app
