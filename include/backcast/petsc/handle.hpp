#pragma once

#include <petscksp.h>

#include <memory>
#include <utility>

#include "backcast/petsc/compat.hpp"
#include "backcast/petsc/error.hpp"

namespace backcast {

/// One reference to a PETSc object. Functions borrow a plain Mat or Vec and return an Owned.
/// Destruction is collective, and is due before PETSc is finalised.
template <class T, PetscErrorCode (*destroy)(T*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Owned() { (void)destroy(&raw_); }

  /// A further reference to an object that someone else holds.
  static Owned share(T object) {
    Owned result;
    if (object != nullptr) check(PetscObjectReference(reinterpret_cast<PetscObject>(object)));
    result.raw_ = object;
    return result;
  }

  operator T() const& { return raw_; }
  operator T() && = delete;  // a handle taken from a temporary would dangle

  /// The argument through which PETSc creates the object, as in VecDuplicate(x, y.out()).
  T* out() {
    check(destroy(&raw_));
    return &raw_;
  }

 private:
  T raw_ = nullptr;
};

using OwnedIS = Owned<IS, ISDestroy>;
using OwnedKSP = Owned<KSP, KSPDestroy>;
using OwnedMat = Owned<Mat, MatDestroy>;
using OwnedVec = Owned<Vec, VecDestroy>;

template <class T>
MPI_Comm comm_of(T* object) {
  return PetscObjectComm(reinterpret_cast<PetscObject>(object));
}

template <class T, PetscErrorCode (*destroy)(T*)>
MPI_Comm comm_of(const Owned<T, destroy>& object) {
  return comm_of(static_cast<T>(object));
}

/// Hands a value to a PETSc object, which keeps it under this name for as long as it lives.
template <class Object, class T>
T* attach(Object* object, const char* name, std::unique_ptr<T> value) {
  Owned<PetscContainer, PetscContainerDestroy> container;
  check(PetscContainerCreate(PETSC_COMM_SELF, container.out()));
  check(delete_with<T>(container));
  T* const pointer = value.release();
  check(PetscContainerSetPointer(container, pointer));
  check(PetscObjectCompose(reinterpret_cast<PetscObject>(object), name,
                           reinterpret_cast<PetscObject>(static_cast<PetscContainer>(container))));
  return pointer;
}

}  // namespace backcast
