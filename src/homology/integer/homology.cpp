#include <cofacet/homology/homology.hpp>

#include <map>

#include "homology/integer/elimination.hpp"
#include "homology/integer/morse_boundary.hpp"

namespace cofacet {
namespace {

using detail::BigInteger;
using Facets = std::vector<const CellLists*>;

/// Of the Smith form of one boundary matrix.
struct Diagonal {
  Index rank = 0;
  std::map<BigInteger, Index> orders;  ///< The entries above 1, and how often each comes.
};

template <class Ring>
Diagonal diagonal(const Facets& facets, std::span<const detail::MatchedDegree> matching, Index k,
                  const Ring& ring, Monitor& monitor) {
  auto columns = morse_boundary(*facets[k], matching[k], matching[k - 1].critical, ring, monitor);
  Diagonal result;
  for (const auto& entry : detail::Elimination(std::move(columns), ring).diagonal(monitor)) {
    ++result.rank;
    if (entry != 1) ++result.orders[BigInteger(entry)];
  }
  return result;
}

/// Z/a + Z/b is Z/gcd + Z/lcm. Repeating that leaves orders of which each divides the next.
std::vector<std::string> invariant_factors(std::map<BigInteger, Index> orders) {
  const auto indivisible = [](const auto& a, const auto& b) { return b.first % a.first != 0; };
  for (auto low = orders.begin();
       (low = std::ranges::adjacent_find(orders, indivisible)) != orders.end();) {
    const auto high = std::next(low);
    const Index copies = std::min(low->second, high->second);
    const BigInteger common = gcd(low->first, high->first);
    orders[low->first / common * high->first] += copies;
    if (common != 1) orders[common] += copies;
    for (const auto used : {low, high}) {
      used->second -= copies;
      if (used->second == 0) orders.erase(used);
    }
  }
  std::vector<std::string> factors;
  for (const auto& [order, copies] : orders) factors.insert(factors.end(), copies, order.str());
  return factors;
}

std::vector<HomologyGroup> groups(const Facets& facets, Index field, Monitor& monitor) {
  const auto residues =
      field == 0 ? std::nullopt : std::optional(detail::Residues{detail::PrimeField(field)});
  const auto matching = detail::morse_matching(facets, monitor);
  std::vector<HomologyGroup> result(facets.size());
  for (Index k = 0; k < std::ssize(facets); ++k) {
    result[k].rank = std::ssize(matching[k].critical);
    if (k == 0) continue;
    Diagonal found;
    try {
      found = residues ? diagonal(facets, matching, k, *residues, monitor)
                       : diagonal(facets, matching, k, detail::MachineIntegers(), monitor);
    } catch (const detail::Overflow&) {
      found = diagonal(facets, matching, k, detail::BigIntegers(), monitor);
    }
    result[k].rank -= found.rank;
    result[k - 1].rank -= found.rank;
    result[k - 1].torsion = invariant_factors(std::move(found.orders));
  }
  return result;
}

std::vector<HomologyGroup> groups(const Complex& complex, Index field,
                                  const ProgressCallback& progress) {
  Monitor monitor(progress);
  monitor.begin("computing homology", 1);
  Facets facets;
  for (int k = 0; k <= complex.dim(); ++k) facets.push_back(&complex.facets(k));
  return groups(facets, field, monitor);
}

}  // namespace

std::vector<Index> betti(const Complex& complex, Index field, const ProgressCallback& progress) {
  std::vector<Index> ranks;
  for (const HomologyGroup& group : groups(complex, field, progress)) ranks.push_back(group.rank);
  return ranks;
}

std::vector<HomologyGroup> homology(const Complex& complex, const ProgressCallback& progress) {
  return groups(complex, 0, progress);
}

std::vector<HomologyGroup> homology(std::span<const CellLists> facets, Monitor& monitor,
                                    Index field) {
  Facets pointers;
  for (const CellLists& lists : facets) pointers.push_back(&lists);
  return groups(pointers, field, monitor);
}

}  // namespace cofacet
