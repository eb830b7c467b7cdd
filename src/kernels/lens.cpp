#include "entries.hpp"
#include "lens_lanes.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

template <class Real, class Function>
void combine_by(const Combination<Real> job, const Function& function) {
  if (job.cols == 1) {
    for (Index row = 0; row < job.rows; ++row) {
      Real& out = job.out[row * job.out_step];
      const Real result =
          job.factor * function(job.a.data[row * job.a.row_step], job.b.data[row * job.b.row_step]);
      out = job.accumulate ? out + result : result;
    }
    return;
  }
  for_row_vectors<Real>(job.rows, job.cols, [=](Index row, Index j, auto part) {
    const Real* a = job.a.data + row * job.a.row_step;
    const Real* b = job.b.data + row * job.b.row_step;
    Real* out = job.out + row * job.out_step + j;
    using Vector = typename decltype(part)::Vector;
    const Vector result =
        job.factor * function(job.a.col_step == 0 ? *a - Vector{} : part.get(a + j),
                              job.b.col_step == 0 ? *b - Vector{} : part.get(b + j));
    part.put(out, job.accumulate ? part.get(out) + result : result);
  });
}

template <class Real>
void combine(const Combination<Real>& combination) {
  Combination<Real> job = combination;
  if (job.op == Arithmetic::first) job.b = job.a;
  if (job.cols == 1) {
    job.a.col_step = job.a.row_step == 1 ? 1 : 0;
    job.b.col_step = job.b.row_step == 1 ? 1 : 0;
  }
  if (job.out_step == job.cols && job.a.row_step == job.cols * job.a.col_step &&
      job.b.row_step == job.cols * job.b.col_step) {
    job.cols *= job.rows;
    job.rows = 1;
  }
  switch (job.op) {
    case Arithmetic::first:
      return combine_by(job, [](auto a, auto /*b*/) { return a; });
    case Arithmetic::add:
      return combine_by(job, [](auto a, auto b) { return a + b; });
    case Arithmetic::subtract:
      return combine_by(job, [](auto a, auto b) { return a - b; });
    case Arithmetic::multiply:
      return combine_by(job, [](auto a, auto b) { return a * b; });
    case Arithmetic::divide:
      return combine_by(job, [](auto a, auto b) { return a / b; });
  }
}

template <class Real>
void add_rows(const Real* x, Index rows, Index cols, Real factor, Real* out) {
  const Index block = cols > 64 ? 32 : 256;  // It stays in cache, and keeps long sums accurate.
  for (Index begin = 0; begin < rows; begin += block) {
    const Index end = least(rows, begin + block);
    for_vectors<Real>(cols, [=](Index j, auto part) {
      Lanes<Real> sums[4] = {};
      Index row = begin;
      for (; row + 4 <= end; row += 4) {
#pragma GCC unroll 4
        for (int r = 0; r < 4; ++r) sums[r] += part.get(x + (row + r) * cols + j);
      }
      for (; row < end; ++row) sums[0] += part.get(x + row * cols + j);
      part.put(out + j, part.get(out + j) + factor * ((sums[0] + sums[1]) + (sums[2] + sums[3])));
    });
  }
}

template <class Real>
void gather_rows(const Real* x, const std::int32_t* indices, Index count, Index cols, Real* out) {
  if (cols == 1) {
    for (Index i = 0; i < count; ++i) out[i] = indices[i] < 0 ? 0 : x[indices[i]];
    return;
  }
  for_row_vectors<Real>(count, cols, [=](Index i, Index j, auto part) {
    const Index from = indices[i] * cols;
    part.put(out + i * cols + j,
             from < 0 ? typename decltype(part)::Vector{} : part.get(x + from + j));
  });
}

