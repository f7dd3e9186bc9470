#pragma once

// A kernel and its configuration, as values. The runtime turns them into source.

#include "splitplan/plan/arithmetic.hpp"

#include <string>
#include <variant>
#include <vector>

namespace splitplan {

/// What a member of a kernel's `Config` can be. Types are spelled as in the namespace `splitplan::kernels`.
namespace config {

struct Type {
    std::string name;
    bool operator==(const Type&) const = default;
};

struct Integer {
    std::string type;
    u64 value = 0;
    bool operator==(const Integer&) const = default;
};

struct Enumerator {
    std::string type;
    std::string name;
    bool operator==(const Enumerator&) const = default;
};

/// A field of several numbers is a struct itself.
struct Struct {
    std::string type;
    std::vector<std::vector<u64>> fields;
    bool operator==(const Struct&) const = default;
};

/// A function that returns an array of `i32`, which may be indexed at run time.
struct Table {
    std::vector<u64> entries;
    bool operator==(const Table&) const = default;
};

using Value = std::variant<bool, Type, Integer, Enumerator, Struct, Table>;

struct Member {
    std::string name;
    Value value;
    bool operator==(const Member&) const = default;
};

} // namespace config

/// One instance of a kernel template: `name<Config>` from `header`.
struct Kernel {
    std::string header;
    std::string name;
    std::vector<config::Member> config; ///< A member may use the types before it.
    std::string prelude;                ///< Source of the caller's that `config` refers to.
    u64 max_threads = 0;                ///< The largest block that it is compiled for; 0 for just that of its launch.
    /// If any, the header of the member `Wrapper`, whose `Around<name<Config>>` runs in the kernel's place.
    std::string wrapper_header;

    /// Adds a member, or gives it a new value.
    void set(std::string_view member, config::Value value);

    void define(std::string_view member, u64 value) { set(member, config::Integer{"int", value}); }
    void define_index(std::string_view member, u64 value) { set(member, config::Integer{"Index", value}); }
    void define_flag(std::string_view member, bool value) { set(member, value); }
    void define_type(std::string_view member, std::string_view type) { set(member, config::Type{std::string(type)}); }
    void define_enum(std::string_view member, std::string_view type, std::string_view enumerator) {
        set(member, config::Enumerator{std::string(type), std::string(enumerator)});
    }

    bool operator==(const Kernel&) const = default;
};

} // namespace splitplan
