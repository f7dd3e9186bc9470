#pragma once

#include "splitplan/plan/error.hpp"

#include <optional>
#include <string>

namespace splitplan {

/// An error that no one problem caused, such as a damaged store. A stream of problems does not go on past it.
class FatalError : public Error {
public:
    using Error::Error;
};

/// Calls `body`, and returns the message if it refuses its input. Any other error, and a fatal one, passes through.
template <class Body>
std::optional<std::string> refusal_of(const Body& body) {
    try {
        body();
        return std::nullopt;
    } catch (const FatalError&) {
        throw;
    } catch (const Error& error) {
        if (error.status() != Status::bad_input) {
            throw;
        }
        return error.what();
    }
}

} // namespace splitplan
