#include "lib/output/emit/launcher.hpp"

#include "lib/runtime/source.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

constexpr std::size_t line_width = 120;
constexpr u64 workspace_alignment = 16;

/// `head`, then the items with commas between, on as many lines as they need.
std::string wrapped(std::string head, std::span<const std::string> items, std::string_view indent,
                    std::string_view tail) {
    std::size_t line_start = 0;
    for (const std::string& item : items) {
        const std::string_view after = &item == &items.back() ? tail : ",";
        if (head.size() - line_start + 1 + item.size() + after.size() > line_width) {
            line_start = head.size() + 1;
            head.append("\n").append(indent);
        } else if (&item != items.data()) {
            head += ' ';
        }
        head.append(item).append(after);
    }
    return head;
}

/// ASCII JSON holds no line break, and no line ends in a backslash, so the user's text stays in the comment.
std::string problem_comment(const Problem& problem) {
    const Json json = problem_to_json(problem);
    std::vector<std::string> members;
    for (const auto& [key, value] : json.items()) {
        if (!value.is_null() && value != false && key != "device") {
            members.push_back(
                fmt::format("\"{}\": {}", key, value.dump(-1, ' ', true, Json::error_handler_t::replace)));
        }
    }
    return wrapped("// {", members, "//  ", "}") + '\n';
}

std::string signature(std::string_view name, std::span<const Buffer> buffers) {
    std::vector<std::string> parameters;
    for (const Buffer& buffer : buffers) {
        parameters.push_back(fmt::format("{}void* {}", buffer.access == Access::read ? "const " : "", buffer.name));
    }
    parameters.insert(parameters.end(), {"void* workspace", "void* stream"});
    return wrapped(fmt::format("int {}(", name), parameters, "    ", ")");
}

std::string check_pointers(std::span<const Buffer> buffers, const Workspace& workspace) {
    std::vector<std::string> faults;
    const auto check = [&](std::string_view name, u64 bytes, u64 alignment) {
        if (bytes != 0) {
            faults.push_back(fmt::format("!host::is_usable({}, {})", name, alignment));
        }
    };
    for (const Buffer& buffer : buffers) {
        check(buffer.name, buffer.bytes, buffer.alignment);
    }
    check("workspace", workspace.bytes(), workspace_alignment);
    return faults.empty() ? ""
                          : fmt::format("    if ({}) {{\n        return host::invalid_value;\n    }}\n",
                                        fmt::join(faults, faults.size() > 3 ? " ||\n        " : " || "));
}

std::string define_constants(std::span<const std::byte> arguments, std::size_t number) {
    std::vector<std::string> words;
    for (std::size_t at = 0; at < arguments.size(); at += 4) {
        std::uint32_t word = 0;
        std::memcpy(&word, &arguments[at], std::min<std::size_t>(4, arguments.size() - at));
        words.push_back(std::to_string(word));
    }
    return "    // What follows the pointers in the kernel's `Parameters`.\n" +
           wrapped(fmt::format("    static const std::uint32_t constants{}[] = {{", number), words, "        ", "};") +
           '\n';
}

std::string call_launches(std::span<const Launch> launches, std::span<const EntryPoint> entries) {
    std::string text;
    std::size_t tables = 0;
    for (std::size_t at = 0; at < launches.size(); ++at) {
        const Launch& launch = launches[at];
        std::vector<std::string> arguments{entries[at].name,
                                           fmt::format("{{dim3({}), dim3({}), /*shared_bytes=*/{}, /*early=*/{}}}",
                                                       fmt::join(launch.grid, ", "), fmt::join(launch.block, ", "),
                                                       launch.shared_bytes, launch.early),
                                           "stream", "pointers"};
        if (!launch.arguments.empty()) {
            if (at == 0 || launch.arguments != launches[at - 1].arguments) {
                text += define_constants(launch.arguments, tables++);
            }
            arguments.push_back(fmt::format("constants{}", tables - 1));
        }
        text += at + 1 == launches.size()
                    ? wrapped("    return host::launch(", arguments, "        ", ");\n")
                    : wrapped("    if (const int error = host::launch(", arguments, "            ", ")) {") +
                          "\n        return error;\n    }\n";
    }
    return text;
}

