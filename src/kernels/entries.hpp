#pragma once

#include <type_traits>

#include <cofacet/kernels/kernels.hpp>

// This instruction set's version of each entry of the table.
namespace cofacet::kernels::COFACET_ISA {

extern const BarSearchTable kBarSearch;
extern const BarSumTable kBarSums;
extern const DenseBlockTable kDenseBlocks;
extern const LensTable kLens;
extern const MixtureTable kMixture;
extern const NeighborTable kNeighbors;
extern const StressTable kStress;
extern const TsneTable kTsne;
std::remove_pointer_t<decltype(Table::distances)> distances;
std::remove_pointer_t<decltype(Table::mask_at_most)> mask_at_most;
std::remove_pointer_t<decltype(Table::lower_gaps)> lower_gaps;
std::remove_pointer_t<decltype(Table::quantize)> quantize;
std::remove_pointer_t<decltype(Table::largest_key)> largest_key;
std::remove_pointer_t<decltype(Table::mask_between)> mask_between;
std::remove_pointer_t<decltype(Table::first_common)> first_common;
std::remove_pointer_t<decltype(Table::strike_longer)> strike_longer;
std::remove_pointer_t<decltype(Table::earlier_floats)> earlier_floats;
std::remove_pointer_t<decltype(Table::earlier_doubles)> earlier_doubles;
std::remove_pointer_t<decltype(Table::match_links)> match_links;
std::remove_pointer_t<decltype(Table::circumspheres)> circumspheres;

}  // namespace cofacet::kernels::COFACET_ISA
