#include "splitplan/plan/coverage.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace splitplan {

namespace {

Box intersection(const Box& a, const Box& b) {
    Box shared;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        shared.begin[axis] = std::max(a.begin[axis], b.begin[axis]);
        shared.end[axis] = std::min(a.end[axis], b.end[axis]);
    }
    return shared;
}

/// Leaves out the trailing axes that say nothing.
std::string describe(const Box& box) {
    std::size_t rank = 3;
    while (rank > 1 && box.begin[rank - 1] == 0 && box.end[rank - 1] <= 1) {
        --rank;
    }
    std::string text;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        text += fmt::format("{}[{}, {})", axis == 0 ? "" : " x ", box.begin[axis], box.end[axis]);
    }
    return text;
}

/// A box is the signed sum of the eight octants that start at its corners. So the pieces add up to the whole exactly
/// if all corners cancel, and else the first corner that is left is the first point covered a wrong number of times.
void add_corners(const Box& box, i64 sign, std::map<Dim3, i64>& weights) {
    for (unsigned corner = 0; corner < 8 && !box.empty(); ++corner) {
        Dim3 point = box.begin;
        i64 weight = sign;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if ((corner >> axis & 1U) != 0) {
                point[axis] = box.end[axis];
                weight = -weight;
            }
        }
        weights[point] += weight;
        if (weights[point] == 0) {
            weights.erase(point);
        }
    }
}

/// Grows an uncovered point along each axis in turn, until it meets a piece.
Box widen_gap(const Dim3& point, const Box& whole, std::span<const Box> pieces) {
    Box gap = Box::at(point, {1, 1, 1});
    for (std::size_t axis = 0; axis < 3; ++axis) {
        gap.end[axis] = whole.end[axis];
        for (const Box& piece : pieces) {
            if (!intersection(gap, piece).empty()) {
                gap.end[axis] = piece.begin[axis];
            }
        }
    }
    return gap;
}

} // namespace

Box Box::at(const Dim3& begin, const Dim3& sizes) {
    Box box{begin};
    std::ranges::transform(begin, sizes, box.end.begin(), saturating_add);
    return box;
}

Box bounds_of(std::span<const Box> pieces) {
    Box bounds;
    for (const Box& piece : pieces) {
        if (bounds.empty()) {
            bounds = piece;
        }
        for (std::size_t axis = 0; axis < 3 && !piece.empty(); ++axis) {
            bounds.begin[axis] = std::min(bounds.begin[axis], piece.begin[axis]);
            bounds.end[axis] = std::max(bounds.end[axis], piece.end[axis]);
        }
    }
    return bounds;
}

void require_exact_cover(const Box& whole, std::span<const Box> pieces, const CoverTerms& terms) {
    std::map<Dim3, i64> weights;
    add_corners(whole, -1, weights);
    for (std::size_t at = 0; at < pieces.size(); ++at) {
        if (!pieces[at].empty() && intersection(pieces[at], whole) != pieces[at]) {
            refuse("{}: overrun: {} {} covers {} {}, outside {}; {}", terms.field, terms.piece, at, terms.point,
                   describe(pieces[at]), describe(whole), terms.fix);
        }
        add_corners(pieces[at], 1, weights);
    }
    if (weights.empty()) {
        return;
    }
    const Dim3 point = weights.begin()->first;
    std::vector<std::size_t> holders;
    for (std::size_t at = 0; at < pieces.size(); ++at) {
        if (!intersection(pieces[at], Box::at(point, {1, 1, 1})).empty()) {
            holders.push_back(at);
        }
    }
    if (holders.empty()) {
        refuse("{}: gap: no {} covers {} {}; {}", terms.field, terms.piece, terms.point,
               describe(widen_gap(point, whole, pieces)), terms.fix);
    }
    refuse("{0}: overlap: {1} {2} and {1} {3} both cover {4} {5}; {6}", terms.field, terms.piece, holders[0],
           holders.at(1), terms.point, describe(intersection(pieces[holders[0]], pieces[holders[1]])), terms.fix);
}

} // namespace splitplan
