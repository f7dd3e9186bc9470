#include "splitplan/io/host_memory.hpp"

#include <sys/mman.h>

namespace splitplan {

namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

} // namespace

// In pages of 4 KiB, faulting a large tensor in and freeing it take longer than filling it. The advice is only that.
HostMemory::HostMemory(std::size_t size) : bytes_(new std::byte[size]), size_(size) {
    void* start = bytes_.get();
    if (std::align(huge_page_bytes, huge_page_bytes, start, size) != nullptr) {
        madvise(start, size / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
    }
}

} // namespace splitplan