std::string define_call(std::string_view name, const Plan& plan, std::span<const EntryPoint> entries) {
    const std::vector<Buffer> buffers = buffers_of(plan.problem);
    std::vector<std::string_view> names;
    std::ranges::transform(buffers, std::back_inserter(names), &Buffer::name);
    std::string text = fmt::format("{} {{\n    namespace host = splitplan::host;\n{}", signature(name, buffers),
                                   check_pointers(buffers, plan.workspace));
    if (plan.launches.empty()) {
        return text + fmt::format("    (void){}, (void)workspace, (void)stream; // There is nothing to compute.\n"
                                  "    return 0;\n}}\n",
                                  fmt::join(names, ", (void)"));
    }
    text += fmt::format("    const void* const pointers[] = {{{}, workspace}};\n", join(names));
    return text + call_launches(plan.launches, entries) + "}\n";
}

std::string define_initialiser(std::string_view name, const Workspace& workspace) {
    u64 bytes = 0;
    for (const WorkspaceRegion& region : workspace.regions) {
        bytes = region.zeroed ? region.offset + region.bytes : bytes;
    }
    return bytes == 0 ? fmt::format("int {}_init(void* /*workspace*/, void* /*stream*/) {{ return 0; }}\n", name)
                      : fmt::format("int {}_init(void* workspace, void* stream) {{\n"
                                    "    return splitplan::host::zero(workspace, {}, stream);\n}}\n",
                                    name, bytes);
}

Source kernels_of(std::string_view name, const Plan& plan) {
    return instantiate_kernels(plan.launches, name, fmt::format("splitplan::kernels::{}_plan", name));
}

} // namespace

std::vector<std::string> symbols_of_launcher(const std::string& name, std::span<const Plan> plans) {
    std::vector<std::string> symbols{name, name + "_init", name + "_workspace_bytes"};
    for (const Plan& plan : plans) {
        std::ranges::transform(kernels_of(name, plan).entries, std::back_inserter(symbols), &EntryPoint::name);
    }
    return symbols;
}

std::string declare_launcher(std::string_view name, std::span<const Plan> plans, std::span<const PlanOrigin> origins) {
    const Problem& problem = plans.front().problem;
    const std::vector<Buffer> buffers = buffers_of(problem);
    std::string text = problem_comment(problem) + "//\n";
    for (const Buffer& buffer : buffers) {
        text += fmt::format("//   {:<12}{} [{}]{}, {} bytes aligned to {}\n", buffer.name, name_of(buffer.dtype),
                            fmt::join(buffer.shape, ", "), buffer.is_contiguous() ? "" : " with the problem's strides",
                            buffer.bytes, buffer.alignment);
    }
    text += "//\n";
    for (const Plan& plan : plans) {
        const std::string split =
            length_to_split(problem) ? fmt::format("splits {}, chunk {}, ", plan.split.splits, plan.split.chunk) : "";
        text += fmt::format("// On {}: {}launches {}, workspace {} bytes.\n", in_quotes(plan.device.name), split,
                            plan.launches.size(), plan.workspace.bytes());
        if (const auto origin = std::ranges::find(origins, plan.device.name, &PlanOrigin::device);
            origin != origins.end()) {
            text += fmt::format("//   {}\n", origin->text);
        }
    }
    return text + fmt::format("size_t {0}_workspace_bytes(void);\nint {0}_init(void* workspace, void* stream);\n{1};\n",
                              name, signature(name, buffers));
}

std::string define_launcher(std::string_view name, const Plan& plan) {
    const Source kernels = kernels_of(name, plan);
    return fmt::format("{}\nsize_t {}_workspace_bytes(void) {{ return {}; }}\n\n{}\n{}", kernels.text, name,
                       plan.workspace.bytes(), define_initialiser(name, plan.workspace),
                       define_call(name, plan, kernels.entries));
}

} // namespace splitplan
