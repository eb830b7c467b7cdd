#include <cofacet/linalg/cholesky.hpp>

#include <algorithm>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/linalg/vectors.hpp>

#include "linalg/cholesky/fronts.hpp"
#include "linalg/cholesky/ordering.hpp"

namespace cofacet {

using detail::workers_for;
using kernels::kStrip;

namespace {

/// By a checksum, in one pass. A sum that cancels on one side only can break the symmetry.
bool has_symmetric_pattern(const SparseMatrix& matrix) {
  std::uint64_t balance = 0;
  for (std::uint64_t row = 0; row < matrix.rows; ++row) {
    for (const std::uint64_t col : matrix.columns_of(static_cast<Index>(row))) {
      balance += Random(row << 32 | col).bits() - Random(col << 32 | row).bits();
    }
  }
  return balance == 0;
}

}  // namespace

/// The groups of a stage substitute at the same time. Each has private copies of the rows above its
/// root, past the end of the vector, which are added up in a fixed order.
struct SparseCholesky::State {
  detail::AssemblyTree tree;
  detail::Factor factor;
  Buffer<SparseIndex> copied;  ///< The row that each private one stands for, group by group.
  std::vector<Index> copy_starts = {0};
  Buffer<double> work;

  [[nodiscard]] Index size() const { return std::ssize(tree.order); }

  void make_private_rows(Monitor& monitor) {
    const Index groups = std::ssize(tree.group_starts) - 1;
    for (Index group = 0; group < groups; ++group) {
      const auto above = factor.below(tree.group(group).back());
      copied.insert(copied.end(), above.begin(), above.end());
      copy_starts.push_back(std::ssize(copied));
    }
    if (size() + std::ssize(copied) > std::numeric_limits<SparseIndex>::max()) {
      throw OutOfMemory("a sparse factorisation has too many rows. Use an iterative solver.");
    }
    parallel_for(
        groups, workers_for(std::ssize(factor.values)), monitor, [&](Index group, int /*worker*/) {
          const auto begin = copied.begin() + copy_starts[group];
          const auto end = copied.begin() + copy_starts[group + 1];
          if (begin == end) return;
          for (const SparseIndex node : tree.group(group)) {
            for (SparseIndex& row : factor.below(node)) {
              if (row < *begin) continue;
              row = static_cast<SparseIndex>(size() +
                                             (std::lower_bound(begin, end, row) - copied.begin()));
            }
          }
        });
    tree.nodes = Buffer<detail::TreeNode>();
  }

  template <Index Lanes>
  void substitute(Monitor& monitor) {
    double* const copies = work.data() + size() * Lanes;
    const int workers = workers_for(std::ssize(factor.values) * (Lanes > 1 ? 2 : 1));
    const auto run_stage = [&](Index stage, bool backwards) {
      const Index first = tree.stage_starts[stage];
      const Index groups = tree.stage_starts[stage + 1] - first;
      parallel_for(groups, workers, monitor, [&](Index i, int /*worker*/) {
        for (Index copy = copy_starts[first + i]; copy < copy_starts[first + i + 1]; ++copy) {
          for (Index lane = 0; lane < Lanes; ++lane) {
            copies[copy * Lanes + lane] = backwards ? work[copied[copy] * Lanes + lane] : 0;
          }
        }
        const auto nodes = tree.group(first + i);
        kernels::active().dense_blocks->substitute(
            factor.nodes.data(), nodes.data(), std::ssize(nodes), backwards, Lanes, work.data());
      });
    };
    const Index stages = std::ssize(tree.stage_starts) - 1;
    for (Index stage = 0; stage < stages; ++stage) {
      run_stage(stage, false);
      const Index end = copy_starts[tree.stage_starts[stage + 1]];
      for (Index copy = copy_starts[tree.stage_starts[stage]]; copy < end; ++copy) {
        for (Index lane = 0; lane < Lanes; ++lane) {
          work[copied[copy] * Lanes + lane] += copies[copy * Lanes + lane];
        }
      }
    }
    for (Index stage = stages - 1; stage >= 0; --stage) run_stage(stage, true);
  }

