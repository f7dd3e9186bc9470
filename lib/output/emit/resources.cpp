#include "lib/output/emit/resources.hpp"

#include "lib/output/emit/architecture.hpp"
#include "lib/planner/kernel_family.hpp"
#include "lib/runtime/code_object.hpp"
#include "lib/runtime/modules.hpp"
#include "lib/runtime/source.hpp"

#include <algorithm>

namespace splitplan {

std::vector<Resources> read_resources(const Plan& plan, std::string_view code) {
    const std::vector<EntryPoint> entries = generate_source(plan.launches).entries;
    std::vector<std::string_view> seen;
    std::vector<Resources> all;
    for (std::size_t at = 0; at < entries.size(); ++at) {
        if (std::ranges::count(seen, entries[at].name) != 0) {
            continue;
        }
        const Launch& launch = plan.launches[at];
        const std::optional<KernelUsage> usage = usage_of(code, seen.emplace_back(entries[at].name));
        if (!usage) {
            fail("the compiler's output gives no register count for {}", launch.kernel.name);
        }
        all.push_back({.kernel = launch.kernel.name,
                       .block_size = launch.threads(),
                       .registers = usage->registers,
                       .scalar_registers = usage->scalar_registers,
                       .shared_bytes = launch.shared_bytes + usage->shared_bytes,
                       .scratch_bytes = usage->scratch_bytes});
    }
    return all;
}

std::vector<Resources> compile_for_resources(const Plan& plan) {
    require_source(plan.problem);
    if (plan.launches.empty()) {
        return {};
    }
    const BackendKind backend = is_amd(plan.device) ? BackendKind::hip : BackendKind::cuda;
    try {
        return read_resources(plan, compile_with(backend, generate_source(plan.launches).text, plan.device));
    } catch (const Error& error) {
        throw Error(error.status(), fmt::format("{}: {}", name_of(backend), error.what()));
    }
}

} // namespace splitplan
