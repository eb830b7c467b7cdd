#include <cmath>

#include <cofacet/core/errors.hpp>

#include "lens/call.hpp"

// `forward` leaves in the notes one over the total weight, and then the weighted derivatives.
namespace cofacet::nn::detail {
namespace {

using kernels::Activation;
using kernels::Arithmetic;

template <class Real>
const Slot<Real>* weights_of(const Call<Real>& call) {
  return call.step.inputs.size() == 3 ? &call.in(2) : nullptr;
}

/// What has weight 0 becomes 0, even if it was NaN.
template <class Real>
void weigh(const Slot<Real>* weights, const ValueShape& shape, Real* values) {
  if (weights == nullptr) return;
  const Index repeats = weights->cols() == 1 ? shape.cols : 1;
  const Real* w = weights->value;
  const Index count = weights->size();
  if (repeats == 1) {
    for (Index i = 0; i < count; ++i) values[i] = w[i] == 0 ? 0 : w[i] * values[i];
    return;
  }
  for (Index i = 0; i < count; ++i, values += repeats) {
    for (Index j = 0; j < repeats; ++j) values[j] = w[i] == 0 ? 0 : w[i] * values[j];
  }
}

template <class Real>
void conclude(const Call<Real>& call, double sum, double weight) {
  const double share = weight == 0 ? 0 : 1 / weight;
  call.out.notes[0] = static_cast<Real>(share);
  *call.out.value = static_cast<Real>(sum * share);
}

/// Outside [0, 1] the loss has no minimum. Masked and learnt targets may lie anywhere.
template <class Real>
void check_probabilities(const Call<Real>& call) {
  const Slot<Real>& y = call.in(1);
  if (call.steps[call.step.inputs[1]].learned || y.gradient != nullptr) return;
  const Slot<Real>* weights = weights_of(call);
  if (weights != nullptr && (weights->rows() != y.rows() || weights->cols() > y.cols())) return;
  for (Index i = 0; i < y.size(); ++i) {
    if (!(y.value[i] < 0 || y.value[i] > 1)) continue;
    if (weights == nullptr || weights->value[weights->cols() == 1 ? i / y.cols() : i] != 0) {
      reject("the targets must be from 0 to 1, got ", y.value[i],
             ". Write two classes as 0 and 1.");
    }
  }
}

template <class Real>
void compare_forward(const Call<Real>& call) {
  using Map = Entrywise<Real>;
  const ValueShape& shape = *call.in(0).shape;
  const Index size = value_count(shape);
  const auto z = repeated(call.in(0).value, shape);
  const auto y = repeated(call.in(1).value, *call.in(1).shape);
  Real* slopes = room(call.out.notes, size + 1) + 1;
  Real* terms = room(call.work.first, size);
  const auto slope = repeated(slopes, shape);
  if (call.step.op == Op::mse) {
    Map::combine(call, shape, Arithmetic::subtract, z, y, slopes, false, 2);
    Map::combine(call, shape, Arithmetic::multiply, slope, slope, terms, false, 0.25);
  } else if (call.step.op == Op::mae) {
    Map::combine(call, shape, Arithmetic::subtract, z, y, slopes);
    Map::activate(call, Activation::abs, slopes, terms, size);
    for (Index i = 0; i < size; ++i)
      slopes[i] = static_cast<Real>((slopes[i] > 0) - (slopes[i] < 0));
  } else {
    check_probabilities(call);
    Map::activate(call, Activation::softplus, z.data, terms, size);
    Map::combine(call, shape, Arithmetic::multiply, z, y, terms, true, -1);
    Map::activate(call, Activation::sigmoid, z.data, slopes, size);
    Map::combine(call, shape, Arithmetic::subtract, slope, y, slopes);
  }
  const Slot<Real>* weights = weights_of(call);
  weigh(weights, shape, terms);
  weigh(weights, shape, slopes);
  auto weight = static_cast<double>(size);
  if (weights != nullptr) {
    weight = Map::total(weights->value, weights->size()) *
             static_cast<double>(weights->cols() == 1 ? shape.cols : 1);
  }
  conclude(call, Map::total(terms, size), weight);
}

template <class Real>
void compare_reverse(const Call<Real>& call, Real factor) {
  const ValueShape& shape = *call.in(0).shape;
  Real* slopes = call.out.notes.data() + 1;
  Entrywise<Real>::pass_back(call, shape, slopes, factor, call.in(0));
  if (call.in(1).gradient == nullptr) return;
  if (call.step.op == Op::binary_cross_entropy) {
    slopes = room(call.work.first, value_count(shape));
    std::copy_n(call.in(0).value, value_count(shape), slopes);
    weigh(weights_of(call), shape, slopes);
  }
  Entrywise<Real>::pass_back(call, shape, slopes, -factor, call.in(1));
}

/// Works on the labelled rows alone, which it lists in its own integers.
template <class Real>
void cross_entropy_forward(const Call<Real>& call) {
  const Slot<Real>& z = call.in(0);
  const Index cols = z.cols();
  const SparseIndex* labels = call.in(1).integers;
  const Slot<Real>* weights = weights_of(call);
  SparseIndex* listed = room(call.out.own_integers, z.rows() + 1) + 1;
  SparseIndex count = 0;
  for (SparseIndex row = 0, rows = static_cast<SparseIndex>(z.rows()); row < rows; ++row) {
    listed[count] = row;
    count += labels[row] >= 0 && (weights == nullptr || weights->value[row] != 0) ? 1 : 0;
  }
  double weight = weights == nullptr ? count : 0;
  for (const SparseIndex row : std::span(listed, count)) {
    if (labels[row] >= cols) {
      reject("there is a label ", labels[row], ", but only ", cols,
             " columns. Give the last layer one output for each class.");
    }
    if (weights != nullptr) weight += weights->value[row];
  }
  listed[-1] = count;
  Real* const slopes = room(call.out.notes, z.size() + 1) + 1;
  Real* const terms = room(call.work.first, 2 * z.rows());
  Real* const sums = terms + z.rows();
  for_blocks(count, 4 * cols * count, call.monitor, [&](Index begin, Index end) {
    kernels::Finish<Real> job{};
    job.cols = 1;
    for (Index i = begin; i < end; ++i) {
      const Real* scores = z.value + listed[i] * cols;
      Real top = scores[0];
      for (Index j = 1; j < cols; ++j) top = std::max(top, scores[j]);
      for (Index j = 0; j < cols; ++j) slopes[i * cols + j] = scores[j] - top;
      terms[i] = top - scores[labels[listed[i]]];
    }
    job.activation = Activation::exp;
    call.kernels.finish(job, slopes, slopes, begin * cols, end * cols);
    for (Index i = begin; i < end; ++i) {
      Real* shares = slopes + i * cols;
      Real sum = 0;
      for (Index j = 0; j < cols; ++j) sum += shares[j];
      const Real w = weights != nullptr ? weights->value[listed[i]] : 1;
      for (Index j = 0; j < cols; ++j) shares[j] *= w / sum;
      shares[labels[listed[i]]] -= w;
      sums[i] = sum;
    }
    job.activation = Activation::log;
    call.kernels.finish(job, sums, sums, begin, end);
    for (Index i = begin; i < end; ++i) {
      terms[i] = (terms[i] + sums[i]) * (weights != nullptr ? weights->value[listed[i]] : 1);
    }
  });
  conclude(call, Entrywise<Real>::total(terms, count), weight);
}

template <class Real>
void cross_entropy_reverse(const Call<Real>& call, Real factor) {
  Slot<Real>& z = call.in(0);
  const Index count = call.out.own_integers[0];
  const SparseIndex* listed = call.out.own_integers.data() + 1;
  const Real* slopes = call.out.notes.data() + 1;
  if (count == z.rows()) return Entrywise<Real>::pass_back(call, *z.shape, slopes, factor, z);
  const Index cols = z.cols();
  Real* sums = z.sum();
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < cols; ++j) sums[listed[i] * cols + j] += factor * slopes[i * cols + j];
  }
}

}  // namespace

template <class Real>
void Losses<Real>::forward(const Call<Real>& call) {
  call.step.op == Op::cross_entropy ? cross_entropy_forward(call) : compare_forward(call);
}

template <class Real>
void Losses<Real>::reverse(const Call<Real>& call) {
  const Real factor = *call.out.gradient * call.out.notes[0];
  call.step.op == Op::cross_entropy ? cross_entropy_reverse(call, factor)
                                    : compare_reverse(call, factor);
}

template struct Losses<float>;
template struct Losses<double>;

}  // namespace cofacet::nn::detail
