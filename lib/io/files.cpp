#include "splitplan/io/files.hpp"

#include "splitplan/plan/error.hpp"
#include "splitplan/plan/names.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>

namespace splitplan {

namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_parts(const std::filesystem::path& path, const char* mode,
                            std::initializer_list<std::string_view> parts, Durability durability) {
    std::FILE* const file = std::fopen(path.c_str(), mode);
    if (file == nullptr) {
        return last_error();
    }
    bool written = true;
    for (const std::string_view part : parts) {
        written = written && (part.empty() || std::fwrite(part.data(), part.size(), 1, file) == 1);
    }
    written = written && std::fflush(file) == 0 && (durability == Durability::none || fsync(fileno(file)) == 0);
    const std::error_code error = written ? std::error_code() : last_error();
    return std::fclose(file) == 0 || error ? error : last_error();
}

std::error_code write_and_rename(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                                 Durability durability) {
    std::error_code ignored;
    const std::filesystem::file_status old = std::filesystem::status(path, ignored);
    if (exists(old) && !is_regular_file(old)) {
        return write_parts(path, "wb", parts, Durability::none);
    }
    const std::filesystem::path target = exists(old) ? std::filesystem::canonical(path) : path;
    std::random_device entropy;
    const auto temporary = target.parent_path() / fmt::format(".splitplan-{:08x}{:08x}", entropy(), entropy());
    std::error_code error = write_parts(temporary, "wbx", parts, durability);
    if (!error && exists(old)) {
        std::filesystem::permissions(temporary, old.permissions(), ignored);
    }
    if (!error) {
        std::filesystem::rename(temporary, target, error);
    }
    if (error) {
        std::filesystem::remove(temporary, ignored);
    }
    return error;
}

} // namespace

std::optional<std::string> read_file(const std::filesystem::path& path) {
    const std::ifstream file(path, std::ios::binary);
    std::ostringstream text;
    text << file.rdbuf();
    return file ? std::optional(std::move(text).str()) : std::nullopt;
}

void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                  Durability durability) {
    if (const std::error_code error = write_and_rename(path, parts, durability)) {
        fail("cannot write {}: {}", in_quotes(path.string()), error.message());
    }
}

} // namespace splitplan