  /// Solves for `count` neighbouring channels, of which b and x point at the first.
  template <Index Lanes>
  void solve(const double* b, double* x, Index count, Index channels, Monitor& monitor) {
    const Index needed = (size() + std::ssize(copied)) * Lanes;
    if (std::ssize(work) < needed) work = Buffer<double>(needed);
    for_each_index(size(), monitor, [&](Index i) {
      const double* const from = b + tree.order[i] * channels;
      double* const to = work.data() + i * Lanes;
      if (count == Lanes) {
        for (Index lane = 0; lane < Lanes; ++lane) to[lane] = from[lane];
      } else {
        for (Index lane = 0; lane < Lanes; ++lane) to[lane] = lane < count ? from[lane] : 0;
      }
    });
    substitute<Lanes>(monitor);
    for_each_index(size(), monitor, [&](Index i) {
      const double* const from = work.data() + tree.place[i] * Lanes;
      double* const to = x + i * channels;
      if (count == Lanes) {
        for (Index lane = 0; lane < Lanes; ++lane) to[lane] = from[lane];
      } else {
        for (Index lane = 0; lane < count; ++lane) to[lane] = from[lane];
      }
    });
  }
};

SparseCholesky::SparseCholesky(std::unique_ptr<State> state) : state_(std::move(state)) {}
SparseCholesky::SparseCholesky(SparseCholesky&& other) noexcept = default;
SparseCholesky& SparseCholesky::operator=(SparseCholesky&& other) noexcept = default;
SparseCholesky::~SparseCholesky() = default;

std::optional<SparseCholesky> SparseCholesky::factor(const SparseMatrix& matrix,
                                                     std::span<const double> added,
                                                     Monitor& monitor, double max_flops) {
  if (matrix.rows != matrix.cols || (!added.empty() && std::ssize(added) != matrix.rows)) {
    reject("SparseCholesky: needs a square matrix, and nothing or one number a row to add; got ",
           matrix.rows, " by ", matrix.cols, " and ", added.size(), " numbers.");
  }
  if (!has_symmetric_pattern(matrix)) {
    return factor(sum(0.5, matrix, 0.5, transpose(matrix), monitor), added, monitor, max_flops);
  }
  monitor.begin("ordering a matrix", 1);
  const detail::Pattern graph{matrix.starts, matrix.columns};
  auto order = detail::fill_reducing_order(graph, max_flops, monitor);
  if (!order) return std::nullopt;
  auto state = std::make_unique<State>();
  state->tree = detail::assembly_tree(graph, *order, monitor);
  order.reset();
  if (state->tree.flops > max_flops) return std::nullopt;
  state->factor = detail::eliminate_fronts(matrix, added, state->tree, monitor);
  state->make_private_rows(monitor);
  return SparseCholesky(std::move(state));
}

void SparseCholesky::solve(std::span<const double> b, Index channels, std::span<double> x,
                           Monitor& monitor) {
  if (std::ssize(b) != state_->size() * channels || x.size() != b.size()) {
    reject("SparseCholesky: b and x need ", state_->size(), " rows of ", channels,
           " numbers; they have ", b.size(), " and ", x.size(), " numbers.");
  }
  if (b.empty()) return;
  for (Index first = 0; first < channels; first += kStrip) {
    const Index count = std::min(kStrip, channels - first);
    if (count == 1) {
      state_->solve<1>(b.data() + first, x.data() + first, count, channels, monitor);
    } else {
      state_->solve<kStrip>(b.data() + first, x.data() + first, count, channels, monitor);
    }
  }
}

Index SparseCholesky::entries() const { return std::ssize(state_->factor.values); }

}  // namespace cofacet
