#include "lib/runtime/source.hpp"

#include "lib/base/embedded.hpp"
#include "splitplan/plan/error.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace splitplan {

namespace {

/// Follows a header's conditionals. The emulator's code is the `#else` of one that has asked for both vendors.
class EmulatorBranch {
public:
    bool holds(std::string_view line) {
        if (line.starts_with("#if")) {
            ++depth_;
        } else if (line.starts_with("#elif defined(__CUDACC__)")) {
            vendor_depth_ = depth_;
        } else if (line.starts_with("#else") && depth_ == vendor_depth_) {
            inside_ = true;
        } else if (line.starts_with("#endif") && depth_-- == vendor_depth_) {
            vendor_depth_ = 0;
            inside_ = false;
        }
        return inside_;
    }

private:
    int depth_ = 0;
    int vendor_depth_ = 0;
    bool inside_ = false;
};

std::string guard_of(std::string_view path) {
    std::string guard = "SPLITPLAN_";
    for (const unsigned char character : path) {
        guard += std::isalnum(character) != 0 ? static_cast<char>(std::toupper(character)) : '_';
    }
    return guard;
}

class Amalgam {
public:
    explicit Amalgam(Reader reader) : for_people_(reader == Reader::people) {}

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
        if (for_people_) {
            text += fmt::format("#ifndef {0}\n#define {0}\n", guard_of(path));
        }
        constexpr std::string_view directive = "#include \"kernels/";
        EmulatorBranch emulator;
        for (std::string_view rest = file->text; !rest.empty();) {
            const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
            rest.remove_prefix(line.size());
            if (for_people_ && (emulator.holds(line) || (line == "\n" && text.ends_with("\n\n")))) {
                continue;
            }
            if (line.starts_with(directive)) {
                include(line.substr(directive.size(), line.rfind('"') - directive.size()));
            } else if (!line.starts_with("#pragma once")) {
                text += line;
            }
        }
        if (for_people_) {
            text += fmt::format("#endif // {}\n\n", guard_of(path));
        }
    }

    std::string text;

private:
    bool for_people_;
    std::vector<std::string_view> included_;
};

/// The source of one member of a `Config`.
struct Declaration {
    std::string_view name;

    [[nodiscard]] std::string constant(std::string_view type, std::string_view value) const {
        return fmt::format("static constexpr {} {} = {};", type, name, value);
    }

    std::string operator()(bool flag) const { return constant("bool", flag ? "true" : "false"); }
    std::string operator()(const config::Type& type) const { return fmt::format("using {} = {};", name, type.name); }
    std::string operator()(const config::Integer& each) const {
        return constant(each.type, std::to_string(each.value));
    }
    std::string operator()(const config::Enumerator& each) const {
        return constant(each.type, each.type + "::" + each.name);
    }

    std::string operator()(const config::Struct& each) const {
        std::vector<std::string> fields;
        for (const std::vector<u64>& field : each.fields) {
            const std::string numbers = fmt::format("{}U", fmt::join(field, "U, "));
            fields.push_back(field.size() == 1 ? numbers : "{" + numbers + "}");
        }
        return constant(each.type, fmt::format("{{{}}}", fmt::join(fields, ", ")));
    }

    std::string operator()(const config::Table& table) const {
        return fmt::format("static SPLITPLAN_FN const i32* {}() {{\n"
                           "        static constexpr i32 table[] = {{{}}};\n"
                           "        return table;\n    }}",
                           name, fmt::join(table.entries, ", "));
    }
};

std::string config_source(const Kernel& kernel) {
    std::string text;
    for (const config::Member& member : kernel.config) {
        text += fmt::format("    {}\n", std::visit(Declaration{member.name}, member.value));
    }
    return text;
}

} // namespace

std::string paste_headers(std::span<const std::string_view> paths, Reader reader) {
    Amalgam amalgam(reader);
    for (const std::string_view path : paths) {
        amalgam.include(path);
    }
    return std::move(amalgam.text);
}

Source instantiate_kernels(std::span<const Launch> launches, std::string_view prefix, std::string_view scope) {
    Source source;
    std::vector<std::string_view> preludes;
    std::vector<Kernel> instances;
    for (const Launch& launch : launches) {
        Kernel kernel = launch.kernel;
        kernel.max_threads = std::max(kernel.max_threads, launch.threads());
        const auto number = static_cast<std::size_t>(std::ranges::find(instances, kernel) - instances.begin());
        const EntryPoint& entry = source.entries.emplace_back(
            EntryPoint{fmt::format("{}_{}_{}", prefix, kernel.name, number), launch.shared_bytes});
        if (number < instances.size()) {
            continue;
        }
        if (std::ranges::count(preludes, kernel.prelude) == 0) {
            source.text += preludes.emplace_back(launch.kernel.prelude);
        }
        const std::string config = fmt::format("{}::Config{}", scope, number);
        const std::string body = fmt::format("splitplan::kernels::{}<{}>", kernel.name, config);
        source.text += fmt::format(
            "\nnamespace {5} {{\nstruct Config{0} {{\n{1}}};\n}}\n"
            "SPLITPLAN_ENTRY({2}, {3}, {4})\n",
            number, config_source(kernel), entry.name, kernel.max_threads,
            kernel.wrapper_header.empty() ? body : fmt::format("{}::Wrapper::Around<{}>", config, body), scope);
        instances.push_back(std::move(kernel));
    }
    return source;
}

std::vector<std::string_view> headers_of(std::span<const Launch> launches) {
    std::vector<std::string_view> headers;
    for (const Launch& launch : launches) {
        if (launch.kernel.header.empty()) {
            refuse("plan: it is for your own kernel, of which splitplan has no source");
        }
        headers.emplace_back(launch.kernel.header);
        if (!launch.kernel.wrapper_header.empty()) {
            headers.emplace_back(launch.kernel.wrapper_header);
        }
    }
    return headers;
}

Source generate_source(std::span<const Launch> launches) {
    Source source = instantiate_kernels(launches, "splitplan", "splitplan::kernels");
    source.text.insert(0, paste_headers(headers_of(launches), Reader::compiler));
    return source;
}

} // namespace splitplan
