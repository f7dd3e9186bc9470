#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace splitplan::model {

/// What steps run and the list lacks, with the range of its share of their bytes.
class Omissions {
public:
    /// `share` is empty if it is not known. What `is_minor` is named only if its share reaches 1%.
    void add(const std::string& what, std::optional<double> share, bool is_minor);

    [[nodiscard]] std::vector<std::string> notes() const;

private:
    struct Omission {
        std::string what;
        std::optional<double> least;
        std::optional<double> most;
        bool is_minor = false;
    };

    std::vector<Omission> omissions_;
    std::map<std::string, std::size_t> places_;
};

} // namespace splitplan::model
