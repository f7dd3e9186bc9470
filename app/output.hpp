#pragma once

#include "app/command.hpp"
#include "lib/base/host/files.hpp"
#include "lib/output/table/record_writer.hpp"

#include <unistd.h>

#include <iostream>

namespace splitplan::app {

inline constexpr Option format_option{"format", "FORMAT", "json (default), table or csv"};

inline constexpr Option total_option{"total", "",
                                     "End with the sums of time and bytes, each problem taken count times"};

/// What `format_option` asks for.
inline OutputFormat output_format(const Arguments& arguments) {
    return arguments.choice<OutputFormat>(format_option.name).value_or(OutputFormat::json);
}

inline constexpr auto plan_columns = std::to_array<Column>({
    {"name", "/problem/name"},
    {"op", "/problem/op"},
    {"shape", "/problem/shape"},
    {"axes", "/problem/axes"},
    {"dtype", "/problem/dtype"},
    {"device", "/device/name"},
    {"policy", "/problem/policy"},
    {"length", "/split/length"},
    {"splits", "/split/splits"},
    {"chunk", "/split/chunk"},
    {"last_chunk", "/split/last_chunk"},
    {"padding", "/split/padding"},
    {"pattern", "/schedule/pattern"},
    {"finish", "/schedule/finish"},
    {"grid", "/launches/0/grid"},
    {"block", "/launches/0/block"},
    {"workspace_bytes", "/workspace_bytes"},
    {"estimate_us", "/estimate/time_us"},
    {"recommended_splits", "/recommended/split/splits", ColumnKind::remark},
    {"speedup", "/recommended/speedup", ColumnKind::remark},
    {"choice", "/choice/from", ColumnKind::remark},
    {"older", "/choice/older", ColumnKind::remark},
    {"problem", "/problem", ColumnKind::problem},
});

/// For commands whose result is one document, not a stream of records.
inline constexpr Option document_option{"output", "FILE", "Write this file instead of standard output",
                                        FileUse::replaced};

inline void write_document(const Arguments& arguments, std::string_view text) {
    replace_file(arguments.text(document_option.name).value_or("-"), {text}, Durability::none);
}

/// One line on standard error that is rewritten as work goes on; nothing unless that is a terminal.
class Progress {
public:
    explicit Progress(std::string_view text) { rewrite(on_one_line(std::string(text))); }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { rewrite(""); }

private:
    static void rewrite(std::string_view text) {
        if (isatty(STDERR_FILENO) != 0) {
            std::cerr << "\r\x1b[K" << text << std::flush;
        }
    }
};

} // namespace splitplan::app
