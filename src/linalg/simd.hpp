#pragma once

// Kernels that are written once for any register width, and compiled for each.
#define BACKCAST_INLINE [[gnu::always_inline]] inline
#define BACKCAST_UNROLL _Pragma("GCC unroll 16")

namespace backcast {

template <int lanes>
struct Register {
  using Type [[gnu::vector_size(8 * lanes), gnu::aligned(8)]] = double;
};

template <>
struct Register<1> {
  using Type = double;
};

#ifdef __x86_64__
template <template <int> class Kernel, class... Arguments>
[[gnu::target("avx512f,avx512vl,fma")]] void run_avx512(const Arguments&... arguments) {
  Kernel<8>::run(arguments...);
}

template <template <int> class Kernel, class... Arguments>
[[gnu::target("avx2,fma")]] void run_avx2(const Arguments&... arguments) {
  Kernel<4>::run(arguments...);
}
#endif

/// Calls Kernel<lanes>::run, which must be BACKCAST_INLINE, for this processor's widest registers.
template <template <int> class Kernel, class... Arguments>
void run_vectorised(const Arguments&... arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) return run_avx512<Kernel>(arguments...);
  if (__builtin_cpu_supports("avx2")) return run_avx2<Kernel>(arguments...);
#endif
  Kernel<2>::run(arguments...);
}

}  // namespace backcast
