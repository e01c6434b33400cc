#pragma once

#include <petscmat.h>

// Every difference between the supported PETSc versions lives here.
namespace backcast {

using MatAction = PetscErrorCode (*)(Mat, Vec, Vec);

inline PetscErrorCode set_operation(Mat shell, MatOperation operation, MatAction action) {
  auto* const untyped = reinterpret_cast<void (*)()>(action);
#if PETSC_VERSION_GE(3, 24, 0)
  return MatShellSetOperation(shell, operation, reinterpret_cast<PetscErrorCodeFn*>(untyped));
#else
  return MatShellSetOperation(shell, operation, untyped);
#endif
}

/// Makes the container delete its pointer, a T*, when it is destroyed.
template <class T>
PetscErrorCode delete_with(PetscContainer container) {
#if PETSC_VERSION_GE(3, 23, 0)
  return PetscContainerSetCtxDestroy(container, [](auto* pointer) {
    delete *static_cast<T**>(static_cast<void*>(pointer));
    return PetscErrorCode{};
  });
#else
  return PetscContainerSetUserDestroy(container, [](void* pointer) {
    delete static_cast<T*>(pointer);
    return PetscErrorCode{};
  });
#endif
}

}  // namespace backcast
