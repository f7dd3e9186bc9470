#include "app/input_files.hpp"

#include "lib/format/input.hpp"
#include "lib/format/problem_fields.hpp"
#include "lib/reference/elements.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <istream>

namespace splitplan::app {

namespace {

Array read_array(std::streambuf& bytes) {
    std::istream file(&bytes);
    return read_npy(file);
}

HostMemory convert_integers(const Array& array, DType from, const Buffer& buffer, const std::string& path) {
    const Codec<kernels::i128> source(from);
    const Codec<kernels::i128> target(buffer.dtype);
    const u64 count = array.data.size() / array.item_bytes;
    HostMemory converted(count * size_of(buffer.dtype));
    for (u64 at = 0; at < count; ++at) {
        const std::byte* const item = array.data.data() + at * array.item_bytes;
        const kernels::i128 value = source.read(item);
        if (target.stored(value) != value) {
            refuse("input: {} holds {}, which does not fit the {} of {}", in_quotes(path), format_element(from, item),
                   name_of(buffer.dtype), buffer.name);
        }
        target.write(&value, 1, converted.data() + at * size_of(buffer.dtype));
    }
    return converted;
}

} // namespace

InputFiles::InputFiles(const Arguments& arguments, Access access)
    : arguments_(arguments), access_(access), option_(access == Access::read ? "input" : "expect") {
    for (const std::string& path : arguments.all(option_)) {
        const Array& array = arrays_.emplace_back(parse_file(option_, path, read_array));
        types_.push_back({array.shape, array.dtype, path});
    }
}

std::vector<HostMemory> InputFiles::take_all(std::span<const Buffer> buffers) {
    const auto count = static_cast<std::size_t>(std::ranges::count(buffers, access_, &Buffer::access));
    if (!arrays_.empty() && arrays_.size() != count) {
        refuse("{}: {} files given; the operation has {}", option_, arrays_.size(), count);
    }
    std::vector<HostMemory> data;
    for (const Buffer& buffer : buffers) {
        if (buffer.access == access_ && !arrays_.empty()) {
            data.push_back(take(data.size(), buffer));
        }
    }
    return data;
}

HostMemory InputFiles::take(std::size_t number, const Buffer& buffer) {
    Array& array = arrays_.at(number);
    // The first file has the problem's type. Integers after it count or index, so only their values matter.
    const DType type = array.dtype.value_or(buffer.dtype);
    const bool converts = number > 0 && type != buffer.dtype && is_integer(type) && is_integer(buffer.dtype);
    if (!converts) {
        require_type(number, buffer);
    }
    require_shape(number, buffer);
    return converts ? convert_integers(array, type, buffer, types_[number].file) : std::move(array.data);
}

/// What a file disagrees with, where no one flag is to blame.
std::string InputFiles::other_source(std::size_t number) const {
    if (arguments_.text("plan")) {
        return "for this plan";
    }
    return number == 0 ? "for this problem" : "to go with the other files";
}

void InputFiles::require_type(std::size_t number, const Buffer& buffer) const {
    const Array& array = arrays_[number];
    if (array.holds(buffer.dtype)) {
        return;
    }
    const std::string file = in_quotes(types_[number].file);
    const std::string held =
        array.dtype ? std::string(name_of(*array.dtype)) : fmt::format("raw {}-byte items", array.item_bytes);
    if (number == 0 && !array.dtype && !arguments_.text("plan")) {
        const char* const wider = array.item_bytes == 2 ? "bf16" : "i128 or u128";
        refuse("dtype: {} holds {}; name their type with --dtype {}", file, held,
               array.item_bytes == 1 ? "f8e4m3, f8e4m3fnuz, f8e5m2 or f8e5m2fnuz" : wider);
    }
    if (number == 0 && arguments_.text("dtype")) {
        refuse("dtype: {} contradicts {}, which holds {}; leave dtype out or convert the file", name_of(buffer.dtype),
               file, held);
    }
    refuse("{}: {} holds {}, but {} must be {} {}; convert the file", option_, file, held, buffer.name,
           name_of(buffer.dtype), other_source(number));
}

void InputFiles::require_shape(std::size_t number, const Buffer& buffer) const {
    const std::string file = in_quotes(types_[number].file);
    const std::string held = python_tuple(types_[number].shape);
    if (types_[number].shape != buffer.shape) {
        for (const std::string_view flag : {"shape", "dim"}) {
            if (arguments_.text(flag)) {
                refuse("{0}: {1} contradicts {2}, which is {3}; leave {0} out", flag, python_tuple(buffer.shape), file,
                       held);
            }
        }
        refuse("{}: {} is {}, but {} must be {} {}", option_, file, held, buffer.name, python_tuple(buffer.shape),
               other_source(number));
    }
    if (!buffer.is_contiguous()) {
        refuse("strides: {} is read in C order; {}", file,
               arguments_.text("plan") ? "plan again without strides" : "leave strides out");
    }
}

std::string InputFiles::with_names(const Error& error) const {
    const std::string_view message = error.what();
    const std::string_view key = message.substr(0, message.find(':'));
    const bool from_files =
        key == "input" || (std::ranges::count(problem_fields(), key, &Field::name) != 0 && arguments_.all(key).empty());
    std::vector<std::string> names;
    std::ranges::transform(types_, std::back_inserter(names), in_quotes, &ArrayType::file);
    const auto is_named = [&](const std::string& name) { return message.find(name) != std::string_view::npos; };
    if (error.status() != Status::bad_input || !from_files || names.empty() || std::ranges::any_of(names, is_named)) {
        return std::string(message);
    }
    return fmt::format("{} (read from {})", message, fmt::join(names, ", "));
}

} // namespace splitplan::app
