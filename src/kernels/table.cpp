#include "entries.hpp"

namespace cofacet::kernels::COFACET_ISA {

extern constinit const Table kTable = {
    .name = COFACET_ISA_NAME,
    .bar_search = &kBarSearch,
    .bar_sums = &kBarSums,
    .dense_blocks = &kDenseBlocks,
    .lens = &kLens,
    .mixture = &kMixture,
    .neighbors = &kNeighbors,
    .stress = &kStress,
    .tsne = &kTsne,
    .distances = distances,
    .mask_at_most = mask_at_most,
    .lower_gaps = lower_gaps,
    .quantize = quantize,
    .largest_key = largest_key,
    .mask_between = mask_between,
    .first_common = first_common,
    .strike_longer = strike_longer,
    .earlier_floats = earlier_floats,
    .earlier_doubles = earlier_doubles,
    .match_links = match_links,
    .circumspheres = circumspheres,
};

}  // namespace cofacet::kernels::COFACET_ISA
