#include "splitplan/runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace splitplan {

void parallel_for(u64 count, u64 grain, const std::function<void(u64, u64)>& body) {
    std::atomic<u64> next = 0;
    const auto work = [&] {
        for (u64 first = next.fetch_add(grain); first < count; first = next.fetch_add(grain)) {
            body(first, std::min(first + grain, count));
        }
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min<u64>(ceil_div(count, grain), std::thread::hardware_concurrency())) {
        helpers.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& helper : helpers) {
        helper.get();
    }
}

} // namespace splitplan
