#include "lib/output/table/step_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace splitplan {

namespace {

/// The share is last, and is filled in when the total is known.
constexpr auto step_columns = std::to_array<Column>({
    {"count", "/step/count"},
    {"total_bytes", "/step/bytes"},
    {"total_us", "/step/time_us"},
    {"share", "/step/share"},
});

/// A table has them after the name. CSV has them last, and `count` among the problem's keys.
std::vector<Column> with_step_columns(std::span<const Column> usual, OutputFormat format, bool with_total) {
    std::vector<Column> columns(usual.begin(), usual.end());
    if (with_total && format == OutputFormat::table) {
        columns.insert(columns.begin() + 1, step_columns.begin(), step_columns.end());
    } else if (with_total) {
        columns.insert(columns.end(), step_columns.begin() + 1, step_columns.end());
    }
    return columns;
}

} // namespace

StepWriter::StepWriter(OutputFormat format, std::span<const Column> columns, bool lone_record, bool with_total)
    : columns_(with_step_columns(columns, format, with_total)), writer_(format, columns_, lone_record),
      with_total_(with_total) {}

void StepWriter::write(const Problem& problem, const Json& record) {
    const std::optional<StepPart> part = with_total_ ? total_.add(problem, record) : std::nullopt;
    if (with_total_ && writer_.format() != OutputFormat::json) {
        held_.push_back(row_of(record, part));
    } else {
        writer_.write(record);
    }
}

StepWriter::HeldRow StepWriter::row_of(Json record, const std::optional<StepPart>& part) {
    if (part) {
        record["step"] = {{"count", part->calls}, {"bytes", part->bytes}, {"time_us", rounded(part->time_us)}};
    }
    if (writer_.format() == OutputFormat::csv) { // As one text, a row takes a tenth of the memory.
        Row cells = writer_.cells_of(record);
        cells.pop_back();
        return {{fmt::to_string(fmt::join(cells, ",")), ""}, part};
    }
    const Json::json_pointer problem(
        std::string(std::ranges::find(columns_, ColumnKind::problem, &Column::kind)->pointer));
    if (part && record.contains(problem)) {
        record[problem].erase("count");
    }
    return {writer_.cells_of(record), part};
}

void StepWriter::write_row(HeldRow row, bool with_share) {
    if (const double total_us = total_.sum().time_us; with_share && row.part && total_us > 0) {
        std::string& share = writer_.format() == OutputFormat::csv ? row.cells.back() : row.cells[step_columns.size()];
        share = fmt::format("{:.3f}", row.part->time_us / total_us);
    }
    writer_.write_cells(std::move(row.cells));
}

void StepWriter::write_summary(std::string_view name, const StepPart& part) {
    Json record;
    record[Json::json_pointer(std::string(columns_.front().pointer))] = name;
    write_row(row_of(std::move(record), part), true);
}

void StepWriter::write_total() {
    if (writer_.format() == OutputFormat::json) {
        writer_.write({{"total", total_.to_json()}});
        return;
    }
    const StepPart& sum = total_.sum();
    write_summary("total", sum);
    if (const auto& chain = total_.chain()) {
        write_summary("chain", {sum.calls, sum.bytes, chain->as_given.median});
        write_summary("chain without overlap", {sum.calls, sum.bytes, chain->without_overlap_us});
        write_summary("chain with overlap", {sum.calls, sum.bytes, chain->with_overlap_us});
    }
}

void StepWriter::finish(Status status, const Complain& complain) {
    const bool is_whole = status == Status::ok;
    for (HeldRow& row : std::exchange(held_, {})) {
        write_row(std::move(row), is_whole);
    }
    if (with_total_ && is_whole) {
        write_total();
    }
    writer_.finish();
    if (with_total_ && !is_whole) {
        complain("total: left out, since it would lack the problems that failed or were refused");
    }
}

} // namespace splitplan
