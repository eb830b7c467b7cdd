#pragma once

#include <cofacet/homology/persistence.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

/// The arguments of Python's `Persistence`.
nb::dict persistence_fields(Persistence persistence);

}  // namespace cofacet::bindings
