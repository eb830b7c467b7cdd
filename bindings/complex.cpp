#include "modules.hpp"

namespace cofacet::bindings {

void bind_complex(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
