#include "lens/call.hpp"

namespace cofacet::nn::detail {
namespace {

template <class Real>
std::vector<MatrixView> input_views(const Call<Real>& call) {
  std::vector<MatrixView> views;
  views.reserve(call.step.inputs.size());
  for (const Index input : call.step.inputs) {
    const Slot<Real>& slot = call.slots[input];
    views.emplace_back(slot.value, slot.rows(), slot.cols());
  }
  return views;
}

}  // namespace

template <class Real>
void Customs<Real>::forward(const Call<Real>& call) {
  std::vector<double> output(call.out.size());
  call.step.primitive->forward(input_views(call), output);
  std::ranges::copy(output, call.out.value);
}

template <class Real>
void Customs<Real>::reverse(const Call<Real>& call) {
  const Slot<Real>& out = call.out;
  std::vector<std::vector<double>> gradients;
  gradients.reserve(call.step.inputs.size());
  for (const Index input : call.step.inputs) {
    gradients.emplace_back(call.slots[input].gradient != nullptr ? call.slots[input].size() : 0);
  }
  call.step.primitive->reverse(input_views(call), {out.value, out.rows(), out.cols()},
                               {out.gradient, out.rows(), out.cols()},
                               std::vector<std::span<double>>(gradients.begin(), gradients.end()));
  for (Index place = 0; place < std::ssize(gradients); ++place) {
    if (gradients[place].empty()) continue;
    Real* sums = call.in(place).sum();
    for (const double term : gradients[place]) *sums++ += static_cast<Real>(term);
  }
}

template struct Customs<float>;
template struct Customs<double>;

}  // namespace cofacet::nn::detail
