#pragma once

// Elements as they arrive from memory: up to 16 bytes at once, at any alignment.

#include "kernels/platform/platform.hpp"

namespace splitplan::kernels {

/// `Width` elements packed in registers. Indices must be compile-time constants once loops are unrolled.
template <class T, int Width>
struct Vector {
    static constexpr int bytes = Width * sizeof(T);
    Words<(bytes + 3) / 4> words;

    SPLITPLAN_FN T operator[](int index) const {
        if constexpr (sizeof(T) < 4) {
            const u32 offset = index * sizeof(T);
            return reinterpret_bits<T>(static_cast<Bits>(words.at[offset / 4] >> (offset % 4 * 8)));
        } else {
            T element;
            copy_bytes(&element, &words.at[index * word_count<T>], sizeof(T));
            return element;
        }
    }

    /// The element must still be zero.
    SPLITPLAN_FN void set(int index, T element) {
        if constexpr (sizeof(T) < 4) {
            const u32 offset = index * sizeof(T);
            words.at[offset / 4] |= u32{reinterpret_bits<Bits>(element)} << (offset % 4 * 8);
        } else {
            copy_bytes(&words.at[index * word_count<T>], &element, sizeof(T));
        }
    }

    static SPLITPLAN_FN Vector filled(T element) {
        Vector vector{};
        SPLITPLAN_UNROLL
        for (int index = 0; index < Width; ++index) {
            vector.set(index, element);
        }
        return vector;
    }

    /// Reads from an address aligned to the whole vector.
    static SPLITPLAN_FN Vector at(const T* address) {
        if constexpr (bytes < 4) {
            return {{{*reinterpret_cast<const Conditional<bytes == 1, u8, u16>*>(address)}}};
        } else if constexpr (Width == 1) {
            const T element = *address; // Copied straight from memory, it would be read by the byte.
            return reinterpret_bits<Vector>(element);
        } else {
            return *reinterpret_cast<const Vector*>(address);
        }
    }

private:
    using Bits = Conditional<sizeof(T) == 1, u8, u16>;
};

template <class T>
inline constexpr int vector_width = sizeof(T) < 16 ? static_cast<int>(16 / sizeof(T)) : 1;

template <class T>
using FullVector = Vector<T, vector_width<T>>;

/// How many elements `address` lies past a 16-byte boundary.
template <class T>
SPLITPLAN_FN u32 misalignment(const T* address) {
    return static_cast<u32>(reinterpret_cast<u64>(address) % 16 / sizeof(T));
}

/// Whether an address is a multiple of 16, in which case alone subtracting one borrows. NVIDIA's assembler lays out the
/// nonzero side of a test first, whatever it is told to expect, and a jump misses the instruction cache.
SPLITPLAN_FN bool is_aligned(u64 address) { return __builtin_expect(((address % 16 - 1) & 16) != 0, 1); }

/// 16 bytes on their way from memory. Loading and `vector()` are apart so that many loads can be in flight.
///
/// Without `Aligned` it reads the aligned words that hold them: up to three bytes before `address`, which share its
/// word and so its allocation, and up to `overread` elements after the vector, which the caller must allow for.
template <class T, bool Aligned, bool Reused = false>
class PendingVector {
    static constexpr bool shifted = !Aligned && sizeof(T) < 4;

public:
    static constexpr u32 overread = shifted ? 4 / sizeof(T) : 0;

    /// Holds `filler` in every element if `live` is false, so that the arithmetic on a batch needs no branch.
    SPLITPLAN_FN void load_if(bool live, const T* address, T filler) {
        const FullVector<T> fill = FullVector<T>::filled(filler);
        shift_ = 0;
        SPLITPLAN_UNROLL
        for (int word = 0; word < count; ++word) {
            words_.at[word] = fill.words.at[word % 4];
        }
        if (live) {
            load(address);
        }
    }

    SPLITPLAN_FN void load(const T* address) {
        if constexpr (Aligned) {
            words_ = Reused ? load_vector(address) : load_once(address);
        } else {
            const u32 excess = shifted ? static_cast<u32>(reinterpret_cast<u64>(address) % 4) : 0;
            shift_ = 8 * excess;
            SPLITPLAN_UNROLL
            for (int word = 0; word < count; ++word) {
                words_.at[word] = load_word(reinterpret_cast<const u8*>(address) - excess + 4 * word);
            }
        }
    }

    [[nodiscard]] SPLITPLAN_FN FullVector<T> vector() const {
        FullVector<T> result;
        SPLITPLAN_UNROLL
        for (int word = 0; word < 4; ++word) {
            if constexpr (shifted) {
                result.words.at[word] = funnel_shift_right(words_.at[word], words_.at[word + 1], shift_);
            } else {
                result.words.at[word] = words_.at[word];
            }
        }
        return result;
    }

private:
    static constexpr int count = shifted ? 5 : 4;

    Words<count> words_;
    u32 shift_;
};

/// A kernel takes the registers of its hungriest path, so one that expects aligned vectors skimps on the others.
template <class Config>
inline constexpr int unaligned_unroll = Config::aligned ? (Config::unroll + 1) / 2 : Config::unroll;

/// One element, loaded through the same two steps.
template <class T>
class PendingElement {
public:
    static constexpr u32 overread = 0;

    SPLITPLAN_FN void load_if(bool live, const T* address, T filler) {
        element_ = live ? Vector<T, 1>::at(address) : Vector<T, 1>::filled(filler);
    }

    SPLITPLAN_FN void load(const T* address) { element_ = Vector<T, 1>::at(address); }
    [[nodiscard]] SPLITPLAN_FN Vector<T, 1> vector() const { return element_; }

private:
    Vector<T, 1> element_;
};

} // namespace splitplan::kernels
