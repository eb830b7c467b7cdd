#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/mixture/chunks.hpp>

namespace cofacet {

enum class MixtureAlgorithm : std::uint8_t {
  lazy,  ///< Between full passes, revisits only the expressive rows (Neal and Hinton 1998).
  full,  ///< Traditional EM.
  dc,    ///< EM-DC (Kurban et al. 2021). Approximate.
  star,  ///< EM* (Kurban et al. 2017). Approximate.
};

enum class MixtureInit : std::uint8_t {
  kmeans,            ///< The groups of k-means.
  kmeans_plus_plus,  ///< The rows that k-means would start from, with covariance `reg_covar`.
  random,            ///< Random responsibilities.
  random_from_data,  ///< Random rows, with covariance `reg_covar`.
  random_identity,   ///< Random rows, with covariance 1, as Kurban et al. start.
};

/// How far a fit has come.
struct MixtureEvent {
  Index start;      ///< Counted from 0.
  Index iteration;  ///< 0 before the first.
  double score;
  bool finished;
  bool converged;
};

struct MixtureOptions {
  /// If not given, the number with the least BIC. The search ends after three in a row fail to
  /// lower it, or at `max_components`.
  std::optional<Index> n_components = 1;
  Index max_components = 30;
  CovarianceType covariance_type = CovarianceType::full;
  MixtureAlgorithm algorithm = MixtureAlgorithm::lazy;
  double tol = 1e-3;        ///< Stop when a pass changes the score by less.
  double reg_covar = 1e-6;  ///< Added to every variance.
  Index max_iter = 100;
  Index n_init = 1;  ///< The start with the best score is kept.
  MixtureInit init = MixtureInit::kmeans;
  /// Each of these three, unless empty, replaces that part of every start.
  std::vector<double> weights_init{};
  std::vector<double> means_init{};
  std::vector<double> precisions_init{};
  /// Go on from this mixture, whose last pass scored `resume_score`, in place of all starts.
  std::optional<Mixture> resume = std::nullopt;
  double resume_score = -std::numeric_limits<double>::infinity();
  /// The share of rows that `lazy` or `dc` revisits. By default `lazy` takes those with
  /// expressiveness above 1e-4, and `dc` a third.
  std::optional<double> expressive_fraction = std::nullopt;
  double hamming_tol = 0.01;  ///< `dc` and `star` stop when at most this share of them is new.
  bool noise = false;         ///< Add a component that is uniform on the bounding box.
  std::optional<double> contamination = std::nullopt;  ///< The share of rows to call outliers.
  std::uint64_t seed = 0;
  std::function<void(const MixtureEvent&)> observer{};
};

/// One number of components that was tried.
struct MixtureTrial {
  Index n_components;
  MixtureScore score;
  bool admissible;  ///< Whether each component has enough rows to estimate its covariance.
};

struct MixtureFit {
  Mixture mixture;
  bool converged = false;
  Index n_iter = 0;  ///< Passes over all rows; for `dc` and `star`, E-steps.
  /// The score at the last pass, which the returned mixture does not fall below.
  double lower_bound = -std::numeric_limits<double>::infinity();
  std::vector<double> lower_bounds;  ///< At each pass over all rows.
  std::vector<double> step_bounds;   ///< The same, with the lazy steps' bounds between them.
  bool has_empty_component = false;  ///< One was left without rows, and has weight 1e-15.
  bool was_repaired = false;         ///< A covariance needed a larger diagonal to be factored.
  std::vector<MixtureTrial> trials;  ///< If the number of components was chosen.
  /// With `contamination`: outliers have a log density below this.
  double outlier_density = -std::numeric_limits<double>::infinity();

  // Not filled by a fit to chunks:
  RowAnswers rows;                   ///< Labels, log densities and expressiveness.
  std::vector<std::int32_t> visits;  ///< Each row's E-steps in the start that was kept.
  /// The mean and standard deviation of expressiveness over the starts, if there were several.
  std::vector<double> expressiveness_mean;
  std::vector<double> expressiveness_std;
};

/// Fits a mixture to `rows` of shape (n, d), in which NaN is missing. `weights` is empty or has a
/// finite number >= 0 for each row. A pass takes O(n k d^2) time. Memory is O(n + k d^2) and a
/// sample of rows; `dc` and `star` need O(n k).
/// @throws std::invalid_argument on a bad option, an infinity, a column without values, more
/// components than rows, or a covariance that is not positive; OutOfMemory; Cancelled.
[[nodiscard]] MixtureFit fit_mixture(MatrixView rows, std::span<const double> weights,
                                     const MixtureOptions& options, Monitor& monitor);
[[nodiscard]] MixtureFit fit_mixture(MatrixView rows, const MixtureOptions& options = {});

/// The same fit, up to rounding, of rows that are held elsewhere. Also throws for `dc`, `star` and
/// `expressive_fraction`, which rank all rows.
[[nodiscard]] MixtureFit fit_mixture(const ChunkMap& chunks, const MixtureOptions& options,
                                     Monitor& monitor);

}  // namespace cofacet
