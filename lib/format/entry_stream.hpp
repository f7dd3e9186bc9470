#pragma once

#include "lib/format/csv_stream.hpp"
#include "lib/format/document_stream.hpp"
#include "lib/format/input.hpp"
#include "splitplan/plan/error.hpp"

#include <functional>

namespace splitplan {

/// The entries of a file of problems, one at a time: JSON documents, or the rows of a table.
class EntryStream : private std::streambuf {
public:
    /// It is a table if `name` ends in `.csv` or `.tsv`, or if its first word is a problem's key, or, for results, if
    /// its first line has `time_us` outside any JSON. `idle` is called before each read that may block, and no other: a
    /// caller that flushes there answers at once, yet writes in large pieces.
    EntryStream(std::streambuf& input, std::string_view name, std::function<void()> idle = {},
                Rows rows = Rows::problems);

    /// Moves to the next entry, if there is one. It may be called again after a refusal.
    bool next();

    /// Where the entry starts.
    [[nodiscard]] std::uint64_t line() const;

    /// Refuses a malformed entry, which spoils no other.
    [[nodiscard]] Json value() const;

    /// The entry still unparsed, so that another thread may parse it. None for a table's row.
    std::optional<DocumentStream::Document> take_document() {
        return table_ ? std::nullopt : std::optional(std::move(document_));
    }

private:
    int_type underflow() override;
    bool starts_with_key();

    std::streambuf& input_;
    std::function<void()> idle_;
    Rows rows_;
    std::vector<char> buffer_;
    DocumentStream documents_;
    DocumentStream::Document document_;
    std::optional<CsvStream> table_;
    bool started_ = false;
};

/// Tells the user of something that does not end the run.
using Complain = std::function<void(std::string_view message)>;

using EntryHandler = std::function<Status(Json entry, std::string_view place)>;

/// Whether it is the line that ends the output of `plan --total` or `bench --total`.
bool is_total(const Json& entry);

/// Calls `handle` for each entry but a total, with its file and line, and returns the worst status. A bad entry is
/// complained of, and the rest are still handled.
Status for_each_entry(const Input& input, const EntryHandler& handle, const Complain& complain,
                      const std::function<void()>& idle = {}, Rows rows = Rows::problems);

} // namespace splitplan
