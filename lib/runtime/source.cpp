#include "splitplan/runtime/source.hpp"

#include "splitplan/embedded.hpp"

#include <algorithm>

namespace splitplan {

namespace {

/// Pastes each header in where it is first included. Run-time compilers differ in how they find headers, and this
/// way the text, and with it the cache key, holds just the headers that are used.
class Amalgam {
public:
    void include(std::string_view path) { // NOLINT(misc-no-recursion): as deep as the embedded headers nest.
        if (std::ranges::count(included_, path) != 0) {
            return;
        }
        const auto files = embedded_kernels();
        const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
        if (file == files.end()) {
            fail("the kernel header {} is not embedded", path);
        }
        included_.push_back(file->path);
        constexpr std::string_view directive = "#include \"splitplan/kernels/";
        for (std::string_view rest = file->text; !rest.empty();) {
            const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
            rest.remove_prefix(line.size());
            if (line.starts_with(directive)) {
                include(line.substr(directive.size(), line.rfind('"') - directive.size()));
            } else if (!line.starts_with("#pragma once")) {
                text += line;
            }
        }
    }

    std::string text;

private:
    std::vector<std::string_view> included_;
};

} // namespace

Source generate_source(std::span<const Launch> launches) {
    Amalgam amalgam;
    std::vector<std::string_view> preludes;
    for (const Launch& launch : launches) {
        amalgam.include(launch.kernel.header);
    }
    Source source{std::move(amalgam.text), {}};
    std::vector<Kernel> instances;
    for (const Launch& launch : launches) {
        Kernel kernel = launch.kernel;
        kernel.max_threads = std::max(kernel.max_threads, launch.threads());
        const auto number = static_cast<std::size_t>(std::ranges::find(instances, kernel) - instances.begin());
        const EntryPoint& entry = source.entries.emplace_back(
            EntryPoint{fmt::format("splitplan_{}_{}", kernel.name, number), launch.shared_bytes});
        if (number < instances.size()) {
            continue;
        }
        if (std::ranges::count(preludes, kernel.prelude) == 0) {
            source.text += preludes.emplace_back(launch.kernel.prelude);
        }
        source.text +=
            fmt::format("\nnamespace splitplan::kernels {{\nstruct Config{0} {{\n{1}}};\n}}\n"
                        "SPLITPLAN_ENTRY({2}, {3}, splitplan::kernels::{4}<splitplan::kernels::Config{0}>)\n",
                        number, kernel.config, entry.name, kernel.max_threads, kernel.name);
        instances.push_back(std::move(kernel));
    }
    return source;
}

} // namespace splitplan
