// Reconstructed from SASS by cubinscope. Each kernel keeps its symbol and its parameters.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>
#include <stdio.h>

#define HELPER static __device__ __forceinline__
#define FULL_MASK 0xffffffffu
#pragma nv_diag_suppress 175, 177, 186, 550

extern __shared__ __align__(16) uint8_t dynamic_shared[];

HELPER void __assertfail(uint8_t* test, uint8_t* file, unsigned line, uint8_t* function, uint64_t) {
    printf("%s:%u: %s: Assertion `%s` failed.\n", file, line, function, test);
    __trap();
}

template <class To, class From> HELPER To bit_cast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
HELPER unsigned high(uint64_t x) { return x >> 32; }
HELPER uint64_t join64(unsigned low, unsigned high) { return (uint64_t)high << 32 | low; }
HELPER unsigned join32(uint16_t low, uint16_t high) { return (unsigned)high << 16 | low; }
HELPER uint16_t join16(uint8_t low, uint8_t high) { return high << 8 | low; }
template <class T> HELPER bool carry(T a, T b, T c) { return T(a + b) < a || T(a + b + c) < c; }
template <class T> HELPER bool is_unordered(T a, T b) { return !(a <= b) && !(a >= b); }
template <class T> HELPER bool is_less_or_greater(T a, T b) { return a < b || a > b; }

// Without this, nvcc may not know the space of an atomic, and adds code for the others.
template <class T> HELPER T* global(T* p) { return (T*)__cvta_global_to_generic((size_t)p); }

template <class T> HELPER T first_sync(unsigned mask, T x) {
    return __shfl_sync(mask, x, __ffs(mask & __activemask()) - 1);
}

// A subnormal number becomes a zero of its sign.
HELPER float flush(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }
HELPER half flush(half x) {
    uint16_t bits = bit_cast<uint16_t>(x);
    return bit_cast<half>(uint16_t(bits & 0x7c00 ? bits : bits & 0x8000));
}

// What FCHK tests: whether a / b is beyond the short sequence.
HELPER bool needs_slow_division(float x, float y) {
    int a = (__float_as_int(x) >> 23 & 255) - 127, b = (__float_as_int(y) >> 23 & 255) - 127;
    return a < -102 || a > 127 || b < -125 || b > 124 || a - b < -124 || a - b > 126;
}

// erff, to the last bit as CUDA 12.8 compiles it.
HELPER float earlier_erff(float x) {
    bool far = fabsf(x) >= 1.00296f;
    float t = far ? fabsf(x) : __fmul_rn(x, x), factor = far ? -fabsf(x) : x;
    float sum = far ? 0.000112198715f : 8.4834945e-5f, missing;
    sum = __fmaf_rn(t, sum, far ? -0.0013275252f : -0.00082130916f);
    sum = __fmaf_rn(t, sum, far ? 0.008396535f : 0.005213489f);
    sum = __fmaf_rn(t, sum, far ? -0.040246584f : -0.026868774f);
    sum = __fmaf_rn(t, sum, far ? 0.15950431f : 0.11284005f);
    sum = __fmaf_rn(t, sum, far ? 0.9129177f : -0.37612665f);
    sum = __fmaf_rn(t, sum, far ? 0.62906003f : 0.12837915f);
    sum = __fmaf_rn(sum, factor, factor);
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(missing) : "f"(sum));
    return far ? __int_as_float(__float_as_int(1 - missing) | __float_as_int(x) & 1 << 31) : sum;
}

// Accesses that stay in the order of the SASS, on which the lanes of a warp may rely.
template <int bytes> struct Unit { typedef uint64_t type; };
template <> struct Unit<4> { typedef unsigned type; };
template <> struct Unit<2> { typedef uint16_t type; };
template <> struct Unit<1> { typedef uint8_t type; };
template <class T> HELPER T load_ordered(const T* from) {
    typedef typename Unit<sizeof(T)>::type U;
    struct { U units[sizeof(T) / sizeof(U)]; } all;
    for (int i = 0; i < sizeof(T) / sizeof(U); i++) all.units[i] = ((const volatile U*)from)[i];
    return bit_cast<T>(all);
}
template <class T> HELPER void store_ordered(T* to, T value) {
    typedef typename Unit<sizeof(T)>::type U;
    U units[sizeof(T) / sizeof(U)];
    memcpy(units, &value, sizeof value);
    for (int i = 0; i < sizeof(T) / sizeof(U); i++) ((volatile U*)to)[i] = units[i];
}
