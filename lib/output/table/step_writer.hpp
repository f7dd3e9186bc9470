#pragma once

#include "lib/format/entry_stream.hpp"
#include "lib/output/table/record_writer.hpp"
#include "lib/output/table/step_total.hpp"

namespace splitplan {

/// Writes the records of `plan` or `bench`, and with `with_total` ends them with their sums. A table and CSV then give
/// each row's share of the time too, so they wait for the last record.
class StepWriter {
public:
    /// The first of `columns` is the name, and one is the problem.
    StepWriter(OutputFormat format, std::span<const Column> columns, bool lone_record, bool with_total);

    void write(const Problem& problem, const Json& record);
    void flush() const { writer_.flush(); }

    /// It shows only with a total.
    void set_chain(const ChainTimes& times) { total_.set_chain(times); }

    /// `status` is that of the problems. Unless all went well there is no total, since it would be too small.
    void finish(Status status, const Complain& complain);

private:
    struct HeldRow {
        Row cells;
        std::optional<StepPart> part;
    };

    [[nodiscard]] HeldRow row_of(Json record, const std::optional<StepPart>& part);
    void write_total();
    void write_summary(std::string_view name, const StepPart& part);
    void write_row(HeldRow row, bool with_share);

    std::vector<Column> columns_;
    RecordWriter writer_;
    bool with_total_;
    StepTotal total_;
    std::vector<HeldRow> held_;
};

} // namespace splitplan
