#include "lib/base/host/npy.hpp"

#include "lib/base/host/files.hpp"
#include "splitplan/plan/names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <string>
#include <vector>

namespace splitplan {

namespace {

static_assert(std::endian::native == std::endian::little, "as every host of a supported GPU is");

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr u64 max_header_bytes = u64{1} << 20;
constexpr std::size_t header_alignment = 64;

struct NpyHeader {
    std::string descr;
    bool fortran_order = false;
    std::vector<u64> shape;
};

std::string read_exactly(std::istream& input, u64 bytes) {
    std::string text(bytes, '\0');
    if (!input.read(text.data(), static_cast<std::streamsize>(bytes))) {
        refuse("the file ends inside its header; save the array again with numpy.save");
    }
    return text;
}

/// The header is a Python dict literal with three known keys, so each value is found by its key.
class HeaderText {
public:
    explicit HeaderText(std::string text) : text_(std::move(text)) {
        std::ranges::replace(text_, '"', '\'');
        std::erase_if(text_, [](char each) { return each == ' ' || each == '\t' || each == '\n'; });
    }

    [[nodiscard]] std::string_view after(std::string_view key) const {
        const std::string label = fmt::format("'{}':", key);
        const std::size_t at = text_.find(label);
        if (at == std::string::npos) {
            refuse_header(key);
        }
        return std::string_view(text_).substr(at + label.size());
    }

    [[nodiscard]] std::string_view enclosed(std::string_view key, char open, char close) const {
        const std::string_view value = after(key);
        const std::size_t end = value.find(close, 1);
        if (!value.starts_with(open) || end == std::string_view::npos) {
            refuse_header(key);
        }
        return value.substr(1, end - 1);
    }

    [[noreturn]] static void refuse_header(std::string_view key) {
        refuse("the header has no valid '{}'; save the array again with numpy.save", key);
    }

private:
    std::string text_;
};

std::vector<u64> parse_shape(std::string_view text) {
    std::vector<u64> shape;
    while (!text.empty()) {
        std::string_view item = text.substr(0, text.find(','));
        text.remove_prefix(std::min(item.size() + 1, text.size()));
        item.remove_suffix(item.ends_with('L') ? 1 : 0); // Python 2 wrote long integers so.
        const auto [stop, error] = std::from_chars(item.begin(), item.end(), shape.emplace_back());
        if (error != std::errc{} || stop != item.end()) {
            HeaderText::refuse_header("shape");
        }
        if (shape.size() > max_rank) {
            refuse("its rank is past the limit of {}; merge neighbouring axes", max_rank);
        }
    }
    return shape;
}

/// Leaves `input` at the first item.
NpyHeader read_npy_header(std::istream& input) {
    std::string magic(npy_magic.size(), '\0');
    input.read(magic.data(), std::ssize(magic));
    if (magic != npy_magic) {
        refuse("{}; save one array with numpy.save",
               magic.starts_with("PK") ? "this is a zip archive, such as .npz or .pt" : "this is not a .npy file");
    }
    const int version = static_cast<unsigned char>(read_exactly(input, 2).front());
    if (version < 1 || version > 3) {
        refuse("version {} of the .npy format is not supported; use version 1, 2 or 3", version);
    }
    const std::string size = read_exactly(input, version == 1 ? 2 : 4);
    u64 header_bytes = 0;
    std::memcpy(&header_bytes, size.data(), size.size());
    if (header_bytes > max_header_bytes) {
        refuse("the header claims {} bytes, past the limit of 1 MiB; save the array again with numpy.save",
               header_bytes);
    }
    const HeaderText text(read_exactly(input, header_bytes));
    if (text.after("descr").starts_with('[')) {
        refuse("structured arrays are not supported; save one field as a plain array");
    }
    const std::string_view order = text.after("fortran_order");
    if (!order.starts_with("True") && !order.starts_with("False")) {
        HeaderText::refuse_header("fortran_order");
    }
    return {std::string(text.enclosed("descr", '\'', '\'')), order.starts_with("True"),
            parse_shape(text.enclosed("shape", '(', ')'))};
}

/// NumPy's code for a type, less the byte order.
std::string type_code(DType type) {
    constexpr std::string_view kinds = "biufc";
    const bool raw = type == DType::bf16 || is_float8(type) || (is_integer(type) && size_of(type) == 16);
    return fmt::format("{}{}", raw ? 'V' : kinds[static_cast<std::size_t>(kind_of(type))], size_of(type));
}

void set_type(Array& array, std::string_view descr) {
    const std::string_view written = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    const std::string_view code = written == "f1" ? "V1" : written; // As ml_dtypes saves its e5m2.
    for (std::size_t number = 0; number < names_of(DType{}).size(); ++number) {
        if (const auto type = static_cast<DType>(number); type_code(type) == code) {
            array.dtype = code.starts_with('V') ? std::nullopt : std::optional(type);
            array.item_bytes = size_of(type);
            return;
        }
    }
    refuse("items of type {} are not supported; save booleans, integers, float16 to float64 or complex numbers",
           in_quotes(descr));
}

HostMemory read_items(std::istream& input, u64 bytes) {
    const auto refuse_cut_short = [&](std::streamoff present) {
        refuse("the file is truncated: its shape needs {} bytes of data and {} are there; save or copy it again", bytes,
               present);
    };
    // Where the size can be known first, a damaged shape costs no allocation.
    if (const std::streamoff start = input.tellg(); start >= 0) {
        const std::streamoff present = input.seekg(0, std::ios::end).tellg() - start;
        if (static_cast<u64>(present) < bytes) {
            refuse_cut_short(present);
        }
        input.seekg(start);
    }
    HostMemory items(bytes);
    if (!input.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(bytes))) {
        refuse_cut_short(input.gcount());
    }
    return items;
}

void swap_bytes(Array& array) {
    const u64 part = array.dtype && kind_of(*array.dtype) == Kind::complex ? array.item_bytes / 2 : array.item_bytes;
    for (u64 at = 0; at < array.data.size(); at += part) {
        std::ranges::reverse(array.data.span().subspan(at, part));
    }
}

HostMemory to_c_order(const Array& array) {
    std::vector<u64> strides(array.shape.size());
    std::exclusive_scan(array.shape.begin(), array.shape.end(), strides.begin(), array.item_bytes, std::multiplies{});
    std::vector<u64> index(array.shape.size());
    HostMemory reordered(array.data.size());
    for (u64 to = 0, from = 0; to < reordered.size(); to += array.item_bytes) {
        std::copy_n(array.data.data() + from, array.item_bytes, reordered.data() + to);
        for (std::size_t axis = index.size(); axis-- > 0;) {
            from += strides[axis];
            if (++index[axis] < array.shape[axis]) {
                break;
            }
            from -= strides[axis] * array.shape[axis];
            index[axis] = 0;
        }
    }
    return reordered;
}

} // namespace

