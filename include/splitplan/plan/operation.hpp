#pragma once

// The problem and the schedule of any operation, as values that can be copied and compared.

#include "splitplan/plan/error.hpp"

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

namespace splitplan {

/// What an operation can do. Each overloads `operation_type(std::type_identity<Problem>)` to give its own.
class OperationType;

/// Holds one operation's `Problem`, such as a `reduce::Problem`. Copies share it, since it never changes.
class Operation {
public:
    /// The default problem of the default operation.
    Operation();

    template <class Problem>
        requires requires { operation_type(std::type_identity<Problem>{}); }
    Operation(Problem problem)
        : type_(&operation_type(std::type_identity<Problem>{})),
          problem_(std::make_shared<const Problem>(std::move(problem))) {}

    [[nodiscard]] const OperationType& type() const { return *type_; }

    template <class Problem>
    [[nodiscard]] bool is() const {
        return type_ == &operation_type(std::type_identity<Problem>{});
    }

    /// Refuses another operation's type.
    template <class Problem>
    [[nodiscard]] const Problem& as() const {
        if (!is<Problem>()) {
            refuse("op: the problem is that of another operation");
        }
        return *static_cast<const Problem*>(problem_.get());
    }

    bool operator==(const Operation& other) const;

private:
    const OperationType* type_;
    std::shared_ptr<const void> problem_;
};

/// Holds one operation's `Schedule`, or none. It allocates nothing, since a search makes many.
class Schedule {
public:
    static constexpr std::size_t max_bytes = 96;

    template <class Typed>
    static constexpr bool can_hold = std::is_aggregate_v<Typed> && std::is_trivially_copyable_v<Typed> &&
                                     sizeof(Typed) <= max_bytes && alignof(Typed) <= alignof(std::uint64_t);

    Schedule() = default;

    template <class Typed>
        requires can_hold<Typed>
    Schedule(const Typed& schedule) : type_(&type_of<Typed>) {
        new (bytes_.data()) Typed(schedule);
    }

    template <class Typed>
    [[nodiscard]] bool is() const {
        return type_ == &type_of<Typed>;
    }

    /// Refuses another operation's type.
    template <class Typed>
    [[nodiscard]] const Typed& as() const {
        if (!is<Typed>()) {
            refuse("schedule: it is not one of this operation's");
        }
        return *std::launder(reinterpret_cast<const Typed*>(bytes_.data()));
    }

    template <class Typed>
    [[nodiscard]] Typed& as() {
        return const_cast<Typed&>(std::as_const(*this).template as<Typed>());
    }

    bool operator==(const Schedule& other) const {
        return type_ == other.type_ && (type_ == nullptr || type_->equal(*this, other));
    }

private:
    struct Type {
        bool (*equal)(const Schedule&, const Schedule&);
    };

    template <class Typed>
    static bool equal(const Schedule& a, const Schedule& b) {
        return a.as<Typed>() == b.as<Typed>();
    }

    template <class Typed>
    static constexpr Type type_of{&equal<Typed>};

    const Type* type_ = nullptr;
    alignas(std::uint64_t) std::array<std::byte, max_bytes> bytes_{};
};

} // namespace splitplan