template <class Real>
void scatter_rows(const Real* x, const std::int32_t* indices, Index count, Index cols, Real* out) {
  if (cols == 1) {
    for (Index i = 0; i < count; ++i) {
      if (indices[i] >= 0) out[indices[i]] += x[i];
    }
    return;
  }
  for_row_vectors<Real>(count, cols, [=](Index i, Index j, auto part) {
    if (indices[i] < 0) return;
    Real* const to = out + indices[i] * cols + j;
    part.put(to, part.get(to) + part.get(x + i * cols + j));
  });
}

template <class Vector>
Vector square_root(Vector x) {
#if defined(__AVX512F__)
  if constexpr (sizeof(x[0]) == 4) {
    return _mm512_maskz_sqrt_ps(0xFFFF, x);
  } else {
    return _mm512_maskz_sqrt_pd(0xFF, x);
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(x[0]) == 4) {
    return _mm256_sqrt_ps(x);
  } else {
    return _mm256_sqrt_pd(x);
  }
#else
  for (Index lane = 0; lane < sizeof(x) / sizeof(x[0]); ++lane) x[lane] = __builtin_sqrt(x[lane]);
  return x;
#endif
}

/// What decays for ever becomes 0 before it is subnormal, and slow.
template <class Vector>
Vector flushed(Vector x) {
  using Real = decltype(+x[0]);
  constexpr Real kTiny = sizeof(Real) == 4 ? 1e-30 : 1e-290;
  return larger(x, -x) < kTiny ? Vector{} : x;
}

template <class Real>
void update(const Update<Real>& settings, Index begin, Index end) {
  using Vector = Lanes<Real>;
  const Update<Real> job = settings;
  const auto each = [&](const auto& direction) {
    for_vectors<Real>(end - begin, [&](Index offset, auto part) {
      const Index i = begin + offset;
      const Vector p = part.get(job.parameters + i);
      const Vector g = job.gradient_scale * part.get(job.gradient + i) + job.decay * p;
      const auto blend = [&](Real* state, Real kept, Vector added) {
        const Vector blended = flushed(fused(spread(kept), part.get(state + i), added));
        part.put(state + i, blended);
        return blended;
      };
      part.put(job.parameters + i, flushed(p - job.rate * direction(g, blend)));
    });
  };
  switch (job.rule) {
    case StepRule::descent:
      return each([](Vector g, const auto& /*blend*/) { return g; });
    case StepRule::momentum:
      return each(
          [&](Vector g, const auto& blend) { return blend(job.velocity, job.momentum, g); });
    case StepRule::nesterov:
      return each([&](Vector g, const auto& blend) {
        return g + job.momentum * blend(job.velocity, job.momentum, g);
      });
    case StepRule::adagrad:
      return each([&](Vector g, const auto& blend) {
        return g / (square_root(blend(job.squares, 1, g * g)) + job.epsilon);
      });
    case StepRule::adam:
      return each([&](Vector g, const auto& blend) {
        const Vector mean = blend(job.velocity, job.momentum, (1 - job.momentum) * g);
        const Vector square = blend(job.squares, job.beta2, (1 - job.beta2) * g * g);
        return mean / (square_root(square) * job.root_scale + job.epsilon);
      });
  }
}

template <class Real>
constexpr LensKernels<Real> kKernels = {
    .dense_product = LensProducts<Real>::dense_product,
    .sparse_product = LensSparse<Real>::sparse_product,
    .sliced_product = LensSparse<Real>::sliced_product,
    .pattern_dots = LensSparse<Real>::pattern_dots,
    .finish = LensFinishes<Real>::finish,
    .unfinish = LensFinishes<Real>::unfinish,
    .combine = combine<Real>,
    .add_rows = add_rows<Real>,
    .gather_rows = gather_rows<Real>,
    .scatter_rows = scatter_rows<Real>,
    .slide = LensWindows<Real>::slide,
    .unslide = LensWindows<Real>::unslide,
    .update = update<Real>,
};

}  // namespace

extern constinit const LensTable kLens = {kKernels<float>, kKernels<double>};

}  // namespace cofacet::kernels::COFACET_ISA
