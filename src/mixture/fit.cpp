#include <cofacet/mixture/fit.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/quantile.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>

#include "source.hpp"

namespace cofacet {
namespace {

using detail::MixtureSource;

/// The search for the number of components ends after this many in a row fail to lower the BIC.
constexpr Index kPatience = 3;

void require_at_least(std::string_view name, double value, double least) {
  if (value >= least && std::isfinite(value)) return;
  reject("mixture: ", name, " must be finite and at least ", least, ", got ", value, ".");
}

bool selects(const MixtureOptions& options) {
  return options.algorithm == MixtureAlgorithm::dc || options.algorithm == MixtureAlgorithm::star;
}

void check_options(const MixtureOptions& options) {
  require_at_least("n_components", options.n_components.value_or(1), 1);
  require_at_least("max_components", options.max_components, 1);
  require_at_least("tol", std::min(options.tol, 1.0), 0);
  require_at_least("reg_covar", options.reg_covar, 0);
  require_at_least("max_iter", options.max_iter, 0);
  require_at_least("n_init", options.n_init, 1);
  require_at_least("hamming_tol", options.hamming_tol, 0);
  if (const auto share = options.contamination; share && !(*share > 0 && *share <= 0.5)) {
    reject("mixture: contamination must be above 0 and at most 0.5, got ", *share, ".");
  }
  if (const auto share = options.expressive_fraction) {
    if (!(*share > 0 && *share <= 1)) {
      reject("mixture: expressive_fraction must be above 0 and at most 1, got ", *share, ".");
    }
    if (options.algorithm == MixtureAlgorithm::full ||
        options.algorithm == MixtureAlgorithm::star) {
      reject(
          "mixture: expressive_fraction applies to the algorithms lazy and dc, since full "
          "revisits all rows and star half. Leave it out, or change the algorithm.");
    }
  }
}

void check_given_start(const MixtureOptions& options, Index cols) {
  const auto check = [&](std::string_view name, const std::vector<double>& values, Index each) {
    if (values.empty()) return;
    if (!options.n_components) reject("mixture: ", name, " needs a number for n_components.");
    if (each > 0 && std::ssize(values) != *options.n_components * each) {
      reject("mixture: ", name, " must have ", *options.n_components * each, " numbers, got ",
             values.size(), ".");
    }
    for (const double value : values) {
      if (!std::isfinite(value)) reject("mixture: ", name, " must be finite, got ", value, ".");
    }
  };
  const std::vector<double>& weights = options.weights_init;
  check("weights_init", weights, 1);
  check("means_init", options.means_init, cols);
  check("precisions_init", options.precisions_init, 0);
  if (weights.empty()) return;
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (std::ranges::min(weights) < 0 || std::abs(sum - 1) > 1e-6) {
    reject(
        "mixture: weights_init must be in the range [0, 1] and normalized to sum to 1, but the "
        "least is ",
        std::ranges::min(weights), " and the sum ", sum, ".");
  }
}

void check_resumed(const Mixture& mixture, const MixtureOptions& options, Index cols) {
  detail::check_mixture(mixture);
  if (mixture.n_features() != cols || mixture.has_noise() != options.noise ||
      mixture.covariance_type != options.covariance_type ||
      std::ssize(mixture.covariances) != mixture.covariance_size() ||
      mixture.n_components() != options.n_components.value_or(mixture.n_components())) {
    reject(
        "mixture: a warm start needs the columns, n_components, covariance_type and noise of the "
        "last fit. Set warm_start to false to change them.");
  }
}

struct BestStart {
  MixtureFit fit;
  std::vector<Mixture> all;  ///< If there were several, and the rows are at hand.
};

BestStart fit_components(MixtureSource& source, const MixtureOptions& options, Index components) {
  if (components > source.rows()) {
    reject("mixture: there are more components than rows: n_components = ", components,
           ", n_samples = ", source.rows(), ". Ask for fewer components.");
  }
  const double d = source.cols() + kernels::kMixturePad;
  const bool is_diagonal = Mixture{.covariance_type = options.covariance_type}.is_diagonal();
  require_memory(8.0 * components * d * (is_diagonal ? 2 : d) * (10 + get_threads()),
                 "a mixture of this size (diagonal covariances take less)");
  const bool has_one_start = options.resume || (components == 1 && !options.noise);
  const Index starts = has_one_start ? 1 : options.n_init;
  Monitor& monitor = source.monitor();
  Random seeds(options.seed + components);
  BestStart best;
  for (Index start = 0; start < starts; ++start) {
    const auto tell = [&](Index iteration, double score, bool finished, bool converged) {
      if (options.observer) options.observer({start, iteration, score, finished, converged});
    };
    monitor.begin("fitting a mixture", options.max_iter);
    tell(0, options.resume_score, false, false);
    MixtureFit fit;
    if (options.resume) {
      fit.mixture = *options.resume;
      fit.lower_bound = options.resume_score;
    } else {
      fit = detail::start_mixture(source, options, components, seeds.bits());
    }
    if (auto* rows = source.at_hand()) resize_large(fit.visits, rows->chunk().rows.rows());
    const auto iterate = selects(options) ? detail::iterate_selections : detail::iterate_passes;
    iterate(source, options, fit, [&](Index iteration, double score) {
      monitor.advance(1);
      tell(iteration, score, false, false);
    });
    tell(fit.n_iter, fit.lower_bound, true, fit.converged);
    if (starts > 1 && source.at_hand() != nullptr) best.all.push_back(fit.mixture);
    if (start == 0 || fit.lower_bound > best.fit.lower_bound) best.fit = std::move(fit);
  }
  return best;
}

BestStart choose_components(MixtureSource& source, const MixtureOptions& options) {
  const double fewest = options.covariance_type == CovarianceType::full ? source.cols() + 1 : 2;
  BestStart best;
  std::vector<MixtureTrial> trials;
  Index chosen = 0;
  const Index most = std::min(options.max_components, source.rows());
  for (Index k = 1; k <= most && k <= chosen + kPatience; ++k) {
    BestStart tried = fit_components(source, options, k);
    const Mixture& mixture = tried.fit.mixture;
    const double least = std::ranges::min(mixture.weights) * source.weight();
    trials.push_back({k, source.score(mixture), k == 1 || least >= fewest * (1 - 1e-9)});
    if (k == 1 ||
        (trials.back().admissible && trials.back().score.bic < trials[chosen - 1].score.bic)) {
      best = std::move(tried);
      chosen = k;
    }
  }
  best.fit.trials = std::move(trials);
  return best;
}

void spread_over_starts(detail::BlockSweeper& rows, std::span<const Mixture> starts,
                        MixtureFit& fit) {
  std::vector<double>& means = fit.expressiveness_mean;
  std::vector<double>& squares = fit.expressiveness_std;
  means.resize(fit.visits.size());
  squares.resize(fit.visits.size());
  double seen = 0;
  for (const Mixture& mixture : starts) {
    const RowAnswers found = evaluate_rows(rows, mixture, {.expressiveness = true});
    ++seen;
    for (std::size_t row = 0; row < means.size(); ++row) {
      const double deviation = found.expressiveness[row] - means[row];
      means[row] += deviation / seen;
      squares[row] += deviation * (found.expressiveness[row] - means[row]);
    }
  }
  for (double& value : squares) value = std::sqrt(value / seen);
}

/// The log density that the given share of the rows that have weight falls below.
double outlier_density(std::span<const double> densities, std::span<const double> weights,
                       double share) {
  std::vector<double> scores;
  for (std::size_t row = 0; row < densities.size(); ++row) {
    if (weights.empty() || weights[row] > 0) scores.push_back(-densities[row]);
  }
  return -quantile(std::move(scores), 1 - share - 1e-15);
}

MixtureFit fit_source(MixtureSource& source, const MixtureOptions& options) {
  check_given_start(options, source.cols());
  std::optional<Index> components = options.n_components;
  if (options.resume) {
    check_resumed(*options.resume, options, source.cols());
    components = options.resume->n_components();
  }
  auto [fit, starts] = components ? fit_components(source, options, *components)
                                  : choose_components(source, options);
  detail::BlockSweeper* rows = source.at_hand();
  if (rows != nullptr) {
    if (fit.rows.labels.empty())
      fit.rows = evaluate_rows(*rows, fit.mixture, detail::kFitQuestions);
    if (!starts.empty()) spread_over_starts(*rows, starts, fit);
  }
  if (options.contamination) {
    RowAnswers sampled;
    if (rows == nullptr) {
      rows = &start_sample(source, options);
      sampled = evaluate_rows(*rows, fit.mixture, {.log_densities = true});
    }
    const RowAnswers& found = source.at_hand() != nullptr ? fit.rows : sampled;
    fit.outlier_density =
        outlier_density(found.log_densities, rows->chunk().weights, *options.contamination);
  }
  return std::move(fit);
}

}  // namespace

MixtureFit fit_mixture(MatrixView rows, std::span<const double> weights,
                       const MixtureOptions& options, Monitor& monitor) {
  check_options(options);
  MixtureSource source(MixtureChunk{rows, weights}, monitor);
  return fit_source(source, options);
}

MixtureFit fit_mixture(MatrixView rows, const MixtureOptions& options) {
  Monitor unwatched;
  return fit_mixture(rows, {}, options, unwatched);
}

MixtureFit fit_mixture(const ChunkMap& chunks, const MixtureOptions& options, Monitor& monitor) {
  check_options(options);
  if (selects(options) || options.expressive_fraction) {
    reject(
        "mixture: the algorithms dc and star, and expressive_fraction, rank all rows, so they "
        "cannot fit chunks. Use lazy or full, without expressive_fraction.");
  }
  MixtureSource source(chunks, monitor);
  return fit_source(source, options);
}

}  // namespace cofacet
