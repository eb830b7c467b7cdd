#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <limits>
#include <vector>

#include <cofacet/core/random.hpp>
#include <cofacet/forest/component.hpp>
#include <cofacet/forest/interleaving.hpp>

#include "forest/interleaving/quick_bounds.hpp"
#include "forest/interleaving/small_tree.hpp"

namespace cofacet {
namespace {

using Indices = std::vector<Index>;

BOOST_AUTO_TEST_CASE(a_loop_lies_on_the_branch_of_its_piece) {
  Monitor monitor;
  const std::vector<double> points = {0, 0, 3, 0, 3, 4, 0, 4, 20, 0};
  const MetricSpace space = PointCloud(MatrixView(points.data(), 5, 2));
  const Forest found = rips_forest(space);
  check_forest(found);
  const Indices rows = members(found.merges, found.higher[0].nodes.at(0), 4);
  BOOST_TEST(rows == Indices({0, 1, 2, 3}));
  const ForestCut cut = cut_by_count(found.merges, 2);
  BOOST_TEST(betti_numbers(found, cut.nodes, cut.heights, monitor) == Indices({1, 1, 1, 0}));
  const auto [cycles, births] =
      harmonic_cycles(component_of(space, rows, 4, 2, monitor), 1, monitor);
  BOOST_TEST(births == std::vector<double>({4}));
  BOOST_TEST(cycles(0, 0) == 0.5, boost::test_tools::tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(loops_on_other_branches_are_as_far_as_the_merge) {
  Monitor monitor;
  const std::vector<WeightedEdge> edge = {{0, 1, 4}};
  const auto with_loops_on = [&](Indices vertices) {
    const std::vector<Bar> bars(2, {1, std::numeric_limits<double>::infinity()});
    return place_bars(merge_forest({0, 0}, edge, monitor), {{bars, std::move(vertices)}}, monitor);
  };
  const Interleaving distance = interleaving(with_loops_on({0, 1}), with_loops_on({0, 0}));
  BOOST_TEST(distance.exact());
  BOOST_TEST(distance.lower == 3);
  BOOST_CHECK_THROW((void)with_loops_on({0, 2}), std::invalid_argument);
}

double twist_by_definition(const detail::SmallTree& tree) {
  double most = 0;
  for (const auto& bar : tree.bars) {
    for (const auto& other : tree.bars) {
      const double meeting = tree.meetings(bar.leaf)[other.leaf];
      if (other.degree == bar.degree && other.birth <= bar.birth && other.death > bar.death &&
          meeting <= bar.death) {
        most = std::max(most, meeting - bar.birth);
      }
    }
  }
  return most;
}

BOOST_AUTO_TEST_CASE(the_twist_is_that_of_its_definition) {
  Monitor monitor;
  Random random(1);
  const auto upto = [&](Index bound) { return static_cast<double>(random.below(bound)); };
  for (Vertex count = 1; count < 200; ++count) {
    const Vertex leaves = 1 + count % 37;
    std::vector<WeightedEdge> path;
    for (Vertex v = 1; v < leaves; ++v) path.push_back({v - 1, v, 1 + upto(40)});
    std::vector<VertexBars> higher(2);
    for (auto& [bars, vertices, significant] : higher) {
      for (int i = 0; i < 5; ++i) {
        const double birth = upto(20);
        bars.push_back({birth, birth + 1 + upto(30)});
        vertices.push_back(random.below(leaves));
      }
    }
    const Forest made =
        place_bars(merge_forest(std::vector<double>(leaves), path, monitor), higher, monitor);
    const detail::SmallTree tree(detail::split_trees(made, made, 2, monitor)[0].at(0));
    BOOST_TEST(detail::twist(tree, 2, monitor) == twist_by_definition(tree));
  }
}

}  // namespace
}  // namespace cofacet
