#include "lib/output/table/record_writer.hpp"

#include "lib/output/table/terminal_json.hpp"
#include "splitplan/plan/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <utility>

namespace splitplan {

namespace {

constexpr std::size_t table_page_rows = 1000;

/// A longer cell, such as a list of lengths, sticks out and does not widen the other rows.
constexpr std::size_t widest_column = 200;

/// Remarks on the split stand beside it, where a narrow terminal still shows them.
std::vector<std::size_t> table_order(std::span<const Column> columns) {
    std::vector<std::size_t> order(columns.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    if (const auto splits = std::ranges::find(columns, "splits", &Column::title); splits != columns.end()) {
        std::stable_partition(order.begin() + (splits - columns.begin()) + 1, order.end(),
                              [&](std::size_t column) { return columns[column].kind == ColumnKind::remark; });
    }
    return order;
}

} // namespace

RecordWriter::RecordWriter(OutputFormat format, std::span<const Column> columns, bool lone_record, std::ostream& stream)
    : format_(format), columns_(columns), cells_(columns, format == OutputFormat::csv), stream_(stream),
      for_reader_(lone_record && isatty(STDOUT_FILENO) != 0) {}

void RecordWriter::write(const Json& record) {
    if (format_ == OutputFormat::json) {
        write_line(for_reader_ ? terminal_json(record) : to_text(record));
    } else {
        write_cells(cells_.of(record));
    }
}

void RecordWriter::write_cells(Row cells) {
    if (format_ == OutputFormat::table) {
        rows_.push_back(std::move(cells));
        if (rows_.size() == table_page_rows) {
            write_table_page();
        }
    } else {
        if (!std::exchange(wrote_header_, true)) {
            write_line(fmt::to_string(fmt::join(cells_.titles(), ",")));
        }
        write_line(fmt::to_string(fmt::join(cells, ",")));
    }
}

void RecordWriter::flush() const {
    if (format_ != OutputFormat::table) {
        stream_.flush();
    }
}

void RecordWriter::finish() {
    if (!rows_.empty()) {
        write_table_page();
    }
}

void RecordWriter::write_text(std::string_view text) const {
    if (!(stream_ << text)) {
        fail("cannot write to standard output");
    }
}

void RecordWriter::write_table_page() {
    rows_.insert(rows_.begin(), cells_.titles());
    std::vector<std::string> lines(rows_.size());
    for (const std::size_t column : table_order(columns_)) {
        const ColumnKind kind = columns_[column].kind;
        const auto is_empty = [&](const Row& row) { return row[column].empty(); };
        if (kind != ColumnKind::plain && std::all_of(rows_.begin() + 1, rows_.end(), is_empty)) {
            continue;
        }
        std::size_t width = 0;
        for (const Row& row : rows_) {
            width = std::max(width, row[column].size() <= widest_column ? row[column].size() : 0);
        }
        for (std::size_t at = 0; at < rows_.size(); ++at) {
            const std::string_view cell = is_empty(rows_[at]) ? "-" : std::string_view(rows_[at][column]);
            lines[at] += column == 0 ? "" : "  ";
            lines[at] += column == 0 || kind == ColumnKind::problem ? fmt::format("{:<{}}", cell, width)
                                                                    : fmt::format("{:>{}}", cell, width);
        }
    }
    rows_.clear();
    for (std::string& line : lines) {
        write_line(std::move(line));
    }
}

} // namespace splitplan
