#pragma once

#include <vector>

#include <cofacet/homology/rips_representatives.hpp>
#include <cofacet/metric/duplicates.hpp>

#include "homology/components.hpp"
#include "homology/rips/representatives.hpp"
#include "homology/rips/sweep.hpp"

namespace cofacet::detail {

/// @throws std::invalid_argument, naming the option.
void check_options(Index max_dim, double threshold, Index field);

/// A solved Rips problem, which answers in the caller's row numbers.
class RipsEngine {
 public:
  RipsEngine(RipsProblem problem, Monitor& monitor, Route route = Route::automatic);

  [[nodiscard]] std::vector<Diagram> diagrams(Monitor& monitor) const;
  /// The bars alone, by degree.
  [[nodiscard]] std::vector<std::vector<Bar>> bars() const;
  [[nodiscard]] Chain cycle(int degree, Index bar, Monitor& monitor) const;
  [[nodiscard]] Chain cocycle(int degree, Index bar, Monitor& monitor) const;

 private:
  struct ClassBar {
    Bar bar;
    ClassId id;
  };

  [[nodiscard]] std::vector<WeightedEdge> forest(Monitor& monitor) const;
  [[nodiscard]] std::vector<ClassBar> sorted_bars(const ClassHistory& history,
                                                  Monitor& monitor) const;
  [[nodiscard]] Diagram diagram(int degree) const;
  [[nodiscard]] double end_of_filtration() const;
  void check_bar(int degree, Index bar) const;
  [[nodiscard]] ClassView view(int degree, Index bar) const;
  [[nodiscard]] Index row(Vertex vertex) const;
  [[nodiscard]] Chain in_rows(const VertexChain& chain) const;
  [[nodiscard]] Chain on_all_copies(const Chain& cocycle, int degree, Monitor& monitor) const;
  [[nodiscard]] Chain for_caller(Chain chain, int degree, Monitor& monitor) const;
  void rename_for_caller(std::span<Index> rows) const;

  RipsProblem problem_;
  PrimeField field_;
  Duplicates duplicates_;  // Empty if there are none. Otherwise the sweep sees each point once.
  Swept swept_;
  Components components_;
  std::vector<std::vector<ClassBar>> bars_;  // By degree; degree 0 is in `components_`.
};

}  // namespace cofacet::detail
