#include <array>
#include <boost/test/unit_test.hpp>

#include <cofacet/complex/cliques.hpp>
#include <cofacet/complex/parts.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/homology/homology.hpp>

namespace {

using namespace cofacet;
using Counts = std::vector<Index>;

constexpr std::array<Index, 30> kProjectivePlane{0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0, 1, 5,
                                                 1, 2, 4, 2, 3, 5, 1, 3, 4, 2, 4, 5, 1, 3, 5};

}  // namespace

BOOST_AUTO_TEST_CASE(the_projective_plane_has_torsion) {
  const Complex plane({kProjectivePlane, 3});
  BOOST_TEST(plane.shape() == Counts({6, 15, 10}));
  BOOST_TEST(betti(plane, 2) == Counts({1, 1, 1}));
  BOOST_TEST((homology(plane)[1] == HomologyGroup{0, {"2"}}));
  BOOST_TEST(betti(link(plane, 0, 3)) == Counts({1, 1}));
  BOOST_TEST(clique_complex(plane, 9).shape() == Counts({6, 15, 20, 15, 6, 1}));
}

BOOST_AUTO_TEST_CASE(facets_and_cofacets_name_each_other) {
  Random random(0);
  std::vector<Index> labels;
  for (int i = 0; i < 200; ++i) {
    const std::vector<Index> order = random.permutation(30);
    labels.insert(labels.end(), order.begin(), order.begin() + 5);
  }
  const Complex complex({labels, 5});
  for (int k = 1; k <= complex.dim(); ++k) {
    for (Cell facet = 0; facet < complex.size(k - 1); ++facet) {
      const auto cofacets = complex.cofacets(k - 1)[facet];
      for (Index j = 0; j < std::ssize(cofacets); ++j) {
        const auto facets = complex.facets(k)[cofacets[j]];
        const Index i = std::ranges::find(facets, facet) - facets.begin();
        const auto all = complex.cells(k)[cofacets[j]];
        std::vector<Vertex> rest(all.begin(), all.end());
        rest.erase(rest.begin() + i);
        BOOST_TEST(complex.find(k - 1, rest) == facet);
        BOOST_TEST(complex.cofacets(k - 1).sign(facet, j) == (i % 2 == 0 ? 1 : -1));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_first_given_orientation_is_kept) {
  const std::vector<Index> triangles{3, 2, 0, 0, 1, 2, 0, 2, 3};
  const Complex square({triangles, 3});
  BOOST_TEST(!square.is_reversed(0));
  BOOST_TEST(square.is_reversed(1));
  BOOST_TEST(star(square, 0, 3).is_reversed(0));
}

BOOST_AUTO_TEST_CASE(bad_lists_are_refused) {
  const std::vector<Index> starts{0, 40};
  BOOST_CHECK_THROW(VertexLists(kProjectivePlane, starts), std::invalid_argument);
  BOOST_CHECK_THROW(Complex({kProjectivePlane, 3}, {.n_vertices = 5}), std::invalid_argument);
  BOOST_CHECK_THROW((void)star(Complex({kProjectivePlane, 3}), 2, 10), std::invalid_argument);
}
