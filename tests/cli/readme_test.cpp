// Runs a page's commands in order, in one directory, on the emulator. One whose comment says "GPU" is too large
// for that: it runs with every GPU hidden, and must get as far as asking for one.

#include "cli/cli.hpp"
#include "lib/base/host/files.hpp"
#include "lib/base/host/npy.hpp"

#include <regex>
#include <sstream>

namespace splitplan::test {

namespace {

const std::filesystem::path root = SPLITPLAN_SOURCE_DIR;

/// The indented lines that call the tool, with their continuations.
std::vector<std::string> commands_in(const std::string& page) {
    std::vector<std::string> commands;
    const std::regex script("scripts/run ");
    std::istringstream lines(page);
    for (std::string line; std::getline(lines, line);) {
        for (std::string next; line.ends_with('\\') && std::getline(lines, next);) {
            line += '\n' + next;
        }
        line = std::regex_replace(line, script, "splitplan ");
        if (line.starts_with("    splitplan ") || (line.starts_with("    ") && contains(line, "| splitplan "))) {
            commands.push_back(line);
        }
    }
    return commands;
}

void write_inputs(const Scratch& directory) {
    directory.write("problems.jsonl", R"({"op": "sum", "shape": [8, 4096], "axes": [1]})");
    directory.write("config.json", R"({"model_type": "llama", "hidden_size": 128, "intermediate_size": 256,
                                       "num_attention_heads": 8, "num_key_value_heads": 8, "vocab_size": 512})");
    const std::vector<float> values(24, 1);
    write_npy(directory.path() / "x.npy", DType::f32, std::array<u64, 2>{4, 6}, std::as_bytes(std::span(values)));
    for (const char* const folder : {"configs", "examples"}) {
        std::filesystem::create_directory_symlink(root / folder, directory.path() / folder);
    }
}

/// Whether the error is about a file that one of these commands would have written.
bool lacks_a_file_of(const std::string& commands, std::string_view error) {
    std::istringstream words(commands);
    return std::any_of(std::istream_iterator<std::string>(words), {}, [&](const std::string& word) {
        return std::filesystem::path(word).has_extension() && contains(error, word);
    });
}

} // namespace

TEST_CASE("the commands of the README and the walkthrough work") {
    std::string_view page;
    SUBCASE("README") { page = "README.md"; }
    SUBCASE("walkthrough") { page = "docs/walkthrough.md"; }
    const Scratch directory;
    write_inputs(directory);
    const std::vector<std::string> commands = commands_in(read_file(root / page).value_or(""));
    REQUIRE(commands.size() > 5);
    std::string left_for_a_gpu;
    for (const std::string& command : commands) {
        const bool needs_gpu = command.find("GPU", command.find(" # ")) != std::string::npos;
        const Outcome outcome = shell(fmt::format(
            "cd '{}'; export {}\n{}", directory.path().string(),
            needs_gpu ? "CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1" : "SPLITPLAN_BACKEND=emulator", command));
        INFO(command, ": ", outcome.err);
        CHECK((outcome.status == 0 || (needs_gpu && outcome.status == 3) ||
               lacks_a_file_of(left_for_a_gpu, outcome.err)));
        left_for_a_gpu += needs_gpu && outcome.status != 0 ? command + ' ' : "";
    }
}

TEST_CASE("the manual lists every command") {
    const std::string manual = read_file(root / "docs/cli.md").value_or("");
    std::istringstream names(shell(R"(splitplan --help | sed -n 's/^  \([a-z]*\)   .*/\1/p')").out);
    const std::vector<std::string> commands(std::istream_iterator<std::string>(names), {});
    CHECK(commands.size() > 10);
    for (const std::string& command : commands) {
        CHECK_MESSAGE(contains(manual, fmt::format("\n| [`{}`](", command)), command);
    }
}

} // namespace splitplan::test
