#pragma once

#include "lib/output/table/columns.hpp"
#include "splitplan/json/document.hpp"
#include "splitplan/plan/names.hpp"

#include <array>
#include <cstdint>
#include <iostream>
#include <vector>

namespace splitplan {

enum class OutputFormat : std::uint8_t { json, table, csv };
constexpr Names names_of(OutputFormat) { return name_list<"json", "table", "csv">; }

/// Writes records to standard output in constant memory: JSON a line each, or chosen columns as a table or CSV.
class RecordWriter {
public:
    /// A lone JSON record is laid out for a reader if it goes to a terminal.
    RecordWriter(OutputFormat format, std::span<const Column> columns, bool lone_record,
                 std::ostream& stream = std::cout);

    [[nodiscard]] OutputFormat format() const { return format_; }

    void write(const Json& record);

    /// For a table or CSV, the two halves of `write`.
    [[nodiscard]] Row cells_of(const Json& record) { return cells_.of(record); }
    void write_cells(Row cells);

    /// Whole lines that are in the format already.
    void write_text(std::string_view text) const;

    /// Hands over what can be shown already. A table waits for more rows, to fit its columns to them.
    void flush() const;

    /// Call it after the last record.
    void finish();

private:
    void write_line(std::string line) const { write_text(line.append("\n")); }
    void write_table_page();

    OutputFormat format_;
    std::span<const Column> columns_;
    Cells cells_;
    std::ostream& stream_;
    bool for_reader_;
    bool wrote_header_ = false;
    std::vector<Row> rows_;
};

} // namespace splitplan
