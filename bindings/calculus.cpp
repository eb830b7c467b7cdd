#include "modules.hpp"

namespace cofacet::bindings {

void bind_calculus(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
