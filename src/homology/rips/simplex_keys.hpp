#pragma once

#include <bit>
#include <cstdint>

#include <boost/unordered/unordered_flat_map.hpp>

#include "homology/rips/edge_filtration.hpp"

namespace cofacet::detail {

template <class Value>
using WordMap =
    boost::unordered_flat_map<std::uint64_t, Value, boost::hash<std::uint64_t>, std::equal_to<>,
                              BulkAllocator<std::pair<const std::uint64_t, Value>>>;

/// Names the simplices of one dimension by a word each. The vertices are packed side by side, and
/// whenever the word is full it gives way to a serial number, so that no size can overflow.
class SimplexKeys {
 public:
  explicit SimplexKeys(Index vertices)
      : bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(vertices)))) {}

  std::uint64_t operator()(Simplex simplex) {
    std::uint64_t key = 0;
    int used = 0;
    for (const Vertex vertex : simplex) {
      if (used + bits_ > 64) {
        if (prefixes_.size() == UINT32_MAX) throw std::bad_alloc();
        key =
            prefixes_.try_emplace(key, static_cast<std::uint32_t>(prefixes_.size())).first->second;
        used = 32;
      }
      key = key << bits_ | vertex;
      used += bits_;
    }
    return key;
  }

 private:
  int bits_;
  WordMap<std::uint32_t> prefixes_;
};

}  // namespace cofacet::detail
