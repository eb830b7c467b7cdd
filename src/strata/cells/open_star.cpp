#include "strata/cells/open_star.hpp"

#include <algorithm>
#include <bit>

#include <cofacet/strata/stratification.hpp>

#include "complex/given_cells.hpp"

namespace cofacet {
namespace detail {

void OpenStar::gather(const Remainder& remainder, int k, Cell cell, int depth) {
  depth_ = depth;
  if (std::ssize(levels_) <= depth) levels_.resize(depth + 1);
  levels_[0].cells.assign(1, cell);
  for (int j = 1; j <= depth; ++j) {
    const CellLists& cofacets = remainder.complex.cofacets(k + j - 1);
    const std::vector<Cell>& faces = levels_[j - 1].cells;
    Level& level = levels_[j];
    level.steps.clear();
    for (Cell face = 0; face < faces.size(); ++face) {
      const auto cofaces = cofacets[faces[face]];
      for (Index i = 0; i < std::ssize(cofaces); ++i) {
        if (!remainder.has(k + j, cofaces[i])) continue;
        level.steps.push_back({face, cofaces[i], cofacets.sign(faces[face], i)});
      }
    }
    number_cofaces(level);
  }
}

/// Replaces the cofaces of the steps with places, through a hash table as small as the level.
void OpenStar::number_cofaces(Level& level) {
  const int bits = std::bit_width(level.steps.size()) + 1;
  table_.assign(std::size_t{1} << bits, kNoCell);
  level.cells.clear();
  for (Step& step : level.steps) {
    std::size_t slot = step.coface * std::uint64_t{0x9E3779B97F4A7C15} >> (64 - bits);
    while (table_[slot] != kNoCell && level.cells[table_[slot]] != step.coface) {
      slot = (slot + 1) & (table_.size() - 1);
    }
    if (table_[slot] == kNoCell) {
      table_[slot] = level.cells.size();
      level.cells.push_back(step.coface);
    }
    step.coface = table_[slot];
  }
}

Index OpenStar::link_pieces() {
  Index count = std::ssize(level(1));
  pieces_.reset(count);
  std::vector<Cell>& first_end = table_;
  first_end.assign(level(2).size(), kNoCell);
  for (const Step& step : steps(2)) {
    if (first_end[step.coface] == kNoCell) {
      first_end[step.coface] = step.face;
    } else if (pieces_.join(first_end[step.coface], step.face)) {
      --count;
    }
  }
  return count;
}

std::vector<HomologyGroup> OpenStar::homology(Monitor& monitor) const {
  std::vector<CellLists> facets;
  facets.emplace_back(1);
  for (int j = 1; j <= depth_; ++j) {
    Buffer<Index> starts(level(j - 1).size() + 1, 0);
    Buffer<Cell> cofaces;
    Buffer<std::int8_t> signs;
    cofaces.reserve(steps(j).size());
    signs.reserve(steps(j).size());
    for (const Step& step : steps(j)) {
      ++starts[step.face + 1];
      cofaces.push_back(step.coface);
      signs.push_back(step.sign);
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const CellLists upward(std::move(starts), std::move(cofaces), std::move(signs));
    facets.push_back(upward.transposed(std::ssize(level(j))));
  }
  return cofacet::homology(facets, monitor);
}

bool is_sphere(std::span<const HomologyGroup> groups) {
  return groups.back() == HomologyGroup{1} &&
         std::ranges::count(groups, HomologyGroup{}) == std::ssize(groups) - 1;
}

}  // namespace detail

std::vector<HomologyGroup> local_homology(const Complex& complex, int k, Cell cell,
                                          const ProgressCallback& progress) {
  detail::check_cell(k, cell, complex.size(k));
  Monitor monitor(progress);
  detail::OpenStar star;
  star.gather({complex}, k, cell, complex.dim() - k);
  std::vector<HomologyGroup> groups = star.homology(monitor);
  groups.insert(groups.begin(), k, HomologyGroup{});
  return groups;
}

}  // namespace cofacet
