#pragma once

// What a table or CSV shows of a record.

#include "splitplan/json/document.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace splitplan {

enum class ColumnKind : std::uint8_t {
    plain,
    remark,  ///< What few records have, such as how the split was chosen. A table leaves it out if no row has it.
    problem, ///< The keys that no other column shows: one cell of a table, and in CSV a column for each key.
};

/// New ones go after the others, since scripts count the columns of CSV.
struct Column {
    std::string_view title;
    std::string_view pointer; ///< A JSON Pointer into the record; a record without it gets an empty cell.
    ColumnKind kind = ColumnKind::plain;
};

using Row = std::vector<std::string>;

/// With spaces for its control characters.
std::string on_one_line(std::string text);

/// Turns records into cells that are safe to print: in CSV they are quoted, and in a table they hold no line break.
class Cells {
public:
    Cells(std::span<const Column> columns, bool for_csv);
    Cells(const Cells&) = delete;
    Cells& operator=(const Cells&) = delete;
    ~Cells();

    [[nodiscard]] const Row& titles() const { return titles_; }
    Row of(const Json& record);

private:
    struct Source;

    void add(std::string title, const std::string& pointer, bool is_problem);
    [[nodiscard]] bool shows(const std::string& pointer) const;
    Json shorten(const Json& problem);
    Json rest_of_problem(const Json& problem, const std::string& pointer, const Row& row);

    bool for_csv_;
    Row titles_;
    std::vector<Source> sources_;
    /// Tried first, since neighbouring rows mostly need the same keys, and the search reads the problem once a key.
    std::vector<std::string> last_keys_;
};

} // namespace splitplan
