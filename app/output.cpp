#include "output.hpp"

#include "splitplan/plan/error.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <iostream>

namespace splitplan::app {

namespace {

constexpr std::size_t table_page_rows = 1000;

std::string scalar_text(const Json& value) {
    if (value.is_null()) {
        return "";
    }
    return value.is_string() ? value.get<std::string>() : to_text(value);
}

/// Lists are written as they are typed: a shape as `8x4096`, anything else with commas.
std::string value_text(const Json& value, std::string_view name) {
    if (!value.is_array()) {
        return scalar_text(value);
    }
    const bool is_shape = name == "shape" || name == "grid" || name == "block";
    std::string text;
    for (const Json& item : value) {
        text += fmt::format("{}{}", text.empty() ? "" : (is_shape ? "x" : ","), scalar_text(item));
    }
    return text;
}

/// An object is written as `dim=512 splits=4`, and timings that are compared as `none=3.1 walker=4.2`.
std::string cell_text(const Json& value, const Column& column) {
    if (!value.is_object()) {
        return value_text(value, column.title);
    }
    std::string text;
    for (const auto& [name, member] : value.items()) {
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", name,
                            value_text(member.contains("time_us") ? member["time_us"] : member, name));
    }
    return text;
}

/// RFC 4180. A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
std::string csv_cell(std::string text, bool is_text) {
    if (text.find_first_of("=+-@\t\r") == 0 && (is_text || !Json::accept(text))) {
        text.insert(0, 1, '\'');
    }
    if (text.find_first_of(",\"\r\n") == std::string::npos) {
        return text;
    }
    std::string quoted = "\"";
    for (const char character : text) {
        quoted.append(character == '"' ? 2 : 1, character);
    }
    return quoted + '"';
}

std::string table_cell(std::string text) {
    std::ranges::replace_if(text, [](unsigned char character) { return std::iscntrl(character) != 0; }, ' ');
    return text.empty() ? "-" : text;
}

void write_line(std::string_view line) {
    if (!(std::cout << line << '\n')) {
        fail("cannot write to standard output");
    }
}

void write_csv_row(const std::vector<std::string>& cells) {
    write_line(join(std::vector<std::string_view>(cells.begin(), cells.end()), ","));
}

std::vector<std::string> titles_of(std::span<const Column> columns) {
    std::vector<std::string> titles;
    std::ranges::transform(columns, std::back_inserter(titles),
                           [](const Column& column) { return std::string(column.title); });
    return titles;
}

void rewrite_terminal_line(std::string_view text) {
    if (isatty(STDERR_FILENO) != 0) {
        std::cerr << "\r\x1b[K" << text << std::flush;
    }
}

} // namespace

RecordWriter::RecordWriter(OutputFormat format, std::span<const Column> columns, bool lone_record)
    : format_(format), columns_(columns), indent_(lone_record && isatty(STDOUT_FILENO) != 0 ? 2 : -1) {}

void RecordWriter::write(const Json& record) {
    if (format_ == OutputFormat::json) {
        write_line(to_text(record, indent_));
        return;
    }
    const Json absent;
    std::vector<std::string> cells;
    for (const Column& column : columns_) {
        const Json::json_pointer pointer{std::string(column.pointer)};
        const Json& value = record.contains(pointer) ? record[pointer] : absent;
        std::string text = cell_text(value, column);
        cells.push_back(format_ == OutputFormat::csv ? csv_cell(std::move(text), value.is_string())
                                                     : table_cell(std::move(text)));
    }
    if (format_ == OutputFormat::table) {
        rows_.push_back(std::move(cells));
        if (rows_.size() == table_page_rows) {
            write_table_page();
        }
        return;
    }
    if (!std::exchange(wrote_header_, true)) {
        write_csv_row(titles_of(columns_));
    }
    write_csv_row(cells);
}

void RecordWriter::flush() const {
    if (format_ != OutputFormat::table) {
        std::cout.flush();
    }
}

void RecordWriter::finish() {
    if (!rows_.empty()) {
        write_table_page();
    }
}

void RecordWriter::write_table_page() {
    rows_.insert(rows_.begin(), titles_of(columns_));
    std::vector<std::size_t> widths(columns_.size());
    for (const std::vector<std::string>& row : rows_) {
        std::ranges::transform(row, widths, widths.begin(),
                               [](const std::string& cell, std::size_t width) { return std::max(cell.size(), width); });
    }
    for (const std::vector<std::string>& row : rows_) {
        std::string line = row.front() + std::string(widths.front() - row.front().size(), ' ');
        for (std::size_t column = 1; column < row.size(); ++column) {
            line.append(widths[column] + 2 - row[column].size(), ' ').append(row[column]);
        }
        write_line(line);
    }
    rows_.clear();
}

Progress::Progress(std::string_view text) { rewrite_terminal_line(table_cell(std::string(text))); }

Progress::~Progress() { rewrite_terminal_line(""); }

} // namespace splitplan::app
