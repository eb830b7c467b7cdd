#include "lens_lanes.hpp"

// Bias, activation and dropout are separate loops over a block of rows that stays in the first
// cache.
namespace cofacet::kernels::COFACET_ISA {
namespace {

constexpr Index kBlockBytes = 8192;

template <class Vector>
Vector magnitude(Vector x) {
  return x < 0 ? -x : x;
}

/// exp(x) where that is finite. NaN passes through.
template <class Vector>
Vector exp_or_nan(Vector x) {
  return x < 1000 ? exponential(x) : x;
}

/// A series near 0, where the quotient would lose its digits.
template <class Vector>
Vector hyperbolic_tangent(Vector x) {
  using Real = decltype(+x[0]);
  const Vector size = magnitude(x);
  const Vector e = exp_or_nan(-2 * size);
  const Vector far = (1 - e) / (1 + e);
  const Vector x2 = x * x;
  const Vector series =
      fused(fused(x2, spread(Real{-17} / 315), spread(Real{2} / 15)), x2, spread(Real{-1} / 3));
  const Real near = sizeof(Real) == 4 ? 0.15 : 0.015;
  return size < near ? fused(x * x2, series, x) : x < 0 ? -far : far;
}

/// ln(1 + x) for x in [0, 1] (Goldberg 1991, theorem 4).
template <class Vector>
Vector logarithm_above_one(Vector x) {
  const Vector sum = 1 + x;
  return sum == 1 ? x : logarithm(sum) * x / (sum - 1);
}

inline float raised(float x, float exponent) { return __builtin_powf(x, exponent); }
inline double raised(double x, double exponent) { return __builtin_pow(x, exponent); }
inline float root(float x) { return __builtin_sqrtf(x); }
inline double root(double x) { return __builtin_sqrt(x); }

template <class Vector, class Real>
Vector power(Vector x, Real exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  if (exponent == -1) return 1 / x;
  if (exponent == Real{0.5} || exponent == Real{-0.5}) {
    for (int lane = 0; lane < kLanes<Real>; ++lane) x[lane] = root(x[lane]);
    return exponent > 0 ? x : 1 / x;
  }
  for (int lane = 0; lane < kLanes<Real>; ++lane) x[lane] = raised(x[lane], exponent);
  return x;
}

template <class Real>
void activate(const Finish<Real>& finish, const Real* in, Real* out, Index count) {
  using Vector = Lanes<Real>;
  const auto each = [&](const auto& function) {
    for_vectors<Real>(count,
                      [=](Index i, auto part) { part.put(out + i, function(part.get(in + i))); });
  };
  const Real first = finish.first;
  const Real second = finish.second;
  const Vector zero{};
  const Vector infinity = spread(Real{__builtin_inff()});
  constexpr Real kLargestExponent = sizeof(Real) == 4 ? 88.7 : 709.7;
  switch (finish.activation) {
    case Activation::none:
      return each([](Vector x) { return x; });
    case Activation::affine:
      return each([=](Vector x) { return first * x + second; });
    case Activation::relu:
      return each([=](Vector x) { return x < 0 ? zero : x; });
    case Activation::leaky_relu:
      return each([=](Vector x) { return x < 0 ? first * x : x; });
    case Activation::elu:
      return each([=](Vector x) { return x < 0 ? exponential(smaller(x, zero)) - 1 : x; });
    case Activation::tanh:
      return each([](Vector x) { return hyperbolic_tangent(x); });
    case Activation::sigmoid:
      return each([=](Vector x) {
        const Vector e = exp_or_nan(-magnitude(x));
        return (x < 0 ? e : zero + 1) / (1 + e);
      });
    case Activation::softplus:
      return each([=](Vector x) {
        return (x < 0 ? zero : x) + logarithm_above_one(exponential(-magnitude(x)));
      });
    case Activation::exp:
      return each([=](Vector x) { return x > kLargestExponent ? infinity : exp_or_nan(x); });
    case Activation::soft_threshold:
      return each([=](Vector x) {
        return magnitude(x) <= first ? zero : x < 0 ? x + first : x - first;
      });
    case Activation::log:
      return each([=](Vector x) {
        const Vector undefined = spread(Real{__builtin_nanf("")});
        return x > 0 ? (x < infinity ? logarithm(x) : x) : x == 0 ? -infinity : undefined;
      });
    case Activation::abs:
      return each([](Vector x) { return magnitude(x); });
    case Activation::power:
      return each([=](Vector x) { return power(x, first); });
  }
}

template <class Real>
void scale_by_slope(const Finish<Real>& finish, const Real* at, Real* gradient, Index count) {
  using Vector = Lanes<Real>;
  const Real keep = finish.keep;  // Undoes dropout's scaling of the result.
  const auto each = [&](const auto& function) {
    for_vectors<Real>(count, [=](Index i, auto part) {
      part.put(gradient + i, function(part.get(at + i) * keep, part.get(gradient + i)));
    });
  };
  const Real first = finish.first;
  const Vector zero{};
  switch (finish.activation) {
    case Activation::none:
      return;
    case Activation::affine:
      return each([=](Vector /*y*/, Vector g) { return first * g; });
    case Activation::relu:
      return each([=, scale = 1 / keep](Vector y, Vector g) { return y > 0 ? scale * g : zero; });
    case Activation::leaky_relu:
      return each([=](Vector y, Vector g) { return y > 0 ? g : first * g; });
    case Activation::elu:
      return each([](Vector y, Vector g) { return y > 0 ? g : (y + 1) * g; });
    case Activation::tanh:
      return each([](Vector y, Vector g) { return (1 - y * y) * g; });
    case Activation::sigmoid:
      return each([](Vector y, Vector g) { return y * (1 - y) * g; });
    case Activation::softplus:
      return each([](Vector y, Vector g) {
        return (y < Real{1e-5} ? y - y * y / 2 : 1 - exponential(-y)) * g;
      });
    case Activation::exp:
      return each([](Vector y, Vector g) { return y * g; });
    case Activation::soft_threshold:
      return each([=](Vector y, Vector g) { return y == 0 ? zero : g; });
    case Activation::log:
      return each([](Vector x, Vector g) { return g / x; });
    case Activation::abs:
      return each([=](Vector x, Vector g) { return x > 0 ? g : x < 0 ? -g : zero; });
    case Activation::power:
      return each([=](Vector x, Vector g) {
        const Vector slope = first * power(x, first - 1);
        return (first < 1 ? (x == 0 ? zero : slope) : slope) * g;
      });
  }
}

/// 32-bit numbers, one for each lane of Real.
template <class Real>
using Places [[gnu::vector_size(kLanes<Real> * 4)]] = Key;

/// Two rounds of multiplying and shifting, each under half of the key.
template <class Hashes>
Hashes hash(Hashes places, std::uint64_t key) {
  Hashes mixed = places + static_cast<Key>(key);
  mixed = (mixed ^ (mixed >> 16)) * 0x21F0AAADU;
  return (mixed ^ (mixed >> 15) ^ static_cast<Key>(key >> 32)) * 0x735A2D97U;
}

/// Its own reverse. The pointers are to row 0.
template <class Real>
void drop(const Finish<Real>& finish, const Real* in, Real* out, Index begin, Index end) {
  using Vector = Lanes<Real>;
  const Real scale = 1 / finish.keep;
  const auto dropped = [=, key = finish.key, bound = finish.drop_below](Vector x, Places<Real> at) {
    if constexpr (sizeof(Real) == 4) {
      return hash(at, key) < bound ? Vector{} : x * scale;
    } else {
      return __builtin_convertvector(hash(at, key), Words) < bound ? Vector{} : x * scale;
    }
  };
  Places<Real> lanes;
  for (int lane = 0; lane < kLanes<Real>; ++lane) lanes[lane] = lane;
  const auto run = [=](Index start, Index count, Index origin) {
    for_vectors<Real>(count, [=](Index i, auto part) {
      part.put(out + start + i,
               dropped(part.get(in + start + i), lanes + static_cast<Key>(origin + i)));
    });
  };
  const Index cols = finish.cols;
  const std::int32_t* const origins = finish.origins;
  if (origins == nullptr) return run(begin * cols, (end - begin) * cols, begin * cols);
  for (; cols == 1 && begin + kLanes<Real> <= end; begin += kLanes<Real>) {
    store(out + begin, dropped(load<Vector>(in + begin), load<Places<Real>>(origins + begin)));
  }
  for (Index row = begin; row < end; ++row) run(row * cols, cols, origins[row] * cols);
}

template <class Real>
void add_bias(const Real* bias, Index rows, Index cols, const Real* in, Real* out) {
  constexpr Index kCount = kLanes<Real>;
  if (cols % kCount == 0 || cols > 2 * kCount) {
    for (Index start = 0; start < rows * cols; start += cols) {
      for_vectors<Real>(cols, [=](Index j, auto part) {
        part.put(out + start + j, part.get(in + start + j) + part.get(bias + j));
      });
    }
    return;
  }
  // Narrow rows go as one long run, along a bias that repeats.
  Real repeated[3 * kCount];
  for (Index j = 0, col = 0; j < cols + kCount; ++j, col = col + 1 == cols ? 0 : col + 1) {
    repeated[j] = bias[col];
  }
  const Index advance = kCount % cols;
  Index phase = 0;
  for_vectors<Real>(rows * cols, [&](Index i, auto part) {
    part.put(out + i, part.get(in + i) + load<Lanes<Real>>(repeated + phase));
    phase += advance;
    phase -= phase >= cols ? cols : 0;
  });
}

template <class Real>
Index block_rows(Index cols) {
  return kBlockBytes / static_cast<Index>(sizeof(Real)) / cols / 16 * 16 + (cols > 64 ? 1 : 0);
}

}  // namespace

template <class Real>
void LensFinishes<Real>::finish(const Finish<Real>& finish, const Real* in, Real* out, Index begin,
                                Index end) {
  const Index cols = finish.cols;
  if (cols == 0) return;
  for (const Index block = block_rows<Real>(cols); begin < end; begin += block) {
    const Index rows = least(block, end - begin);
    const Index start = begin * cols;
    const Real* from = in;
    if (finish.bias != nullptr) {
      add_bias(finish.bias, rows, cols, from + start, out + start);
      from = out;
    }
    if (finish.activation != Activation::none || (from != out && finish.drop_below == 0)) {
      activate(finish, from + start, out + start, rows * cols);
      from = out;
    }
    if (finish.drop_below != 0) drop(finish, from, out, begin, begin + rows);
  }
}

template <class Real>
void LensFinishes<Real>::unfinish(const Finish<Real>& finish, const Real* at, Real* gradient,
                                  Index begin, Index end) {
  const Index cols = finish.cols;
  if (cols == 0) return;
  for (const Index block = block_rows<Real>(cols); begin < end; begin += block) {
    const Index rows = least(block, end - begin);
    // After relu, the zeros of the result show what was dropped.
    if (finish.drop_below != 0 && finish.activation != Activation::relu) {
      drop(finish, gradient, gradient, begin, begin + rows);
    }
    scale_by_slope(finish, at + begin * cols, gradient + begin * cols, rows * cols);
  }
}

template struct LensFinishes<float>;
template struct LensFinishes<double>;

}  // namespace cofacet::kernels::COFACET_ISA
