#pragma once

// Run-time compilers have no standard library, so the integers and traits that kernels need are defined here.

#if defined(__HIP__)
#define SPLITPLAN_FN __attribute__((device, always_inline)) inline
#elif defined(__CUDACC__)
#define SPLITPLAN_FN __device__ __forceinline__
#else
#define SPLITPLAN_FN inline
#endif

#if defined(__HIP__) || defined(__CUDACC__)
#define SPLITPLAN_PRAGMA(text) _Pragma(#text)
#define SPLITPLAN_UNROLL SPLITPLAN_PRAGMA(unroll)
#define SPLITPLAN_UNROLL_BY(count) SPLITPLAN_PRAGMA(unroll count)
#else
#define SPLITPLAN_UNROLL
#define SPLITPLAN_UNROLL_BY(count)
#endif

namespace splitplan::kernels {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128_t;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using u128 = __uint128_t;
using f32 = float;
using f64 = double;

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class T, class... Choices>
inline constexpr bool is_one_of = (is_same<T, Choices> || ...);

template <class T>
inline constexpr bool is_signed_integer = is_one_of<T, i8, i16, i32, i64, i128>;
template <class T>
inline constexpr bool is_integer = is_signed_integer<T> || is_one_of<T, u8, u16, u32, u64, u128>;

template <bool Condition, class Then, class Else>
struct Choose {
    using Type = Then;
};
template <class Then, class Else>
struct Choose<false, Then, Else> {
    using Type = Else;
};
template <bool Condition, class Then, class Else>
using Conditional = typename Choose<Condition, Then, Else>::Type;

template <class Index>
using Signed = Conditional<sizeof(Index) == 4, i32, i64>;

/// `Count` 32-bit registers, aligned so that they move in the widest access that divides them.
template <int Count>
struct alignas(Count % 4 == 0 ? 16 : (Count % 2 == 0 ? 8 : 4)) Words {
    u32 at[Count];
};

template <int Count>
struct alignas(4 * Count) Floats {
    f32 at[Count];
};

template <class T>
inline constexpr int word_count = static_cast<int>((sizeof(T) + 3) / 4);

struct Index3 {
    u32 x, y, z;
};

} // namespace splitplan::kernels
