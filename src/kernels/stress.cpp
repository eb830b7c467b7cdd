#include <cofacet/kernels/stress.hpp>

#include "entries.hpp"
#include "vector_math.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

template <class Vector>
Vector exact_inverse_root(Vector x) {
  for (Index lane = 0; lane < static_cast<Index>(sizeof x / sizeof x[0]); ++lane) {
    if constexpr (sizeof x[0] == sizeof(float)) {
      x[lane] = __builtin_sqrtf(x[lane]);
    } else {
      x[lane] = __builtin_sqrt(x[lane]);
    }
  }
  return 1 / x;
}

Doubles inverse_root(Doubles x) { return exact_inverse_root(x); }

Floats inverse_root(Floats x) {
#if defined(__AVX2__)
#if defined(__AVX512F__)
  const Floats rough = _mm512_maskz_rsqrt14_ps(0xFFFF, x);
#else
  const Floats rough = _mm256_rsqrt_ps(x);
#endif
  return fused(fused(x * rough, -rough, spread(1.F)), rough * 0.5F, rough);
#else
  return exact_inverse_root(x);
#endif
}

/// `Fixed` is the dimension, which keeps the point and its pull in registers, or 0 for any.
template <class Real, PairTerm Term, int Fixed>
PairSums pull_row(const PairRow<Real> row) {
  using Vector = Lanes<Real>;
  // Points that coincide then pull each other by a finite number times zero.
  constexpr auto kTiny = static_cast<Real>(sizeof(Real) == sizeof(float) ? 1e-30 : 1e-200);
  constexpr auto kSmall = static_cast<Real>(kSmallError);
  const Index dimension = Fixed != 0 ? Fixed : row.dimension;
  Vector registers[3 * Fixed + 1];
  Vector* own = Fixed != 0 ? registers : reinterpret_cast<Vector*>(row.scratch);
  Vector* pull = own + dimension;
  Vector* offset = pull + dimension;
  for (Index k = 0; k < dimension; ++k) {
    own[k] = spread(static_cast<Real>(row.own[k]));
    pull[k] = Vector{};
  }
  Vector loss{};
  Vector squares{};
  Vector degree{};
  for (Index j = 0; j < row.count; j += kLanes<Real>) {
    Vector square = spread(kTiny);
    for (Index k = 0; k < dimension; ++k) {
      offset[k] = own[k] - load<Vector>(row.others + k * row.stride + j);
      square = fused(offset[k], offset[k], square);
    }
    const auto target = [&] { return load<Vector>(row.targets + j); };
    Vector weight = row.weights != nullptr && Term != PairTerm::squares
                        ? load<Vector>(row.weights + j)
                        : (target() >= 0 ? spread(Real{1}) : Vector{});
    if constexpr (Term == PairTerm::squares) weight *= target() * target();
    Vector factor = weight;
    if constexpr (Term == PairTerm::squared || Term == PairTerm::absolute) {
      const Vector inverse = inverse_root(square);
      const Vector error = fused(square, inverse, -target());
      squares = fused(weight, square, squares);
      if constexpr (Term == PairTerm::absolute) {
        const Vector size = larger(larger(error, -error), spread(kSmall));
        weight /= size;
        loss = fused(weight * Real{0.5}, fused(error, error, size * size), loss);
        if (row.new_weights != nullptr) store(row.new_weights + j, weight);
      } else {
        loss = fused(weight * error, error, loss);
      }
      factor = weight * error * inverse;
    }
    for (Index k = 0; k < dimension; ++k) pull[k] = fused(factor, offset[k], pull[k]);
    if constexpr (Term != PairTerm::squared) degree += weight;
    if (row.their_pulls == nullptr) continue;
    Real* theirs = row.their_pulls + j;
    for (Index k = 0; k < dimension; ++k, theirs += row.stride) {
      store(theirs, fused(-factor, offset[k], load<Vector>(theirs)));
    }
    if constexpr (Term != PairTerm::squared) store(theirs, load<Vector>(theirs) + weight);
  }
  for (Index k = 0; k < dimension; ++k) row.own_pull[k] = lane_sum(pull[k]);
  row.own_pull[dimension] = lane_sum(degree);
  return {lane_sum(loss), lane_sum(squares)};
}

template <class Real, PairTerm Term>
PairSums in_any_dimension(const PairRow<Real>& row) {
  if (row.dimension == 2) return pull_row<Real, Term, 2>(row);
  return row.dimension == 3 ? pull_row<Real, Term, 3>(row) : pull_row<Real, Term, 0>(row);
}

template <class Real>
PairSums pair_row(PairTerm term, const PairRow<Real>& row) {
  if (term == PairTerm::squared) return in_any_dimension<Real, PairTerm::squared>(row);
  if (term == PairTerm::absolute) return in_any_dimension<Real, PairTerm::absolute>(row);
  if (term == PairTerm::laplacian) return in_any_dimension<Real, PairTerm::laplacian>(row);
  return pull_row<Real, PairTerm::squares, 0>(row);
}

}  // namespace

extern constinit const StressTable kStress = {.float_row = pair_row<float>,
                                              .double_row = pair_row<double>};

}  // namespace cofacet::kernels::COFACET_ISA
