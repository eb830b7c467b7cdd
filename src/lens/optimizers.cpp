#include <cofacet/lens/optimizers.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>

#include <cofacet/core/errors.hpp>

#include "linalg/lens_kernels.hpp"

namespace cofacet::nn {
namespace {

void check_size(const char* name, double value) {
  if (!(value >= 0) || std::isinf(value)) {
    reject("The optimiser's ", name, " must be a finite number >= 0, got ", value, ".");
  }
}

void check_share(const char* name, double value) {
  if (!(value >= 0 && value < 1)) {
    reject("The optimiser's ", name, " must be in [0, 1), got ", value, ".");
  }
}

/// In double, where the squares of an exploding float gradient still fit.
template <class Real>
double norm_of(std::span<const Real> values) {
  constexpr std::size_t kWays = 8;
  double sums[kWays] = {};
  std::size_t i = 0;
  for (; i + kWays <= values.size(); i += kWays) {
    for (std::size_t j = 0; j < kWays; ++j) sums[j] += double{values[i + j]} * values[i + j];
  }
  for (; i < values.size(); ++i) sums[0] += double{values[i]} * values[i];
  for (std::size_t j = 1; j < kWays; ++j) sums[0] += sums[j];
  return std::sqrt(sums[0]);
}

}  // namespace

UpdateRule update_rule_named(std::string_view name) {
  constexpr std::string_view kNames[] = {"descent", "momentum", "nesterov",
                                         "adagrad", "adam",     "lbfgs"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) {
    reject("There is no optimiser '", name,
           "'. Choose descent, momentum, nesterov, adagrad, adam or lbfgs.");
  }
  return static_cast<UpdateRule>(found - kNames);
}

template <class Real>
Optimizer<Real>::Optimizer(const OptimizerOptions& options, Index size)
    : options_(options), size_(size), runs_{{size, options.decay}} {
  if (options.rule >= UpdateRule::lbfgs) {
    reject("Optimizer: L-BFGS needs values as well as gradients. Use Lbfgs or a Trainer.");
  }
  if (size < 0) reject("Optimizer: the size must be >= 0, got ", size, ".");
  set_rate(options.rate);
  check_share("momentum", options.momentum);
  check_share("beta2", options.beta2);
  check_size("decay", options.decay);
  check_size("clip", options.clip);
  const bool is_adagrad = options.rule == UpdateRule::adagrad;
  if (options.epsilon < 0) options_.epsilon = is_adagrad ? 1e-10 : 1e-8;
  check_size("epsilon", options_.epsilon);
  if (options.rule != UpdateRule::descent && !is_adagrad) velocity_.assign(size, 0);
  if (options.rule >= UpdateRule::adagrad) squares_.assign(size, 0);
}

template <class Real>
void Optimizer<Real>::set_decay(Index begin, Index end, double decay) {
  check_size("decay", decay);
  if (begin < 0 || begin > end || end > size_) {
    reject("set_decay: [", begin, ", ", end, ") is not a range of the ", size_, " parameters.");
  }
  const auto first = std::ranges::lower_bound(runs_, begin, {}, &DecayRun::end);
  const DecayRun before{begin, first->decay};
  const auto last = std::ranges::upper_bound(runs_, end, {}, &DecayRun::end);
  runs_.insert(runs_.erase(first, last), {before, {end, decay}});
}

template <class Real>
void Optimizer<Real>::set_rate(double rate) {
  check_size("rate", rate);
  options_.rate = rate;
}

template <class Real>
void Optimizer<Real>::reverse(std::span<Real> parameters, std::span<const Real> gradient,
                              Monitor& monitor) {
  if (std::ssize(parameters) != size_ || std::ssize(gradient) != size_) {
    reject("The optimiser has ", size_, " parameters, but got ", parameters.size(),
           " and a gradient of ", gradient.size(), ".");
  }
  const auto steps = static_cast<double>(++steps_);
  const double warmth =
      options_.rule == UpdateRule::adam ? 1 - std::pow(options_.momentum, steps) : 1;
  const double norm = options_.clip > 0 ? norm_of(gradient) : 0;
  kernels::Update<Real> update{
      .rule = static_cast<kernels::StepRule>(options_.rule),
      .parameters = parameters.data(),
      .gradient = gradient.data(),
      .velocity = velocity_.data(),
      .squares = squares_.data(),
      .gradient_scale = static_cast<Real>(norm > options_.clip ? options_.clip / norm : 1),
      .decay = 0,
      .rate = static_cast<Real>(options_.rate / warmth),
      .momentum = static_cast<Real>(options_.momentum),
      .beta2 = static_cast<Real>(options_.beta2),
      .epsilon = static_cast<Real>(options_.epsilon),
      .root_scale = static_cast<Real>(1 / std::sqrt(1 - std::pow(options_.beta2, steps)))};
  const auto& kernels = cofacet::detail::lens_kernels<Real>();
  Index start = 0;
  for (const DecayRun& run : runs_) {
    update.decay = static_cast<Real>(run.decay);
    const auto block = [&](Index begin, Index end) {
      kernels.update(update, start + begin, start + end);
    };
    cofacet::detail::for_blocks(run.end - start, run.end - start, monitor, block, 16);
    start = run.end;
  }
}

template class Optimizer<float>;
template class Optimizer<double>;

}  // namespace cofacet::nn
