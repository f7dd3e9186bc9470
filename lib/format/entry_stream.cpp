#include "lib/format/entry_stream.hpp"

#include "lib/base/fatal_error.hpp"
#include "lib/format/problem_fields.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace splitplan {

namespace {

constexpr std::size_t buffer_bytes = std::size_t{64} << 10;

} // namespace

EntryStream::EntryStream(std::streambuf& input, std::string_view name, std::function<void()> idle, Rows rows)
    : input_(input), idle_(std::move(idle)), rows_(rows), buffer_(buffer_bytes), documents_(*this) {
    if (const std::string lower = canonical_name(name); lower.ends_with(".csv") || lower.ends_with(".tsv")) {
        table_.emplace(static_cast<std::streambuf&>(*this), rows_);
    }
}

EntryStream::int_type EntryStream::underflow() {
    if (idle_ && input_.in_avail() <= 0) {
        idle_();
    }
    if (input_.sgetc() == traits_type::eof()) {
        return traits_type::eof();
    }
    // The last character stays, for a reader that puts it back.
    buffer_.front() = gptr() != nullptr ? *(gptr() - 1) : '\0';
    char* const start = buffer_.data() + 1;
    const std::streamsize ready = std::clamp<std::streamsize>(input_.in_avail(), 1, std::ssize(buffer_) - 1);
    setg(buffer_.data(), start, start + input_.sgetn(start, ready));
    return traits_type::to_int_type(*start);
}

bool EntryStream::starts_with_key() {
    sgetc();
    std::string_view text(gptr(), egptr());
    text.remove_prefix(std::min(text.find_first_not_of("\xEF\xBB\xBF\r\n \""), text.size()));
    if (const std::string line = canonical_name(text.substr(0, text.find_first_of("{\r\n")));
        rows_ == Rows::results && !line.starts_with('/') && line.find("time_us") != std::string::npos) {
        return true;
    }
    const std::string word = canonical_name(text.substr(0, text.find_first_of(",;\t\r\n\"")));
    return std::ranges::count(problem_fields(), word, &Field::name) != 0;
}

bool EntryStream::next() {
    if (!std::exchange(started_, true) && !table_ && starts_with_key()) {
        table_.emplace(static_cast<std::streambuf&>(*this), rows_);
    }
    if (table_) {
        return table_->next();
    }
    std::optional<DocumentStream::Document> document = documents_.next();
    if (document) {
        document_ = std::move(*document);
    }
    return document.has_value();
}

std::uint64_t EntryStream::line() const { return table_ ? table_->line() : document_.line; }

Json EntryStream::value() const { return table_ ? table_->value() : document_.value(); }

bool is_total(const Json& entry) {
    return entry.is_object() && entry.size() == 1 && entry.contains("total") && entry["total"].is_object();
}

Status for_each_entry(const Input& input, const EntryHandler& handle, const Complain& complain,
                      const std::function<void()>& idle, Rows rows) {
    EntryStream entries(input.bytes(), input.name(), idle, rows);
    Status worst = Status::ok;
    bool any = false;
    for (bool more = true; more;) {
        std::string place = input.name();
        const auto refusal = refusal_of([&] {
            more = entries.next();
            if (!more) {
                return;
            }
            place += fmt::format(": line {}", entries.line());
            if (Json entry = entries.value(); !is_total(entry)) {
                any = true;
                worst = std::max(worst, handle(std::move(entry), place));
            }
        });
        if (refusal) {
            complain(fmt::format("{}: {}", place, *refusal));
            worst = Status::bad_input;
        }
    }
    if (!any && worst == Status::ok) {
        complain(fmt::format("{}: it holds no plan and no problem", input.name()));
        return Status::bad_input;
    }
    return worst;
}

} // namespace splitplan
