// What nvcc gives every file unasked, and Clang does not. The Clang engine includes this first.
// All of it is templates, so that any function of the same name, Clang's or the user's, is preferred.
// Its names are reserved ones, since the user's -D options come before it.
#pragma once

#include <math.h>
#include <time.h>

namespace __cukit {

template <bool _Holds, typename _Tp>
struct __only_if {};
template <typename _Tp>
struct __only_if<true, _Tp> {
  using __type = _Tp;
};

template <typename _Ap, typename _Bp, typename _Sum = decltype(_Ap() + _Bp())>
using __common_number =
    typename __only_if<__is_arithmetic(_Sum) && !__is_class(_Ap) && !__is_class(_Bp), _Sum>::__type;

// A value that one store instruction can write.
template <typename _Tp>
using __storable =
    typename __only_if<__is_trivially_copyable(_Tp) && alignof(_Tp) == sizeof(_Tp) && sizeof(_Tp) <= 16,
                       _Tp>::__type;

}  // namespace __cukit

// As with fmin and fmax, a NaN loses.
template <typename _Ap, typename _Bp, typename _Tp = __cukit::__common_number<_Ap, _Bp>>
__host__ __device__ inline _Tp min(_Ap __a, _Bp __b) {
  return _Tp(__b) < _Tp(__a) || _Tp(__a) != _Tp(__a) ? _Tp(__b) : _Tp(__a);
}
template <typename _Ap, typename _Bp, typename _Tp = __cukit::__common_number<_Ap, _Bp>>
__host__ __device__ inline _Tp max(_Ap __a, _Bp __b) {
  return _Tp(__b) > _Tp(__a) || _Tp(__a) != _Tp(__a) ? _Tp(__b) : _Tp(__a);
}

// Stores with a cache hint.
#define __CUKIT_STORE(hint)                                                                           \
  template <typename _Tp>                                                                             \
  __device__ __forceinline__ void __st##hint(_Tp* __place, __cukit::__storable<_Tp> __value) {        \
    unsigned long long __bits[2] = {};                                                                \
    __builtin_memcpy(__bits, &__value, sizeof __value);                                               \
    if (sizeof __value == 1)                                                                          \
      asm("st.global." #hint ".u8 [%0], %1;" ::"l"(__place), "r"(unsigned(__bits[0])) : "memory");    \
    if (sizeof __value == 2)                                                                          \
      asm("st.global." #hint ".u16 [%0], %1;" ::"l"(__place), "r"(unsigned(__bits[0])) : "memory");   \
    if (sizeof __value == 4)                                                                          \
      asm("st.global." #hint ".u32 [%0], %1;" ::"l"(__place), "r"(unsigned(__bits[0])) : "memory");   \
    if (sizeof __value == 8)                                                                          \
      asm("st.global." #hint ".u64 [%0], %1;" ::"l"(__place), "l"(__bits[0]) : "memory");             \
    if (sizeof __value == 16)                                                                         \
      asm("st.global." #hint ".v2.u64 [%0], {%1, %2};" ::"l"(__place), "l"(__bits[0]), "l"(__bits[1]) \
          : "memory");                                                                                \
  }
__CUKIT_STORE(cg)
__CUKIT_STORE(cs)
__CUKIT_STORE(wb)
__CUKIT_STORE(wt)
#undef __CUKIT_STORE
