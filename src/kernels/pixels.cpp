#include "entries.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

template <class Real>
void earlier(const Real* own, Index step, Index count, std::uint8_t* __restrict out) {
  const Real* other = own + step;
  if (step < 0) {
    for (Index i = 0; i < count; ++i) out[i] = other[i] <= own[i] ? 0 : 255;
  } else if (step > 0) {
    for (Index i = 0; i < count; ++i) out[i] = other[i] < own[i] ? 0 : 255;
  } else {
    for (Index i = 0; i < count; ++i) out[i] = other[i] == own[i] ? 255 : 0;
  }
}

}  // namespace

void earlier_floats(const float* values, Index step, Index count, std::uint8_t* out) {
  earlier(values, step, count, out);
}

void earlier_doubles(const double* values, Index step, Index count, std::uint8_t* out) {
  earlier(values, step, count, out);
}

}  // namespace cofacet::kernels::COFACET_ISA
