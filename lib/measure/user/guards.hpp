#pragma once

// Finds writes that a user's kernel must not make: just outside a buffer, or into an input.

#include "lib/runtime/program.hpp"

namespace splitplan {

/// Other memory may be spoilt too, so the process that meets this must measure nothing more.
class Overrun : public Error {
public:
    explicit Overrun(const std::string& message) : Error(Status::failed, "out of bounds: " + message) {}
};

/// The zones before and after some device memory, which were allocated with it.
class GuardZones {
public:
    static constexpr u64 bytes = u64{64} << 10;

    /// Fills them. Buffers need patterns of their own, or a copy from one's zone to another's would not show.
    GuardZones(Gpu& gpu, std::string_view name, std::span<std::byte> memory, std::byte pattern);

    /// Throws `Overrun`.
    void require_intact() const;

private:
    Gpu* gpu_;
    std::string name_;
    std::span<std::byte> memory_;
    std::byte pattern_;
};

/// Watches a problem's buffers, whose inputs are on the GPU.
class Guards {
public:
    Guards(const Session& session, const Profile& profile, std::span<const Buffer> buffers,
           std::span<void* const> pointers);

    /// These throw `Overrun`. The first includes the second.
    void require_intact() const;
    void require_inputs_unchanged() const;

private:
    struct Input {
        std::string name;
        void* memory;
        Program summer;
        std::string sums;
    };

    [[nodiscard]] std::string sums_of(const Input& input) const;

    Gpu& gpu_;
    std::vector<GuardZones> zones_;
    std::vector<Input> inputs_;
};

} // namespace splitplan