bool Array::holds(DType type) const {
    const bool only_bits = !dtype || (kind_of(type) == Kind::real && is_integer(*dtype));
    return dtype == type || (only_bits && size_of(type) == item_bytes && type_code(type).starts_with('V'));
}

Array read_npy(std::istream& input) {
    const NpyHeader header = read_npy_header(input);
    Array array;
    array.shape = header.shape;
    set_type(array, header.descr);
    const u64 bytes = std::accumulate(array.shape.begin(), array.shape.end(), array.item_bytes, saturating_multiply);
    if (bytes > max_tensor_bytes) {
        refuse("the shape {} is past the limit of 2^62 bytes", in_quotes(python_tuple(array.shape)));
    }
    array.data = read_items(input, bytes);
    if (header.descr.starts_with('>')) {
        swap_bytes(array);
    }
    if (header.fortran_order) {
        array.data = to_c_order(array);
    }
    return array;
}

std::string python_tuple(std::span<const u64> shape) {
    const std::string items = fmt::format("{}", fmt::join(shape, ", "));
    return fmt::format("({}{})", items, shape.size() == 1 ? "," : "");
}

void write_npy(const std::filesystem::path& path, DType dtype, std::span<const u64> shape,
               std::span<const std::byte> data) {
    const std::string code = type_code(dtype);
    std::string header =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                    size_of(dtype) == 1 || code.starts_with('V') ? '|' : '<', code, python_tuple(shape));
    const std::size_t preamble = npy_magic.size() + 4;
    header.resize(ceil_multiple(preamble + header.size() + 1, header_alignment) - preamble, ' ');
    header.back() = '\n';
    const std::array version_and_size{'\1', '\0', static_cast<char>(header.size() % 256),
                                      static_cast<char>(header.size() / 256)};
    replace_file(path,
                 {npy_magic,
                  {version_and_size.data(), version_and_size.size()},
                  header,
                  {reinterpret_cast<const char*>(data.data()), data.size()}},
                 Durability::survives_power_loss);
}

} // namespace splitplan
