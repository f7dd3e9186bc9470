#include "lib/models/problems.hpp"

#include "lib/models/calls.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/error.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <utility>

namespace splitplan::model {

namespace {

/// The heads of an attention problem, which a note must give since the problem is not printed.
std::string describe_heads(const Json& keys) {
    return keys.contains("heads") ? fmt::format(" ({} heads and {} KV heads of {})", keys["heads"].dump(),
                                                keys["kv_heads"].dump(), keys["head_dim"].dump())
                                  : "";
}

/// Wide heads may be valid and yet not fit a GPU's shared memory, of which no built-in profile has less than this one.
Problem plannable(const Json& keys) {
    static const Profile least_shared_memory = load_profile("mi300x");
    Problem problem = problem_from_json(keys);
    if (keys.contains("head_dim")) {
        static_cast<void>(make_plan(problem, least_shared_memory));
    }
    return problem;
}

/// Bytes that a step moves, some of which depend on its context.
struct Traffic {
    double always = 0;
    double per_key = 0;
    std::map<u64, double> in_context;

    void add(const std::optional<u64>& context, double bytes) { (context ? in_context[*context] : always) += bytes; }

    [[nodiscard]] double at(u64 context) const {
        const auto own = in_context.find(context);
        return always + per_key * real(context) + (own != in_context.end() ? own->second : 0);
    }
};

class Lister {
public:
    Lister(const Decoder& decoder, const Step& step, Notes& notes) : decoder_(decoder), step_(step) {
        const CallMaker maker(decoder, step, notes);
        for (const Stage& stage : decoder.stages) {
            std::vector<Call> calls;
            for (const Part& part : stage.parts) {
                std::ranges::move(maker.calls_of(part), std::back_inserter(calls));
            }
            merge(std::move(calls), stage);
            count_unlisted(stage);
        }
        if (decoder.vocabulary != 0) {
            merge({maker.argmax()}, {});
        }
    }

    std::vector<Json> problems() {
        std::vector<Json> listed;
        for (const auto& [call, first_layer, count] : entries_) {
            const bool varies = variants_[{call.part, call.context}] > 1;
            const std::string part = varies ? fmt::format("{}-layer{}", call.part, first_layer) : call.part;
            Json problem{{"name", full_name(part, call.context)}};
            problem.update(call.keys);
            problem["count"] = count;
            try {
                all_.add(call.context, real(count) * real(bytes_moved(plannable(problem))));
                listed.push_back(std::move(problem));
            } catch (const Error& error) {
                const std::string what = fmt::format("{}: {}{}", part, error.what(), describe_heads(call.keys));
                all_.add(call.context, real(count) * call.rough_bytes);
                omitted_[what].traffic.add(call.context, real(count) * call.rough_bytes);
            }
        }
        return listed;
    }

    /// After `problems`.
    void report(Omissions& omissions) const {
        for (const auto& [what, omitted] : omitted_) {
            const bool is_minor = what == elementwise_work;
            const std::string text = omitted.layers > 1 && !is_minor
                                         ? fmt::format("{} ({} of {} layers)", what, omitted.layers, decoder_.layers)
                                         : what;
            const Traffic& traffic = omitted.traffic;
            for (const u64 context : step_.contexts) {
                if (const double bytes = traffic.at(context); bytes > 0 || traffic.in_context.empty()) {
                    omissions.add(text, bytes > 0 ? std::optional(bytes / all_.at(context)) : std::nullopt, is_minor);
                }
            }
        }
    }

private:
    struct Entry { // NOLINT(bugprone-exception-escape): as any holder of a Json.
        Call call;
        u64 first_layer = 0;
        u64 count = 0;
    };
    struct Omitted {
        Traffic traffic;
        u64 layers = 0;
    };

    /// A call that no earlier stage has goes just before the next one that some stage has, so that the list keeps the
    /// order of every kind of layer.
    void merge(std::vector<Call> calls, const Stage& stage) {
        std::list<Entry> fresh;
        for (Call& call : calls) {
            const auto [place, is_new] = places_.try_emplace(full_name(call.part, call.context) + call.keys.dump());
            if (is_new) {
                ++variants_[{call.part, call.context}];
                place->second = fresh.insert(fresh.end(), {std::move(call), stage.first_layer});
            } else {
                entries_.splice(place->second, fresh);
            }
            place->second->count += checked_multiply(stage.layers, place->second->call.repeats, "batch");
        }
        entries_.splice(entries_.end(), fresh);
    }

    void count_unlisted(const Stage& stage) {
        std::set<std::string_view> in_stage;
        for (const Part& part : stage.parts) {
            const Unlisted* const work = std::get_if<Unlisted>(&part);
            if (work == nullptr) {
                continue;
            }
            Omitted& omitted = omitted_[std::string(work->what)];
            omitted.layers += in_stage.insert(work->what).second ? stage.layers : 0;
            const double times = real(stage.layers) / real(work->is_shared ? step_.gpus.tensor : 1);
            for (Traffic* const traffic : {&omitted.traffic, &all_}) {
                traffic->always += times * (work->per_step + work->per_sequence * real(step_.batch) +
                                            work->per_token * real(step_.tokens()));
                traffic->per_key += times * work->per_key * real(step_.batch);
            }
        }
    }

    [[nodiscard]] std::string full_name(const std::string& part, const std::optional<u64>& context) const {
        const auto detail = [](std::string_view mark, u64 value, u64 usual) {
            return value != usual ? fmt::format("-{}{}", mark, value) : "";
        };
        return fmt::format("{}{}{}-b{}{}{}{}{}", decoder_.type, decoder_.type.empty() ? "" : "-", part, step_.batch,
                           detail("c", context.value_or(0), 0), detail("d", step_.draft_tokens, 0),
                           detail("tp", step_.gpus.tensor, 1), detail("ep", step_.gpus.expert, 1));
    }

    const Decoder& decoder_;
    const Step& step_;
    std::list<Entry> entries_;
    /// No part comes twice in one stage, so these point into `entries_` by the time that they are found.
    std::map<std::string, std::list<Entry>::iterator> places_;
    std::map<std::pair<std::string, std::optional<u64>>, u64> variants_; ///< The problems that a name stands for.
    std::map<std::string, Omitted> omitted_;
    Traffic all_;
};

} // namespace

std::vector<Json> list_problems(const Decoder& decoder, const Step& step, Notes& notes, Omissions& omissions) {
    Lister lister(decoder, step, notes);
    std::vector<Json> problems = lister.problems();
    lister.report(omissions);
    return problems;
}

} // namespace splitplan::model
