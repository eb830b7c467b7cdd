#include "density.hpp"

#include <algorithm>
#include <cmath>

namespace cofacet::detail {
namespace {

double whitener_log_determinant(const Mixture& mixture, Index j) {
  const Index d = mixture.n_features();
  const double* values = mixture.whiteners.data();
  if (mixture.covariance_type == CovarianceType::spherical) return d * std::log(values[j]);
  const Index step = mixture.is_diagonal() ? 1 : d + 1;
  if (mixture.covariance_type != CovarianceType::tied) values += j * d * (step == 1 ? 1 : d);
  double sum = 0;
  for (Index col = 0; col < d; ++col) sum += std::log(values[col * step]);
  return sum;
}

}  // namespace

MixtureDensity::MixtureDensity(const Mixture& mixture)
    : mixture_(&mixture), means_(mixture.means), type_(mixture.covariance_type) {
  const Index d = cols();
  for (Index j = 0; j < gaussians(); ++j) {
    peaks_.push_back(std::log(mixture.weights[j]) + whitener_log_determinant(mixture, j) -
                     kLogTwoPi * d / 2);
  }
  if (mixture.has_noise()) {
    peaks_.push_back(std::log(mixture.noise_weight));
    for (const double width : mixture.noise_widths) peaks_.back() -= std::log(width);
  }
  if (type_ != CovarianceType::tied) return;
  whitened_means_ = Matrix(gaussians(), d);
  for (Index j = 0; j < gaussians(); ++j) {
    for (Index a = 0; a < d; ++a) {
      for (Index b = 0; b <= a; ++b) {
        whitened_means_(j, a) += mixture.whiteners[a * d + b] * (means_(j, b) - means_(0, b));
      }
    }
  }
}

MixtureDensity::MixtureDensity(const Matrix& centres, std::span<const double> fill)
    : means_(centres), type_(CovarianceType::spherical), fill_(fill), peaks_(centres.rows()) {}

void MixtureDensity::evaluate(Index j, kernels::RowPanels x, double* scratch, double* out) const {
  const auto& table = mixture_kernels();
  const double* mean = means_.row(j).data();
  if (mixture_ == nullptr) return table.diagonal_density(x, mean, nullptr, 1, 0, out);
  const double* whiteners = mixture_->whiteners.data();
  switch (type_) {
    case CovarianceType::full:
      return table.full_density(x, mean, whiteners + j * cols() * cols(), peaks_[j], scratch, out);
    case CovarianceType::tied:
      return table.full_density(x, mean, whiteners, peaks_[j], scratch, out);
    case CovarianceType::diag:
      return table.diagonal_density(x, mean, whiteners + j * cols(), 1, peaks_[j], out);
    case CovarianceType::spherical:
      return table.diagonal_density(x, mean, nullptr, whiteners[j] * whiteners[j], peaks_[j], out);
  }
}

void MixtureDensity::evaluate_all(kernels::RowPanels x, double* scratch, double* out) const {
  const auto& table = mixture_kernels();
  const bool is_tied = type_ == CovarianceType::tied;
  if (is_tied) table.whiten(x, means_.row(0).data(), mixture_->whiteners.data(), scratch);
  for (Index j = 0; j < gaussians(); ++j, out += kernels::kMixtureBlock) {
    if (is_tied) {
      table.diagonal_density(x, whitened_means_.row(j).data(), nullptr, 1, peaks_[j], out);
    } else {
      evaluate(j, x, scratch, out);
    }
  }
}

const double* MixtureDensity::precision(Index j) const {
  const Index d = cols();
  std::call_once(inverted_, [&] {
    precisions_ = mixture_->precisions();
    if (type_ != CovarianceType::spherical) return;
    std::vector<double> repeated;
    for (const double value : precisions_) repeated.insert(repeated.end(), d, value);
    precisions_ = std::move(repeated);
  });
  if (type_ == CovarianceType::tied) return precisions_.data();
  return &precisions_[j * d * (type_ == CovarianceType::full ? d : 1)];
}

void MixtureDensity::interleave() const {
  constexpr Index kLanes = kernels::kMixturePad;
  const Index d = cols();
  const Index groups = ceil_div(gaussians(), kLanes);
  const Index size = mixture_->is_diagonal() ? 2 * d : d * d;
  const Index tables = type_ == CovarianceType::tied ? 1 : groups;
  mean_lanes_.resize(groups * d * kLanes);
  precision_lanes_.resize(tables * size * kLanes);
  for (Index slot = 0; slot < groups * kLanes; ++slot) {
    const Index j = std::min(slot, gaussians() - 1);
    double* means = &mean_lanes_[slot / kLanes * d * kLanes + slot % kLanes];
    for (Index col = 0; col < d; ++col) means[col * kLanes] = means_(j, col);
    if (slot >= tables * kLanes) continue;
    const double* from = precision(j);
    double* to = &precision_lanes_[slot / kLanes * size * kLanes + slot % kLanes];
    for (Index i = 0; i < size; ++i) {
      to[i * kLanes] = mixture_->is_diagonal() && i >= d ? -std::log(from[i - d]) / 2 : from[i];
    }
  }
}

kernels::ComponentLanes MixtureDensity::lanes(Index first) const {
  std::call_once(interleaved_, [&] { interleave(); });
  const Index d = cols();
  const Index size = mixture_->is_diagonal() ? 2 * d : d * d;
  return {&mean_lanes_[first * d],
          &precision_lanes_[type_ == CovarianceType::tied ? 0 : first * size], d,
          std::min(kernels::kMixturePad, gaussians() - first)};
}

}  // namespace cofacet::detail
