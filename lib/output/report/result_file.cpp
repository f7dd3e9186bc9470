#include "lib/output/report/result_file.hpp"

#include "lib/base/host/parallel.hpp"
#include "lib/output/report/stored.hpp"
#include "lib/tune/store/elsewhere.hpp"

#include <nlohmann/json.hpp>

#include <variant>

namespace splitplan {

namespace {

// Parsing takes most of the time, so threads share it, a batch at a time.
constexpr std::size_t batch_bytes = 8 << 20;
constexpr u64 documents_per_thread = 64;

class ResultFile {
public:
    ResultFile(const std::string& path, Report& report, const Complain& complain)
        : input_("results", path), entries_(input_.bytes(), input_.name(), {}, Rows::results), report_(report),
          complain_(complain) {}

    /// A bad record is reported with its line, and the others are kept.
    Status read() {
        bool any = false;
        for (auto batch = next_batch(); !batch.empty(); batch = next_batch()) {
            add(batch);
            any = true;
        }
        if (!any && status_ == Status::ok) {
            complain("it holds no result");
        }
        return status_;
    }

private:
    /// A document waits to be parsed, and a table's row has its result already.
    struct Entry {
        u64 line = 0;
        std::optional<DocumentStream::Document> document;
        std::variant<Result, StepSums, Error> result;

        template <class Source>
        void read(const Source& source) {
            try {
                const Json json = source.value();
                if (is_total(json)) {
                    result = step_sums_from_json(json);
                } else {
                    result = is_from_elsewhere(json) ? result_of(record_from_elsewhere(json)) : result_from_json(json);
                }
            } catch (const Error& error) {
                result = error;
            }
        }
    };
    using Batch = std::vector<Entry>;

    void complain(std::string_view message) {
        complain_(fmt::format("{}: {}", input_.name(), message));
        status_ = Status::bad_input;
    }

    Batch next_batch() {
        Batch batch;
        try {
            for (std::size_t bytes = 0; bytes < batch_bytes && entries_.next(); bytes += sizeof(Entry)) {
                Entry& entry = batch.emplace_back(Entry{entries_.line(), entries_.take_document()});
                if (entry.document) {
                    bytes += entry.document->text.size();
                } else {
                    entry.read(entries_);
                }
            }
        } catch (const Error& error) {
            complain(error.what());
        }
        return batch;
    }

    void add(Batch& batch) {
        parallel_for(batch.size(), documents_per_thread, [&](u64 first, u64 end) {
            for (Entry& entry : std::span(batch).subspan(first, end - first)) {
                if (entry.document) {
                    entry.read(*entry.document);
                }
            }
        });
        for (Entry& entry : batch) {
            if (Result* const result = std::get_if<Result>(&entry.result)) {
                report_.add(std::move(*result));
                ++unsummed_;
            } else if (const StepSums* const sums = std::get_if<StepSums>(&entry.result)) {
                end_step(*sums, entry.line);
            } else {
                complain(fmt::format("line {}: {}", entry.line, std::get<Error>(entry.result).what()));
            }
        }
    }

    void end_step(const StepSums& sums, u64 line) {
        if (sums.problems == 0 || sums.problems > unsummed_) {
            complain(
                fmt::format("line {}: total: it sums {} results, and {} come before it; give all of bench's output",
                            line, sums.problems, unsummed_));
        } else {
            report_.end_step(sums);
        }
        unsummed_ = 0;
    }

    Input input_;
    EntryStream entries_;
    Report& report_;
    const Complain& complain_;
    Status status_ = Status::ok;
    u64 unsummed_ = 0; ///< The results since the last total.
};

Status read_store(const std::string& path, Report& report, const Complain& complain) {
    std::vector<Result> results = results_of(Store(path, Store::Mode::read));
    if (results.empty()) {
        complain(fmt::format("{}: it holds no result", path));
        return Status::bad_input;
    }
    for (Result& result : results) {
        report.add(std::move(result));
    }
    return Status::ok;
}

} // namespace

Status add_results(const std::string& path, Report& report, const Complain& complain) {
    return Store::is_database(path) ? read_store(path, report, complain) : ResultFile(path, report, complain).read();
}

} // namespace splitplan
