#pragma once

#include <petscpc.h>

#include <array>
#include <string>

#include "backcast/petsc/error.hpp"

namespace backcast {

#ifdef PETSC_HAVE_HYPRE
inline constexpr PCType default_multigrid = PCHYPRE;
#else
inline constexpr PCType default_multigrid = PCGAMG;
#endif

/// The value of an option that names a method, or "" if it is not set.
inline std::string text_option(const char* name) {
  std::array<char, 64> value{};
  check(PetscOptionsGetString(nullptr, nullptr, name, value.data(), value.size(), nullptr));
  return value.data();
}

}  // namespace backcast
