#include "lib/tune/pairing.hpp"

#include "lib/planner/operations.hpp"
#include "lib/tune/store/keys.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <map>
#include <unordered_set>

namespace splitplan {

namespace {

/// The configurations of a user's kernel, whatever their splits, answer the problem as it is with no constraints.
std::string request_key(const Record& record) {
    return problem_key(record.problem) + to_text(record.kernel ? Json::object() : constraints_to_json(record.problem));
}

bool split_is_allowed(const Split& split, const Problem& problem) {
    try {
        static_cast<void>(split_rule_of(problem).require(split.splits, split.chunk));
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// A time stays worth comparing with when its schedule is obsolete; then only its split can be judged.
Records keeping_constraints(Records rows, const Record& asked) {
    if (asked.kernel) {
        return rows;
    }
    std::optional<Plan> plan;
    if (asked.device && !why_obsolete(asked, asked.device)) {
        plan = make_plan(asked.problem, *asked.device, candidate_of(asked));
    }
    std::erase_if(rows, [&](const Record* row) {
        if (row->kernel) {
            return !constraints_to_json(asked.problem).empty();
        }
        if (plan && !why_obsolete(*row, asked.device)) {
            return !with_record(*plan, *row);
        }
        return length_to_split(asked.problem) && !split_is_allowed(row->split, asked.problem);
    });
    return rows;
}

/// One set of results.
struct Side {
    explicit Side(std::span<const Record> records) {
        for (const Record& record : records) {
            if (!record.has_problem) {
                unread.push_back(&record);
            } else if (record.stored()) {
                rows.add(problem_key(record.problem), record);
            } else {
                const std::string key = request_key(record);
                lines.add(key, record);
                key_of_case.emplace(record.case_label, key);
            }
        }
    }

    void place_unread(const Side& other) {
        for (const Record* const record : unread) {
            const auto same = other.key_of_case.find(record->case_label);
            const bool known =
                !record->case_label.empty() && same != other.key_of_case.end() && lines.at(same->second).empty();
            lines.add(known ? same->second : record->problem.name + record->case_label, *record);
        }
    }

    [[nodiscard]] Records answers(const std::string& key, const Record& asked) const {
        if (rows.keys().empty() || !asked.has_problem) {
            return lines.at(key);
        }
        return keeping_constraints(rows.at(problem_key(asked.problem)), asked);
    }

    RecordGroups rows;  ///< Of a store, by problem.
    RecordGroups lines; ///< Of JSON, by problem and constraints.
    Records unread;
    std::unordered_map<std::string, std::string> key_of_case;
};

/// One pairing for each key, if the two sides share any.
std::vector<Pairing> divided_by(std::string (*key_of)(const Record&), const Pairing& whole) {
    std::map<std::string, Pairing> parts;
    for (const auto side : {&Pairing::before, &Pairing::after}) {
        for (const Record* const record : whole.*side) {
            (parts.try_emplace(key_of(*record), Pairing{whole.representative}).first->second.*side).push_back(record);
        }
    }
    const auto shared = [](const auto& part) { return !part.second.before.empty() && !part.second.after.empty(); };
    if (std::ranges::none_of(parts, shared)) {
        return {whole};
    }
    std::vector<Pairing> pairings;
    for (const auto& part : parts) {
        // That a store also holds other times says nothing about the run that it is compared with.
        const Records& lone = part.second.before.empty() ? part.second.after : part.second.before;
        if (shared(part) || !lone.front()->stored()) {
            pairings.push_back(part.second);
        }
    }
    return pairings;
}

void add_by_setting(const Pairing& whole, std::vector<Pairing>& pairings) {
    for (const Pairing& of_kernel : divided_by(kernel_label, whole)) {
        std::ranges::move(divided_by(setting_of, of_kernel), std::back_inserter(pairings));
    }
}

} // namespace

std::string setting_of(const Record& record) {
    return fmt::format("{} {} {}", record.conditions.gpu, record.conditions.cache, record.conditions.launch);
}

std::vector<Pairing> pair_records(std::span<const Record> before, std::span<const Record> after) {
    std::array sides{Side(before), Side(after)};
    auto& [old_side, new_side] = sides;
    old_side.place_unread(new_side);
    new_side.place_unread(old_side);

    std::vector<Pairing> pairings;
    std::unordered_set<std::string> done;
    for (const Side& side : sides) {
        for (const std::string& key : side.lines.keys()) {
            if (!done.insert(key).second) {
                continue;
            }
            const Records& newer = new_side.lines.at(key);
            const Record& asked =
                !newer.empty() && newer.front()->device ? *newer.front() : *side.lines.at(key).front();
            add_by_setting({&asked, old_side.answers(key, asked), new_side.answers(key, asked)}, pairings);
            if (asked.has_problem) {
                done.insert(problem_key(asked.problem));
            }
        }
    }
    for (const Side& side : sides) {
        for (const std::string& key : side.rows.keys()) {
            if (done.insert(key).second) {
                add_by_setting({side.rows.at(key).front(), old_side.rows.at(key), new_side.rows.at(key)}, pairings);
            }
        }
    }
    return pairings;
}

} // namespace splitplan
