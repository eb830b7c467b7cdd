#include <boost/test/unit_test.hpp>

#include <vector>

#include <cofacet/forest/merge_forest.hpp>

namespace cofacet {
namespace {

using Indices = std::vector<Index>;

BOOST_AUTO_TEST_CASE(tied_edges_make_one_node) {
  Monitor monitor;
  const std::vector<WeightedEdge> edges = {{3, 4, 4}, {0, 1, 1}, {2, 3, 3}, {1, 2, 1}, {0, 2, 2}};
  Indices loops;
  const MergeForest forest = merge_forest({0, 0, 0, 0, 0}, edges, monitor, {.counts = &loops});
  check_merge_forest(forest);
  BOOST_TEST(forest.parent == Indices({5, 5, 5, 6, 7, 6, 7, -1}));
  BOOST_TEST(loops == Indices({0, 0, 0, 0, 0, 0, 1, 1}));
  BOOST_TEST(cut_by_count(forest, 4).labels == Indices({0, 0, 0, 1, 2}));
  BOOST_TEST(cut_by_count(forest, 3).labels == Indices({0, 0, 0, 1, 2}));
  BOOST_TEST(cut_by_persistence(forest, 3).labels == Indices({0, 0, 0, 0, 1}));
  BOOST_TEST(simplify(forest, 1).forest.parent == Indices({3, 3, 4, 4, -1}));
  BOOST_TEST(leaf_order(forest) == Indices({4, 3, 0, 1, 2}));
  BOOST_TEST(linkage(forest, monitor) ==
             std::vector<double>({0, 1, 1, 2, 2, 5, 1, 3, 3, 6, 3, 4, 4, 7, 4, 5}));
}

BOOST_AUTO_TEST_CASE(a_late_vertex_continues_a_branch) {
  Monitor monitor;
  const std::vector<WeightedEdge> path = {{0, 1, 0}, {1, 2, 0}, {2, 3, 0}};
  const MergeForest forest = merge_forest({2, 0, 5, 1}, path, monitor);
  BOOST_TEST(forest.parent == Indices({2, 2, -1}));
  BOOST_TEST(forest.vertex_node == Indices({0, 0, 2, 1}));
  BOOST_TEST(cut_at_height(forest, 1).labels == Indices({-1, 0, -1, 1}));
  BOOST_TEST(vertex_order(forest, monitor) == Indices({1, 0, 3, 2}));
  BOOST_CHECK_THROW((void)merge_forest({0, 0}, path, monitor), std::invalid_argument);
}

}  // namespace
}  // namespace cofacet
